import json
from pathlib import Path

import pytest
from jsonschema import Draft7Validator
from ruamel.yaml import YAML

from fairtrial import api
from tests.support.projects import asking

ROOT = Path(__file__).parents[2]
SUITE = Draft7Validator(api.json_schema())
TASKS = Draft7Validator(api.json_schema(task_file=True))


def faults(validator, value):
    return [f"{error.json_path}: {error.message[:200]}" for error in validator.iter_errors(value)]


def with_task(**keys):
    return {"tasks": [asking("t", **keys)]}


def with_arm(**keys):
    return {"arms": {"a": keys}, **with_task()}


def test_the_committed_copy_is_what_the_command_prints(project):
    printed = json.loads(project.cli("schema").stdout)
    Draft7Validator.check_schema(printed)
    committed = json.loads((ROOT / "docs/suite.schema.json").read_text())
    assert printed == committed, "run: fairtrial schema > docs/suite.schema.json"


def test_every_suite_and_task_file_that_ships_is_valid():
    paths = [*ROOT.glob("examples/*/**/*.yaml"), *ROOT.glob("src/fairtrial/demo/**/*.yaml")]
    assert len(paths) > 10
    for path in paths:
        for value in YAML(typ="safe").load_all(path):
            is_suite = isinstance(value, dict) and "tasks" in value and "from" not in value
            assert faults(SUITE if is_suite else TASKS, value) == [], path


STEP = {"id": "one", "prompt": "Go.", "checks": "unchanged"}
GOOD = [
    {"tasks": asking("t"), "timeout": "5m", "holdout": 0.3, "weights": "composite", "name": None},
    {"tasks": [asking(1.5, 11), {"id": 1.5, "tags": ["x"]}], "holdout": {"share": 0.5}},
    {"tasks": [{"id": "s", "steps": [STEP]}], "limits": {"max_cost": 2, "max_duration": "4h"}},
    with_task(tags={"kind": "fix", "feature": ["a", 2]}, files={"empty": None}, good="yes"),
    with_task(answer_file=["a.py", "b.py"], bad=[{"files": {"a.py": None}, "fails": "equals"}]),
    with_task(scaffold={"folder": ".", "setup": "true"}),
    with_task(scaffold=False, weights={"tests": 0.5}),
    with_arm(command=["echo", 1], model="label", env={"A": 1, "B": None}, watch="*.py"),
    with_arm(agent="codex", model="gpt-5", args=["-c", "x=1"], env=["A"]),
    with_arm(model="openai/m", temperature=0, baseline=True),
]
BAD = [
    ({"repeat": 2, **with_task()}, "'repeat'"),
    ({"repeats": 0, **with_task()}, "$.repeats"),
    ({"limits": {"max_cots": 1}, **with_task()}, "'max_cots'"),
    ({"arms": {}}, "'tasks'"),
    (with_task(anser_file="a.py"), "'anser_file'"),
    (with_task(split="test"), "split"),
    (with_task(good=[{"replay": "yes"}]), "'replay'"),
    (with_task(checks=["contains"]), "'contains'"),
    (with_task(checks=[{"type": "equal", "text": "a"}]), "'equal'"),
    (with_task(checks=[{"type": "equals", "txt": "a"}]), "'txt'"),
    (with_task(checks=[{"type": "compiles", "text": "a"}]), "'text'"),
    (with_task(scaffold={"stup": "true"}), "'stup'"),
    ({"tasks": [{"from": "humanevil", "path": "."}]}, "'humanevil'"),
    ({"tasks": [{"id": "s", "steps": [STEP | {"setup": "true"}]}]}, "'setup'"),
    (with_arm(command="true", temperature=0), "'temperature'"),
    (with_arm(command="true", agent="codex"), "'agent'"),
    (with_arm(comand="true"), "$.arms.a"),
]


@pytest.mark.parametrize("suite", GOOD)
def test_it_accepts_the_short_forms_that_the_loader_accepts(project, suite):
    project.suite(**suite)
    assert project.problems() == []
    assert faults(SUITE, suite) == []


@pytest.mark.parametrize(("suite", "named"), BAD)
def test_it_points_at_a_mistake_that_the_loader_refuses(project, suite, named):
    project.suite(**suite)
    assert project.problems()
    assert named in " ".join(faults(SUITE, suite))
