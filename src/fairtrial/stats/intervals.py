"""Intervals for a mean over tasks, where only the groups of tasks are independent."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from math import fsum, sqrt
from operator import truediv
from statistics import NormalDist
from typing import Literal

from fairtrial.stats.student import critical_t

LiftVerdict = Literal["helps", "hurts", "undecided"]


@dataclass(frozen=True, slots=True)
class Estimate:
    """A measured value, and an interval that holds it."""

    value: float
    low: float
    high: float


def rate(groups: Sequence[Sequence[float]], alpha: float = 0.05) -> Estimate:
    """The mean of the tasks' shares correct, with Agresti and Coull's interval.

    A group counts as one pass or fail at most, however many tasks and repeats it holds.
    """
    value, sizes, means = _summarise(groups, alpha, lowest=0)
    count = _effective_count(sizes)
    # Where the large groups are the unusual ones, the mean is less sure than sizes alone say.
    tasks, sample = sum(sizes), zip(sizes, means, strict=True)
    observed = fsum((size / tasks * (mean - value)) ** 2 for size, mean in sample)
    if observed > 0 and 0 < value < 1:
        count = min(count, value * (1 - value) / observed)

    z = -NormalDist().inv_cdf(alpha / 2)
    padded = count + z * z
    centre = (value * count + z * z / 2) / padded
    return _estimate(value, centre, z * sqrt(centre * (1 - centre) / padded), lowest=0)


def lift(groups: Sequence[Sequence[float]], alpha: float = 0.05) -> Estimate:
    """The mean of the tasks' paired differences, arm minus baseline, with a t interval.

    As in Bonett and Price's method, the interval is that of the sample plus one outright win and
    one outright loss. They stand for the kinds of task that a small sample can miss.
    """
    value, sizes, means = _summarise(groups, alpha, lowest=-1)
    count = _effective_count(sizes)
    usual_size = sum(sizes) / count
    padded = [*zip(sizes, means, strict=True), (usual_size, 1), (usual_size, -1)]

    total = fsum(size for size, _ in padded)
    centre = fsum(size * mean for size, mean in padded) / total
    # A group pulls the centre towards itself; dividing by 1 - its weight makes up for that.
    variance = fsum(
        (size / total * (mean - centre)) ** 2 / (1 - size / total) for size, mean in padded
    )
    return _estimate(value, centre, critical_t(alpha, int(count)) * sqrt(variance), lowest=-1)


def verdict(estimate: Estimate) -> LiftVerdict:
    """What a lift shows: nothing, unless its whole interval is on one side of zero."""
    if estimate.low > 0:
        return "helps"
    return "hurts" if estimate.high < 0 else "undecided"


def _summarise(
    groups: Sequence[Sequence[float]], alpha: float, lowest: float
) -> tuple[float, list[int], list[float]]:
    """The mean over tasks, and the size and mean of each group that has any."""
    if not 0 < alpha < 1:
        raise ValueError(f"alpha must be between 0 and 1, not {alpha}")
    values = list(chain.from_iterable(groups))
    if not values:
        raise ValueError("an estimate needs at least one task")
    if not all(lowest <= value <= 1 for value in set(values)):
        raise ValueError(f"every task's value must be from {lowest} to 1")
    filled = list(filter(None, groups))
    sizes = list(map(len, filled))
    return fsum(values) / len(values), sizes, list(map(truediv, map(fsum, filled), sizes))


def _effective_count(sizes: Sequence[int]) -> float:
    """Kish's count: how many groups of one size would say as much as these."""
    return sum(sizes) ** 2 / sum([size * size for size in sizes])


def _estimate(value: float, centre: float, margin: float, lowest: float) -> Estimate:
    low, high = max(float(lowest), centre - margin), min(1.0, centre + margin)
    return Estimate(value, min(low, value), max(high, value))
