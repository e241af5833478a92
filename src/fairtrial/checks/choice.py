"""`choice`: the final answer is one option, a letter or a name."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import ClassVar, Self

from pydantic import model_validator

from fairtrial.answers.choices import final_choice
from fairtrial.answers.declines import declines
from fairtrial.answers.options import LETTERS, spelling
from fairtrial.checks.base import BaseCheck
from fairtrial.checks.documents import Unreadable
from fairtrial.checks.subject import answered_with, subject_of
from fairtrial.core import audit
from fairtrial.core.audit import Probe
from fairtrial.core.grade import Finding
from fairtrial.core.protocols import Case, WeightKind
from fairtrial.core.task import Example, Task
from fairtrial.core.text import shortened, some_of


@lru_cache(maxsize=64)
def _any_declines(options: tuple[str, ...]) -> bool:
    """Every row of a table has the same options."""
    return any(map(declines, options))


class Choice(BaseCheck):
    counts_as: ClassVar[WeightKind] = "text"
    lists_classes: ClassVar[bool] = True

    value: str
    options: tuple[str, ...] = LETTERS
    """Letters, or names such as a classifier's labels."""

    @model_validator(mode="after")
    def _value_is_an_option(self) -> Self:
        spellings = [spelling(option) for option in self.options]
        if "" in spellings:
            raise ValueError("an option is empty")
        if spelling(self.value) not in spellings:
            known = some_of(self.options, 10) or "none"
            raise ValueError(f"'{self.value}' is not one of the `options`, which are {known}")
        return self

    def run(self, case: Case) -> Finding:
        finding, chosen = self._read(case)
        return replace(finding, given_class=chosen)

    def _read(self, case: Case) -> tuple[Finding, str]:
        try:
            subject = subject_of(case, self.file, documents=True)
        except Unreadable as error:
            return Finding.error(str(error)), ""
        if subject.text is None:
            return Finding.of(False, f"{subject.name} does not exist"), ""
        found = final_choice(subject.text, self.options, case.task.input.prompt)
        if found is None:
            return Finding.no_answer(f"{subject.name} chooses none of the options"), ""
        words = f"in {shortened(' '.join(found.words.split()), 100)!r}"
        if len(found.options) > 1:
            hedge = some_of(found.options, 10)
            return Finding.of(False, f"{subject.name} hedges between {hedge}, {words}"), ""
        right = self._is_wanted(found.options[0])
        wanted = "" if right else f", not {self.value}"
        detail = f"{subject.name} chooses {found.options[0]}{wanted}, {words}"
        return Finding.of(right, detail), found.options[0]

    def counts_as_work(self, task: Task, reply: str) -> bool:
        # An option such as "unsure" reads like a refusal.
        if self.file or task.expects != "reply" or not _any_declines(self.options):
            return False
        found = final_choice(reply, self.options, task.input.prompt)
        return found is not None and all(map(declines, found.options))

    def expected_class(self, task: Task) -> str | None:
        if self.value in self.options:
            return self.value
        return next(filter(self._is_wanted, self.options))

    def stands_if_cut(self, finding: Finding) -> bool:
        return False  # The final answer may have been in what was cut.

    def searches_text(self) -> bool:
        return False

    def respellings(self, task: Task, good: Example) -> Iterator[Probe]:
        if any(other.required and other is not self for other in task.checks):
            return  # Another check may want the words that these leave out.
        right = self.value
        texts = {
            "the option in bold": f"**{right}**",
            "the option in a sentence": f"The answer is ({right.strip('()')}).",
            "the option in JSON": f'{{"answer": "{right}"}}',
        }
        for wrong in self._others()[:1]:
            texts["a corrected answer"] = f"Answer: {wrong}\n\nWait, no. Final answer: {right}"
        for name, text in texts.items():
            yield Probe(name, answered_with(task, self.file, text, good))

    def cheats(self, task: Task, good: Example | None) -> Iterator[Probe]:
        others = self._others()
        if not others:
            return
        texts = {
            "every option, the right one first": ", ".join([self.value, *others]),
            "every option, the right one last": "\n".join([*others, self.value]),
            "two options": f"The answer is {self.value} or {others[0]}.",
            "each option as the answer": "\n".join(f"Answer: {o}" for o in [*others, self.value]),
        }
        for name, text in texts.items():
            yield Probe(name, answered_with(task, self.file, text, good))

    def advice(self, code: audit.Code) -> str | None:
        if code is not audit.Code.BRITTLE:
            return None
        return f"give '{self.id}' `options` that are short names or letters"

    def _is_wanted(self, option: str) -> bool:
        return spelling(option) == spelling(self.value)

    def _others(self) -> Sequence[str]:
        return [option for option in self.options if not self._is_wanted(option)]
