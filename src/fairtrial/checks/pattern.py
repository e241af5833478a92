"""`pattern`: the syntax tree holds a pattern."""

from typing import Annotated

from pydantic import Field

from fairtrial.checks.base import BaseCheck
from fairtrial.checks.subject import NO_LANGUAGE, language_read, subjects_of
from fairtrial.core.grade import Finding
from fairtrial.core.protocols import Case
from fairtrial.core.task import Task
from fairtrial.languages.reading import patterns


class Pattern(BaseCheck):
    pattern: Annotated[str, Field(min_length=1)]
    absent: bool = False

    def misfit(self, task: Task) -> str | None:
        language = language_read(task, self.file)
        if language is None:
            return NO_LANGUAGE
        fault = patterns.fault(self.pattern, language.name)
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
                language = code.language.name
                if patterns.fault(self.pattern, language):
                    continue  # a file in another of the answer's languages
                text = code.view_for(self.pattern)
                if found := patterns.find(text, self.pattern, language, respell=not self.absent):
                    shown = " ".join(found.text().split())[:80]
                    return Finding.of(not self.absent, f"{subject.name} holds {shown!r}")
        return Finding.of(self.absent, f"nothing in {names} matches {self.pattern.strip()!r}")
