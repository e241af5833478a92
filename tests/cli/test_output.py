import io
import json
import os
import pty
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from fairtrial.cli.commands import build_app
from fairtrial.cli.destination import writing
from fairtrial.cli.terminal import guard_streams
from tests.support.projects import FAIRTRIAL, questions


@pytest.fixture
def invoke(project, monkeypatch):
    arm = project.replay("a.jsonl", {"t0": "yes", "t1": "\x1b[2J\x9b31m\x07"})
    project.suite(arms={"a": arm}, tasks=questions(2))
    monkeypatch.chdir(project.folder)
    return lambda line: CliRunner().invoke(build_app(), line.split())


def test_a_files_extension_chooses_its_format_unless_one_is_named(project, invoke):
    for line, opening in {
        "run -o new/r.xml": "<?xml",
        "regrade -o r.md": "### a gets 50.0%",
        "report -o r.CSV": "run,task,",
        "report -o r.html": "<!doctype html",
        "report -o r.log": "a gets 50.0%",
        "report --format json -o r.md": '{\n  "schema"',
        "run --dry-run -o plan.json": "{",
        "audit -o audit.json": "{",
        "ledger -o ledger.csv": "date,run,",
        "export -o all.jsonl": "{",
    }.items():
        result = invoke(line)
        assert (result.exit_code, result.stdout) == (0, ""), (line, result.exception)
        assert (project.folder / line.split()[-1]).read_text().lower().startswith(opening), line


def test_a_failed_gate_still_writes_its_report(project, invoke):
    assert invoke("run --fail-under 0.9 -o r.json").exit_code == 1
    assert json.loads((project.folder / "r.json").read_text())["arms"]["a"]["correct"] == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("-o .", "it is a folder"),
        ("-o a.jsonl/r.md", "is not a folder"),
        ("-o fairtrial.yaml", "would be lost"),
        ("--show-holdout", "needs --format html"),
        ("--dry-run --format junit", "prints text or json"),
    ],
)
def test_a_report_that_cannot_be_delivered_is_refused_before_the_run(
    project, invoke, options, cause
):
    result = invoke(f"run {options}")
    assert result.exit_code == 2 and cause in result.stderr
    assert not (project.folder / ".fairtrial").exists()


def test_a_write_that_is_cut_short_leaves_the_old_file(tmp_path):
    old = tmp_path / "report.md"
    old.write_text("old")
    with pytest.raises(KeyboardInterrupt), writing(old) as file:
        file.write("half")
        raise KeyboardInterrupt
    assert old.read_text() == "old" and list(tmp_path.iterdir()) == [old]


@pytest.mark.parametrize("name", ["stdout", "stderr"])
def test_no_print_can_drive_the_terminal(monkeypatch, name):
    received = io.BytesIO()
    for each in ("stdout", "stderr"):
        monkeypatch.setattr(sys, each, io.TextIOWrapper(received if each == name else io.BytesIO()))
    guard_streams()
    print("é\x1b[2J\x9b\rb\ud800\tc\r", file=getattr(sys, name), end="d\r\n", flush=True)
    assert received.getvalue().decode() == "é\\x1b[2J\\x9b\\rb\\ud800\tc\\rd\r\n"


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_a_terminal_gets_our_colour_and_none_of_the_replys(invoke, no_color, coloured):
    assert "\x1b" not in invoke("run").stdout
    ours, theirs = pty.openpty()
    env = {**os.environ, "NO_COLOR": no_color, "TERM": "xterm"}
    subprocess.run([*FAIRTRIAL, "report"], stdout=theirs, env=env, check=True, timeout=300)
    shown = os.read(ours, 4096).decode()
    os.close(ours)
    os.close(theirs)
    assert shown.removeprefix("\x1b[1m").startswith("a gets 50.0%")
    assert ("\x1b" in shown) == coloured and "\x1b[2J" not in shown
