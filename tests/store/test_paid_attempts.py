"""Attempts that users have paid for stay theirs.

Release 0.1.0 ran `paid/fairtrial.yaml` into `paid/store`, with command, model and agent arms. If a
test here fails, a key has changed and every user would pay again: mend the key, never the fixture.
"""

import json
import os
import shutil
from pathlib import Path

import pytest

import fairtrial
from fairtrial.languages.trees import have_parser
from fairtrial.store import Store

FIXTURE = Path(__file__).with_name("paid")
CELLS = 66
VERSIONS = {"claude": "2.1.358", "codex": "0.177.3", "opencode": "1.19.5", "gemini": "0.72.0"}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A copy of the fixture, with stand-ins for the agent programs at the versions that made it."""
    (programs := tmp_path / "bin").mkdir()
    for name, version in VERSIONS.items():
        (package := tmp_path / "node_modules" / name).mkdir(parents=True)
        (package / "package.json").write_text(json.dumps({"version": version}))
        (package / name).write_text("#!/bin/sh\nexit 1\n")
        (package / name).chmod(0o755)
        (programs / name).symlink_to(package / name)
    monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{os.environ['PATH']}")
    for provider in ("ANTHROPIC", "OPENAI", "GEMINI"):
        monkeypatch.setenv(f"{provider}_API_KEY", "sk-another-0123456789abcdef")
    return shutil.copytree(FIXTURE, tmp_path / "moved")


def load(folder):
    return fairtrial.load(folder, store=folder / "store")


def attempts_in(folder):
    with Store(folder / "store") as store:
        return store.last_attempt()


@pytest.mark.skipif(not have_parser(), reason="one of its checks reads code as a tree")
def test_running_the_released_suite_again_asks_no_arm(folder):
    before = attempts_in(folder)
    fairtrial.prune(folder, store=folder / "store", keep=0)  # which must cost nothing either
    forecast = fairtrial.dry_run(load(folder))
    assert {name: arm.dispatch for name, arm in forecast.arms.items() if arm.dispatch} == {}
    report = fairtrial.run(load(folder))
    assert (report.run.dispatched, report.run.reused) == (0, CELLS)
    assert sum(arm.correct for arm in report.arms.values()) == CELLS
    # That release's judge saw no transcript. The agents' are all alike, so they cost one question.
    assert attempts_in(folder) == before + 1
    fairtrial.prune(folder, store=folder / "store", keep=0)
    fairtrial.run(load(folder))
    assert attempts_in(folder) == before + 1


def test_an_edited_skill_is_paid_for_again_only_by_its_arms(folder):
    with (folder / "sums/SKILL.md").open("a") as skill:
        skill.write("Carry the one.\n")
    forecast = fairtrial.dry_run(load(folder))
    paying = {name for name, arm in forecast.arms.items() if arm.dispatch}
    assert paying == {"command-set", "model-set", "claude-set"}
