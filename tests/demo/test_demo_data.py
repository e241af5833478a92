"""The demo's own data: every task is recorded, and its arms see no answers."""

import json
from pathlib import Path

import pytest

import fairtrial
from fairtrial import api

DEMO = Path(fairtrial.__file__).parent / "demo"


@pytest.fixture
def tasks(tmp_path):
    return api.load(DEMO / "live.yaml", store=tmp_path / "store").tasks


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
