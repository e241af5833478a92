"""`parses`, `compiles` and `pattern`: checks on the form of code, which run none of it."""

from collections.abc import Sequence
from typing import Annotated, ClassVar

from pydantic import Field

from fairtrial.checks.base import NOT_IN_AN_IMAGE, BaseCheck
from fairtrial.checks.subject import (
    NO_LANGUAGE,
    language_for,
    language_read,
    subjects_of,
    toolchain_misfit,
)
from fairtrial.core.grade import Finding
from fairtrial.core.job import Limits
from fairtrial.core.protocols import Case, Stage, Tool, WeightKind
from fairtrial.core.task import Task
from fairtrial.languages.base import BaseLanguage
from fairtrial.languages.reading import patterns
from fairtrial.suite.settings import Duration


class Parses(BaseCheck):
    gate: ClassVar[bool] = True
    counts_as: ClassVar[WeightKind] = "compile"
    proves: ClassVar[Stage | None] = "parses"

    def misfit(self, task: Task) -> str | None:
        language = language_read(task, self.file)
        return _without_parser(language) if language else NO_LANGUAGE

    def tools(self, task: Task) -> Sequence[Tool]:
        language = language_read(task, self.file)
        return language.reader.parser_tools() if language else ()

    def run(self, case: Case) -> Finding:
        read = []
        for subject in subjects_of(case, self.file):
            if subject.text is None:
                return Finding.of(False, f"{subject.name} does not exist")
            for code in subject.code(or_whole=True):
                if cause := _without_parser(code.language):
                    return Finding.error(cause)
                if error := code.language.reader.parse_error(code.text, case.sandbox):
                    return Finding.of(False, f"{subject.name}, {error}")
                if code.language.without_comments(code.text).strip():
                    read.append(subject.name)
        if not read:
            return Finding.of(False, "the answer holds no code")
        return Finding.of(True, f"no syntax error in {', '.join(dict.fromkeys(read))}")


def _without_parser(language: BaseLanguage) -> str | None:
    if language.finds_syntax_errors:
        return None
    return f"fairtrial cannot parse {language.name}; use a `compiles` or `command` check"


class Compiles(BaseCheck):
    gate: ClassVar[bool] = True
    counts_as: ClassVar[WeightKind] = "compile"
    proves: ClassVar[Stage | None] = "compiles"

    timeout: Duration = 60

    def misfit(self, task: Task) -> str | None:
        if task.input.start.image:
            return NOT_IN_AN_IMAGE
        return toolchain_misfit(task, self._language(task))

    def tools(self, task: Task) -> Sequence[Tool]:
        language = self._language(task)
        return language.toolchain.tools if language and language.toolchain else ()

    def run(self, case: Case) -> Finding:
        language = self._language(case.task)
        if language is None or language.toolchain is None:
            return Finding.error(self.misfit(case.task) or "")
        paths = self._paths(case, language)
        if not paths:
            return Finding.of(False, f"no {language.name} file was written")
        limits = Limits(seconds=self.timeout)
        return language.toolchain.compile(case.submission, paths, case.sandbox, limits)

    def _language(self, task: Task) -> BaseLanguage | None:
        return language_for(task, [self.file, task.answer_file, *task.input.start.files])

    def _paths(self, case: Case, language: BaseLanguage) -> list[str]:
        if self.file:
            return [self.file]
        written = (path for path, file in case.submission.changes.items() if file is not None)
        own = [case.task.answer_file] if case.task.answer_file else []
        others = case.task.answer_files if own else sorted(written)
        return own + [p for p in others if p.endswith(tuple(language.extensions)) and p not in own]


class Pattern(BaseCheck):
    counts_as: ClassVar[WeightKind] = "text"
    reads_trees: ClassVar[bool] = True

    pattern: Annotated[str, Field(min_length=1)]
    absent: bool = False

    def misfit(self, task: Task) -> str | None:
        language = language_read(task, self.file)
        if language is None:
            return NO_LANGUAGE
        fault = patterns.fault(self.pattern, language)
        return fault and f"{self.pattern!r} is not a pattern: {fault}"

    def run(self, case: Case) -> Finding:
        if misfit := self.misfit(case.task):
            return Finding.error(misfit)
        subjects = subjects_of(case, self.file)
        names = ", ".join(each.name for each in subjects)
        if all(each.text is None for each in subjects):
            return Finding.of(False, f"{names} does not exist")
        for subject in subjects:
            for code in subject.code():
                language = code.language
                if patterns.fault(self.pattern, language):
                    continue  # a file in another of the answer's languages
                text = code.view_for(self.pattern)
                if found := patterns.find(text, self.pattern, language, respell=not self.absent):
                    shown = " ".join(found.text().split())[:80]
                    return Finding.of(not self.absent, f"{subject.name} holds {shown!r}")
        return Finding.of(self.absent, f"nothing in {names} matches {self.pattern.strip()!r}")
