import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.support.chat_server import ChatServer
from tests.support.projects import FAIRTRIAL, questions


@pytest.fixture
def ready(project):
    arm = project.replay("r.jsonl", {"t0": "yes", "t1": "no"})
    project.suite(name="s", arms={"a": arm}, tasks=questions(2))
    return project


def test_results_go_to_stdout_and_progress_to_stderr(ready):
    result = ready.cli("run", "--format", "json")
    assert json.loads(result.stdout)["arms"]["a"]["wrong"] == 1
    assert "Cell 2/2" in result.stderr
    assert "\x1b" not in result.stderr


def test_another_suites_run_is_never_reported_silently(ready):
    ready.run()
    assert "does not exist" in ready.cli("report", "typo.yaml", status=2).stderr
    ready.write("other.yaml", "")
    assert "other.yaml has no run" in ready.cli("report", "other.yaml").stdout


def test_a_terminal_gets_a_bar(ready):
    ours, theirs = pty.openpty()
    env = {**os.environ, "TERM": "xterm"}
    subprocess.run([*FAIRTRIAL, "run"], cwd=ready.folder, stderr=theirs, env=env, check=True)
    os.close(theirs)
    seen = b""
    with suppress(OSError), open(ours, "rb", buffering=0) as terminal:
        while chunk := terminal.read(4096):
            seen += chunk
    assert b"1 correct, 1 wrong" in seen
    assert b"Cell 2/2" not in seen


def test_reading_needs_the_store_alone(ready):
    printed = ready.cli("run", "--format", "json").stdout
    ready.write("fairtrial.yaml", "broken: [")
    assert ready.cli("report", "--format", "json").stdout == printed
    assert "s-1" in ready.cli("runs").stdout
    assert "is 'no', not 'yes'" in ready.cli("show", "t1").stdout
    assert [row["answer"] for row in ready.export()] == ["yes", "no"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "--task", "x*"], "no task matches 'x*'"),
        (["run", "--arm", "aa"], "did you mean 'a'?"),
        (["run", "other.yaml"], "no suite file"),
        (["run", "--jobs", "0"], "--jobs"),
        (["run", "--store", "r.jsonl"], "cannot use the store"),
        (["report"], "no runs"),
        (["regrade"], "no runs"),
    ],
)
def test_bad_input_exits_2_with_the_cause(ready, arguments, message):
    assert message in ready.cli(*arguments, status=2).stderr


def test_a_sandbox_that_is_missing_is_refused_until_the_user_opts_out(ready):
    bare = {"PATH": str(ready.folder)}
    named = ("--sandbox", "bubblewrap")
    assert "--sandbox none" in ready.cli("run", *named, env=bare, status=2).stderr
    assert "bubblewrap" in ready.cli("doctor", *named, env=bare, status=1).stdout
    assert "no sandbox was used" in ready.cli("run", "--sandbox", "none", env=bare).stdout


def test_doctor_passes_a_working_suite(ready):
    assert "ok       arm a" in ready.cli("doctor").stdout


@pytest.mark.slow
def test_the_demo_asks_a_live_model_when_given_one(project):
    with ChatServer("I don't know.") as server:
        printed = project.cli("demo", "--model", "m", "--base-url", server.url, "--format", "json")
        arms = json.loads(printed.stdout)["arms"]
        assert sum(arm["abstained"] for arm in arms.values()) == len(server.requests) > 30


def test_importing_fairtrial_loads_nothing_heavy():
    code = "import fairtrial.cli, sys; print({'pydantic', 'rich', 'sqlite3'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
