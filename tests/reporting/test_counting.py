import pytest

import fairtrial
from fairtrial.reporting import text_format
from tests.support.projects import asking, questions


def text(project):
    return text_format.render(fairtrial.report(project.folder))


def saying(reply, count):
    return {f"t{number}": reply for number in range(count)}


def test_both_denominators_show(project):
    tasks = questions(8)
    for task in tasks[6:]:
        task["setup"] = "false"
    project.suite(arms={"a": project.replay("r", saying("no", 8) | saying("yes", 2))}, tasks=tasks)
    report = project.run()
    arm = report["arms"]["a"]
    assert (arm["correct_rate"], arm["correct_rate_all"]) == pytest.approx((2 / 6, 2 / 8))
    assert (arm["answered"], arm["wrong"], arm["excluded"], arm["cost"]) == (6, 4, 2, None)
    assert report["clusters"][0]["cells"] == ["t6", "t7"]
    assert "2/6" in text(project)
    assert "2/8" in text(project)


def test_the_lift_keeps_its_sign_when_the_baseline_sorts_last(project):
    arms = {
        "a": project.replay("a", saying("yes", 10)),
        "z": project.replay("z", saying("no", 9)) | {"baseline": True},
    }
    project.suite(arms=arms, tasks=questions(10))
    report = project.run()
    (pair,) = report["comparisons"]
    assert (pair["lift"], pair["verdict"], pair["tasks"], pair["left_out"]) == (1, "helps", 9, 1)
    assert all(arm["interval"][1] - arm["interval"][0] > 0.2 for arm in report["arms"].values())


def test_each_arm_meets_the_baseline_of_its_own_model(project):
    replayed = project.replay("r", saying("yes", 1))
    arms = {
        f"{model}-{role}": replayed | {"model": model, "baseline": role == "raw"}
        for model in ("big", "small")
        for role in ("raw", "skill")
    }
    project.suite(arms=arms, tasks=questions(1))
    pairs = [(pair["arm"], pair["baseline"]) for pair in project.run()["comparisons"]]
    assert pairs == [("big-skill", "big-raw"), ("small-skill", "small-raw")]


def test_repeats_and_phrasings_do_not_narrow_the_interval(project):
    replies = saying("no", 10) | saying("yes", 6)
    project.suite(arms={"a": project.replay("r", replies)}, tasks=questions(10))
    plain = project.run()["arms"]["a"]["interval"]

    project.replay("r", {task: [reply] * 5 for task, reply in replies.items()})
    assert project.run()["arms"]["a"]["interval"] == pytest.approx(plain)

    phrasings = {f"{task}-{n}": (task, reply) for task, reply in replies.items() for n in range(20)}
    arm = project.replay("r", {name: reply for name, (_, reply) in phrasings.items()})
    project.suite(arms={"a": arm}, tasks=[asking(n, group=g) for n, (g, _) in phrasings.items()])
    assert project.run()["arms"]["a"]["interval"] == pytest.approx(plain)


def test_the_rate_is_a_mean_over_tasks_and_pass_at_k_is_unbiased(project):
    replies = {"t0": ["yes", "no", "no", "no"], "t1": ["yes", "yes"]}
    project.suite(arms={"a": project.replay("r", replies)}, tasks=questions(2))
    arm = project.run()["arms"]["a"]
    assert arm["correct_rate"] == 0.625
    assert arm["pass_at"] == pytest.approx({"1": 0.625, "2": 0.75})


def test_when_nothing_could_be_graded_there_is_no_lift(project):
    arms = {"a": {"command": "echo yes"}, "b": {"command": "echo no", "baseline": True}}
    project.suite(arms=arms, tasks=[asking("a", setup="false")])
    result = project.cli("run", status=1)
    assert "no attempt could be graded" in result.stderr
    assert "Lift" not in result.stdout


def test_a_models_text_cannot_drive_the_terminal(project):
    project.suite(arms={"a": {"command": r"printf '\033[2J' >&2; exit 1"}}, tasks=questions(1))
    project.run()
    assert "\x1b" not in text(project) + project.cli("show", "t0").stdout
