"""The command that tests the checks, and its progress on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer
from typer import Option

from fairtrial.auditing.model import AuditWatcher, TaskAudit
from fairtrial.cli.destination import Output, format_for, spare_inputs, write
from fairtrial.cli.options import (
    Engine,
    Exit,
    ReportFormat,
    SandboxName,
    Scheduler,
    StorePath,
    SuitePath,
    Tasks,
)
from fairtrial.cli.output import say
from fairtrial.cli.terminal import unguarded
from fairtrial.reporting.layout import counted

_MOST_LINES = 10
_CLEAR_LINE = "\r\x1b[K"


@contextmanager
def audit_progress() -> Iterator[AuditWatcher]:
    redraws = sys.stderr.isatty()
    try:
        yield _Progress(redraws)
    finally:
        if redraws:
            print(_CLEAR_LINE, end="", file=unguarded(sys.stderr), flush=True)


class _Progress(AuditWatcher):
    def __init__(self, redraws: bool) -> None:
        self._redraws = redraws
        self._total = self._done = self._probes = self._faulty = 0

    def building(self, what: str) -> None:
        say(what)

    def began(self, tasks: int, stored: int) -> None:
        self._total = tasks - stored
        say(f"{counted(tasks, 'task')}: {stored:,} reused, {self._total:,} to audit")

    def finished(self, task: str, result: TaskAudit) -> None:
        self._done += 1
        self._probes += result.probes
        self._faulty += result.standing == "faulty"
        graded = counted(self._probes, "answer")
        line = f"Task {self._done}/{self._total}: {graded} graded, {self._faulty} faulty"
        if self._redraws:
            print(_CLEAR_LINE + line, end="", file=unguarded(sys.stderr), flush=True)
        elif self._done % max(1, self._total // _MOST_LINES) == 0:
            say(line)


def audit(
    suite: SuitePath = None,
    store: StorePath = None,
    task: Tasks = None,
    jobs: Annotated[
        int | None,
        Option("--jobs", "-j", min=1, metavar="N", help="Answers at once. [default: cores]"),
    ] = None,
    fresh: Annotated[bool, Option("--fresh", help="Reuse no stored result.")] = False,
    mutants: Annotated[
        int | None,
        Option(min=0, metavar="N", help="At most N mutants a task. [default: by language]"),
    ] = None,
    no_mutants: Annotated[bool, Option("--no-mutants", help="Try no mutants.")] = False,
    everything: Annotated[bool, Option("--all", help="List every finding.")] = False,
    show_holdout: Annotated[
        bool, Option("--show-holdout", help="Quote holdout tasks too; counts as seeing them.")
    ] = False,
    sandbox: SandboxName = "auto",
    engine: Engine = None,
    scheduler: Scheduler = None,
    form: Annotated[ReportFormat | None, Option("--format", help="How to print it.")] = None,
    output: Output = None,
) -> None:
    """Test the checks, and the judge if one is set; exits 1 on a fault."""
    from fairtrial import api
    from fairtrial.auditing import formats

    if no_mutants and mutants:
        raise typer.BadParameter("give --mutants or --no-mutants, not both")
    spare_inputs(output, suite, store)
    options = api.AuditOptions(
        tasks=task or (),
        jobs=jobs,
        fresh=fresh,
        mutants=0 if no_mutants else mutants,
        sandbox=sandbox,
        engine=engine,
        scheduler=scheduler,
        show_holdout=show_holdout,
    )
    try:
        with audit_progress() as watcher:
            result = api.audit(api.load(suite, store=store, arms=False), options, watcher)
    except KeyboardInterrupt:
        say("Interrupted. Finished tasks are kept; audit again to go on.")
        raise typer.Exit(Exit.INTERRUPTED) from None
    if (form or format_for(output, {".json": ReportFormat.JSON}, None)) is ReportFormat.JSON:
        write(output, formats.as_json(result))
    else:
        write(output, formats.as_text(result, everything=everything))
    raise typer.Exit(Exit.FINISHED if result.passed else Exit.FAILED)
