"""The shipped benchmark: its example answers, and a run through a real agent program."""

import shlex
import shutil
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

import fairtrial
from fairtrial.arms.scripted import RunShell, Say, ScriptedServer

EXAMPLE = Path(__file__).parents[2] / "examples" / "knowledge-base"
STEPS = YAML(typ="safe").load(EXAMPLE / "scenario.yaml")["steps"]
JUDGE = {"command": [sys.executable, str(Path(__file__).with_name("ferry_judge.py"))]}
JUDGED = {
    "wiki/query": {"grounding", "invents-nothing"},
    "wiki/conflict": {"supersedes"},
    "wiki/repair": {"grounding"},
}


@pytest.fixture
def benchmark(project):
    shutil.copytree(
        EXAMPLE, project.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".fairtrial")
    )
    return project


@pytest.mark.parametrize("step", STEPS, ids=lambda step: step["id"])
def test_every_check_has_a_wrong_behaviour_meant_for_it(step):
    meant = {check for bad in step["bad"] for check in bad["fails"]}
    assert meant == {check["id"] for check in step["checks"]}


@pytest.mark.slow
@pytest.mark.parametrize("judge", [{}, {"judge": JUDGE}], ids=["no judge", "scripted judge"])
def test_right_behaviours_pass_and_wrong_ones_fail_on_their_check(benchmark, judge):
    benchmark.suite(tasks=["scenario.yaml"], **judge)
    audit = fairtrial.audit(benchmark.load(arms=False))
    assert audit.findings == []
    assert (audit.passed, len(audit.tasks)) == (True, len(STEPS))
    not_run = {name: set(task.unasked) for name, task in audit.tasks.items() if task.unasked}
    assert not_run == ({} if judge else JUDGED)
    assert audit.count("proven") == len(STEPS) - len(not_run)


def good_answer(request):
    (step,) = (step for step in STEPS if step["prompt"].splitlines()[0] in request.text)
    return step["good"][0]


def write_good_files(request):
    lines = [
        f"mkdir -p {Path(path).parent} && printf %s {shlex.quote(text)} > {path}"
        for path, text in good_answer(request).get("files", {}).items()
    ]
    return RunShell("\n".join([*lines, "cat wiki/log.md"]))


@pytest.mark.slow
@pytest.mark.usefixtures("agents_on_path")
def test_claude_code_carries_the_wiki_through_every_step(benchmark):
    shipped = YAML(typ="safe").load(EXAMPLE / "fairtrial.yaml")["arms"]
    with ScriptedServer(write_good_files, lambda asked: Say(good_answer(asked)["reply"])) as server:
        arms = {name: {**shipped[name], "base_url": server.url} for name in ("guided", "auditor")}
        benchmark.suite(arms=arms, judge=JUDGE, tasks=["scenario.yaml"])
        report = benchmark.run()

    assert {(cell["task"], cell["arm"], cell["outcome"]) for cell in report["cells"]} == {
        (f"wiki/{step['id']}", "guided", "success") for step in STEPS
    }
    openings = [turn.text for turn in server.turns if not turn.results]
    assert ["wiki-keeper" in text for text in openings] == [
        step.get("arm") != "auditor" for step in STEPS
    ]
    assert not any("Started the wiki" in text for text in openings), "a reply was remembered"
    assert STEPS[-2]["good"][0]["reply"] in openings[-1], "the findings did not reach the repair"
