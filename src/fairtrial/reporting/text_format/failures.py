"""A few attempts that were not correct."""

from collections.abc import Iterator

from fairtrial.core.outcome import Verdict
from fairtrial.reporting.evidence import ending, examples, reason
from fairtrial.reporting.layout import WIDTH, clip
from fairtrial.reporting.model import Report
from fairtrial.reporting.tallies import grouped

_MOST_FOR_AN_ARM = 5
_MOST_IN_ALL = 10


def not_correct(report: Report) -> Iterator[str]:
    failures = [cell for cell in report.cells if cell.verdict is not Verdict.CORRECT]
    by_arm = grouped(failures, lambda cell: cell.slot.arm)
    for arm, cells in by_arm.items():
        yield f"Not correct in {clip(arm, 40)}:"
        shown = examples(cells, max(1, min(_MOST_FOR_AN_ARM, _MOST_IN_ALL // len(by_arm))))
        for cell in shown:
            line = f"{cell.slot.task} ({ending(cell)}) {reason(cell, report.plan)}"
            yield "  " + clip(line, WIDTH - 2)
        if len(cells) > len(shown):
            yield f"  and {len(cells) - len(shown):,} more"
