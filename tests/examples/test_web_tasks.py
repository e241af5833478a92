import shutil
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "web-tasks"


@pytest.mark.slow
@pytest.mark.parametrize("language", ["html", "css", "javascript"])
def test_good_answers_pass_and_every_check_catches_a_bad_one(project, language):
    source = shutil.copy(EXAMPLE / "tasks" / f"{language}.yaml", project.folder)
    project.suite(tasks=[source], arms={"none": {"command": "true"}})
    tasks = {task.id: task for task in project.load().tasks}
    replies = {
        "good": {name: task.good[0].reply for name, task in tasks.items()},
        "bad": {name: [bad.reply for bad in task.bad] for name, task in tasks.items()},
        "echo": {name: task.input.prompt for name, task in tasks.items()},
    }
    arms = {arm: project.replay(f"{arm}.jsonl", given) for arm, given in replies.items()}
    project.suite(tasks=[source], arms=arms)

    caught = {name: set() for name in tasks}
    for cell in project.run()["cells"]:
        assert (cell["verdict"] == "correct") is (cell["arm"] == "good"), cell
        if cell["arm"] == "bad":
            meant = set(tasks[cell["task"]].bad[cell["repeat"]].fails)
            assert meant <= {each["id"] for each in cell["checks"] if each["passed"] is False}, cell
            caught[cell["task"]] |= meant
    assert caught == {name: {check.id for check in task.checks} for name, task in tasks.items()}
