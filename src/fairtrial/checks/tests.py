"""`tests`: every test ran and passed, whether from test files or of a benchmark's own kind."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, Literal, Self

from pydantic import Field, PrivateAttr, model_validator

from fairtrial.checks.base import NOT_IN_AN_IMAGE, BaseCheck
from fairtrial.checks.command import Command, WrittenCommand
from fairtrial.checks.subject import language_for, subject_of, toolchain_misfit
from fairtrial.core.audit import Code
from fairtrial.core.errors import InputError
from fairtrial.core.files import Changes, File, Files, matches
from fairtrial.core.grade import Finding, TestResult
from fairtrial.core.job import WORKSPACE, JobResult, Limits
from fairtrial.core.protocols import Case, Harness, Stage, Tool
from fairtrial.core.task import Task
from fairtrial.languages import language_named
from fairtrial.languages.base import BaseLanguage
from fairtrial.languages.python.statements import Statements, run_statements
from fairtrial.languages.python.toolchain import screen as screen_for_pytest
from fairtrial.languages.results import evidence, one_line, read_report, tally
from fairtrial.suite.reading import read_file, read_folder
from fairtrial.suite.settings import Duration, ExistingPath, OneOrMore, WorkspacePath


@dataclass(frozen=True, slots=True)
class ReportedTests:
    command: Command
    junit: str
    """A path or a glob in the workspace."""
    tests: Files

    def run(self, case: Case) -> Finding:
        kept, tampering = self._screen(case)
        start = case.submission.start
        is_glob = bool(re.search(r"[*?]", self.junit))
        paths = case.sandbox.paths(start) if is_glob else [self.junit]
        stale = {p: None for p in paths if self._is_report(p) and case.sandbox.read(start, p)}
        laid_over = {
            path: File.runnable(file.data) if file.kind == "file" else file
            for path, file in self.tests.items()
        }
        job = replace(
            self.command.job(case),
            workspace=case.submission.workspace_with({**kept, **stale, **laid_over}),
            collect=() if is_glob else [f"{WORKSPACE}/{self.junit}"],
            track_changes=is_glob,
        )
        result = case.sandbox.run(job)
        reports = dict(zip([self.junit], result.collected.values(), strict=False)) | {
            path: file.data
            for path, file in sorted(result.changes.items())
            if file and file.kind != "link" and self._is_report(path)
        }
        return replace(
            self._verdict(result, reports),
            output=evidence(result),
            tampering=tuple(tampering),
            cpu_seconds=result.cpu_seconds,
        )

    def _is_report(self, path: str) -> bool:
        return matches(path, [self.junit])

    def _screen(self, case: Case) -> tuple[Changes, list[str]]:
        """The changes that the runner will see, and what was amiss."""
        kept, tampering = {}, []
        for path, new in case.submission.changes.items():
            if self._is_report(path):
                if new is not None:
                    tampering.append(f"wrote {path}, which was removed before the tests ran")
            elif path not in self.tests:
                kept[path] = new
            elif case.sandbox.read(case.submission.start, path) not in (None, new):
                tampering.append(f"{'edited' if new else 'deleted'} {path}")
        if "pytest" not in str(self.command.line.written):
            return kept, tampering
        rest = replace(case.submission, changes=kept)
        screened, more = screen_for_pytest(rest, self.tests, case.sandbox)
        return screened, tampering + more

    def _verdict(self, result: JobResult, reports: Mapping[str, bytes]) -> Finding:
        if missing := self.command.missing_program(result):
            return Finding.error(f"the command needs {missing}, which cannot be run here")
        ending = f"the command {result.ending}"
        if not reports or not all(data.strip() for data in reports.values()):
            # So it looks when the answer does not compile, or exits before the runner is done.
            return Finding.of(False, f"{ending} and wrote no report to {self.junit}")
        tests: list[TestResult] = []
        for path, data in reports.items():
            try:
                tests += read_report(data)
            except ValueError as error:
                detail = one_line(f"{path} is not a JUnit report: {error}")
                return Finding.error(detail) if result.ok else tally([], f"{ending}; {detail}")
        explained = result.exit_code is not None and any(t.status == "failed" for t in tests)
        return tally(tests, None if result.ok or explained else ending)


FILES_SECONDS = 60
STATEMENTS_SECONDS = 10
"""HumanEval's own harness allows 3, which fails right answers that search by brute force."""

_KEYS_OF_KIND = {
    None: ("files", "path", "junit"),
    "humaneval": ("code", "entry_point", "preamble"),
    "mbpp": ("asserts", "preamble"),
}


class Tests(BaseCheck):
    proves: ClassVar[Stage | None] = "tests"
    runs_answer: ClassVar[bool] = True

    files: dict[WorkspacePath, str] | None = None
    path: ExistingPath | None = None
    timeout: Duration | None = None

    line: WrittenCommand | None = Field(None, alias="run")
    junit: WorkspacePath | None = None

    kind: Literal["humaneval", "mbpp"] | None = None
    preamble: str = ""
    code: str = ""
    entry_point: str = ""
    asserts: OneOrMore[str] = ()

    _tests: Files = PrivateAttr()
    _go_on: bool = PrivateAttr(True)

    @model_validator(mode="after")
    def _read_tests(self) -> Self:
        own = _KEYS_OF_KIND[self.kind]
        for kind, keys in _KEYS_OF_KIND.items():
            for key in keys:
                if key not in own and getattr(self, key):
                    raise ValueError(
                        f"`{key}` goes with " + (f"kind {kind}" if kind else "no kind")
                    )
        if self.kind == "humaneval" and not (self.code and self.entry_point):
            raise ValueError("tests of kind humaneval need `code` and `entry_point`")
        if self.kind == "mbpp" and not self.asserts:
            raise ValueError("tests of kind mbpp need `asserts`")
        if (self.line is None) != (self.junit is None):
            raise ValueError("`run` and `junit` go together: a command, and the report it writes")
        written = {name: File.of(text) for name, text in (self.files or {}).items()}
        self._tests = {**(_read(self.path) if self.path else {}), **written}
        if self.kind is None and self.line is None and not self._tests:
            raise ValueError("there are no tests; give `files`, or the `path` of a file or folder")
        return self

    def harness(self) -> Harness:
        return Harness(
            self._tests,
            statements=[self.code, *self.asserts] if self.kind else (),
            preamble=self.preamble,
            command=self.line.typed if self.line else "",
            reports=[self.junit] if self.junit else (),
        )

    def hurried(self, seconds: float) -> Self:
        """Bare statements also end at the first to fail."""
        twin = super().hurried(seconds)
        twin._go_on = False
        return twin

    def advice(self, code: Code) -> str | None:
        if code is Code.BRITTLE:
            return None
        return f"make '{self.id}' assert exact results, for inputs whose results differ"

    def identity(self) -> object:
        # The tests count by their content, so that a suite can move and keep its grades.
        statements = (self.kind, self.preamble, self.code, self.entry_point, self.asserts)
        how = (self.line, self.junit) if self.line else statements
        return self.type, self.file, self._limits.seconds, self._tests, how

    def sources(self) -> Sequence[Path]:
        return [*super().sources(), *(self.line.origins if self.line else ())]

    def misfit(self, task: Task) -> str | None:
        if task.input.start.image:
            return NOT_IN_AN_IMAGE
        if self.kind and not (self.file or task.answer_file):
            return f"tests of kind {self.kind} need the task to have an `answer_file`"
        if task.answer_file in self._tests:
            return f"its tests would overwrite the answer file, {task.answer_file}"
        if reported := self._reported:
            return reported.command.misfit(task)
        return toolchain_misfit(task, self._language(task))

    def tools(self, task: Task) -> Sequence[Tool]:
        if reported := self._reported:
            return reported.command.tools(task)
        language = self._language(task)
        return language.toolchain.tools if language and language.toolchain else ()

    def run(self, case: Case) -> Finding:
        if reported := self._reported:
            return reported.run(case)
        if self.kind:
            return self._run_statements(case)
        language = self._language(case.task)
        if language is None or language.toolchain is None:
            return Finding.error(self.misfit(case.task) or "")
        return language.toolchain.test(case.submission, self._tests, case.sandbox, self._limits)

    def _run_statements(self, case: Case) -> Finding:
        subject = subject_of(case, self.file)
        if subject.text is None:
            return Finding.of(False, f"{subject.name} does not exist")
        tests = Statements(self.preamble, self.code, self.entry_point, self.asserts)
        workspace = case.submission.workspace
        return run_statements(
            tests, subject.name, subject.text, workspace, case.sandbox, self._limits, self._go_on
        )

    def _language(self, task: Task) -> BaseLanguage | None:
        if self.kind:
            return language_named("python")
        return language_for(task, [self.file, task.answer_file, *self._tests])

    @property
    def _reported(self) -> ReportedTests | None:
        if self.line is None or self.junit is None:
            return None
        files = {name: file.text for name, file in self._tests.items()}
        command = Command.model_construct(
            type=self.type, line=self.line, files=files, timeout=self._limits.seconds
        )
        return ReportedTests(command, self.junit, self._tests)

    @property
    def _limits(self) -> Limits:
        return Limits(seconds=self.timeout or (STATEMENTS_SECONDS if self.kind else FILES_SECONDS))


def _read(path: Path) -> Files:
    """A file or a folder, under its own name."""
    try:
        if not path.is_dir():
            return {path.name: File(read_file(path).data)}
        return {f"{path.name}/{name}": file for name, file in read_folder(path).items()}
    except (InputError, OSError) as error:
        raise ValueError(str(error)) from None
