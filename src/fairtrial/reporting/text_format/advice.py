"""What to doubt, and what to do next."""

import shlex
from collections.abc import Iterator

from fairtrial.core.outcome import Verdict
from fairtrial.reporting.layout import (
    printable,
    wrap,
)
from fairtrial.reporting.model import Report


def warnings(report: Report) -> Iterator[str]:
    for warning in report.warnings:
        yield from wrap(warning.message, "Warning: ", "  ")


def next_step(report: Report, where: str) -> Iterator[str]:
    if report.run.status in ("stopped", "interrupted"):
        yield f"Next: `fairtrial run{where}` goes on from here."
        return
    failures = [cell for cell in report.cells if cell.verdict is not Verdict.CORRECT]
    tasks = report.plan.tasks
    failures = [
        c for c in failures if c.verdict != Verdict.WRONG or tasks[c.slot.task].split == "dev"
    ]
    # What kept a cell from counting matters most, then the failures of the arm under test.
    failures.sort(
        key=lambda c: (c.verdict != Verdict.EXCLUDED, report.plan.arms[c.slot.arm].baseline)
    )
    if failures:
        task, arm, _ = failures[0].slot
        choice = f" --arm {shlex.quote(arm)}" if len(report.arms) > 1 else ""
        yield printable(f"Next, see why:\n  fairtrial show {shlex.quote(task)}{where}{choice}")
