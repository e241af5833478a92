"""A lift on exactly these tasks, where repeats are the evidence.

The test is Mantel and Haenszel's, in its form for mean scores and with a continuity correction: the
normal approximation of shuffling the arms' labels within each stratum. The interval holds each lift
that this test does not reject once the arm's results are shifted by it.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from math import fsum, sqrt
from statistics import NormalDist
from typing import TypeVar

from fairtrial.stats.intervals import Estimate
from fairtrial.stats.planning import LUCK, NEGLIGIBLE, roughly

Repeats = Mapping[int, float]
"""One arm's results on one task, each from 0 to 1, by repeat."""
Pair = tuple[Repeats, Repeats]
"""The arm's and the baseline's."""
Sums = tuple[int, tuple[float, ...], tuple[float, ...]]
"""A group's number of tasks, and the mean of each repeat in the arm and in the baseline."""
T = TypeVar("T")

_HALVINGS = 40
CORRECTION = 1 / 3
"""Of one step of the statistic. Yates takes a half, which loses power that the 5% does not need."""


@dataclass(frozen=True, slots=True)
class _Stratum:
    """A group of tasks, whose mean in one repeat is one observation."""

    tasks: int
    own: tuple[float, ...]
    theirs: tuple[float, ...]


def lift_on_these(groups: Iterable[Sequence[Pair]], alpha: float = 0.05) -> Estimate:
    """The mean over tasks of arm minus baseline. A group's tasks stay together within a repeat."""
    test = _Test(groups, alpha)
    return Estimate(test.lift, test.bound(-1.0), test.bound(1.0))


def more_repeats_needed(
    groups: Sequence[Sequence[Pair]], repeats: int, alpha: float = 0.05
) -> int | None:
    """How many more settle it four times in five, if the lift is as measured. None if settled.

    It is settled by a verdict, or by an interval that rules out any change worth having.
    """
    test = _Test(groups, alpha)

    def settled(more: int, luck: float) -> bool:
        rejects = partial(test.rejects, growth=1 + more / repeats, luck=luck)
        return rejects(0.0) or (
            abs(test.lift) < NEGLIGIBLE and rejects(-NEGLIGIBLE) and rejects(NEGLIGIBLE)
        )

    if settled(0, 0.0):
        return None
    return roughly(bisect_left(range(10**7), True, 1, key=partial(settled, luck=LUCK)))


def by_repeat(tasks: Sequence[Repeats]) -> tuple[float, ...]:
    """The group's mean in each repeat.

    Where a task lacks some, these are the pseudo-values of a jackknife that leaves out one repeat.
    """
    if not all(task and all(0 <= value <= 1 for value in task.values()) for task in tasks):
        raise ValueError("every task needs results from 0 to 1 in both arms")
    if len(tasks) == 1:
        return tuple(sorted(tasks[0].values()))
    means = [_mean(task.values()) for task in tasks]
    centre = _mean(means)
    strays: dict[int, float] = defaultdict(float)
    for task, mean in zip(tasks, means, strict=True):
        for repeat, value in task.items():
            # A lone result shows no noise of its own, so it is set against the group.
            strays[repeat] += (value - mean) / (len(task) - 1) if len(task) > 1 else value - centre
    scale, drift = (len(strays) - 1) / len(tasks), _mean(strays.values())
    return tuple(sorted(round(centre + scale * (stray - drift), 12) for stray in strays.values()))


def each_group(work: Callable[[Sequence[Pair]], T], groups: Iterable[Sequence[Pair]]) -> list[T]:
    """Lone tasks that share their results' objects are worked out once. Most of a large run do."""
    known: dict[tuple[int, int], tuple[T, Pair]] = {}  # Holding the pair keeps its ids its own.
    found = []
    for group in groups:
        if len(group) != 1:
            found.append(work(group))
            continue
        own, theirs = pair = group[0]
        if (key := (id(own), id(theirs))) not in known:
            known[key] = work(group), pair
        found.append(known[key][0])
    return found


def summed(group: Sequence[Pair]) -> Sums:
    own, theirs = map(by_repeat, zip(*group, strict=True))
    return len(group), own, theirs


def gains_in(group: Sequence[Pair]) -> list[float]:
    return [_mean(own.values()) - _mean(theirs.values()) for own, theirs in group]


def _strata(groups: Iterable[Sequence[Pair]]) -> dict[_Stratum, int]:
    counts = Counter(each_group(summed, filter(None, groups)))
    return {_Stratum(*sums): times for sums, times in counts.items()}


class _Test:
    """Sums over the strata, so that trying a lift takes no longer for more tasks."""

    def __init__(self, groups: Iterable[Sequence[Pair]], alpha: float) -> None:
        if not 0 < alpha < 1:
            raise ValueError(f"alpha must be between 0 and 1, not {alpha}")
        strata = _strata(groups)
        if not strata:
            raise ValueError("an estimate needs at least one task")
        self._z = -NormalDist().inv_cdf(alpha / 2)
        tasks = sum(stratum.tasks * times for stratum, times in strata.items())
        self._own = fsum(s.tasks * n * _mean(s.own) for s, n in strata.items()) / tasks
        self._theirs = fsum(s.tasks * n * _mean(s.theirs) for s, n in strata.items()) / tasks
        self.lift = self._own - self._theirs
        # Shuffling gives the variance constant - 2 * linear * lift + square * lift ** 2.
        self._constant = self._linear = self._square = self._unpooled = 0.0
        self._per_attempt = steps = varied = 0.0
        for stratum, times in strata.items():
            weight, n, m = stratum.tasks / tasks, len(stratum.own), len(stratum.theirs)
            gain = _mean(stratum.own) - _mean(stratum.theirs)
            own, theirs = _squares(stratum.own), _squares(stratum.theirs)
            share = times * weight**2 / (n + m - 1)
            self._constant += share * ((1 / n + 1 / m) * (own + theirs) + gain**2)
            self._linear += share * gain
            self._square += share
            spreads = (s / (k * (k - 1)) for s, k in ((own, n), (theirs, m)) if k > 1)
            self._unpooled += times * weight**2 * fsum(spreads)
            self._per_attempt += times * weight**2 / min(n, m)
            # One arm's fine steps do not smooth the other's coarse ones.
            if gap := max(map(_step, (stratum.own, stratum.theirs, stratum.own + stratum.theirs))):
                steps += times * weight**2 * (1 / n + 1 / m) * gap
                varied += times * weight
        self._correction = CORRECTION * (steps / varied if varied else 2 * self._per_attempt)

    def bound(self, end: float) -> float:
        """The lift farthest towards `end` that is not rejected."""
        kept, rejected = self.lift, end
        if not self.rejects(end):
            return end
        if (kept > 0 > end or kept < 0 < end) and not self.rejects(0.0):
            kept = 0.0  # so that the interval and the test of no lift agree
        for _ in range(_HALVINGS):
            middle = (kept + rejected) / 2
            kept, rejected = (kept, middle) if self.rejects(middle) else (middle, rejected)
        return kept

    def rejects(self, lift: float, growth: float = 1.0, luck: float = 0.0) -> bool:
        """To plan: with `growth` times the repeats, and results `luck` deviations less clear."""
        distance = abs(self.lift - lift)
        shuffled = self._constant - 2 * self._linear * lift + self._square * lift**2
        # With unequal repeats, shuffling can understate the noise of the arm that has fewer.
        variance = max(shuffled, self._unpooled)
        # As in Wilson's interval: results that never varied may yet have a rare exception.
        own, theirs = self._own, self._theirs
        reach = max(own, 1 - theirs) if lift < self.lift else max(1 - own, theirs)
        unseen = distance * max(reach - distance, 0) * self._per_attempt
        noise = self._z * sqrt(max(variance, unseen)) + luck * sqrt(variance)
        return distance > noise / sqrt(growth) + self._correction / growth + 1e-12


def _step(values: Sequence[float]) -> float:
    """The mean gap between the distinct values."""
    distinct = {round(value, 9) for value in values}
    return (max(distinct) - min(distinct)) / max(1, len(distinct) - 1)


def _mean(values: Iterable[float]) -> float:
    listed = list(values)
    return fsum(listed) / len(listed)


def _squares(values: Sequence[float]) -> float:
    mean = _mean(values)
    return fsum((value - mean) ** 2 for value in values)
