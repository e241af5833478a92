"""`pytest -s` prints the figures in docs/statistics.md."""

import random
from math import exp
from statistics import NormalDist, fmean, median

import pytest

from fairtrial.stats import verdict
from fairtrial.stats.sequential import BettingTest, Difference

TASKS, SPREAD = 164, 1.5
ABILITY = {0.5: 0.0, 0.7: 1.188}


def chance(logit):
    return 1 / (1 + exp(-logit))


def simulated(rng, rate):
    """An arm that gets `rate` correct, against a baseline that gets half."""
    test = BettingTest()
    while len(test.seen) < TASKS and test.verdict == "undecided":
        ease = rng.gauss(0, SPREAD)
        gain = (rng.random() < chance(ease + ABILITY[rate])) - (rng.random() < chance(ease))
        test.add(Difference(gain, gain))
    return test


def test_the_simulated_arms_have_the_rates_they_are_said_to():
    eases = [NormalDist(0, SPREAD).inv_cdf((n + 0.5) / 2000) for n in range(2000)]
    for rate, ability in ABILITY.items():
        assert fmean(chance(ease + ability) for ease in eases) == pytest.approx(rate, abs=0.001)


def test_equal_arms_seldom_get_a_winner():
    rng = random.Random(1)
    called = fmean(simulated(rng, 0.5).verdict != "undecided" for _ in range(1000))
    print(f"\nequal arms: a winner in {called:.1%}")
    assert called <= 0.05


def test_twenty_points_show_within_seventy_pairs_and_the_interval_holds_at_the_stop():
    rng = random.Random(2)
    tests = [simulated(rng, 0.7) for _ in range(1000)]
    pairs = median(len(test.seen) for test in tests)
    helps = fmean(test.verdict == "helps" for test in tests)
    estimates = [test.estimate() for test in tests[:100]]
    held = fmean(each.low <= 0.2 <= each.high for each in estimates)
    print(f"\n70% against 50%: median {pairs} pairs, helps in {helps:.1%}, held in {held:.1%}")
    assert pairs <= 70
    assert held >= 0.95
    assert list(map(verdict, estimates)) == [test.verdict for test in tests[:100]]


def test_a_verdict_is_final_and_mirrors_when_the_arms_swap():
    up, down = BettingTest(), BettingTest()
    for gain in [1] * 8 + [-1] * 50:
        up.add(Difference(gain, gain))
        down.add(Difference(-gain, -gain))
    assert (up.verdict, down.verdict, len(up.seen)) == ("helps", "hurts", 8)
    assert up.estimate().low == -down.estimate().high > 0


def test_unknown_results_never_make_a_verdict():
    test = BettingTest()
    for _ in range(200):
        test.add(Difference(0, 1))
    assert test.verdict == verdict(test.estimate()) == "undecided"


def test_a_lift_too_small_for_the_large_stakes_shows_in_the_end():
    test = BettingTest()
    for gain in ([1, -1] * 10 + [1]) * 400:
        test.add(Difference(gain, gain))
    assert test.verdict == "helps"
