import random

from fairtrial import stats
from fairtrial.stats.planning import more_tasks_needed, shared_alpha


def test_six_idle_skills_get_any_verdict_at_most_one_time_in_twenty():
    chance, runs = random.Random(1), 600
    alone = corrected = 0
    for _ in range(runs):
        baseline, *arms = ([chance.random() < 0.5 for _ in range(50)] for _ in range(7))
        gains = [[[a - b] for a, b in zip(arm, baseline, strict=True)] for arm in arms]
        alone += any(stats.verdict(stats.lift(g)) != "undecided" for g in gains)
        corrected += any(
            stats.verdict(stats.lift(g, shared_alpha(6))) != "undecided" for g in gains
        )
    print(f"any false verdict: {alone / runs:.1%} alone, {corrected / runs:.1%} corrected")
    assert corrected / runs <= 0.05 < alone / runs / 2


def test_that_many_more_tasks_decide_it_about_four_times_in_five():
    seen = [[1]] * 10 + [[-1]] * 4 + [[0]] * 26
    more, chance = more_tasks_needed(seen), random.Random(1)
    verdicts = [stats.verdict(stats.lift(seen + chance.choices(seen, k=more))) for _ in range(400)]
    print(f"{more} more tasks decide {verdicts.count('helps') / 400:.1%}")
    assert 0.75 < verdicts.count("helps") / 400 < 0.95


def test_tasks_in_groups_are_worth_less():
    seen = [[1]] * 10 + [[-1]] * 4 + [[0]] * 26
    assert more_tasks_needed([group * 5 for group in seen]) > 4 * more_tasks_needed(seen)


def test_no_number_is_given_for_a_verdict_or_for_no_lift():
    assert more_tasks_needed([[1]] * 20) is None
    assert more_tasks_needed([[1], [-1], [0]]) is None
    assert more_tasks_needed([[1]] * 3) >= 3
