"""What a repo's tests do before any arm comes, and so which of them an answer must pass."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol, runtime_checkable

from fairtrial.checks.repo_runs import CommandRun, TestCommand
from fairtrial.core.grade import Submission
from fairtrial.core.keys import key_of
from fairtrial.core.protocols import Case
from fairtrial.languages.results import one_line
from fairtrial.languages.runners import RepoFiles, TestRunner

_RERUNS = 2
_FILE = re.compile(r"[\w./-]+\.\w+")
_LACKS = re.compile(
    r"(?:^|: )([\w.+-]+): (?:command not found|not found|No such file or directory$)"
    r"|No module named '?([\w-]+)'?(?![\w.'-])"
    r"|Cannot find (?:module|package) '([@\w][^']*)'"
    r"|unrecognized arguments: (\S+)"
    r"|Missing script: \"?([\w:-]+)"
    r"|No rule to make target [`']([^']+)'\."
    r"|(module lookup disabled|in offline mode|--offline was specified|No cached version of)",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Baseline:
    """A task's tests on the untouched repo and on its good answer, with the hidden tests laid on.

    Each run is made when it is first needed, and is kept in the store.
    """

    command: TestCommand
    case: Case
    named_to_turn: Sequence[str] | None = None
    named_to_stay: Sequence[str] | None = None

    @cached_property
    def before(self) -> CommandRun:
        return self._kept(self.untouched)

    @cached_property
    def after(self) -> CommandRun | None:
        """On the first good answer, if there is one."""
        return self._kept(self.good) if self.good else None

    @property
    def untouched(self) -> Submission:
        return Submission("", start=self.case.submission.start)

    @property
    def good(self) -> Submission | None:
        return next((each for each in self.case.good if not each.unapplied), None)

    @property
    def references(self) -> list[CommandRun]:
        return [self.before, *filter(None, [self.after])]

    @cached_property
    def fail_to_pass(self) -> list[str]:
        """The tests that must turn green. One may stand for a file that could not be loaded."""
        if self.named_to_turn is not None:
            return list(self.named_to_turn)
        before, after = self.before, self.after
        failing = before.having("failed")
        if after and (
            turned := [
                name
                for name in after.having("passed")
                if before.status(name) != "passed"
                and (name in before.tests or not (before.ok or self._written_by_good(name)))
            ]
        ):
            return turned
        if self.command.test_patch and failing:
            # Those that fail without the hidden tests too are not what the task is about.
            bare = self._kept(self.untouched, hidden=False)
            edited = "\n".join(re.findall(r"^[+-](?![+-]).*", self.command.test_patch, re.M))
            if own := [n for n in failing if bare.status(n) != "failed" or mentions(edited, n)]:
                return own
        return failing

    @property
    def requires_every_failure(self) -> bool:
        """Whether tests fail before the arm, and nothing says which of them the task is about."""
        is_told = self.named_to_turn is not None or self.good or self.command.test_patch
        return not is_told and bool(self.fail_to_pass)

    @cached_property
    def pass_to_pass(self) -> list[str]:
        """The tests that must stay green."""
        if self.named_to_stay is not None:
            return list(self.named_to_stay)
        passing = self.before.having("passed")
        if (after := self.after) and after.having("passed"):
            return [name for name in passing if after.status(name) == "passed"]
        return passing

    @cached_property
    def flaky(self) -> Collection[str]:
        """The tests whose results differ between runs of the same code. Asking runs them again."""
        return {name for runs in self.tried(1 + _RERUNS) for name in unsteady(runs)}

    def tried(self, times: int) -> list[list[CommandRun]]:
        """So many runs on the untouched repo and, if there is one, on the good answer."""
        sides = filter(None, [self.untouched, self.good])
        return [[self._kept(side, repeat) for repeat in range(times)] for side in sides]

    @cached_property
    def lacking(self) -> str | None:
        """The error, if the tests cannot start for want of something that the task is not about."""
        if self.before.ok or (self.after and (self.after.ok or self._good_turns_a_test())):
            return None
        repo = RepoFiles(self.case.sandbox, self.case.submission.start)
        for name, error in lacks(self.after or self.before):
            is_asked_for = mentions(self.case.task.question, name, whole=True)
            is_there = repo.has(f"src/{name}/__init__.py", f"src/{name}.py")
            if is_there or not is_asked_for or name in self.command.line.split():
                return error
        # Whatever stops the good answer's tests from loading, too, is no answer's fault.
        unloaded = self._load_error(self.after) if self.after else None
        return unloaded if unloaded == self._load_error(self.before) else None

    def lacks_the_same(self, run: CommandRun) -> bool:
        errors = [*(error for _, error in lacks(run)), self._load_error(run)]
        return self.lacking is not None and self.lacking in errors

    def _load_error(self, run: CommandRun) -> str | None:
        """None unless a runner is known, and all that failed is the loading of test files."""
        runners, failed = self.runners(), run.having("failed")
        unloaded = all(
            _FILE.fullmatch(name) and any(each.is_test(name) for each in runners) for name in failed
        )
        if run.ok or run.exit_code is None or not (runners and unloaded):
            return None
        if failed:
            return one_line(f"{failed[0]}: {run.tests[failed[0]].detail}")
        return None if run.tests else run.ending

    def unknown_names(self) -> list[str]:
        """Those in the lists that no run has shown, unless a failure to load may hide them."""
        last = self.references[-1]
        if self.after is None and not last.ok and self.command.test_patch:
            return []
        runners, runs = self.runners(), self.references
        seen = {a for run in runs for n in run.tests for a in (n, *run.aliases(n, runners))}
        listed = [*(self.named_to_turn or ()), *(self.named_to_stay or ())]
        return [name for name in listed if name not in seen]

    def runners(self, *runs: CommandRun) -> list[TestRunner]:
        """Those that the command was seen to start."""
        seen = {name for run in (*self.references, *runs) for name in run.runners}
        return [runner for runner in self.command.runners if runner.name in seen]

    def run_on(self, submission: Submission) -> CommandRun:
        """The kept run, if this is the untouched repo or the good answer; else a new one."""
        for known in filter(None, [self.untouched, self.good]):
            if (submission.changes, submission.traces) == (known.changes, known.traces):
                return self._kept(known)
        return self.command.run(submission, self.case)

    def _good_turns_a_test(self) -> bool:
        passing = self.after.having("passed") if self.after else []
        return any(self.before.status(name) != "passed" for name in passing)

    def _written_by_good(self, name: str) -> bool:
        """No other answer can be asked for a test that the good answer brought itself."""
        return any(mentions(new, name) and not mentions(old, name) for old, new in self._good_edits)

    @cached_property
    def _good_edits(self) -> list[tuple[str, str]]:
        repo = RepoFiles(self.case.sandbox, self.case.submission.start)
        changes = self.good.changes if self.good else {}
        hidden = self.command.test_patch
        return [(repo.text(path) + hidden, new.text) for path, new in changes.items() if new]

    def _kept(self, submission: Submission, repeat: int = 0, *, hidden: bool = True) -> CommandRun:
        command = self.command if hidden else replace(self.command, test_patch="")

        def run() -> tuple[object, bool]:
            made = command.run(submission, self.case)
            # What the machine lacks today may be installed tomorrow.
            return made.as_json(), bool(made.having("passed")) or not any(lacks(made))

        key = key_of(command.line, command.test_patch, command.timeout, submission.changes, repeat)
        return CommandRun.from_json(self.case.kept(key, run))


@runtime_checkable
class HasBaseline(Protocol):
    """A check that runs a repo's tests."""

    def baseline(self, case: Case) -> Baseline | None: ...


def unsteady(runs: Sequence[CommandRun]) -> set[str]:
    """The tests that passed in some of these runs and not in others."""
    passing = [set(run.having("passed")) for run in runs]
    return set.union(*passing) - set.intersection(*passing)


def lacks(run: CommandRun) -> Iterator[tuple[str, str]]:
    """Each program or package for want of which a run failed, and the line that says so."""
    details = [run.tests[name].detail for name in run.having("failed")]
    if run.ok or (run.having("passed") and not all(map(_LACKS.search, details))):
        return
    lines: Iterable[str] = details if run.having("passed") else details + run.output.splitlines()
    for line in lines:
        found = _LACKS.search(line)
        if found and ("No such file" not in found[0] or line.startswith("make")):
            yield next(filter(None, found.groups())), one_line(line)


def mentions(text: str, name: str, *, whole: bool = False) -> bool:
    """Whether the text holds a test's own name, without its file, class and parameters."""
    if not whole:
        name = re.split(r"::| > |[./#]", re.sub(r"(?<=\w)[\[(].*", "", name))[-1].strip()
    return bool(name and name in text and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text))
