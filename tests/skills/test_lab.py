import json

import pytest

from fairtrial import api
from fairtrial.core.errors import InputError, StoreError
from fairtrial.engine.holdout import HoldoutLeak
from fairtrial.skills.lab import LimitReached
from fairtrial.store import Store
from tests.support.projects import asking

SECRET = 'Name the "café"\nby the harbour.'


def prepare(project, reply="no", prompt=SECRET, **settings):
    project.suite(
        arms={"mine": {"command": f"echo {reply}"}},
        writer={"command": "cat"},
        tasks=[asking("open"), asking("shut", "zebra", split="holdout", prompt=prompt)],
        **settings,
    )


def is_optimistic(report):
    return any(warning["code"] == "holdout_seen" for warning in report["warnings"])


@pytest.mark.parametrize("quote", [str, json.dumps, repr, str.upper])
def test_the_writer_is_never_sent_a_holdout_prompt(project, quote):
    prepare(project)
    with api.open_lab(project.load()) as lab:
        with pytest.raises(HoldoutLeak, match="'shut'"):
            lab.writer.ask(f"See:\n{quote(SECRET)}")
        assert lab.store.last_attempt() == 0
        assert "Question open" in lab.writer.ask("Question open").reply


def test_the_holdout_cannot_choose_and_a_second_use_is_optimistic(project):
    prepare(project)
    with api.open_lab(project.load()) as lab:
        with pytest.raises(ValueError, match="held out"):
            lab.measure({"raw": None}, lab.holdout)
        uses = [lab.open_holdout({"new": lab.draft("new", text)}, "skill test") for text in "aab"]
    assert [len(use.warnings) for use in uses] == [0, 0, 1]


def test_one_budget_spans_the_runs_of_a_lab(project):
    prepare(project, limits={"max_cells": 1})
    with api.open_lab(project.load()) as lab:
        lab.measure({"raw": None}, lab.dev)
        with pytest.raises(LimitReached):
            lab.measure({"new": lab.draft("new", "text")}, lab.dev)


def test_its_runs_are_not_the_suites_own(project):
    prepare(project)
    first = project.run()["run"]["name"]
    with api.open_lab(project.load()) as lab:
        assert lab.measure({"raw": None}, lab.dev)["raw"]["open"].cells[0].reused
    assert api.report(project.folder).run.name == first
    assert project.run()["delta"]["against"] == first


def test_a_replayed_arm_is_refused(project):
    project.suite(arms={"old": project.replay("old.jsonl", {"a": "yes"})}, tasks=[asking("a")])
    with api.open_lab(project.load()) as lab, pytest.raises(InputError, match="replays"):
        lab.measure({"raw": None}, lab.dev)


def test_a_changed_arm_on_the_same_holdout_is_optimistic_until_the_tasks_are_fresh(project):
    prepare(project)
    assert [is_optimistic(project.run()) for _ in range(2)] == [False, False]
    prepare(project, reply="zebra")
    assert is_optimistic(project.run())
    prepare(project, reply="zebra", prompt="A fresh question")
    assert not is_optimistic(project.run())


@pytest.mark.parametrize("look", [("show", "shut"), ("export",)])
def test_a_look_is_recorded_even_while_a_run_holds_the_store(project, look):
    prepare(project)
    project.run()
    text = project.cli("report").stdout
    assert "zebra" not in text
    assert "optimistic" not in text
    with Store(project.folder / ".fairtrial", write=True):
        assert "zebra" in project.cli(*look).stdout
    [warning] = [w for w in api.report(project.folder).warnings if w.code == "holdout_seen"]
    assert "optimistic estimate and a fresh set is owed" in warning.message


def test_a_store_that_cannot_be_written_still_reports(project, monkeypatch, capsys):
    def refuse(*_):
        raise StoreError("read-only")

    prepare(project)
    project.run()
    monkeypatch.setattr(Store, "expose", refuse)
    api.archive(project.folder)
    assert "not recorded" in capsys.readouterr().err


def test_a_measurement_says_when_too_few_of_its_cells_counted(project):
    project.write("check.py", "def check(answer):\n    raise KeyError\n")
    broken = asking("broken", checks=[{"type": "python", "function": "check.py:check"}])
    project.suite(arms={"mine": {"command": "echo yes"}}, tasks=[asking("sound"), broken])
    with api.open_lab(project.load()) as lab:
        (warning,) = lab.measure({"raw": None}, lab.dev).warnings
    assert "'raw' counted only 1 of 2 planned cells (1 excluded)" in warning.message
