"""The command that lints a wiki."""

from pathlib import Path
from typing import Annotated

import typer

from fairtrial.cli.options import Format, ReportFormat


def lint_wiki(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder with index.md.")],
    form: Format = ReportFormat.TEXT,
) -> None:
    """Check a wiki's front matter, links, index and log."""
    from fairtrial.wiki.command import lint_folder

    raise typer.Exit(lint_folder(folder, as_json=form is ReportFormat.JSON))
