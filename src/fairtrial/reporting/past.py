"""The outcomes of the runs before the one that is being reported."""

from collections.abc import Mapping

from fairtrial.core.run import Run
from fairtrial.reporting.tallies import Tally, tallies
from fairtrial.store import Store


class Past:
    """Holds one earlier run at a time. A run that ended just as that one did is not read."""

    def __init__(self, store: Store, run: Run, by_arm: Mapping[str, Tally]) -> None:
        self._store = store
        self._reported = self._latest = run, by_arm

    def tallies(self, run: Run) -> Mapping[str, Tally]:
        """By arm. Only their cells' attempt ids and outcomes can be relied on."""
        for known, by_arm in (self._reported, self._latest):
            if known.number == run.number:
                return by_arm
        known, by_arm = self._latest
        alike = (known.plan.arms, known.plan.tasks) == (run.plan.arms, run.plan.tasks)
        if not (alike and self._store.same_outcomes(run, known)):
            by_arm = tallies(self._store.outcomes(run), run.plan)
        self._latest = run, by_arm
        return by_arm
