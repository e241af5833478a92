"""The commands that make no run: `doctor`, `schema`, `lint-wiki`, `view` and `mcp`."""

import json
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from fairtrial.cli.options import Exit, Format, ReportFormat, SandboxName, StorePath, SuitePath


def doctor(
    suite: SuitePath = None,
    store: StorePath = None,
    sandbox: SandboxName = "auto",
    live: Annotated[
        bool,
        typer.Option("--live", help="Also send each arm, judge and writer one small paid request."),
    ] = False,
) -> None:
    """Check this machine, and the suite and its agents if there is one. Free unless --live."""
    from fairtrial import api
    from fairtrial.reporting.layout import printable

    broken = False
    for finding in api.examine(suite, store=store, sandbox=sandbox, live=live):
        broken |= finding.state == "PROBLEM"
        detail = printable(finding.detail).replace("\n", "\n" + " " * 9)
        print(f"{finding.state:<9}{printable(finding.subject)}: {detail}", flush=True)
    raise typer.Exit(Exit.FAILED if broken else Exit.FINISHED)


def schema(
    tasks: Annotated[bool, Option("--tasks", help="That of a file of tasks instead.")] = False,
) -> None:
    """Print a JSON Schema of the suite file, for editors."""
    from fairtrial import api

    print(json.dumps(api.json_schema(task_file=tasks), indent=1))


def lint_wiki(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder with index.md.")],
    form: Format = ReportFormat.TEXT,
) -> None:
    """Check a wiki's front matter, links, index and log."""
    from fairtrial.wiki.command import lint_folder

    raise typer.Exit(lint_folder(folder, as_json=form is ReportFormat.JSON))


def view(
    suite: SuitePath = None,
    store: StorePath = None,
    port: Annotated[
        int, Option(min=0, max=65535, metavar="N", help="The port. [default: a free one]")
    ] = 0,
) -> None:
    """Browse the runs, also while one is in progress. It listens on 127.0.0.1 only."""
    from fairtrial.viewer.server import serving

    with suppress(KeyboardInterrupt), serving(suite, store=store, port=port) as address:
        print(address, flush=True)
        print("Open this address, and keep it to yourself. Ctrl-C ends it.", file=sys.stderr)
        while True:
            signal.pause()


def mcp() -> None:
    """Serve the Model Context Protocol on standard input and output."""
    from fairtrial.mcp_server.server import build_server

    # A clean exit would wait for input to end. Jobs die with this process, and the store is safe.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_DFL)
    build_server().run("stdio")
