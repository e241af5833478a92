"""`judge`: the suite's judge finds that the answer meets a rubric."""

import re
from typing import Annotated, ClassVar, Literal

from pydantic import Field, StringConstraints

from fairtrial.checks.judged.absence import rests_on
from fairtrial.checks.judged.attachments import Attachments, attachments_of
from fairtrial.checks.judged.ruling import (
    JudgedCheck,
    JudgePrompt,
    NoRuling,
    Ruling,
    rule,
    rule_together,
)
from fairtrial.checks.judged.shown import EVERYTHING, Part, Shown, is_found, shown_of
from fairtrial.checks.judged.triggers import expects_load, files_in, trigger_finding
from fairtrial.checks.transcript import NO_TRANSCRIPT
from fairtrial.core.grade import Finding
from fairtrial.core.images import IMAGES_REFUSED
from fairtrial.core.keys import key_of
from fairtrial.core.prompts import filled
from fairtrial.core.protocols import Case
from fairtrial.core.task import Task

_QUOTED = re.compile(r"`([^`\n]+)`|[\"“]([^\"”\n]+)[\"”]|(?<!\w)'([^'\n]+)'(?!\w)")
# Not `LinkedIn`: a name in that form is mostly a product's, which models know.
_IDENTIFIER = re.compile(r"(?<![\w.-])(?=[a-z]+[A-Z]|[\w./-]*?(?:\w_\w|\w\w\.\w\w))\w[\w./-]*\w")
_NO_DEMAND = re.compile(
    r"\b(?:such as|e\.g\.|for example|like|not|never|no|avoids?|without|instead of|rather than"
    r"|For context only)(?!\w)|n't\b|\A.*\bor (?:similar|equivalent)",
    re.IGNORECASE,
)


class Rubric(JudgedCheck):
    is_statement: ClassVar[bool] = True

    rubric: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
    sees: Annotated[tuple[Part, ...], Field(min_length=1)] = EVERYTHING
    trigger: bool | None = None
    """Whether it is about loading a skill, where its words would mislead."""

    @property
    def _expects_load(self) -> bool | None:
        """None for a statement about the work, which is the judge's to rule on."""
        read = None if self.trigger is False else expects_load(self.rubric)
        return True if self.trigger and read is None else read

    def misfit(self, task: Task) -> str | None:
        if self.file and self.sees not in (EVERYTHING, ("files",)):
            return "with 'file' the judge sees that file alone, so it takes no 'sees'"
        return None

    def trigger_kind(self) -> Literal["skill", "file"] | None:
        if self._expects_load is None:
            return None
        return "file" if files_in(self.rubric) else "skill"

    def stands_if_cut(self, finding: Finding) -> bool:
        return bool(finding.trigger)

    def what_it_asks(self) -> str:
        # An imported eval repeats its expected output after each of its statements.
        return self.rubric.partition("\n\nFor context only, ")[0]

    def judge_requests(self) -> list[str]:
        return [self._view()] if self._expects_load is None else []

    def demanded_words(self, task: Task) -> list[str]:
        statement = _NO_DEMAND.split(self.rubric, maxsplit=1)[0]
        return [*map("".join, _QUOTED.findall(statement)), *_IDENTIFIER.findall(statement)]

    def assess(self, case: Case) -> Finding:
        transcript = case.submission.transcript
        if (should := self._expects_load) is not None:
            return trigger_finding(self.rubric, should, transcript)
        if not (transcript or case.submission.earlier_replies) and {*self.sees} == {"transcript"}:
            return Finding.error(NO_TRANSCRIPT)
        try:
            return self._assess_with(case, refusal=None)
        except NoRuling as lack:
            if (start := str(lack).find(IMAGES_REFUSED)) < 0:
                raise
            return self._assess_with(case, refusal=str(lack)[start:])

    def _assess_with(self, case: Case, refusal: str | None) -> Finding:
        """`refusal` says why the judge is to be asked without the images."""
        attached = attachments_of(case, self.file, "files" in self.sees, refusal)
        if cause := attached.bars(statement := self.what_it_asks()):
            return Finding.error(cause)
        if (shown := shown_of(attached.case, self.file, self.sees)) is None:
            return Finding.of(False, f"{self.file} does not exist")
        ruling = self._ruling(attached, shown)
        if (gap := attached.gap(statement)) and not is_found(
            statement, ruling.verdict == "pass", ruling.evidence
        ):
            return Finding.error(gap)
        evidence = ruling.evidence and f"evidence: {ruling.evidence}"
        detail = ruling.reason[:300] or f"the judge's verdict is {ruling.verdict}"
        finding = Finding.of(ruling.verdict == "pass", detail, evidence)
        return shown.doubted(finding, statement, ruling.evidence)

    def _ruling(self, attached: Attachments, shown: Shown) -> Ruling:
        """The first statement to be graded asks for all that are shown the same."""
        case, view = attached.case, (self._view(), bool(attached.images))
        if (key := (view, self.rubric)) not in case.shared:
            alike = (c for c in case.task.checks if isinstance(c, Rubric) and c._view() == view[0])
            questions = {
                c.rubric: c._question(shown, attached)
                for c in (*alike, self)
                if c._expects_load is None and not attached.bars(c.what_it_asks())
            }
            rulings = rule_together(case.judge, list(questions.values()))
            for rubric, ruling in zip(questions, rulings, strict=True):
                case.shared[key[0], rubric] = ruling
        if isinstance(found := case.shared[key], NoRuling):
            raise found
        return (
            found
            if isinstance(found, Ruling)
            else rule(case.judge, self._question(shown, attached))
        )

    def _view(self) -> str:
        """Equal for two statements whose judge is shown the same."""
        return key_of(self.model_copy(update={"rubric": "", "trigger": None}).identity())

    def _question(self, shown: Shown, attached: Attachments) -> JudgePrompt:
        statement = self.what_it_asks()
        return JudgePrompt(
            filled(__file__, "rubric.txt", rubric=self.rubric),
            shown.data,
            quotable=shown.quotable,
            # Like an absence, what an image shows cannot be quoted.
            rests_on="absent" if attached.shows_an_image_for(statement) else rests_on(statement),
            statement=statement,
            context=self.rubric.removeprefix(statement).strip(),
        )
