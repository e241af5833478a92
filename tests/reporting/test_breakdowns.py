import json

import pytest

import fairtrial
from fairtrial.core.errors import FairtrialError
from fairtrial.reporting import text_format
from tests.support.projects import asking, questions

RIGHT, WRONG, NONE = "yes", "no", ""


def text(project, **options):
    drawn = text_format.render(fairtrial.report(project.folder, **options))
    assert max(map(len, drawn.splitlines())) <= 80
    return " ".join(drawn.split())


def replay(project, *replies, name="r"):
    return project.replay(name, {f"t{number}": reply for number, reply in enumerate(replies)})


def moved(shift):
    return {name: tasks for name, tasks in shift["moves"].items() if tasks}


def test_tags_come_worst_first_with_intervals_and_split_is_one(project):
    tasks = [
        asking("t0", tags={"kind": "easy", "feature": ["a", "b"]}),
        asking("t1", tags={"kind": "hard", "feature": "b"}, split="holdout"),
        asking("t2", tags={"kind": "hard"}),
    ]
    project.suite(arms={"a": replay(project, [RIGHT] * 3, WRONG, NONE)}, tasks=tasks)
    tags = project.run()["arms"]["a"]["by_tag"]
    assert [list(tags[tag]) for tag in ("kind", "feature", "split")] == [
        ["hard", "easy"],
        ["b", "a"],
        ["holdout", "dev"],
    ]
    assert tags["feature"]["b"]["correct_rate"] == 0.5  # a task's repeats weigh as one
    assert tags["kind"]["hard"]["interval"][1] > 0.5
    assert "hard 2 1 0 1 0.0%" in text(project)
    assert "By feature" not in text(project, by=["kind"])
    with pytest.raises(FairtrialError, match="'kind'"):
        text(project, by=["knd"])


def test_a_long_tag_is_cut_short_unless_asked_for(project):
    tasks = [asking(f"t{n}", tags={"feature": f"{'long' * 20}{n:02}"}) for n in range(14)]
    project.suite(arms={"a" * 60: replay(project, *[WRONG] * 14)}, tasks=tasks)
    project.run(name="one")
    assert "long13" not in text(project)
    assert "long13" in project.cli("report", "--by", "feature").stdout


def test_arms_are_ranked_by_score_with_ties_and_a_column_for_each_check(project):
    checks = [{"type": "contains", "id": word, "text": word} for word in ("tree", "shape")]
    replies = {"half": "shape", "none": "x", "all": "tree shape", "twin": "tree"}
    arms = {name: replay(project, reply, name=name) for name, reply in replies.items()}
    project.suite(arms=arms, tasks=[asking("t0", checks=checks)])
    ranks = [(place["rank"], place["arm"]) for place in project.run()["ranking"]]
    assert ranks == [(1, "all"), (2, "half"), (2, "twin"), (4, "none")]
    assert "tree shape 1. all 1.000" in text(project)
    assert "0/1 1/1 2. twin" in text(project)


def test_the_funnel_loses_each_attempt_once_at_its_first_failure(project):
    checks = [
        {"type": "contains", "text": "x"},
        {"type": "tests", "files": {"test_a.py": "import a\ndef test_a(): assert a.y == 1"}},
        {"type": "compiles"},
    ]
    script = """
        stage() { echo "{\\"stage\\": \\"$1\\"}" > "$FAIRTRIAL_USAGE_FILE"; }
        case $FAIRTRIAL_TASK in
          t0|t1) stage lookup;;
          t2) stage tests; exit 1;;
          t4) stage done; echo 'x = (' > a.py;;
          t5) echo 'y = 2' > a.py;;
          t6) echo 'y = 1' > a.py;;
          t7) stage done; echo 'x = y = 1' > a.py;;
        esac
    """
    tasks = [asking(f"t{n}", checks=checks, answer_file="a.py") for n in range(9)]
    tasks[8]["setup"] = "false"
    project.suite(arms={"a": {"command": script}}, tasks=tasks)
    arm = project.run()["arms"]["a"]
    assert [(step["step"], step["own"], step["left"]) for step in arm["funnel"]] == [
        ("lookup", True, 6),
        ("tests", True, 5),
        ("answered", False, 4),
        ("compiles", False, 3),
        ("tests", False, 2),
        ("correct", False, 1),
    ]
    assert arm["by_stage"]["done"]["wrong"] == 1
    assert "counted 8 stage lookup 6 (-2)" in text(project)


def test_a_change_is_split_and_answering_less_is_called_what_it_is(project):
    old = replay(project, WRONG, NONE, WRONG, WRONG, RIGHT, RIGHT, NONE, name="old")
    new = replay(project, RIGHT, RIGHT, NONE, NONE, WRONG, NONE, WRONG, name="new")
    expected = {
        "wrong_to_correct": 1,
        "abstained_to_correct": 1,
        "wrong_to_abstained": 2,
        "correct_to_wrong": 1,
        "correct_to_abstained": 1,
        "abstained_to_wrong": 1,
    }
    project.suite(arms={"old": old | {"baseline": True}, "new": new}, tasks=questions(7))
    project.run(name="first", arms=["old"])
    assert project.run(name="second", arms=["new"])["delta"]["arms"] == {}

    delta = json.loads(project.cli("report", "--against", "first", "--format", "json").stdout)[
        "delta"
    ]
    assert (moved(delta["arms"]["new"]), delta["fixed"]) == (expected, ["t0", "t1"])
    assert "new (was old)" in text(project, against="first")
    assert "not capability" in text(project, against="first")

    assert moved(project.run()["comparisons"][0]["shift"]) == expected
    assert "The number correct did not rise" in text(project)


def test_repeats_that_swap_places_are_no_change_and_a_task_weighs_one(project):
    project.suite(arms={"a": replay(project, [RIGHT, WRONG], WRONG)}, tasks=questions(2))
    project.run()
    replay(project, [WRONG, RIGHT], [RIGHT, RIGHT, RIGHT, WRONG])
    delta = project.run()["delta"]
    assert (delta["fixed"], delta["regressed"]) == (["t1#0"], [])
    assert moved(delta["arms"]["a"]) == {"wrong_to_correct": 0.75}
    assert "capability" not in text(project)


def test_runs_with_nothing_in_common_say_so(project):
    project.suite(arms={"a": replay(project, RIGHT, RIGHT)}, tasks=questions(2))
    project.run(name="first", tasks=["t0"])
    project.run(tasks=["t1"])
    assert "share no counted task" in text(project, against="first")
