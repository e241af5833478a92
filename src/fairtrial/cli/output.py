"""Prints a report, and turns how the run went into an exit status."""

from __future__ import annotations

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from fairtrial.cli.options import Exit, ReportFormat

if TYPE_CHECKING:
    from fairtrial.core.forecast import Forecast
    from fairtrial.reporting.model import Report


def print_report(
    report: Report, form: ReportFormat, suite: Path | None, store: Path | None
) -> None:
    from fairtrial import api
    from fairtrial.reporting import json_format, text_format

    if form is not ReportFormat.TEXT:
        api.record_reported(report, suite, store)
    if form is ReportFormat.JSON:
        sys.stdout.write(json_format.render(report))
    else:
        sys.stdout.write(text_format.render(report, where=suite_arguments(suite, store)))


def file_tickets(report: Report, suite: Path | None, store: Path | None, bead: str | None) -> None:
    from fairtrial import api

    if filing := api.file_tickets(suite, store=store, run=report.run.name, bead=bead):
        say(filing.message)


def print_forecast(forecast: Forecast, form: ReportFormat) -> None:
    from fairtrial.reporting.forecast import forecast_json, forecast_text

    print(forecast_json(forecast) if form is ReportFormat.JSON else forecast_text(forecast))


def suite_arguments(suite: Path | None, store: Path | None) -> str:
    """What a suggested command needs in order to find this suite and store again."""
    words = ([str(suite)] if suite else []) + (["--store", str(store)] if store else [])
    return "".join(f" {shlex.quote(word)}" for word in words)


def exit_status(report: Report) -> Exit:
    if report.run.status == "interrupted":
        say("Interrupted. Finished attempts are kept; run again to go on.")
        return Exit.INTERRUPTED
    if report.run.status == "stopped":
        say(f"STOPPED: {report.run.stop_reason}")
        return Exit.STOPPED
    if not report.graded_anything:
        causes = (f": {cell.graded.detail}" for cell in report.cells if cell.graded)
        say(f"error: no attempt could be graded{next(causes, '')}")
        return Exit.FAILED
    return Exit.FINISHED


def say(message: str) -> None:
    """Progress and warnings go to standard error, so that results can be piped."""
    from fairtrial.reporting.layout import printable

    print(printable(message), file=sys.stderr, flush=True)
