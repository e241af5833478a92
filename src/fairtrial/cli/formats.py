"""The forms that a run's report takes, and the options that choose one."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import BadParameter, Option

from fairtrial.cli.destination import format_for

if TYPE_CHECKING:
    from fairtrial.reporting.model import Report


class RunFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"
    HTML = "html"
    JUNIT = "junit"
    CSV = "csv"


_BY_SUFFIX = {
    **{f".{form}": form for form in RunFormat},
    ".md": RunFormat.MARKDOWN,
    ".htm": RunFormat.HTML,
    ".xml": RunFormat.JUNIT,
}

AnyFormat = Annotated[
    RunFormat | None,
    Option("--format", help="The report's form. [default: by --output's extension, else text]"),
]
ShowHoldout = Annotated[
    bool,
    Option("--show-holdout", help="Put holdout attempts in the HTML page; counts as seeing them."),
]


@dataclass(frozen=True, slots=True)
class Delivery:
    form: RunFormat
    output: Path | None
    show_holdout: bool


def delivery(form: RunFormat | None, output: Path | None, show_holdout: bool = False) -> Delivery:
    form = form or format_for(output, _BY_SUFFIX, RunFormat.TEXT)
    if show_holdout and form is not RunFormat.HTML:
        raise BadParameter("--show-holdout needs --format html")
    return Delivery(form, output, show_holdout)


def from_store(report: Report, wanted: Delivery, suite: Path | None, store: Path | None) -> str:
    """The forms that quote answers and evidence, which the report object leaves in the store."""
    from fairtrial import api
    from fairtrial.reporting import csv_format, junit_format

    with api.open_store(suite, store) as opened:
        if wanted.form is RunFormat.HTML:
            from fairtrial.reporting import html

            return html.render(report, opened, show_holdout=wanted.show_holdout)
        cells = opened.cells(opened.run(report.run.name), evidence=True)
    graded = {cell.slot: cell.graded for cell in cells}
    full = replace(report, cells=[replace(c, graded=graded[c.slot]) for c in report.cells])
    return csv_format.render(full) if wanted.form is RunFormat.CSV else junit_format.render(full)
