"""Steps remember through the disk alone."""

import json

import pytest

from tests.support.projects import outcomes

NOTING = 'cat log ~/memory 2>/dev/null; echo "$FAIRTRIAL_STEP" | tee -a log > ~/memory; echo .'


def step(name, **settings):
    return {"id": name, "prompt": name, "checks": [{"type": "regex", "text": "."}], **settings}


def scenario(project, steps, arms=None, suite=None, **settings):
    task = {"id": "s", "steps": steps, **settings}
    project.suite(arms=arms or {"a": {"command": NOTING}}, tasks=[task], **(suite or {}))


def replies(project):
    return [line["response"].split() for line in project.export()]


@pytest.mark.parametrize("start", [{"files": {"log": "0\n"}}, {"setup": "echo 0 >> log"}])
def test_each_repeat_finds_what_its_own_earlier_steps_left(project, start):
    steps = [step("one"), step("two"), step("three", files={"log": "new\n"})]
    scenario(project, steps, suite={"repeats": 2}, **start)
    project.run()
    assert replies(project)[::2] == [["0", "."], ["0", "one", "."], ["new", "."]]
    assert project.run()["run"]["dispatched"] == 0
    regraded = project.regrade()
    assert set(outcomes(regraded).values()) == {"success"}
    assert "stale_attempts" not in {warning["code"] for warning in regraded["warnings"]}


def test_a_stopped_scenario_resumes_and_an_edit_dispatches_only_its_step(project):
    scenario(project, [step("one"), step("two"), step("three")], suite={"limits": {"max_cells": 2}})
    assert project.run()["arms"]["a"]["missing"] == 1
    assert project.run()["run"]["dispatched"] == 1
    scenario(project, [step("one"), step("two", prompt="edited"), step("three")])
    assert project.run()["run"]["dispatched"] == 1
    assert list(outcomes(project.run(tasks=["s/two"]))) == ["s/one", "s/two"]
    assert len(outcomes(project.run(tasks=["s"]))) == 3


def test_a_step_without_checks_lifts_no_gate(project):
    scenario(
        project, [step("one", checks=[]), step("two", checks=[{"type": "equals", "text": "x"}])]
    )
    done = project.cli("run", "--fail-under", "50%", "--format", "json", status=1)
    assert json.loads(done.stdout)["sound_tasks"]["left_out"] == ["s/one"]


def test_a_step_needs_no_checks_if_another_has_some(project):
    scenario(project, [step("one", checks=[]), step("two")])
    report = project.run()
    assert [(c["outcome"], c["score"]) for c in report["cells"]] == [("success", 1.0)] * 2
    assert [warning["code"] for warning in report["warnings"]] == ["no_required_check"]
    scenario(project, [step("one", checks=[])])
    assert "has no checks" in project.problems()[0][2]


def test_an_auditor_takes_its_step_and_its_reply_is_quoted_once(project):
    arms = {"a": {"command": "cat"}, "red": {"command": "echo $FAIRTRIAL_TASK '{steps.one}'"}}
    steps = [step("one"), step("two", arm="red"), step("three", prompt="{x} {steps.two}")]
    scenario(project, steps, arms)
    assert list(project.run()["arms"]) == ["a"]
    assert replies(project)[2] == ["{x}", "s", "{steps.one}"]


def test_a_wrong_or_failed_step_goes_on_and_an_excluded_one_does_not(project):
    arms = {"a": {"command": 'echo hi; [ "$FAIRTRIAL_STEP" != two ]'}}
    steps = [step("one", checks=[{"type": "equals", "text": "no"}]), step("two"), step("three")]
    scenario(project, steps, arms)
    assert list(outcomes(project.run()).values()) == ["partial", "tool_failure", "success"]
    scenario(project, steps, arms, setup="false")
    project.run()
    assert "as step 'one' ended in setup_failure" in project.cli("show", "s/three").stdout


def test_an_answer_in_a_reply_is_on_disk_for_the_next_step(project):
    arm = project.replay("r.jsonl", {"s/one": "```python\nx = 1\n```", "s/two": "done"})
    kept = [{"type": "contains", "file": "a.py", "text": "x = 1"}]
    scenario(project, [step("one", answer_file="a.py"), step("two", checks=kept)], {"a": arm})
    assert outcomes(project.run())["s/two"] == "success"


@pytest.mark.slow
def test_a_step_is_proven_after_the_good_answers_before_it(project):
    moved = [{"type": "command", "run": "test -f kept && test ! -e old"}]
    first = step("one", good=[{"reply": "ok", "files": {"kept": "k", "old": "o"}}])
    second = step("two", checks=moved, expects="change", good=[{"files": {"old": None}}])
    scenario(project, [first, second])
    assert "rejects_good" not in {warning["code"] for warning in project.run()["warnings"]}
    assert "rejects_good" not in project.cli("audit", "--task", "s/two", status=1).stdout


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ([step("one", prompt="{steps.two}"), step("two")], "names no earlier step"),
        ([step("one"), step("one")], "duplicate task id 's/one'"),
        ([step("one", arm="b")], "unknown arm 'b'"),
        ([step("one", setup="true")], "give it to the scenario"),
        ([step("one", repo_setup="true")], "give it to the scenario"),
        ([], "'steps' is empty"),
    ],
)
def test_a_faulty_scenario_is_refused(project, steps, cause):
    scenario(project, steps)
    assert any(cause in found for _, _, found in project.problems())


@pytest.mark.slow
def test_the_workspace_after_a_step_can_be_written_out(project):
    scenario(project, [step("one"), step("two"), step("three")], setup="echo 0 > log")
    project.run()
    project.cli("show", "s/two", "--workspace", "out")
    assert (project.folder / "out/log").read_text().split() == ["0", "one", "two"]
    assert "3 attempts" in project.cli("show", "s", "--workspace", "all", status=2).stderr
    assert "not empty" in project.cli("show", "s/one", "--workspace", "out", status=2).stderr


def test_a_second_try_of_a_step_leads_to_new_later_steps(project):
    arms = {"a": {"command": "cat log 2>/dev/null; date +%s%N > log; echo ."}}
    steps = [step("one", checks=[{"type": "equals", "text": "no"}]), step("two")]
    scenario(project, steps, arms)
    project.run()
    assert project.run(retry_failed=True)["run"]["dispatched"] == 2


def test_until_decided_takes_whole_scenarios(project):
    arms = {"a": {"command": NOTING, "baseline": True}, "b": {"command": f"{NOTING}; true"}}
    scenario(project, [step("one"), step("two")], arms)
    assert project.run(until_decided=True, jobs=4)["run"]["dispatched"] == 4
    assert replies(project)[2:] == [["one", "."]] * 2
