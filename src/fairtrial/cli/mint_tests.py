"""The command that drafts behavioural tests."""

import os
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from fairtrial.cli.options import (
    Exit,
    Format,
    Jobs,
    ReportFormat,
    SandboxName,
    StorePath,
    SuitePath,
    Tasks,
)
from fairtrial.core.errors import InputError, Problem


def mint_tests(
    suite: SuitePath = None,
    store: StorePath = None,
    task: Tasks = None,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="A new task file. [default: minted-tests.yaml beside SUITE]"),
    ] = None,
    kill: Annotated[
        float, Option(min=0, max=1, metavar="SHARE", help="The share of mutants to kill.")
    ] = 0.8,
    jobs: Jobs = None,
    sandbox: SandboxName = "auto",
    form: Format = ReportFormat.TEXT,
) -> None:
    """Have the writer draft tests for tasks with only text checks; keep those the audit proves."""
    from fairtrial import api
    from fairtrial.minting.tests import DraftingOptions
    from fairtrial.minting.tests_output import as_json, as_text, write_tests

    loaded = api.load(suite, store=store)
    out = out or Path(os.path.relpath(loaded.path.parent / "minted-tests.yaml"))
    if os.path.lexists(out):
        raise InputError(Problem(f"{out} already exists; give another file with --out"))
    options = DraftingOptions(tasks=task or (), kill=kill, jobs=jobs, sandbox=sandbox)
    minted = api.mint_tests(loaded, options)
    if minted.admitted:
        write_tests(minted, out)
    print((as_json if form is ReportFormat.JSON else as_text)(minted, out))
    if minted.stopped:
        raise typer.Exit(Exit.STOPPED)
    if any(each.status == "unanswered" for each in minted.tasks):
        raise typer.Exit(Exit.FAILED)
