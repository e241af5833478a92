"""The report as a table for a spreadsheet, which opens every cell as text."""

import csv
import io
from collections.abc import Iterable, Sequence

from fairtrial.core.run import Cell
from fairtrial.reporting.arms import shown_tags
from fairtrial.reporting.evidence import reason, withheld
from fairtrial.reporting.layout import excerpt, printable
from fairtrial.reporting.model import Report
from fairtrial.reporting.statements import ruling_lines
from fairtrial.reporting.triggers import choices_of


def inert(cell: object) -> object:
    """Text that would start a formula gets a leading apostrophe. Numbers stay numbers."""
    if not isinstance(cell, str):
        return cell
    cell = cell.replace("\0", "\ufffd")
    risky = cell.startswith(("\t", "\r")) or cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if risky else cell


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    out = io.StringIO()
    csv.writer(out).writerows(map(inert, row) for row in rows)
    return out.getvalue()


_LONGEST_CELL = 16_000
"""Excel's cells hold 32,767 UTF-16 units, and a character may take two."""

_COLUMNS = (
    *("run", "task", "repo", "arm", "repeat", "split", "outcome", "verdict", "score"),
    *("cost", "input_tokens", "output_tokens", "seconds", "reused", "detail", "answer"),
    *("arm_counted", "arm_planned"),
)
_TRIGGER = ("should_trigger", "triggered", "loaded_instead")
_CORRECTED = ("arm_corrected_rate", "arm_corrected_low", "arm_corrected_high")


def render(report: Report) -> str:
    tags = sorted({tag for task in report.plan.tasks.values() for tag in task.tags})
    checks = list(dict.fromkeys(check for arm in report.arms.values() for check in arm.by_check))
    heading = [*_COLUMNS, *(f"tag:{tag}" for tag in tags), *(f"check:{id_}" for id_ in checks)]
    heading += ["statements"] * bool(report.statements)
    heading += _CORRECTED * _is_corrected(report)
    heading += ["skill", "skill_verdict"] * bool(report.skills)
    heading += _TRIGGER * bool(report.triggers)
    unofficial = [w.message for w in report.warnings if w.code == "images_swapped"]
    heading += ["warning"] * len(unofficial)
    skill_of = {
        task: [printable(name), report.skills[name].verdict]
        for name, skill in (report.plan.skills or {}).items()
        for task in skill.tasks
    }
    shown = shown_tags(report.plan)
    by_task = {name: [", ".join(own.get(tag, ())) for tag in tags] for name, own in shown.items()}
    rows = (_row(report, cell, by_task[cell.slot.task], checks) for cell in report.cells)
    if report.skills:
        owners = (skill_of.get(cell.slot.task, ["", ""]) for cell in report.cells)
        rows = ([*row, *owner] for row, owner in zip(list(rows), owners, strict=True))
    if report.triggers:
        choices = (_choice(cell, report) for cell in report.cells)
        rows = ([*row, *choice] for row, choice in zip(list(rows), choices, strict=True))
    return csv_text([map(printable, heading), *([*row, *unofficial] for row in rows)])


def _choice(cell: Cell, report: Report) -> list[object]:
    choice = next(choices_of(cell, report.plan), None)
    if choice is None or cell.slot.arm not in report.triggers:
        return [""] * len(_TRIGGER)
    return [choice.should, choice.loaded, printable(", ".join(choice.others)) * choice.should]


def _is_corrected(report: Report) -> bool:
    return any(arm.corrected for arm in report.arms.values())


def _row(report: Report, cell: Cell, tags: Sequence[str], checks: Sequence[str]) -> list[object]:
    task, graded, usage = report.plan.tasks[cell.slot.task], cell.graded, cell.usage
    assert graded is not None
    measured = report.arms[cell.slot.arm].measured
    scores = {grade.id: grade.finding.score for grade in graded.grades if grade.finding.judged}
    values = [
        *(report.run.name, task.name or cell.slot.task, task.repo, cell.slot.arm, cell.slot.repeat),
        *(task.split, graded.outcome.value, graded.outcome.verdict.value, graded.score),
        *(usage.cost, usage.input_tokens, usage.output_tokens, round(cell.seconds, 3), cell.reused),
        reason(cell, report.plan),
        "" if withheld(cell, report.plan) else graded.answer,
        *(measured.counted, measured.planned),
        *tags,
        *map(scores.get, checks),
    ]
    if report.statements:
        values.append("" if withheld(cell, report.plan) else "\n".join(ruling_lines(graded.grades)))
    if _is_corrected(report):
        own = report.arms[cell.slot.arm].corrected
        values += [own.rate, *own.interval] if own else [None] * len(_CORRECTED)
    return [excerpt(value, _LONGEST_CELL) if isinstance(value, str) else value for value in values]
