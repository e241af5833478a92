"""Prints a report, and turns how the run went into an exit status."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, cast

from fairtrial.cli.destination import write, writing
from fairtrial.cli.formats import Delivery, RunFormat
from fairtrial.cli.options import Exit
from fairtrial.cli.terminal import takes_colour, unguarded

if TYPE_CHECKING:
    from fairtrial.core.run import Forecast
    from fairtrial.reporting.model import Report


def print_report(report: Report, wanted: Delivery, suite: Path | None, store: Path | None) -> None:
    from fairtrial.reporting.headline import headline

    pieces = _drawn(report, wanted, suite, store)
    if wanted.form is RunFormat.CSV:  # Rows have no place for what flatters them.
        for notice in report.warnings:
            if notice.code in ("holdout_seen", "second_tries"):
                say(f"warning: {notice.message}")
    if wanted.output:
        say(headline(report).sentence)
        with writing(wanted.output) as file:
            file.writelines(pieces)
    elif wanted.form is RunFormat.TEXT or not sys.stdout.isatty():
        # Each form has made its text safe in its own way, which a second escaping could break.
        unguarded(sys.stdout).writelines(pieces)
    else:
        sys.stdout.write("".join(pieces))


def _drawn(
    report: Report, wanted: Delivery, suite: Path | None, store: Path | None
) -> Iterable[str]:
    from fairtrial import api

    where = suite_arguments(suite, store)
    match wanted.form:
        case RunFormat.TEXT:
            from fairtrial.reporting import text_format

            colour = not wanted.output and takes_colour(sys.stdout)
            return [text_format.render(report, where=where, colour=colour)]
        case RunFormat.MARKDOWN:
            from fairtrial.reporting import markdown_format

            return [markdown_format.render(report, where=where)]
        case RunFormat.JSON:
            from fairtrial.reporting import json_format

            return json_format.pieces(report)
    form = cast("api.Format", wanted.form.value)
    return [api.render(suite, report, form, store=store, show_holdout=wanted.show_holdout)]


def file_tickets(report: Report, suite: Path | None, store: Path | None, bead: str | None) -> None:
    from fairtrial import api

    if filing := api.file_tickets(suite, store=store, run=report.run.name, bead=bead):
        say(filing.message)


def print_forecast(forecast: Forecast, wanted: Delivery) -> None:
    from fairtrial.reporting.forecast import forecast_json, forecast_text

    draw = forecast_json if wanted.form is RunFormat.JSON else forecast_text
    write(wanted.output, f"{draw(forecast)}\n")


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
    if not (report.graded_anything or report.had_nothing_to_run):
        causes = (f": {cell.graded.detail}" for cell in report.cells if cell.graded)
        say(f"error: no attempt could be graded{next(causes, '')}")
        return Exit.FAILED
    return Exit.FINISHED


def say(message: str) -> None:
    """Progress and warnings go to standard error, so that results can be piped."""
    from fairtrial.reporting.layout import printable

    print(printable(message), file=sys.stderr, flush=True)
