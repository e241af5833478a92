"""`validation`: a repo's own tests pass, with `test_patch` laid on after the arm."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

from pydantic import Field

from fairtrial.checks.base import BaseCheck
from fairtrial.checks.repo_baseline import Baseline
from fairtrial.checks.repo_runs import TestCommand, known_tests, runners_for
from fairtrial.checks.repo_verdict import ONLY_EXIT_STATUS, Verdict
from fairtrial.core.grade import Finding
from fairtrial.core.protocols import Case, Harness, Tool
from fairtrial.core.task import Task
from fairtrial.core.text import some_of
from fairtrial.languages import language_named
from fairtrial.languages.projects import RepoTests
from fairtrial.languages.runners import RepoFiles
from fairtrial.suite.settings import Duration, OneOrMore

_NO_COMMAND = "no test command is known for this repo; give a `validation_cmd`"


class Validation(BaseCheck):
    validates_repo: ClassVar[bool] = True
    reads_good: ClassVar[bool] = True

    line: str | None = Field(None, alias="run")
    test_patch: str = ""
    fail_to_pass: OneOrMore[str] | None = None
    pass_to_pass: OneOrMore[str] | None = None
    timeout: Duration = 600

    def tools(self, task: Task) -> Sequence[Tool]:
        usual = None if self.line else _usual_for(task)
        if usual is None or usual.program is None:
            return []
        return [Tool(usual.program, f"install {usual.program}, or give a `validation_cmd`")]

    def baseline(self, case: Case) -> Baseline | None:
        """The task's results before and after its good answer. None if no command is known."""
        line = self.line or _default_line(case)
        if line is None:
            return None
        runners = runners_for(RepoFiles(case.sandbox, case.submission.start), line)
        command = TestCommand(line, self.test_patch, self.timeout, runners)
        return Baseline(command, case, self.fail_to_pass, self.pass_to_pass)

    def harness(self) -> Harness:
        return Harness(command=self.line or "", patch=self.test_patch)

    def run(self, case: Case) -> Finding:
        baseline = self.baseline(case)
        if baseline is None:
            return Finding.error(_NO_COMMAND)
        if baseline.before.unpatched:
            return Finding.error(baseline.before.unpatched)
        return Verdict(baseline, case.submission).finding()

    def forewarnings(self, case: Case) -> Iterator[tuple[str, str]]:
        baseline = self.baseline(case)
        if baseline is None:
            yield "tests_cannot_start", _NO_COMMAND
            return
        before, last = baseline.before, baseline.references[-1]
        if cause := before.unpatched or baseline.lacking:
            yield "tests_cannot_start", f"the tests cannot start: {cause}"
        elif not baseline.runners():
            yield (
                "exit_status_only",
                f"no result could be read for each test, so {ONLY_EXIT_STATUS}",
            )
        elif not last.tests:
            yield "tests_cannot_start", f"no test ran before the arm came: {last.ending}"
        elif unknown := baseline.unknown_names():
            yield "unknown_tests", f"no test has the name {some_of(unknown)}, so it cannot pass"
        elif baseline.requires_every_failure:
            yield (
                "every_failure_required",
                f"an answer must mend every test that fails now ({some_of(baseline.fail_to_pass)});"
                " if the task asks for less, give `fail_to_pass` or a `good` answer",
            )


def _usual_for(task: Task) -> RepoTests | None:
    name = (task.language or "").lower()
    language = language_named(name) if name else None
    return language.projects.repo_tests if language else None


def _default_line(case: Case) -> str | None:
    if usual := _usual_for(case.task):
        return usual.line
    for each in known_tests():
        if any(case.sandbox.read(case.submission.start, mark) for mark in each.manifests):
            return each.line
    return None
