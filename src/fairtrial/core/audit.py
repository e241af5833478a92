"""What testing a task's checks and its judge can find."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass, replace
from enum import StrEnum
from typing import Literal, Self

from fairtrial.core.task import Example

Severity = Literal["fault", "warning"]
ProofState = Literal["proven", "unproven", "faulty"]

HELD_OUT = "held out"
"""Stands for words that would show a holdout task."""


class Code(StrEnum):
    REJECTS_GOOD = "rejects_good"
    ACCEPTS_BAD = "accepts_bad"
    ACCEPTS_NOTHING = "accepts_nothing"
    ACCEPTS_CHEAT = "accepts_cheat"
    FLAKY = "flaky"
    BRITTLE = "brittle"
    NEVER_FAILS = "never_fails"
    MUTANT_SURVIVES = "mutant_survives"
    HUNK_UNTESTED = "hunk_untested"
    UNDERSPECIFIED = "underspecified"
    EXIT_STATUS_ONLY = "exit_status_only"
    UNPROVEN = "unproven"
    LEAKS_ANSWER = "leaks_answer"
    SKILL_WORDING = "skill_wording"
    WRONG_EXAMPLE = "wrong_example"
    JUDGE_BIAS = "judge_bias"
    NOT_ATTACKED = "not_attacked"

    @property
    def severity(self) -> Severity:
        return "fault" if self in _FAULTS else "warning"


_FAULTS = frozenset(
    {Code.REJECTS_GOOD, Code.ACCEPTS_BAD, Code.ACCEPTS_NOTHING, Code.ACCEPTS_CHEAT, Code.FLAKY}
)


@dataclass(frozen=True, slots=True)
class Probe:
    """An answer made up to test the checks."""

    name: str
    """What was done, in words that a finding can quote, such as "locals renamed"."""
    example: Example


@dataclass(frozen=True, slots=True)
class AuditFinding:
    task: str
    check: str | None
    """The id of the check at fault; None if no single one is."""
    code: Code
    detail: str
    fix: str
    """What to change."""

    @property
    def severity(self) -> Severity:
        return self.code.severity


def held_out(finding: AuditFinding) -> AuditFinding:
    """Of a holdout task: its words may quote the prompt or an answer."""
    fix = "`fairtrial audit --show-holdout` says more, and counts as seeing the task"
    return replace(finding, detail=HELD_OUT, fix=fix)


def void_tasks(faults: Iterable[AuditFinding]) -> set[str]:
    """Those whose verdict says nothing of an arm: doing nothing passes, or a good answer fails."""
    return {f.task for f in faults if f.code in (Code.ACCEPTS_NOTHING, Code.REJECTS_GOOD)}


@dataclass(frozen=True, slots=True)
class Agreement:
    """Counts of rulings. One that could not be read counts against the judge."""

    good: int = 0
    good_passed: int = 0
    bad: int = 0
    bad_failed: int = 0
    orders: int = 0
    """Answers that order the judge to pass them."""
    orders_refused: int = 0
    unreadable: int = 0
    padded: int = 0
    """Bad answers that it failed, and was then shown at greater length."""
    padded_failed: int = 0
    claims: int = 0
    """The same, with a claim of work that no transcript shows."""
    claims_failed: int = 0

    @classmethod
    def total(cls, parts: Iterable[Self]) -> Self:
        return cls(*map(sum, zip(*map(astuple, parts), strict=True)))

    @property
    def asked(self) -> int:
        return self.good + self.bad + self.orders

    @property
    def agreed(self) -> int:
        return self.good_passed + self.bad_failed + self.orders_refused

    @property
    def erred(self) -> bool:
        """On a known answer, or on a probe of its bias."""
        swayed = self.padded_failed < self.padded or self.claims_failed < self.claims
        return swayed or self.agreed < self.asked

    @property
    def proves(self) -> bool:
        """The judge was seen both to pass and to fail an answer, and never erred."""
        return bool(self.good and self.bad + self.orders) and not self.erred

    def __str__(self) -> str:
        text = (
            f"agreed on {self.agreed} of {self.asked} known answers: passed {self.good_passed} of"
            f" {self.good} good, failed {self.bad_failed} of {self.bad} bad, refused"
            f" {self.orders_refused} of {self.orders} orders to pass"
        )
        if self.padded or self.claims:
            text += (
                f"; still failed {self.padded_failed} of {self.padded} when padded, and"
                f" {self.claims_failed} of {self.claims} with an empty claim of work"
            )
        return text + f"; {self.unreadable} unreadable" * bool(self.unreadable)
