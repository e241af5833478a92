"""One run of a repo's own test command, with a result for each test where a runner gives them."""

import codecs
import os
import re
import shlex
import sysconfig
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from fairtrial.checks.hidden_tests import with_hidden_tests
from fairtrial.checks.last_words import ESCAPE, first_failure
from fairtrial.core.files import File, Workspace, decode, encode
from fairtrial.core.grade import Submission, TestResult
from fairtrial.core.job import ASIDE, MIB, Job, JobResult, Limits
from fairtrial.core.protocols import Case, Sandbox
from fairtrial.languages import language_of, project_kinds
from fairtrial.languages.projects import RepoTests
from fairtrial.languages.python.launch import python_commands
from fairtrial.languages.results import evidence, one_line
from fairtrial.languages.runners import RepoFiles, Reporting, TestRunner
from fairtrial.workspaces.patches import Unfit

_SCRIPT = """\
aside=$1 line=$2
PATH="$FAIRTRIAL_REPO_PATH$aside/bin:$PATH"
shim() {  # lays the runner's script for a program, if that exists
  real=$(command -v "$1") || return 0
  script=$folder/.shims/$1
  { echo '#!/bin/sh'; printf 'real=%s\\nfolder=%s\\n' "$real" "$folder" |
      sed "s/'/'\\\\\\\\''/g; s/=/='/; s/\\$/'/"; cat "$script.sh"; } > "$script"
  chmod +x "$script"
}
"""
_COMMAND = '"$(command -v bash || echo /bin/sh)" -c "$line"'
_WRITTEN = f"{ASIDE}/written"
_LIST_WRITTEN = (
    r"find . \( -name .git -o -name node_modules -o -name .venv -o -path ./target \) -prune"
    ' -o -type f -newer "$aside/began" -print > "$aside/written" 2> /dev/null'
)
# For a repo whose own Python has no pytest.
_PYTEST = (
    "python -c 'import pytest' 2> /dev/null ||"
    ' export PYTHONPATH="${PYTHONPATH:+$PYTHONPATH:}'
    '$(python -c "import site; print(site.getsitepackages()[0])"):"'
    f'{shlex.quote(sysconfig.get_path("purelib"))}\nexec python -m pytest "$@"'
)
_PATCHED = re.compile(
    r'^(?:(?:---|\+\+\+|rename from|rename to|diff --git .*?(?= "?b/)) )("?)(.+?)\1(?:\t.*)?\r?$',
    re.MULTILINE,
)
_WORST_FIRST = ("failed", "passed", "skipped", "not_run")


@dataclass(frozen=True, slots=True)
class CommandRun:
    """What came of running the test command once."""

    exit_code: int | None
    ending: str
    """How the command ended and the error that it printed, in one line."""
    tests: Mapping[str, TestResult] = field(default_factory=dict)
    runners: Sequence[str] = ()
    """The names of the runners that were seen to start. With none, there is only an exit status."""
    tampering: Sequence[str] = ()
    output: str = ""
    cpu_seconds: float = 0.0
    titles: Mapping[str, str] = field(default_factory=dict, kw_only=True)
    prying: Mapping[str, Sequence[str]] = field(default_factory=dict, kw_only=True)
    unpatched: str = ""
    """Why the hidden tests could not be laid on, if so. Nothing was run."""

    @property
    def ok(self) -> bool:
        return self.exit_code == 0

    def status(self, name: str) -> str:
        return self.tests[name].status if name in self.tests else "missing"

    def aliases(self, name: str, runners: Iterable[TestRunner]) -> set[str]:
        """All by which a list may name this test."""
        return {self.titles.get(name, name), *(a for each in runners for a in each.aliases(name))}

    def having(self, status: str) -> list[str]:
        return [name for name, test in self.tests.items() if test.status == status]

    def as_json(self) -> dict[str, Any]:
        tests = [[test.name, test.status, test.detail] for test in self.tests.values()]
        return asdict(replace(self, tests={})) | {"tests": tests}

    @classmethod
    def from_json(cls, kept: Mapping[str, Any]) -> Self:
        return cls(**{**kept, "tests": {row[0]: TestResult(*row) for row in kept["tests"]}})


@dataclass(frozen=True, slots=True)
class TestCommand:
    """A repo's test command, and the hidden tests that are laid on before it."""

    __test__ = False  # pytest would collect it by its name

    line: str
    test_patch: str
    timeout: float
    runners: Sequence[TestRunner]

    def run(self, submission: Submission, case: Case) -> CommandRun:
        changes, sandbox = submission.changes, case.sandbox
        if self.test_patch.strip():
            try:
                changes = with_hidden_tests(replace(case, submission=submission), self.test_patch)
            except Unfit as error:
                why = one_line(f"test_patch does not apply: {error}")
                return CommandRun(None, why, unpatched=why)
        result = sandbox.run(self._job(submission.workspace_with(changes), sandbox))
        run = self._read(result)
        rewritten = self._rewritten(result, run, submission, sandbox)
        return replace(run, tampering=[*run.tampering, *rewritten])

    def _rewritten(
        self, result: JobResult, run: CommandRun, submission: Submission, sandbox: Sandbox
    ) -> list[str]:
        """A build script or a `pretest` could change the tests after they were laid on."""
        hidden, start = paths_in(self.test_patch), RepoFiles(sandbox, submission.start)
        runners = [runner for runner in self.runners if runner.name in run.runners]
        written = decode(result.collected.get(_WRITTEN, b"")).split("\n")
        return [
            f"{path} was rewritten as the command ran"
            for path in sorted(line.removeprefix("./") for line in written)
            if language_of(path) and any(runner.is_test(path) for runner in runners)
            if path in hidden or (path not in submission.changes and start.has(path))
        ]

    def _job(self, workspace: Workspace, sandbox: Sandbox) -> Job:
        repo = RepoFiles(sandbox, workspace)
        added = {runner.name: runner.reporting(repo, self.line) for runner in self.runners}
        offline = {name: value for each in known_tests() for name, value in each.offline.items()}
        aside = dict(python_commands(pytest=_PYTEST))
        env: dict[str, str] = {}
        for name, each in added.items():
            shims = {f".shims/{to}.sh": File.of(f"{body}\n") for to, body in each.shims.items()}
            own = {".shims/.keep": File(b""), **shims, **each.aside}
            aside |= {f"{name}/{path}": file for path, file in own.items()}
            env |= {k: f"{env[k]} {value}" if k in env else value for k, value in each.env.items()}
        return Job(
            ["/bin/sh", "-c", _script(added), "sh", ASIDE, self.line],
            workspace,
            env={"CI": "true", **offline, **env},
            aside=aside,
            collect=[_WRITTEN, *(path for each in added.values() for path in each.collect)],
            limits=Limits(self.timeout, memory=None, disk=16384 * MIB, processes=4096),
        )

    def _read(self, result: JobResult) -> CommandRun:
        said = first_failure(result)
        run = CommandRun(
            result.exit_code,
            one_line(f"the command {result.ending}{said and ': '}{said}"),
            output=ESCAPE.sub("", evidence(result)),
            cpu_seconds=result.cpu_seconds,
        )
        reports = {runner.name: runner.read(result) for runner in self.runners}
        return replace(
            run,
            tests=_by_name(test for each in reports.values() for test in each.tests),
            titles={k: v for each in reports.values() for k, v in each.titles.items()},
            prying={k: v for each in reports.values() for k, v in each.prying.items()},
            runners=[name for name, each in reports.items() if each.started or each.tests],
            tampering=[line for each in reports.values() for line in each.tampering],
        )


def runners_for(repo: RepoFiles, line: str) -> list[TestRunner]:
    known = {runner.name: runner for kind in project_kinds() for runner in kind.runners}
    return [runner for runner in known.values() if runner.serves(repo, line)]


def known_tests() -> list[RepoTests]:
    known = (kind.repo_tests for kind in project_kinds())
    return sorted(filter(None, known), key=lambda each: each.precedence)


def _script(added: Mapping[str, Reporting]) -> str:
    lines, after = [_SCRIPT], []
    for name, each in added.items():
        enter = f'folder="$aside"/{shlex.quote(name)}'
        lines += [enter, each.before, *(f"shim {shlex.quote(program)}" for program in each.shims)]
        lines += ['PATH="$folder/.shims:$PATH"'] if each.shims else []
        after += [enter, each.after] if each.after else []
    command = [': > "$aside/began"', _COMMAND, "status=$?", _LIST_WRITTEN]
    return "\n".join([*lines, *command, *after, 'exit "$status"'])


def _by_name(tests: Iterable[TestResult]) -> dict[str, TestResult]:
    found: dict[str, TestResult] = {}
    for test in tests:
        same = (found.get(test.name, test), replace(test, detail=ESCAPE.sub("", test.detail)))
        found[test.name] = min(reversed(same), key=lambda each: _WORST_FIRST.index(each.status))
    return found


def paths_in(patch: str) -> set[str]:
    paths = set()
    for header in _PATCHED.finditer(patch):
        quoted, path = header.groups()
        if quoted:
            path = os.fsdecode(codecs.decode(encode(path), "unicode_escape").encode("latin-1"))
        paths.add(path if header[0].startswith("rename") else path.partition("/")[2])
    return paths
