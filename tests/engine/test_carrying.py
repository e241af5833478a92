"""A run takes a result from the one before only if grading would give the same."""

import pytest

from fairtrial.core.grade import Finding
from fairtrial.grading.grader import Grader
from fairtrial.store import Store
from tests.support.projects import asking, outcomes, questions


@pytest.fixture
def graded(project, monkeypatch):
    """Gives the tasks whose cells a run had to grade, and its report."""
    seen = []
    grade = Grader.grade

    def noting(self, task, attempt):
        if attempt.reply.endswith(" "):  # unlike the answers of the proof
            seen.append(task.id)
        return grade(self, task, attempt)

    def run(how=project.run, **options):
        seen.clear()
        report = how(sandbox="none", **options)
        return sorted(seen), report

    monkeypatch.setattr(Grader, "grade", noting)
    return run


def write(project, tasks, **replies):
    replies = {"t0": "yes ", "t1": "no ", **replies}
    project.suite(arms={"a": project.replay("r", replies)}, tasks=tasks)


def test_a_finished_suite_is_not_graded_again_and_reads_the_same(project, graded):
    write(project, questions(2))
    assert graded()[0] == ["t0", "t1"]
    with Store(project.folder / ".fairtrial") as store:
        before = [cell.graded for cell in store.cells(store.run(), evidence=True)]
    assert graded(tasks=["t0"])[0] == []
    assert graded(project.regrade)[0] == []
    again, report = graded()
    assert (again, report["run"]["reused"]) == ([], 2)
    with Store(project.folder / ".fairtrial") as store:
        assert [cell.graded for cell in store.cells(store.run(), evidence=True)] == before
    assert graded(project.regrade, fresh=True)[0] == ["t0", "t1"]


@pytest.mark.parametrize(
    "edit", [{"text": "no"}, {"weight": 3}, {"required": False}, {"id": "other"}, {"absent": True}]
)
def test_any_edit_of_a_check_grades_its_task_again(project, graded, edit):
    write(project, questions(2))
    graded()
    write(project, [asking("t0"), asking("t1", checks=[{"type": "equals", "text": "yes"} | edit])])
    assert graded()[0] == ["t1"]


def test_a_new_attempt_or_a_changed_grader_is_graded(project, graded, monkeypatch):
    write(project, questions(2))
    graded()
    write(project, questions(2), t1="yes ")
    again, report = graded()
    assert (again, outcomes(report)["t1"]) == (["t1"], "success")
    monkeypatch.setattr("fairtrial.engine.carrying._grading_source", lambda: "edited")
    assert graded()[0] == ["t0", "t1"]


def test_a_check_that_could_not_run_is_run_again_even_if_not_required(project, graded, monkeypatch):
    optional = {"type": "equals", "text": "yes", "required": False}
    write(project, [asking("t0", checks=[optional]), asking("t1")])
    with monkeypatch.context() as patch:
        patch.setattr("fairtrial.grading.grader._run", lambda *_: Finding.error("broken"))
        assert outcomes(graded()[1]) == {"t0": "success", "t1": "grader_error"}
    again, report = graded()
    assert again == ["t0", "t1"]
    assert [cell["checks"][0]["passed"] for cell in report["cells"]] == [True, False]


def test_a_finding_that_was_redone_since_takes_the_place_of_the_old(project, graded, monkeypatch):
    arms = {name: project.replay("r", {"t0": "yes "}) for name in "ab"}
    project.suite(arms=arms, tasks=questions(1))
    graded()
    with monkeypatch.context() as patch:
        patch.setattr("fairtrial.grading.grader._run", lambda *_: Finding.of(False))
        graded(arms=["a"])
        graded(project.regrade, fresh=True)
    assert [cell["outcome"] for cell in graded()[1]["cells"]] == ["partial"] * 2
