"""What to doubt, and what to do next."""

from collections.abc import Iterator

from fairtrial.reporting.layout import printable, wrap
from fairtrial.reporting.model import Report
from fairtrial.reporting.next_step import next_step


def warnings(report: Report) -> Iterator[str]:
    for warning in report.warnings:
        yield from wrap(warning.message, "Warning: ", "  ")


def what_next(report: Report, where: str) -> list[str]:
    step = next_step(report, where)
    return [*wrap(f"Next, {step.advice}:"), printable(f"  {step.command}")]
