import json
from dataclasses import FrozenInstanceError, replace

import pytest

from fairtrial.core.attempt import ArmInfo, Attempt, Usage
from fairtrial.core.grade import Finding, Grade
from fairtrial.core.outcome import Outcome
from fairtrial.core.run import Cell, Graded, Plan, Slot, TaskInfo
from fairtrial.core.task import TaskInput
from fairtrial.core.transcript import SkillUse
from fairtrial.reporting import json_format
from fairtrial.reporting.build import build_report
from fairtrial.store import Store

TEXTS = ["", ', "cpu_seconds": 1}', '"], [1, 2]', "é \ud800 \0\n\\"]
TASKS = ["z", 'a "quoted" é']
PLAN = Plan("s", "none", {"a": ArmInfo("replay")}, {task: TaskInfo(task) for task in TASKS})
SLOTS = [Slot(task, "a", repeat) for repeat in range(30) for task in TASKS]


def made_up(store, number):
    text, outcome = TEXTS[number % 4], list(Outcome)[number % 10]
    price = [None, {"input": 1.0}, {"input": 2.0}][number % 3]
    usage = Usage(cost=number / 7 or None, stage=text or None, price=price)
    attempt = Attempt("p", usage=usage, seconds=number / 3, exit_code=number % 2 or None)
    stored = store.add_attempt(str(number), TaskInput("p"), attempt)
    passed = [True, False, None][number % 3]
    finding = Finding(passed, 0.5, text, "said", (), (text,) * (number % 2), cpu_seconds=number)
    grade = Grade(text, "validation", True, False, 1.0, finding, store.add_finding("k", finding))
    skills = SkillUse(["s"], [text]) if number % 7 == 0 else None
    graded = Graded(outcome, 0.5, text, "answer", [grade], skills)
    cell = Cell(SLOTS[number], stored.id, number % 2 == 0, number % 5 == 0, graded, usage)
    return replace(cell, seconds=attempt.seconds, exit_code=attempt.exit_code, files_changed=0)


def keep(store, cells):
    run = store.start_run(None, PLAN, SLOTS)
    for cell in cells:
        store.pin_attempt(run, cell)
        store.pin_result(run, cell.slot, cell.graded)
    return run


@pytest.fixture
def kept(tmp_path, monkeypatch):
    """A run whose last cell is missing, read in several batches."""
    monkeypatch.setattr("fairtrial.store.database._BATCH", 7)
    monkeypatch.setattr(json_format, "_BATCH", 7)
    with Store(tmp_path, write=True) as store:
        cells = [made_up(store, number) for number in range(len(SLOTS) - 1)]
        yield store, keep(store, cells), cells


def without_evidence(cell):
    (grade,) = cell.graded.grades
    grade = replace(
        grade, finding=replace(grade.finding, output="", cpu_seconds=0), finding_id=None
    )
    return replace(cell, graded=replace(cell.graded, answer="", grades=[grade]))


def test_cells_come_back_as_they_were_kept_in_order_and_frozen(kept):
    store, run, cells = kept
    assert store.cells(run, evidence=True) == [*cells, Cell(SLOTS[-1])]
    assert store.cells(run)[:-1] == list(map(without_evidence, cells))
    assert {(c.slot, c.attempt_id, c.graded.outcome) for c in store.outcomes(run)} == {
        (c.slot, c.attempt_id, c.graded.outcome) for c in cells
    }
    with pytest.raises(FrozenInstanceError):
        store.cells(run)[0].reused = True


def test_runs_differ_by_one_attempt_outcome_or_cell(kept):
    store, run, (first, *rest) = kept
    assert store.same_outcomes(run, keep(store, [replace(first, reused=False), *rest]))
    solved = replace(first, graded=Graded(Outcome.SUCCESS))
    for changed in ([], [solved], [replace(first, attempt_id=2)]):
        other = keep(store, [*changed, *rest])
        assert not store.same_outcomes(run, other) and not store.same_outcomes(other, run)


def test_the_json_text_holds_just_what_the_json_value_does(kept):
    store, run, _ = kept
    store.add_analysis(run, SLOTS[3], TEXTS[3])
    whole = build_report(store, run)
    for report in (whole, replace(whole, cells=[])):
        text = json_format.render(report)
        assert text.isascii()
        assert json.dumps(json.loads(text)) == json.dumps(json_format.as_json(report))
