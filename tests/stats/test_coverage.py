"""How often the intervals hold the truth. `pytest -s` prints the figures of docs/statistics.md."""

import random
from math import comb
from statistics import fmean

import pytest

from fairtrial.stats import lift, rate, verdict

TRIALS = 2000


def holds(estimate, truth):
    return estimate.low - 1e-12 <= truth <= estimate.high + 1e-12


def binomial(n, k, p):
    return comb(n, k) * p**k * (1 - p) ** (n - k)


@pytest.mark.parametrize("n", [5, 10, 28, 164])
def test_exact_coverage_of_a_rate(n):
    found = [rate([[1]] * k + [[0]] * (n - k)) for k in range(n + 1)]
    coverage = [
        sum(binomial(n, k, p / 200) for k in range(n + 1) if holds(found[k], p / 200))
        for p in range(201)
    ]
    print(f"\nrate, {n} tasks: mean {fmean(coverage):.1%}, least {min(coverage):.1%}")
    assert coverage[0] == coverage[-1] == 1
    assert fmean(coverage) >= 0.95
    assert min(coverage) >= (0.92 if n >= 10 else 0.89)


@pytest.mark.parametrize("n", [5, 10, 28, 60])
def test_exact_coverage_of_a_lift(n):
    found = {
        (wins, losses): lift([[1]] * wins + [[-1]] * losses + [[0]] * (n - wins - losses))
        for wins in range(n + 1)
        for losses in range(n + 1 - wins)
    }

    def coverage(up, down):
        return sum(
            comb(n, w) * comb(n - w, k) * up**w * down**k * (1 - up - down) ** (n - w - k)
            for (w, k), estimate in found.items()
            if holds(estimate, up - down)
        )

    grid = [coverage(up / 20, down / 20) for up in range(21) for down in range(21 - up)]
    false = max(1 - coverage(p / 100, p / 100) for p in range(51))
    print(f"\nlift, {n} tasks: mean {fmean(grid):.1%}, least {min(grid):.1%}, false {false:.1%}")
    assert fmean(grid) >= 0.95
    assert min(grid) >= 0.93
    assert false <= 0.055


DESIGNS = {
    "10 tasks, 5 repeats": ([1] * 10, 5),
    "40 tasks, 5 repeats": ([1] * 40, 5),
    "10 groups of 5": ([5] * 10, 1),
    "12 groups of 1 to 12": (range(1, 13), 1),
    "a group of 20 and 20 of 1": ([20] + [1] * 20, 1),
}
# Kinds of group, equally likely: the chance of a pass for the baseline, and for the arm.
WORLDS = {
    "both at 0%": [(0, 0)],
    "both at 100%": [(1, 1)],
    "coin flips": [(0.5, 0.5)],
    "wins and losses cancel": [(0, 1), (1, 0), (1, 1)],
    "rare losses cancel small gains": [(0.5, 0.75)] * 4 + [(1, 0)],
    "a real gain": [(0.1, 0.7), (0.5, 0.7), (0.9, 0.9)],
    "nearly always wins": [(0, 1)] * 9 + [(1, 1)],
}


def trial(rng, sizes, repeats, world):
    """The arm's rate and its lift, from one imagined run."""

    def share(chance):
        return sum(rng.random() < chance for _ in range(repeats)) / repeats

    shares, differences = [], []
    for size in sizes:
        baseline, arm = rng.choice(world)
        shares.append([share(arm) for _ in range(size)])
        differences.append([value - share(baseline) for value in shares[-1]])
    return rate(shares), lift(differences)


@pytest.mark.slow
@pytest.mark.parametrize("design", DESIGNS)
def test_simulated_coverage_with_repeats_and_groups(design):
    rng = random.Random(0)
    rates, lifts, false = [], [], []
    for world in WORLDS.values():
        baseline, arm = map(fmean, zip(*world, strict=True))
        runs = [trial(rng, *DESIGNS[design], world) for _ in range(TRIALS)]
        rates.append(fmean(holds(found, arm) for found, _ in runs))
        lifts.append(fmean(holds(found, arm - baseline) for _, found in runs))
        if arm == pytest.approx(baseline):
            false.append(fmean(verdict(found) != "undecided" for _, found in runs))
    print(f"\n{design}: rate {min(rates):.1%}, lift {min(lifts):.1%}, false {max(false):.1%}")
    assert min(rates) >= 0.93
    assert min(lifts) >= 0.94
    assert max(false) <= 0.055
