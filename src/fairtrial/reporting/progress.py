"""How far a run has come and what it has spent, without the time that a whole report takes."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from fairtrial.core.run import Run
from fairtrial.store import Store

PENDING = "missing"
"""Stands beside the verdicts for the cells that have none."""


@dataclass(frozen=True, slots=True)
class Progress:
    arms: Mapping[str, Counter[str]]
    """Each arm's cells by verdict."""
    reused: int
    paid: float
    """By this run, to its arms, its judge and its writer."""
    unpriced: int
    """Answers that it bought at an unknown price, which `paid` leaves out."""

    @property
    def verdicts(self) -> Counter[str]:
        return sum(self.arms.values(), Counter())

    @property
    def cells(self) -> int:
        return self.verdicts.total()

    @property
    def graded(self) -> int:
        return self.cells - self.verdicts[PENDING]


def progress_of(store: Store, run: Run) -> Progress:
    """It counts spend as `Bill.new_spend` does."""
    groups = store.listing.groups(run.number)
    arms = {name: Counter[str]() for name in run.plan.arms}
    paid, unpriced = store.listing.paid_for_questions(run.number)
    for group in groups:
        arms[group.arm][group.outcome.verdict if group.outcome else PENDING] += group.cells
        if run.plan.arms[group.arm].kind != "replay":
            paid += group.paid
            unpriced += group.unpriced if group.outcome and group.outcome.had_its_try else 0
    return Progress(arms, sum(group.reused for group in groups), paid, unpriced)
