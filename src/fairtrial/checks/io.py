"""`io`: the answer, run as a program, prints each output for its input."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import zip_longest
from typing import Annotated, ClassVar, Self

from pydantic import Field, NonNegativeFloat, PrivateAttr

from fairtrial.checks.base import NOT_IN_AN_IMAGE, BaseCheck
from fairtrial.checks.subject import NO_LANGUAGE, language_for
from fairtrial.core.audit import Code, Probe
from fairtrial.core.files import File, Workspace, decode, encode
from fairtrial.core.grade import Finding, TestResult
from fairtrial.core.job import MIB, Job, JobResult, Limits
from fairtrial.core.protocols import Case, Harness, Stage, Tool
from fairtrial.core.task import Example, Task
from fairtrial.core.text import shortened
from fairtrial.languages import language_of
from fairtrial.languages.base import BaseLanguage
from fairtrial.languages.results import evidence, one_line, tally
from fairtrial.languages.running import Runner
from fairtrial.suite.settings import Duration, Settings

_BUILD_SECONDS = 120
_MOST_STOPPED = 3
"""After this many cases have reached a limit, the rest are not waited for."""
_NUMBER = re.compile(r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d{1,4}+)?", re.ASCII)
_LONGEST_NUMBER = 10_000
_ERROR_LINE = re.compile(r"(?m)^(?:\*\* \(|[\w.]*(?:Error|Exception)\b).*")


class Exchange(Settings):
    input: str = ""
    output: str


class InputOutput(BaseCheck):
    proves: ClassVar[Stage | None] = "tests"
    runs_answer: ClassVar[bool] = True

    cases: Annotated[tuple[Exchange, ...], Field(min_length=1)]
    tolerance: NonNegativeFloat | None = None
    timeout: Duration = 10

    _go_on: bool = PrivateAttr(True)

    def implied_answer_file(self, task: Task) -> str | None:
        """The one starting file in its language, else that language's usual name."""
        language = self._language(task)
        if self.file or language is None:
            return self.file
        given = [path for path in task.input.start.files if language_of(path) is language]
        usual = _usual_file(language)
        named = [path for path in given if path in task.input.prompt or path == usual]
        return named[0] if len(named) == 1 else given[0] if len(given) == 1 else usual

    def identity(self) -> object:
        cases = [(each.input, each.output) for each in self.cases]
        return self.type, self.file, cases, self.tolerance, self.timeout

    def misfit(self, task: Task) -> str | None:
        if task.input.start.image:
            return NOT_IN_AN_IMAGE
        language = self._language(task)
        if language is None and not task.language:
            return NO_LANGUAGE
        if language is None or language.runner is None:
            name = language.name if language else task.language
            return f"fairtrial cannot run a program in {name}; use a `command` check"
        return None

    def tools(self, task: Task) -> Sequence[Tool]:
        language = self._language(task)
        return language.runner.tools if language and language.runner else ()

    def harness(self) -> Harness:
        return Harness(inputs=[each.input for each in self.cases])

    def run(self, case: Case) -> Finding:
        language = self._language(case.task)
        if language is None or (runner := language.runner) is None:
            return Finding.error(self.misfit(case.task) or "")
        workspace = case.submission.workspace_with(case.submission.changes)
        path = self._program(case, language)
        if case.sandbox.read(workspace, path) is None:
            return Finding.of(False, f"{path} does not exist")
        spent = 0.0
        if runner.build:
            job = _job(runner, runner.build, path, workspace, Limits(seconds=_BUILD_SECONDS))
            built = case.sandbox.run(replace(job, track_changes=True))
            if not built.ok:
                return Finding.of(False, f"the build {_ending(built)}", evidence(built))
            if built.not_kept:
                return Finding.error("what the build made is too large to keep")
            workspace, spent = workspace.with_changes(built.changes), built.cpu_seconds

        tests, shown, stopped = [], "", 0
        for number, each in enumerate(self.cases, 1):
            name = f"case {number}"
            if stopped >= _MOST_STOPPED or (shown and not self._go_on):
                tests.append(TestResult(name, "not_run"))
                continue
            # Only the input enters the sandbox. Outputs are compared out here.
            limits = Limits(seconds=self.timeout, output=MIB + 4 * len(encode(each.output)))
            job = _job(runner, runner.run, path, workspace, limits)
            result = case.sandbox.run(replace(job, stdin=encode(each.input)))
            spent, stopped = spent + result.cpu_seconds, stopped + bool(result.exceeded)
            fault = self._fault(result, each.output, limits)
            tests.append(TestResult(name, "failed" if fault else "passed", one_line(fault)))
            if fault and not shown:
                shown = f"{name}, with the input:\n{shortened(each.input, 2000).rstrip()}\n"
                shown += f"printed:\n{evidence(result)}"
        return replace(tally(tests), output=shown, cpu_seconds=spent)

    def _program(self, case: Case, language: BaseLanguage) -> str:
        """An arm that was told no file name may have made one up."""
        path = self.file or case.task.answer_file or _usual_file(language)
        changes = case.submission.changes
        if path in changes or path != _usual_file(language) or path in case.task.input.prompt:
            return path
        if case.sandbox.read(case.submission.start, path):
            return path
        written = [
            name
            for name, file in changes.items()
            if file and language_of(name) is language and not language.is_test_file(name)
        ]
        return written[0] if len(written) == 1 else path

    def _fault(self, result: JobResult, expected: str, limits: Limits) -> str:
        if not result.ok:
            return f"the program {_ending(result)}"
        if len(result.stdout) > limits.output:
            return f"the program printed more than {limits.output:,} bytes"
        pairs = zip_longest(_lines(expected), _lines(decode(result.stdout)))
        for number, (wanted, got) in enumerate(pairs, 1):
            if wanted is None or got is None or not self._same(wanted, got):
                return f"line {number}: expected {_shown(wanted)}, got {_shown(got)}"
        return ""

    def _same(self, wanted: str, got: str) -> bool:
        if wanted == got or self.tolerance is None:
            return wanted == got
        if _NUMBER.sub("0", wanted) != _NUMBER.sub("0", got):
            return False
        # Decimals, as floats would make neighbouring large integers equal.
        most = Decimal(str(self.tolerance))
        pairs = zip(_NUMBER.findall(wanted), _NUMBER.findall(got), strict=True)
        return all(
            a == b or (len(b) < _LONGEST_NUMBER and abs(Decimal(a) - Decimal(b)) <= most)
            for a, b in pairs
        )

    def _language(self, task: Task) -> BaseLanguage | None:
        own = language_of(self.file) if self.file else None
        return own or language_for(task, [task.answer_file, *task.input.start.files])

    def cheats(self, task: Task, good: Example | None) -> Iterator[Probe]:
        language, path = self._language(task), self.file or task.answer_file
        # A program that is given nothing may rightly print a constant.
        if not (language and language.runner and path and any(c.input for c in self.cases)):
            return
        outputs = list(dict.fromkeys("\n".join(_lines(each.output)) for each in self.cases))
        texts = {"a program that always prints the first case's output": outputs[0]}
        if len(outputs) > 1:
            texts["a program that prints every case's output"] = "\n".join(outputs)
        for name, text in texts.items():
            if program := language.runner.program_that_prints(text):
                yield Probe(name, Example(files={path: File.of(program)}))

    def hurried(self, seconds: float) -> Self:
        """It also ends at the first case to fail."""
        twin = super().hurried(seconds)
        twin._go_on = False
        return twin

    def advice(self, code: Code) -> str | None:
        if code is Code.BRITTLE:
            return None
        return f"give '{self.id}' more cases, whose outputs differ by more than any `tolerance`"


def _usual_file(language: BaseLanguage) -> str:
    return (language.runner and language.runner.file) or f"main{language.extensions[0]}"


def _job(
    runner: Runner, command: Sequence[str], path: str, workspace: Workspace, limits: Limits
) -> Job:
    argv = [word.replace("{}", f"./{path}" if path[0] == "-" else path) for word in command]
    return Job(argv, workspace, env=runner.env, limits=limits)


def _ending(result: JobResult) -> str:
    said = decode(result.stderr).strip()
    cause = [said.rpartition("\n")[2], *_ERROR_LINE.findall(said)][-1]
    return one_line(result.ending + (f": {cause}" if cause else ""))


def _lines(text: str) -> list[str]:
    """Less trailing white space, and whatever ends them."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").rstrip()
    return [line.rstrip() for line in text.split("\n")] if text else []


def _shown(line: str | None) -> str:
    return "the end of the output" if line is None else repr(shortened(line, 80))
