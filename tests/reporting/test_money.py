import json

import pytest

import fairtrial
from fairtrial.reporting import text_format
from fairtrial.reporting.gates import Gates
from fairtrial.suite.document import Spot
from tests.support.projects import questions


def billing(right, **usage):
    """An arm that gets the first `right` tasks correct."""
    reply = f"[ ${{FAIRTRIAL_TASK#t}} -lt {right} ] && echo yes || echo no"
    return {"command": f"echo '{json.dumps(usage)}' > $FAIRTRIAL_USAGE_FILE; {reply}"}


def replaying(project, name, right, of=40, **settings):
    replies = {f"t{n}": "yes" if n < right else "no" for n in range(of)}
    return project.replay(name, replies) | settings


def text(project):
    return " ".join(text_format.render(fairtrial.report(project.folder)).split())


def test_new_spend_is_apart_from_reused_and_repricing_leaves_the_store(project):
    arms = {"a": billing(2, model="m", input_tokens=1_000_000, cache_read_tokens=500_000)}
    price = {"input": 1, "output": 5, "cache_read": 0.5}
    project.suite(arms=arms, tasks=questions(4), prices={"m": price})
    project.run(tasks=["t0"])
    report = project.run()
    arm = report["arms"]["a"]
    assert (arm["cost"], arm["cost_per_correct"], report["run"]["spent"]) == (5, 2.5, 3.75)
    assert (arm["tokens"]["cache_read"], arm["tokens"]["output"]) == (2_000_000, None)
    assert "Spent by this run: $3.75; 1 reused attempt" in text(project)

    project.suite(arms=arms, tasks=questions(4), prices={"m": price | {"input": 2}})
    assert fairtrial.report(project.folder, reprice=True).arms["a"].cost == 9
    assert fairtrial.report(project.folder).arms["a"].cost == 5
    (project.folder / "fairtrial.yaml").unlink()
    unpriced = fairtrial.report(project.folder, reprice=True)
    assert unpriced.arms["a"].cost == 5
    assert "4 with no tokens or no price today" in str(unpriced.warnings)


def test_a_dry_run_makes_nothing_and_foretells_the_run(project):
    arms = {"a": billing(1, cost=0.5), "twin": billing(1, cost=0.5), "b": {"command": "echo no"}}
    project.suite(arms=arms, tasks=questions(3), limits={"max_cells": 4})
    first = json.loads(project.cli("run", "--dry-run", "--format", "json").stdout)
    assert (first["dispatch"], first["reuse"], first["estimated_cost"]) == (6, 3, None)
    assert "would_stop" in [warning["code"] for warning in first["warnings"]]
    assert not (project.folder / ".fairtrial").exists()

    made = project.run(tasks=["t0"])["run"]["name"]
    forecast = fairtrial.dry_run(project.load())
    assert [arm.estimated_cost for arm in forecast.arms.values()] == [1, 0, None]
    assert fairtrial.report(project.folder).run.name == made
    run = project.run()["run"]
    assert (run["dispatched"], run["reused"]) == (forecast.dispatch, forecast.reuse)


def test_each_skill_meets_its_own_baseline_and_the_cheap_model_meets_the_dear(project):
    arms = {
        "small": billing(1, cost=0.1) | {"model": "s", "baseline": True},
        "small+": billing(8, cost=0.25) | {"model": "s"},
        "big": billing(8, cost=1) | {"model": "b", "baseline": True},
        "big+": billing(7, cost=2) | {"model": "b"},
    }
    project.suite(arms=arms, tasks=questions(8))
    report = project.run()
    pairs = [(c["baseline"], c["alpha"], c["worse"]) for c in report["comparisons"]]
    assert pairs == [("small", 0.025, []), ("big", 0.025, ["t7"])]
    [reach] = report["reach"]
    assert (reach["arm"], reach["target"], reach["cost_ratio"]) == ("small+", "big", 0.25)
    assert (reach["difference"], reach["verdict"]) == (0, "undecided")
    assert "small+ is not shown to reach big" in text(project)


def test_reaching_needs_an_interval_within_the_margin(project):
    rights = {"small": 5, "same": 60, "less": 30, "more": 80}
    arms = {n: replaying(project, n, r, 80, model="s") for n, r in rights.items()}
    arms["small"]["baseline"] = True
    arms["big"] = replaying(project, "big", 60, 80, model="b", baseline=True)
    project.suite(arms=arms, tasks=questions(80))
    verdicts = [reach["verdict"] for reach in project.run()["reach"]]
    assert verdicts == ["reaches", "falls_short", "exceeds"]


def test_gates_judge_the_arms_on_trial_and_want_evidence(project):
    arms = {name: replaying(project, name, n) for name, n in [("up", 32), ("tie", 21), ("down", 4)]}
    arms["raw"] = replaying(project, "raw", 20, baseline=True)
    project.suite(arms=arms, tasks=questions(40))
    gates = [Gates(0.8), Gates(require="helps"), Gates(require="no-harm")]

    def passes(*names):
        report = fairtrial.run(project.load(), fairtrial.RunOptions(arms=names))
        return [not gate.failures(report) for gate in gates]

    assert passes("up") == [True, False, False]
    assert passes("raw") == [False, False, False]
    assert passes("raw", "up", "down") == [False, False, False]
    assert passes("raw", "tie") == [False, False, True]
    assert passes("raw", "up") == [True, True, True]


@pytest.mark.slow
def test_a_gate_exits_one_and_a_limit_three(project):
    project.suite(arms={"a": billing(1)}, tasks=questions(2), limits={"max_cells": 1})
    assert "80%" in project.cli("run", "--fail-under", "80", status=2).stderr
    project.cli("run", "--require", "helps", status=3)
    assert "'a' gets 50.0%" in project.cli("run", "--fail-under", "80%", status=1).stderr
    project.cli("regrade", "--fail-under", "0.5")
    assert "nothing to compare" in project.cli("report", "--require", "no-harm", status=1).stderr


def test_overrides_spare_what_they_would_only_mislabel(project):
    arms = {
        "agent": {"agent": "codex", "model": "old", "args": ["-x"], "skill": "s"},
        "script": {"command": "true", "model": "old"},
    }

    def changed(*overrides, arms=arms):
        root = Spot({"arms": arms}, "fairtrial.yaml", 1)
        return fairtrial.Overrides(*overrides).applied_to(root).value["arms"]

    assert changed(None, "new") == arms | {"agent": arms["agent"] | {"model": "new"}}
    assert changed("gemini", "new")["agent"] == {"agent": "gemini", "model": "new", "skill": "s"}
    assert changed("gemini", "new", arms=None) == {"gemini": {"agent": "gemini", "model": "new"}}
    with pytest.raises(fairtrial.InputError, match="--model changes nothing"):
        changed(None, "new", ["script"])
