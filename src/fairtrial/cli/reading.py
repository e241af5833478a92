"""The commands that read the store, and the ledger's notes."""

import json
import sys
from enum import StrEnum
from typing import Annotated

from typer import Argument, BadParameter, Exit, Option

from fairtrial.cli.destination import Output, format_for, spare_inputs, write, writing
from fairtrial.cli.formats import AnyFormat, ShowHoldout, delivery
from fairtrial.cli.gates import (
    FailUnder,
    Margin,
    MaxUncounted,
    MaxWrongTriggers,
    Require,
    gated_status,
    gates_of,
)
from fairtrial.cli.options import (
    Arms,
    Bead,
    Format,
    MetricName,
    Note,
    ReportFormat,
    RunName,
    ScopeName,
    StorePath,
    SuitePath,
)
from fairtrial.cli.output import file_tickets, print_report

Against = Annotated[
    str | None,
    Option(metavar="NAME", help="A run or .jsonl to compare with. [default: the run before]"),
]
By = Annotated[
    list[str] | None, Option(metavar="TAG", help="Every row for this tag, or `split`; repeatable.")
]


class ExportFormat(StrEnum):
    JSONL = "jsonl"
    ATIF = "atif"
    SWEBENCH = "swebench"


def report(
    suite: SuitePath = None,
    store: StorePath = None,
    run: RunName = None,
    against: Against = None,
    by: By = None,
    form: AnyFormat = None,
    output: Output = None,
    show_holdout: ShowHoldout = False,
    reprice: Annotated[bool, Option("--reprice", help="Use today's prices.")] = False,
    bead: Bead = None,
    scope: ScopeName = None,
    metric: MetricName = None,
    fail_under: FailUnder = None,
    require: Require = None,
    margin: Margin = None,
    max_uncounted: MaxUncounted = None,
    max_wrong_triggers: MaxWrongTriggers = None,
) -> None:
    """Report a stored run."""
    from fairtrial import api

    wanted = delivery(form, output, show_holdout)
    gates = gates_of(fail_under, require, max_uncounted, margin, max_wrong_triggers)
    spare_inputs(output, suite, store, against=against)
    found = api.report(
        suite,
        store=store,
        run=run,
        against=against,
        by=by or (),
        reprice=reprice,
        scope=scope,
        metric=metric,
    )
    found = gates.with_warnings(found) if gates else found
    print_report(found, wanted, suite, store)
    file_tickets(found, suite, store, bead)
    if gates:
        raise Exit(gated_status(found, gates, suite, store))


def show(
    task: Annotated[str, Argument(help="The task's id.")],
    suite: SuitePath = None,
    store: StorePath = None,
    run: RunName = None,
    arm: Arms = None,
    repeat: Annotated[int | None, Option(metavar="N", help="Only this repeat, from 0.")] = None,
    workspace: Annotated[
        str | None, Option(metavar="DIR", help="Write the files that it left to a new folder.")
    ] = None,
) -> None:
    """Show a task's attempts in full, with each check's evidence."""
    from pathlib import Path

    from fairtrial import api
    from fairtrial.reporting.attempts import attempt_text, attempts_of
    from fairtrial.reporting.exposure import record_look

    if suite and task.endswith((".yaml", ".yml")):  # the suite was given first, as elsewhere
        task, suite = str(suite), Path(task)
    with api.open_store(suite, store) as opened:
        chosen = opened.run(run)
        found = list(attempts_of(opened, chosen, task, arm or (), repeat))
        record_look(opened, chosen, (cell.slot.task for cell, _ in found), "show")
        if workspace is None:
            sys.stdout.write("\n\n".join(attempt_text(*attempt) for attempt in found))
        else:
            from fairtrial.engine.snapshots import write_snapshot

            loaded = api.load(suite, store=store, arms=False)
            write_snapshot(loaded, task, [stored for _, stored in found], Path(workspace))
            print(workspace)


def export(
    suite: SuitePath = None,
    store: StorePath = None,
    run: RunName = None,
    arm: Arms = None,
    every_run: Annotated[bool, Option("--all", help="Those of every run, each once.")] = False,
    form: Annotated[
        ExportFormat, Option("--format", help="atif: Harbor trajectories; swebench: predictions.")
    ] = ExportFormat.JSONL,
    output: Output = None,
) -> None:
    """Print every attempt of a run as JSON Lines."""
    from fairtrial import api
    from fairtrial.core.outcome import Verdict
    from fairtrial.reporting.attempts import attempt_json, attempts_of, prediction, trajectory
    from fairtrial.reporting.exposure import record_look
    from fairtrial.reporting.originals import patch_of

    spare_inputs(output, suite, store)
    predicted: list[str] = []
    with api.open_store(suite, store) as opened, writing(output) as file:
        seen = set()
        for chosen in reversed(opened.runs()) if every_run else [opened.run(run)]:
            if every_run and not set(arm or ()) <= chosen.plan.arms.keys():
                continue
            if set(arm or ()) <= chosen.plan.arms.keys():
                made = (cell.slot.task for cell in opened.cells(chosen) if cell.attempt_id)
                record_look(opened, chosen, made, "export")
            for cell, stored in attempts_of(opened, chosen, arms=arm or ()):
                if (stored.id, cell.slot) in seen:
                    continue
                seen.add((stored.id, cell.slot))
                if form is ExportFormat.ATIF:
                    line = trajectory(chosen, cell, stored)
                elif form is ExportFormat.JSONL:
                    line = attempt_json(chosen, cell, stored) | {"patch": patch_of(opened, stored)}
                elif (failure := stored.attempt.failure) and failure.verdict is Verdict.EXCLUDED:
                    continue  # The arm had no try, and an empty patch would count against it.
                else:
                    line = prediction(chosen, cell, patch_of(opened, stored))
                    predicted.append(line["instance_id"])
                print(json.dumps(line), file=file)
    if len(set(predicted)) < len(predicted):
        print(
            "Warning: SWE-bench's harness reads one line for each instance, and some have several;"
            " export one --arm of a run without repeats",
            file=sys.stderr,
        )


def archive(suite: SuitePath = None, store: StorePath = None, run: RunName = None) -> None:
    """Write a run's results and learnings to campaigns/<name>/."""
    from fairtrial import api

    for file in api.archive(suite, store=store, run=run):
        print(file)


def runs(
    suite: SuitePath = None, store: StorePath = None, form: Format = ReportFormat.TEXT
) -> None:
    """List the stored runs."""
    from fairtrial import api
    from fairtrial.reporting.build import history, history_text

    with api.open_store(suite, store) as opened:
        rows = history(opened)
    print(json.dumps(rows, indent=2) if form is ReportFormat.JSON else history_text(rows))


class LedgerFormat(StrEnum):
    MARKDOWN = "markdown"
    CSV = "csv"


def ledger(
    suite: SuitePath = None,
    store: StorePath = None,
    form: Annotated[LedgerFormat | None, Option("--format", help="How to print it.")] = None,
    output: Output = None,
    note: Note = None,
    run: RunName = None,
    task: Annotated[
        str | None, Option(metavar="ID", help="Put the note on this task or step alone.")
    ] = None,
) -> None:
    """Print a row per run and step. With --note, first add a note to a run."""
    from fairtrial import api
    from fairtrial.reporting.ledger import ledger_csv, ledger_markdown, ledger_rows

    if (run or task) and not note:
        raise BadParameter("--run and --task say where a note goes, so they need --note")
    spare_inputs(output, suite, store)
    if note:
        api.add_note(suite, note, run=run, task=task, store=store)
    with api.open_store(suite, store) as opened:
        rows = list(ledger_rows(opened))
    form = form or format_for(output, {".csv": LedgerFormat.CSV}, LedgerFormat.MARKDOWN)
    write(output, ledger_csv(rows) if form is LedgerFormat.CSV else ledger_markdown(rows))
