"""The options that turn a report into a pass or a failure."""

from __future__ import annotations

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from typer import BadParameter, Option

from fairtrial.cli.options import Exit
from fairtrial.cli.output import exit_status, say

if TYPE_CHECKING:
    from fairtrial.reporting.model import Report


class Requirement(StrEnum):
    HELPS = "helps"
    NO_HARM = "no-harm"


def parse_rate(text: str) -> float:
    try:
        rate = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        rate = -1
    if not 0 <= rate <= 1:
        raise BadParameter(f"{text!r} is no rate; write it as 0.8 or 80%")
    return rate


FailUnder = Annotated[
    float | None,
    Option(parser=parse_rate, metavar="RATE", help="Exit 1 if an arm on trial is less correct."),
]
Require = Annotated[Requirement | None, Option(help="Exit 1 unless every comparison shows this.")]


def gated_status(report: Report, fail_under: float | None, require: Requirement | None) -> Exit:
    """A run that was cut short keeps its own status: its figures are not final."""
    from fairtrial.reporting.gates import Gates

    status = exit_status(report)
    if status is not Exit.FINISHED:
        return status
    failures = Gates(fail_under, require.value if require else None).failures(report)
    if report.run.status == "running":
        failures = [f"run '{report.run.name}' has not finished"]
    for failure in failures:
        say(f"FAILED: {failure}")
    return Exit.FAILED if failures else Exit.FINISHED
