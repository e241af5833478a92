"""Picks the best of several candidates, and says whether its lead could be noise."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from math import fsum

from fairtrial.stats.intervals import Estimate, lift, rate


@dataclass(frozen=True, slots=True)
class Race:
    winner: str
    tasks: int
    """Those that every candidate has a result for. No others count."""
    rates: Mapping[str, Estimate]
    leads: Mapping[str, Estimate]
    """The winner's, over each rival."""

    @property
    def decided(self) -> bool:
        """A winner must beat every rival, so more rivals need no wider intervals.

        That it was picked for leading is paid for by their being two-sided: see Hung and
        Fithian, "Rank verification for exponential families" (2019).
        """
        return bool(self.leads) and all(lead.low > 0 for lead in self.leads.values())


def race(
    shares: Mapping[str, Mapping[str, float]], groups: Mapping[str, str], alpha: float = 0.05
) -> Race | None:
    """From each candidate's share correct by task, and each task's group.

    A tie goes to the earlier candidate. None if they have no task in common.
    """
    grouped = defaultdict(list)
    for task, group in groups.items():
        if all(task in own for own in shares.values()):
            grouped[group].append(task)
    if not grouped:
        return None
    values = {
        name: [[own[task] for task in tasks] for tasks in grouped.values()]
        for name, own in shares.items()
    }
    winner = max(values, key=lambda name: round(fsum(map(fsum, values[name])), 9))
    leads = {
        name: lift([[shares[winner][t] - own[t] for t in ts] for ts in grouped.values()], alpha)
        for name, own in shares.items()
        if name != winner
    }
    rates = {name: rate(own, alpha) for name, own in values.items()}
    return Race(winner, sum(map(len, grouped.values())), rates, leads)
