"""An import's `timeout`, and what a report says of the answers that hit it."""

import json

import pytest

RECORD = {
    "task_id": "HumanEval/0",
    "prompt": "def one():\n",
    "entry_point": "one",
    "canonical_solution": "    return 1\n",
    "test": "def check(candidate):\n    assert candidate() == 1\n",
}
PLUS = {**RECORD, "base_input": [[]]}
MBPP = {"task_id": 1, "text": "One.", "code": "def one(): 1", "test_list": ["assert one() == 1"]}
OWN = [{"type": "command", "run": "true"}, {"type": "command", "run": "true", "timeout": 9}]


def suite(project, record, replies=("x",), source="humaneval", **entry):
    project.write("tasks.jsonl", json.dumps(record))
    arms = {"a": project.replay("replies.jsonl", {"HumanEval/0": list(replies)})}
    project.suite(arms=arms, tasks=[{"from": source, "path": "tasks.jsonl", **entry}])


@pytest.mark.parametrize(
    ("source", "record", "entry", "limits"),
    [
        ("humaneval", RECORD, {}, [None]),
        ("humaneval", PLUS, {}, [None, 120]),
        ("humaneval", PLUS, {"timeout": "1m"}, [60, 60]),
        ("mbpp", MBPP, {"timeout": 3}, [3]),
        ("humaneval", RECORD, {"timeout": 3, "checks": OWN}, [3, 3, 9]),
        ("humaneval", RECORD, {"timeout": 3, "tasks": {"*": {"checks": OWN}}}, [3, 3, 9]),
    ],
)
def test_it_limits_the_tests_and_not_the_attempt(project, source, record, entry, limits):
    suite(project, record, source=source, **entry)
    (task,) = project.load(arms=False).tasks
    assert [check.timeout for check in task.checks] == limits
    assert task.timeout == 600


def test_it_is_refused_where_nothing_runs(project):
    suite(project, {"id": "HumanEval/0", "prompt": "p", "expected": "x"}, source="jsonl", timeout=3)
    ((_, _, cause),) = project.problems()
    assert "limits its tests, and these tasks have none" in cause


@pytest.mark.slow
def test_a_report_gives_the_time_spent_once_for_equal_answers(project):
    loop, right = (f"```\ndef one():\n    {body}\n```" for body in ("while 1: pass", "return 1"))
    suite(project, RECORD, [loop, loop, right], timeout=0.3)
    report = project.run()
    (spent,) = {c["checks"][0].get("seconds_at_limit") for c in report["cells"][:2]}
    assert spent >= 0.3 and "seconds_at_limit" not in report["cells"][2]["checks"][0]
    assert report["time_limit"] == {
        "answers": 2,
        "seconds": round(spent, 3),
        "limits": [0.3],
        "tasks": ["HumanEval/0"],
    }
    for form in ("text", "markdown", "html", "json"):
        said = " ".join(project.cli("report", "--format", form).stdout.split())
        assert "of grading went to 2 answers that hit" in said
