"""The text report's sections on single tasks and statements."""

from collections.abc import Iterator, Sequence

from fairtrial.core.outcome import Verdict
from fairtrial.core.text import some_of
from fairtrial.reporting.evidence import ending, examples, reason
from fairtrial.reporting.layout import (
    WIDTH,
    clip,
    counted,
    wrap,
)
from fairtrial.reporting.model import (
    Report,
)
from fairtrial.reporting.statements import Statement, statement_of
from fairtrial.reporting.tallies import grouped

_MOST_STATEMENTS = 10
_LONGEST_STATEMENT = 400
_MOST_FOR_AN_ARM = 5
_MOST_IN_ALL = 10


def statements(title: str, remark: str, own: Sequence[Statement]) -> Iterator[str]:
    yield from wrap(f"{title} ({len(own):,}). {remark}", rest="  ")
    for each in own[:_MOST_STATEMENTS]:
        label = clip(each.label, _LONGEST_STATEMENT)
        yield from wrap(f"{clip(each.where, 60)}: {label}", "  ", "    ")
        if each.every_arm is None:
            figures = (f"{clip(arm, 40)} {rulings}" for arm, rulings in each.arms.items())
            yield from wrap(", ".join(figures), "      ")
    if len(own) > _MOST_STATEMENTS:
        yield f"  and {len(own) - _MOST_STATEMENTS:,} more; --format html has them all"


def not_correct(report: Report) -> Iterator[str]:
    failures = [cell for cell in report.cells if cell.verdict is not Verdict.CORRECT]
    by_arm = grouped(failures, lambda cell: cell.slot.arm)
    for arm, cells in by_arm.items():
        yield f"Not correct in {clip(arm, 40)}:"
        shown = examples(cells, max(1, min(_MOST_FOR_AN_ARM, _MOST_IN_ALL // len(by_arm))))
        for cell in shown:
            line = f"{cell.slot.task} ({ending(cell)}) {reason(cell, report.plan)}"
            if cell.graded and any(map(statement_of, cell.graded.grades)):
                yield from wrap(clip(line, _LONGEST_STATEMENT), "  ", "    ")
            else:
                yield "  " + clip(line, WIDTH - 2)
        if len(cells) > len(shown):
            yield f"  and {len(cells) - len(shown):,} more"


def unanimous(report: Report) -> Iterator[str]:
    if len(report.arms) < 2:
        return
    for verb, tasks in (("passes", report.unanimous.passed), ("fails", report.unanimous.failed)):
        if tasks:
            names = some_of([clip(task, 40) for task in tasks], 4)
            yield from wrap(f"Every arm {verb} {counted(len(tasks), 'task')}: {names}", rest="  ")
