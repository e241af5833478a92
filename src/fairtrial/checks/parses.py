"""`parses`: the answer is well formed. Nothing of it is run."""

from collections.abc import Sequence
from typing import ClassVar

from fairtrial.checks.base import BaseCheck
from fairtrial.checks.subject import NO_LANGUAGE, language_read, subjects_of
from fairtrial.core.grade import Finding
from fairtrial.core.protocols import Case, Tool
from fairtrial.core.task import Task
from fairtrial.languages.reading import parsers


class Parses(BaseCheck):
    gate: ClassVar[bool] = True

    def misfit(self, task: Task) -> str | None:
        return None if language_read(task, self.file) else NO_LANGUAGE

    def tools(self, task: Task) -> Sequence[Tool]:
        language = language_read(task, self.file)
        return parsers.installed(language) if language else ()

    def run(self, case: Case) -> Finding:
        read = []
        for subject in subjects_of(case, self.file):
            if subject.text is None:
                return Finding.of(False, f"{subject.name} does not exist")
            for code in subject.code(or_whole=True):
                if error := parsers.syntax_error(code.text, code.language, case.sandbox):
                    return Finding.of(False, f"{subject.name}, {error}")
                if code.language.without_comments(code.text).strip():
                    read.append(subject.name)
        if not read:
            return Finding.of(False, "the answer holds no code")
        return Finding.of(True, f"no syntax error in {', '.join(dict.fromkeys(read))}")
