"""Every suite that the project ships passes its own audit."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from ruamel.yaml import YAML

import fairtrial
from fairtrial.auditing.model import AuditOptions

ROOT = Path(__file__).parents[2]
DEMO = ROOT / "src/fairtrial/demo"
# Both are audited by the test of the planted faults.
PLANTED = ROOT / "examples/planted-faults"
# The same tasks as the recorded demo.
LIVE_DEMO = DEMO / "live.yaml"


def is_suite(path):
    document = YAML(typ="safe").load(path)
    return isinstance(document, dict) and "tasks" in document


SUITES = [
    path.relative_to(ROOT).as_posix()
    for folder in (ROOT / "examples", DEMO)
    for path in sorted(folder.rglob("*.y*ml"))
    if path.parent != PLANTED and path != LIVE_DEMO and ".fairtrial" not in path.parts
    if is_suite(path) and path.parent.name != "evolve"  # its tasks are the demo's
]


def test_the_search_finds_the_examples_and_the_demo():
    assert {"examples/web-tasks/fairtrial.yaml", "src/fairtrial/demo/fairtrial.yaml"} <= {*SUITES}


def test_the_live_demo_has_the_tasks_of_the_recorded_one():
    live, recorded = (fairtrial.load(path, arms=False) for path in (LIVE_DEMO, DEMO))
    assert [replace(task, timeout=0) for task in live.tasks] == [
        replace(task, timeout=0) for task in recorded.tasks
    ]


@pytest.mark.slow
@pytest.mark.parametrize("name", SUITES)
def test_an_example_suite_audits_with_no_fault(name, tmp_path):
    has_postgres = shutil.which("initdb") or any(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if "postgres" in name and not has_postgres:
        pytest.skip("PostgreSQL is not installed")
    suite = fairtrial.load(ROOT / name, arms=False, store=tmp_path)
    if "web-tutor" in name:  # the phrasings of one label share its checks
        suite = replace(suite, tasks=list({task.group: task for task in suite.tasks}.values()))
    audit = fairtrial.audit(suite, AuditOptions(mutants=0))
    assert audit.faults == []
    assert {task.standing for task in audit.tasks.values() if not task.unasked} == {"proven"}
