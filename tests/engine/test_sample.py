"""`run --sample N`."""

import pytest

import fairtrial
from fairtrial.reporting.headline import headline
from fairtrial.reporting.next_step import next_step
from tests.support.projects import asking, questions


def answering(project, tasks, **settings):
    arms = {"bot": project.replay("bot.jsonl", {task["id"]: "yes" for task in tasks})}
    project.suite(tasks=tasks, arms=arms, **settings)


def drawn(project, size, **options):
    options = fairtrial.RunOptions(sample=size, **options)
    return {cell.task for cell in fairtrial.dry_run(project.load(), options).cells}


def test_a_larger_sample_holds_a_smaller_one_and_a_seed_draws_another(project):
    answering(project, questions(100))
    small, large = drawn(project, 10), drawn(project, 40)
    assert (len(small), len(large)) == (10, 40)
    assert small < large
    assert small != {f"t{number}" for number in range(10)}
    assert drawn(project, 10, seed=1) != small


def test_new_and_reordered_tasks_bring_no_other_old_task_into_the_sample(project):
    answering(project, questions(100))
    before = drawn(project, 20)
    answering(project, [asking(f"new{number}") for number in range(30)] + questions(100)[::-1])
    old = {task for task in drawn(project, 20) if not task.startswith("new")}
    assert len(old) >= 10
    assert old <= before


def test_a_row_put_in_at_the_top_of_a_table_leaves_the_sample_as_it_was(project):
    project.suite(tasks=[{"from": "csv", "path": "t.csv"}], arms={"bot": {"command": "echo yes"}})
    rows = "".join(f"Question {number},yes\n" for number in range(60))
    project.write("t.csv", f"prompt,expected\n{rows}")
    project.run(sample=6)
    project.write("t.csv", f"prompt,expected\nA new question,yes\n{rows}")
    assert project.run(sample=6)["run"]["reused"] >= 5


def test_groups_and_scenarios_are_drawn_whole(project):
    grouped = [asking(f"g{n // 3}/{n % 3}", group=f"g{n // 3}") for n in range(15)]
    scenarios = [{"id": f"s{n}", "steps": questions(3)} for n in range(5)]
    project.suite(tasks=grouped + scenarios, arms={"bot": {"command": "echo yes"}})
    for seed in range(5):
        tasks = drawn(project, 7, seed=seed)
        assert len(tasks) == 9
        assert len({task[:2] for task in tasks}) == 3


def test_the_full_run_reuses_the_sample_and_is_called_none(project):
    project.suite(tasks=questions(6), arms={"bot": {"command": "echo yes"}})
    first = project.run(sample=2, seed=3)["run"]
    assert (first["dispatched"], first["sample"]) == (2, {"size": 2, "seed": 3, "drawn_from": 6})
    assert "--sample" not in next_step(fairtrial.report(project.folder)).command
    full = project.run(sample=6)["run"]
    assert (full["dispatched"], full["reused"], full["sample"]) == (4, 2, None)


def test_a_regrade_and_a_later_gate_say_that_it_is_a_sample(project):
    answering(project, questions(20))
    project.run(sample=5)
    project.regrade()
    sentence = headline(fairtrial.report(project.folder)).sentence
    assert sentence.startswith("This is a sample of 5 of 20 tasks. bot gets 100.0% correct")
    gated = project.cli("report", "--fail-under", "90%")
    assert "WARNING: the gates read only a sample of 5 of 20 tasks" in gated.stderr


def test_a_stopped_sample_is_resumed_as_the_same_sample(project):
    project.suite(
        tasks=questions(9), arms={"bot": {"command": "echo yes"}}, limits={"max_cells": 1}
    )
    assert project.run(sample=3, seed=7)["run"]["status"] == "stopped"
    assert next_step(fairtrial.report(project.folder)).command.endswith(" --sample 3 --seed 7")


@pytest.mark.parametrize("size", [0, -1])
def test_an_empty_sample_is_refused(project, size):
    answering(project, questions(3))
    with pytest.raises(fairtrial.InputError, match="--sample takes a number of tasks from 1 up"):
        project.run(sample=size)
