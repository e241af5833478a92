"""Runs and regrades of what arms left in an image."""

import json
from types import SimpleNamespace

import pytest

from fairtrial import InputError
from fairtrial.workspaces.workspaces import Workspaces

pytestmark = pytest.mark.slow

SERVE = "echo hello > /tmp/page; httpd -p 80 -h /tmp"
FETCH = "wget -qO- localhost/page | grep hello"


@pytest.fixture
def suite(project, image_base):
    project.write("env/Dockerfile", f"FROM {image_base}\nWORKDIR /app\nRUN echo old > notes\n")

    def written(arms, *checks, **task):
        checks = [{"type": "command", "run": c} if isinstance(c, str) else c for c in checks]
        task = {"id": "t", "prompt": "Do it.", "image": {"build": "env"}, "checks": checks, **task}
        arms = {
            name: {"command": arm} if isinstance(arm, str) else arm for name, arm in arms.items()
        }
        project.suite(arms=arms, tasks=[task])

    return written


def by_arm(report):
    return {cell["arm"]: cell["outcome"] for cell in report["cells"]}


def test_changes_anywhere_are_graded_regraded_shown_and_masked(project, suite, monkeypatch):
    monkeypatch.setenv("THE_TOKEN", secret := "sk-0123456789abcdefghijklmn")
    deeds = "echo new >> notes; echo $THE_TOKEN > /etc/token; chown agent /etc/token; rm /bin/vi"
    arms = {
        "right": {"command": deeds, "env": {"THE_TOKEN": "${THE_TOKEN}"}},
        "wrong": ": > /etc/token",
    }
    suite(arms, "test -s /etc/token", {"type": "contains", "file": "notes", "text": "old\nnew"})
    assert by_arm(project.run()) == {"right": "success", "wrong": "partial"}

    suite(arms, "test ! -e /bin/vi && stat -c %U /etc/token | grep agent && grep -q sk- /etc/token")
    assert by_arm(project.regrade()) == {"right": "success", "wrong": "partial"}
    shown = project.cli("show", "t", "--arm", "right")
    assert "/usr/bin/vi (deleted)" in str(shown) and "owner 1000:0" in str(shown)
    (right,) = (line for line in project.export() if line["arm"] == "right")
    assert right["files"] == {"notes": "old\nnew\n"} and right["owners"] == {"/etc/token": "1000:0"}
    assert right["outside"]["/etc/token"].startswith("[masked:") and secret not in json.dumps(right)


def test_a_server_is_graded_once_and_a_regrade_that_needs_it_says_so(project, suite):
    arms = {
        "right": SERVE,
        "wrong": SERVE.replace("hello", "bye"),
        "idle": "echo hello > /tmp/page",
    }
    first = {"right": "success", "wrong": "partial", "idle": "partial"}
    suite(arms, FETCH, good=[{"script": "solve.sh"}])
    project.write("solve.sh", f"#!/bin/sh\n{SERVE}\n")
    assert by_arm(project.run()) == by_arm(project.run()) == by_arm(project.regrade()) == first

    suite(arms, f"{FETCH} && true")
    report = project.regrade()
    assert by_arm(report) == {"right": "grader_error", "wrong": "grader_error", "idle": "partial"}
    assert "it may need what the arm left running (`httpd -p 80 -h /tmp`)" in json.dumps(report)

    suite(arms, "grep hello /tmp/page")
    assert by_arm(project.regrade())["right"] == "success"


def test_what_was_too_large_to_keep_never_makes_a_cell_wrong(project, suite):
    arms = {"a": "truncate -s 300M /opt.bin notes"}
    suite(arms, "test $(stat -c %s /opt.bin) = $(stat -c %s notes)")
    assert by_arm(project.run()) == by_arm(project.regrade()) == {"a": "success"}
    for check in ("test -s /opt.bin", {"type": "contains", "file": "notes", "text": "new"}):
        suite(arms, check)
        assert by_arm(project.regrade()) == {"a": "grader_error"}


def test_a_check_that_needs_this_machines_tools_is_refused(project, suite):
    suite(
        {"a": "true"}, {"type": "io", "cases": [{"input": "1", "output": "1"}]}, answer_file="a.py"
    )
    assert any("not in the task's image" in cause for _, _, cause in project.problems())


def test_a_cluster_refuses_before_anything_is_built(project, suite):
    suite({"a": "true"}, "true")
    cluster = SimpleNamespace(name="bubblewrap", threads=4, closed=False)
    with pytest.raises(InputError, match=r"runs in an image, but .*a cluster"):
        Workspaces(project.folder / "store", cluster).pinned(project.load().tasks, fresh=False)
