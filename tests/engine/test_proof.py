"""A run tests its checks before it dispatches, and its report says what it found."""

import pytest

import fairtrial
from fairtrial.engine import proving
from tests.support.projects import asking

ARMS = {"mine": {"command": "echo yes"}}
NO_TODO = {"type": "contains", "text": "TODO", "absent": True}
POLITE = {"type": "contains", "text": "please", "required": False}
YES = {"type": "contains", "text": "yes", "id": "yes"}
CODE = {"answer_file": "a.py", "files": {"a.py": "x = 1\n"}}
CASES = {
    "sound": ({"good": ["yes"], "bad": ["no", {"reply": "", "fails": ["equals"]}]}, "proven"),
    "no-good": ({}, "unproven"),
    "strict": ({"good": ["yes", "no"]}, ("rejects_good", "equals")),
    "declining": ({"good": ["I do not know."]}, ("rejects_good", None)),
    "lax": ({"checks": [YES], "bad": ["yes and no"]}, ("accepts_bad", "yes")),
    "optional": ({"checks": [YES, POLITE], "good": ["yes"]}, "proven"),
    "caught-by-another": (
        {"checks": [YES, POLITE | {"id": "p"}], "bad": [{"reply": "no, please", "fails": ["p"]}]},
        ("accepts_bad", "p"),
    ),
    "absent-only": ({"checks": [NO_TODO], "good": ["yes"]}, ("accepts_nothing", "contains")),
    "already-done": (CODE | {"checks": [{"type": "parses"}]}, ("accepts_nothing", "parses")),
    "hands-off": (CODE | {"checks": [{"type": "parses"}], "expects": "nothing"}, "unproven"),
    "broken-setup": ({"good": ["yes"], "setup": "exit 3"}, "unproven"),
}


class Listener(fairtrial.Watcher):
    def __init__(self):
        self.heard = []

    def proving(self, tasks):
        self.heard.append(tasks)

    def warned(self, message):
        self.heard.append(message.split()[0])

    def began(self, cells, stored):
        self.heard.append("began")


def heard(project):
    listener = Listener()
    fairtrial.run(project.load(), watcher=listener)
    return listener.heard


def test_each_task_is_proven_unproven_or_faulty(project):
    project.suite(arms=ARMS, tasks=[asking(name, **keys) for name, (keys, _) in CASES.items()])
    report = project.run()
    proof = report["proof"]
    found = dict.fromkeys(CASES, "proven") | dict.fromkeys(proof["unproven_tasks"], "unproven")
    found |= {fault["task"]: (fault["code"], fault["check"]) for fault in proof["faults"]}
    assert found == {name: expected for name, (_, expected) in CASES.items()}
    assert (proof["proven"], proof["unproven"], proof["faulty"]) == (2, 3, 6)
    assert "proof_not_run" in [warning["code"] for warning in report["warnings"]]
    assert "Tasks: 2 proven, 3 unproven, 6 faulty" in project.cli("report").stdout


def test_faults_are_told_before_dispatch_and_only_edited_tasks_are_proven_again(project):
    project.suite(arms=ARMS, tasks=[asking("a", good=["no"]), asking("b", good=["yes"])])
    assert heard(project) == [2, "rejects_good", "began"]
    assert heard(project) == ["rejects_good", "began"]
    project.suite(arms=ARMS, tasks=[asking("a", good=["yes"]), asking("b", good=["yes"])])
    assert heard(project) == [1, "began"]
    assert fairtrial.report(project.folder, run="1").proof.faulty_tasks == ["a"]


def test_a_regrade_proves_the_edited_checks(project):
    project.suite(arms=ARMS, tasks=[asking("a", "no", good=["yes"])])
    assert project.run()["proof"]["faulty"] == 1
    project.suite(arms=ARMS, tasks=[asking("a", good=["yes"])])
    proof = project.regrade()["proof"]
    assert (proof["proven"], proof["faults"]) == (1, [])


def test_an_interrupted_proof_dispatches_nothing_and_is_made_again(project):
    def interrupt(*_):
        raise KeyboardInterrupt

    project.suite(arms=ARMS, tasks=[asking("a", good=["yes"])])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(proving, "prove", interrupt)
        run = project.run()["run"]
    assert (run["status"], run["dispatched"]) == ("interrupted", 0)
    assert project.run()["proof"]["proven"] == 1


def test_a_fault_that_only_the_audit_finds_counts_in_later_runs(project):
    prompt = "Explain why quicksort needs a pivot element."
    checks = [{"type": "contains", "text": "pivot"}]
    task = {"id": "a", "prompt": prompt, "checks": checks, "good": ["The pivot splits the list."]}
    project.suite(arms=ARMS, tasks=[task])
    assert project.run()["proof"]["proven"] == 1
    fairtrial.audit(project.load())
    assert {fault["code"] for fault in project.run()["proof"]["faults"]} == {"accepts_cheat"}


def test_why_a_holdout_task_could_not_be_proven_is_withheld(project):
    def warning(*tasks):
        project.suite(arms=ARMS, tasks=list(tasks))
        return next(w["message"] for w in project.run()["warnings"] if w["code"] == "proof_not_run")

    held = asking("held", good=["yes"], setup="echo PRIVATE; exit 3", split="holdout")
    assert warning(held).endswith("held out; `fairtrial audit --show-holdout` says why")
    assert warning(held, asking("dev", good=["yes"], setup="echo OPEN; exit 3")).endswith("OPEN")
