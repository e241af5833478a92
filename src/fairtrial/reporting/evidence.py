"""What a report may say of a cell. Why a holdout answer is wrong stays out, to keep it blind."""

from collections.abc import Sequence
from dataclasses import replace

from fairtrial.core.audit import HELD_OUT
from fairtrial.core.grade import NO_JUDGE, Grade
from fairtrial.core.outcome import Verdict
from fairtrial.core.run import Cell, Graded, Plan
from fairtrial.reporting.statements import named
from fairtrial.reporting.tallies import grouped


def withheld(cell: Cell, plan: Plan) -> bool:
    return plan.tasks[cell.slot.task].split == "holdout"


def blinded(cells: Sequence[Cell], plan: Plan) -> list[Cell]:
    """Those of holdout tasks keep their verdicts and figures, and lose all their words."""
    known: dict[int, Graded] = {}  # Cells that agree share one value, and go on doing so.

    def blind(cell: Cell) -> Cell:
        if not (cell.graded and withheld(cell, plan)):
            return cell
        if id(cell.graded) not in known:
            known[id(cell.graded)] = _without_words(cell.graded)
        return replace(cell, graded=known[id(cell.graded)], analysis=None)

    return list(map(blind, cells))


def _without_words(graded: Graded) -> Graded:
    grades = list(map(_bare, graded.grades))
    return replace(graded, detail=_blind_detail(graded), answer="", grades=grades)


def _blind_detail(graded: Graded) -> str:
    """What kept an arm from trying tells nothing of its answer, and must be mended."""
    unasked = graded.outcome.verdict is Verdict.EXCLUDED and any(
        grade.finding.unasked for grade in graded.grades
    )
    if not graded.outcome.had_its_try or (unasked and graded.detail.endswith(NO_JUDGE)):
        return graded.detail
    return "" if graded.outcome.verdict is Verdict.CORRECT else HELD_OUT


def _bare(grade: Grade) -> Grade:
    finding = replace(
        grade.finding,
        detail=grade.finding.detail if grade.finding.unasked else "",
        output="",
        tests=(),
        tampering=(HELD_OUT,) if grade.finding.tampering else (),
        given_class=None,
        given_text=None,
        right_fields=None,
    )
    return replace(grade, finding=finding, label="")


def reason(cell: Cell, plan: Plan) -> str:
    if cell.graded is None:
        return ""
    if withheld(cell, plan):
        return _blind_detail(cell.graded)
    detail = cell.graded.detail
    for grade in cell.graded.grades:
        if detail.startswith(f"{grade.id}: "):
            return named(grade) + detail.removeprefix(grade.id)
    return detail


def ending(cell: Cell) -> str:
    """The outcome, in the word that readers know best."""
    if cell.graded is None:
        return "missing"
    return "wrong" if cell.verdict is Verdict.WRONG else cell.graded.outcome.value


def examples(cells: Sequence[Cell], most: int) -> list[Cell]:
    """Each kind of outcome before a second of any, and no task twice for the same outcome."""
    ranked = [
        (rank, repeats[0])
        for kind in grouped(cells, ending).values()
        for rank, repeats in enumerate(grouped(kind, lambda cell: cell.slot.task).values())
    ]
    return [cell for _, cell in sorted(ranked, key=lambda item: item[0])[:most]]
