"""Exact tests for many small sets of tasks, and how they share one risk.

The test shuffles the arms' labels within each stratum, and counts the ways. With one pass-or-fail
attempt at each task it is McNemar's exact test, and with repeats the exact Mantel-Haenszel test.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from math import comb, erfc, fsum, gcd, prod, sqrt

Stratum = tuple[Sequence[float], Sequence[float]]
"""The arm's observations, and the baseline's."""

_OTHER_WAY = 0.99
"""A test with a larger p-value points clearly in the other direction."""
_STEPS = 12
"""Results are rounded to this many steps of the widest stratum, whichever arm they came from."""
_MOST_BITS = 60_000
"""A distribution that takes more to write down is smooth, and the normal one stands in for it."""


@dataclass(frozen=True, slots=True)
class Tail:
    """One side of a test."""

    p: float
    attainable: Sequence[float] | None = None
    """Every p-value that shuffling could give, in order. None if any could be."""
    bounded: bool = False
    """Whether `p` is only an upper bound."""

    def chance_of(self, level: float) -> float:
        """That equal arms give a p-value of at most `level`."""
        if self.attainable is None:
            return level
        reached = bisect_right(self.attainable, level)
        return self.attainable[reached - 1] if reached else 0.0

    def charge(self, level: float) -> float:
        """That chance, given whether the test points the other way (Zhao, Small and Su)."""
        if self.bounded:
            return level
        return 0.0 if self.p > _OTHER_WAY else self.chance_of(level) / self.chance_of(_OTHER_WAY)

    def after(self, looks: int) -> "Tail":
        """Allowing for a run that could have stopped in so many places."""
        return self if looks == 1 else Tail(min(1.0, self.p * looks), bounded=True)


def shuffle_test(strata: Iterable[Stratum]) -> tuple[Tail, Tail]:
    """The evidence that the arm does worse, and that it does better."""
    observed, kinds = _in_steps(strata)
    ways = prod(comb(len(pool), drawn) ** times for (drawn, pool), times in kinds.items())
    most = sum(sum(pool[-drawn:]) * times for (drawn, pool), times in kinds.items())
    if ways.bit_length() * most > _MOST_BITS:
        return _by_normal(observed, kinds)
    # A polynomial's coefficients are packed into one integer, so a product is a convolution.
    width = ways.bit_length() // 8 + 1
    packed = prod(_sums(*kind, 8 * width) ** times for kind, times in kinds.items())
    digits = packed.to_bytes(width * (most + 1), "little")
    counts = [int.from_bytes(digits[n : n + width], "little") for n in range(0, len(digits), width)]
    below, above = ([n / ways for n in accumulate(side)] for side in (counts, counts[::-1]))
    return Tail(below[observed], below), Tail(above[most - observed], above)


_Kinds = Counter[tuple[int, tuple[int, ...]]]
"""The strata that have each number of the arm's observations and each pool of both arms'."""


def _in_steps(strata: Iterable[Stratum]) -> tuple[int, _Kinds]:
    """The arm's sum, and what it was drawn from. A stratum that never varies says nothing."""
    pools = Counter((len(own), (*own, *theirs)) for own, theirs in strata)
    varied = [(n, pool) for n, pool in pools if max(pool) - min(pool) > 1e-9]
    step = max((max(pool) - min(pool) for _, pool in varied), default=1) / _STEPS
    whole = {(n, pool): _above_least(pool, step) for n, pool in varied}
    unit = gcd(*(value for steps in whole.values() for value in steps)) or 1
    kinds: _Kinds = Counter()
    for (n, pool), steps in whole.items():
        if any(steps):
            kinds[n, tuple(sorted(value // unit for value in steps))] += pools[n, pool]
    return sum(sum(steps[: key[0]]) * pools[key] for key, steps in whole.items()) // unit, kinds


def _above_least(pool: Sequence[float], step: float) -> list[int]:
    least = min(pool)
    return [round((value - least) / step) for value in pool]


def _sums(drawn: int, pool: Sequence[int], bits: int) -> int:
    """How many ways of drawing from the pool give each sum, with `bits` for each count."""
    by_size = [1] + [0] * drawn
    for seen, value in enumerate(pool, 1):
        for size in range(min(seen, drawn), 0, -1):
            by_size[size] += by_size[size - 1] << value * bits
    return by_size[drawn]


def _by_normal(observed: int, kinds: _Kinds) -> tuple[Tail, Tail]:
    mean = variance = 0.0
    for (drawn, pool), times in kinds.items():
        size, centre = len(pool), sum(pool) / len(pool)
        squares = sum((value - centre) ** 2 for value in pool)
        mean += times * drawn * centre
        variance += times * drawn * (size - drawn) / (size * (size - 1)) * squares
    gain, scale = observed - mean, sqrt(2 * variance)
    return Tail(erfc((-gain - 0.5) / scale) / 2), Tail(erfc((gain - 0.5) / scale) / 2)


def shared_level(tails: Sequence[Tail], risk: float) -> float:
    """The largest of these p-values that counts, or -1. Equal arms give one at most `risk` of runs.

    This is Bonferroni's rule for discrete tests (Westfall and Wolfinger), which sharpens Tarone's:
    each test is charged only its real chance of so small a p-value, which for most is none.
    """
    levels = sorted({tail.p for tail in tails if tail.p <= risk})

    def too_risky(level: float) -> bool:
        return fsum(tail.charge(level) for tail in tails) > risk

    passed = bisect_left(levels, True, key=too_risky)
    return levels[passed - 1] if passed else -1.0


def shared_levels(families: Sequence[Sequence[Tail]], risk: float) -> list[float]:
    """Each family that could reject has an equal part, so fine scores do not crowd out rates."""
    able = sum(any(tail.chance_of(risk) for tail in tails) for tails in families)
    return [shared_level(tails, risk / max(1, able)) for tails in families]
