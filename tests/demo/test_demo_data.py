"""The demo's own data: its checks tell right from wrong, and its arms see no answers."""

import json
from pathlib import Path

import pytest

import fairtrial
from fairtrial import api

DEMO = Path(fairtrial.__file__).parent / "demo"


@pytest.fixture
def tasks(tmp_path):
    return api.load(DEMO / "live.yaml", store=tmp_path / "store").tasks


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "outcome"), [("good", "success"), ("bad", "partial")])
def test_each_task_accepts_its_good_answer_and_rejects_its_bad_one(tasks, tmp_path, kind, outcome):
    rows = []
    for task in tasks:
        (example,) = getattr(task, kind)
        code = example.reply or example.files[task.answer_file].text
        rows.append({"task_id": task.id, "solution": code})
    write_lines(tmp_path / "answers.jsonl", rows)
    suite = {"arms": {kind: {"replay": "answers.jsonl"}}, "tasks": [f"{DEMO}/tasks/*.yaml"]}
    (tmp_path / "fairtrial.yaml").write_text(json.dumps(suite))
    report = api.run(api.load(tmp_path))
    outcomes = {cell.slot.task: cell.graded.outcome for cell in report.cells}
    assert outcomes == {task.id: outcome for task in tasks}


@pytest.mark.parametrize("arm", ["raw", "skill"])
def test_every_task_has_one_recorded_reply(tasks, arm):
    lines = (DEMO / "recorded" / f"{arm}.jsonl").read_text("utf-8").splitlines()
    recorded = [json.loads(line)["task_id"] for line in lines]
    assert sorted(recorded) == sorted(task.id for task in tasks)


def test_no_arm_is_shown_the_library_or_an_answer(tasks):
    skill = (DEMO / "skills/pigeonpost/SKILL.md").read_text("utf-8")
    assert "def " not in skill
    for task in tasks:
        assert not task.input.start.files
        body = task.good[0].reply.partition("):\n")[2]
        assert " ".join(body.split()).removeprefix("return ") not in " ".join(skill.split())
