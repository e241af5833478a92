"""What a dry run expects of a design, and what an undecided report says to do next."""

import json

import pytest

import fairtrial
from fairtrial.reporting import markdown_format, text_format
from fairtrial.reporting.forecast import forecast_json, forecast_text
from fairtrial.reporting.headline import headline
from fairtrial.reporting.next_step import next_step
from tests.support.projects import questions


def suite(project, raw, new, **settings):
    """An arm has a string for each task, such as "101" for right, wrong and right."""
    arms = {}
    for arm, tasks in {"raw": raw, "new": new}.items():
        lines = [
            {"task_id": f"t{n}", "response": "yes" if right == "1" else "nay"}
            for n, tries in enumerate(tasks)
            for right in tries
        ]
        (project.folder / f"{arm}.jsonl").write_text("\n".join(map(json.dumps, lines)))
        arms[arm] = {"replay": f"{arm}.jsonl", "baseline": arm == "raw"}
    project.suite(arms=arms, tasks=questions(len(raw)), **settings)
    return project.load()


def flat(text):
    return " ".join(text.split())


CLOSE = ["100", "100", "110", "000", "110"], ["110", "111", "111", "100", "110"]


def test_on_these_tasks_the_way_on_is_repeats_with_their_cost(project):
    paid = """echo '{"cost": 0.25}' > "$FAIRTRIAL_USAGE_FILE"; echo """
    arms = {"raw": {"command": paid + "nay", "baseline": True}, "new": {"command": paid + "yes"}}
    project.suite(arms=arms, tasks=questions(1), repeats=3, scope="these-tasks")
    report = fairtrial.run(project.load())
    (way,) = report.comparisons[0].ways_on
    assert (way.add, way.attempts, way.cost) == ("repeats", way.count * 2, way.count * 0.5)
    said = f"({way.attempts} attempts, about ${way.cost:.2f})"
    assert said in flat(text_format.render(report))
    assert said in fairtrial.render(project.folder, report, "html")
    assert f"{way.count} more repeat" in markdown_format.render(report)
    assert next_step(report).advice.startswith(f"add about {way.count} repeat")


LUCKY_TIES = ["1100", "1010", "0110", "1001", "0011"], ["0011", "0101", "1001", "0110", "1100"]


@pytest.mark.parametrize("scope", ["like-these", "these-tasks"])
def test_noisy_tasks_that_tie_by_luck_promise_no_cheap_way_on(project, scope):
    (pair,) = fairtrial.run(suite(project, *LUCKY_TIES, scope=scope)).comparisons
    # Between two coins, an interval of five points either way takes 768 attempts of each.
    assert min(way.attempts for way in pair.ways_on) > 2 * 768
    assert scope == "like-these" or [way.add for way in pair.ways_on] == ["repeats"]


def test_tasks_are_offered_where_repeats_would_pass_their_limit(project, monkeypatch):
    loaded = suite(project, *LUCKY_TIES, scope="these-tasks")
    (repeats,) = fairtrial.run(loaded).comparisons[0].ways_on
    monkeypatch.setattr("fairtrial.reporting.ways_on.MAX_REPEATS", 10)
    (tasks,) = fairtrial.run(loaded).comparisons[0].ways_on
    assert (tasks.add, tasks.attempts) == ("tasks", pytest.approx(repeats.attempts, rel=0.1))


def test_the_lift_table_tells_two_comparisons_of_one_arm_apart(project):
    arms = {"raw": {"command": "echo nay", "baseline": True}}
    arms["old"] = {"command": "echo yes", "against": []}
    arms["new"] = {"command": "echo yes", "against": ["old", "raw"]}
    project.suite(arms=arms, tasks=questions(1))
    text = flat(text_format.render(fairtrial.run(project.load())))
    assert "arm against lift" in text and "new old +0.0" in text and "new raw +100.0" in text


def test_a_lift_table_that_is_split_names_both_arms_in_each_part(project):
    old, new = "old" * 9, "new" * 9
    arms = {"raw": {"command": "echo nay", "baseline": True}}
    arms[old] = {"command": "echo yes", "against": []}
    arms[new] = {"command": "echo yes", "against": [old, "raw"]}
    project.suite(arms=arms, tasks=questions(1))
    text = flat(text_format.render(fairtrial.run(project.load())))
    assert "arm against interval verdict" in text or "arm against verdict" in text


@pytest.mark.parametrize(("against", "asked"), [([], True), (["old"], False)])
def test_a_baseline_is_asked_for_only_if_it_would_add_a_comparison(project, against, asked):
    arms = {"old": {"command": "echo nay"}, "new": {"command": "echo yes", "against": against}}
    project.suite(arms=arms, tasks=questions(1))
    assert ("Mark one arm" in text_format.render(fairtrial.run(project.load()))) == asked


def test_an_undecided_result_is_not_said_to_hold_in_general(project):
    sentence = headline(fairtrial.run(suite(project, *LUCKY_TIES))).sentence
    assert sentence.endswith("It is undecided both on these tasks and in general.")


def test_repeats_are_never_offered_as_an_answer_about_other_tasks(project):
    report = fairtrial.run(suite(project, *CLOSE))
    cheaper, dearer = report.comparisons[0].ways_on
    assert (cheaper.add, cheaper.scope) == ("repeats", "these-tasks")
    assert (dearer.add, dearer.scope, dearer.attempts) == ("tasks", "like-these", dearer.count * 6)
    assert "on these tasks alone, with --scope these-tasks" in flat(text_format.render(report))
    assert next_step(report).advice.startswith(f"add about {dearer.count} tasks")


@pytest.mark.parametrize("scope", ["like-these", "these-tasks"])
def test_an_interval_within_five_points_is_no_real_difference_and_asks_for_nothing(project, scope):
    report = fairtrial.run(suite(project, ["1"] * 149 + ["0"], ["1"] * 150, scope=scope))
    (pair,) = report.comparisons
    assert (pair.verdict, pair.more_tasks, pair.ways_on) == ("undecided", None, [])
    assert "no real difference" in headline(report).sentence
    assert "add" not in next_step(report).advice


def test_a_few_ties_are_not_enough_for_no_real_difference(project):
    report = fairtrial.run(suite(project, ["111"] * 5, ["111"] * 5, scope="these-tasks"))
    assert "no real difference" not in flat(text_format.render(report))


@pytest.mark.parametrize(
    ("scope", "lift", "said"),
    [
        ("these-tasks", 0.36, "likely to find on these tasks is about 36 points"),
        ("like-these", None, "5 tasks can never give a verdict on tasks like these"),
    ],
)
def test_a_dry_run_gives_the_smallest_lift_in_its_scope(project, scope, lift, said):
    forecast = fairtrial.dry_run(suite(project, ["10101"] * 5, ["10101"] * 5, scope=scope))
    assert said in flat(forecast_text(forecast))
    (pair,) = json.loads(forecast_json(forecast))["comparisons"]
    assert (pair["smallest_lift"], pair["smallest_lift_on_these"]) == (lift, 0.36)
