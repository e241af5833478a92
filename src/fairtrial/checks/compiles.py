"""`compiles`: the language's own compiler accepts the answer."""

from collections.abc import Sequence
from typing import ClassVar

from fairtrial.checks.base import BaseCheck
from fairtrial.checks.subject import language_for, toolchain_misfit
from fairtrial.core.grade import Finding
from fairtrial.core.job import Limits
from fairtrial.core.protocols import Case, Language, Tool
from fairtrial.core.task import Task
from fairtrial.suite.settings import Duration


class Compiles(BaseCheck):
    gate: ClassVar[bool] = True

    timeout: Duration = 60

    def misfit(self, task: Task) -> str | None:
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

    def _language(self, task: Task) -> Language | None:
        return language_for(task, [self.file, task.answer_file, *task.input.start.files])

    def _paths(self, case: Case, language: Language) -> list[str]:
        if self.file:
            return [self.file]
        written = (path for path, file in case.submission.changes.items() if file is not None)
        own = [case.task.answer_file] if case.task.answer_file else []
        others = case.task.answer_files if own else sorted(written)
        return own + [p for p in others if p.endswith(tuple(language.extensions)) and p not in own]
