"""What the tools answer. A model reads it, so a cell's output is cut short and set apart."""

import json
import shlex
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from fairtrial import api
from fairtrial.campaigns.stepwise import Step
from fairtrial.core.attempt import Attempt
from fairtrial.core.run import Cell, Run
from fairtrial.reporting import json_format, text_format
from fairtrial.reporting.exposure import record_look
from fairtrial.reporting.layout import counted, printable
from fairtrial.reporting.model import Report
from fairtrial.reporting.statements import ruling_lines
from fairtrial.store import Store
from fairtrial.suite.schema import LimitSettings

_TAIL_LINES = 20
_TAIL_CHARACTERS = 2000
_MOST_FILES = 20


def where(suite: Path, store: Path | None = None) -> str:
    """What a command needs in order to find this suite and store."""
    elsewhere = store is not None and store.parent != suite.parent
    return " " + shlex.join([str(suite), *(["--store", str(store)] if elsewhere else [])])


def report_text(report: Report, form: str, suite: Path, store: Path | None = None) -> str:
    if form == "json":
        return json_format.render(report)
    return text_format.render(report, where=where(suite, store))


def gated_text(report: Report, gates: api.Gates | None, form: str, suite: Path) -> str:
    """A tool has no exit status, so the answer opens with what the gates found."""
    if gates is None:
        return report_text(report, form, suite)
    failures = gates.failures(report, where(suite, None))
    text = report_text(gates.with_warnings(report), form, suite)
    if form == "json":
        gate = json.dumps({"passed": not failures, "failures": failures})
        return f'{{\n  "gate": {gate},{text.removeprefix("{")}'
    lines = [printable(f"FAILED: {failure}") for failure in failures] or ["PASSED: all gates hold."]
    return "\n".join([*lines, "", text])


def opened_text(run: Run, limits: LimitSettings) -> str:
    tasks = run.plan.tasks
    repos, names = {t.repo for t in tasks.values()}, {t.name for t in tasks.values()}
    set_limits = [f"{name}={value:g}" for name, value in limits if value is not None]
    return printable(
        f"Campaign '{run.name}' initialized.\n"
        f"Repos: {len(repos)} | Tasks: {len(names)} | Total cells: {len(tasks)}\n"
        f"Arms: {', '.join(run.plan.arms)}\n"
        f"Limits: {', '.join(set_limits)}\n\n"
        f"Cells, as repo × task:\n{_cell_list(run, list(tasks))}"
    )


def closing_text(run: Run, left: Sequence[str], where: str) -> str:
    text = f"\nTo archive it: fairtrial archive{where} --run {shlex.quote(run.name)}\n"
    if left and run.status != "stopped":
        text += f"\nLeft for run_cell:\n{_cell_list(run, left)}\n"
    return printable(text)


def _cell_list(run: Run, tasks: Sequence[str]) -> str:
    return "\n".join(f"  - {_pair(run, task)}" for task in tasks)


def step_text(step: Step, store: Store) -> str:
    if step.limit and step.task in step.left and not step.ran:
        return printable(f"STOPPED: {step.limit}. Call report_matrix for what was done.")
    cells = store.cells(step.run, step.task, evidence=True)
    record_look(store, step.run, [cell.slot.task for cell in cells], "run_cell")
    # The call that ran it may have timed out, so this one says as much.
    lines = [] if step.ran else ["This cell is already completed, and was not run again."]
    for cell in cells:
        if cell.attempt_id is not None:
            lines += _cell_lines(cell, store.attempt(cell.attempt_id).attempt, len(cells) > 1)
    if step.limit and step.left:
        after = f"report_matrix, as a limit is reached ({step.limit})"
    elif step.left:
        after = f"run_cell for {_pair(step.run, step.left[0])}"
    else:
        after = "report_matrix"
    lines.append(f"\n{counted(len(step.left), 'cell')} left. Next: classify_result, then {after}.")
    return printable("\n".join(lines))


def outcomes_text(cells: Sequence[Cell]) -> str:
    return "\n".join(_outcome(cell, len(cells) > 1) for cell in cells)


def _pair(run: Run, task: str) -> str:
    info = run.plan.tasks[task]
    return f"{info.repo} × {info.name}"


def _outcome(cell: Cell, one_of_several: bool) -> str:
    task, arm, repeat = cell.slot
    name = f"{task} (arm {arm}, repeat {repeat})" if one_of_several else task
    return f"{name} → {cell.graded.outcome} ({cell.verdict})" if cell.graded else f"{name}: not run"


def _cell_lines(cell: Cell, attempt: Attempt, one_of_several: bool) -> Iterator[str]:
    yield _outcome(cell, one_of_several) + ", from a stored attempt" * cell.reused
    grades = cell.graded.grades if cell.graded else ()
    passes = [grade.finding.passed for grade in grades if grade.required]
    validation = "failed" if False in passes else "passed" if passes and all(passes) else "not run"
    yield (
        f"Result: exit={attempt.signal or attempt.exit_code}, duration={attempt.seconds:.1f}s,"
        f" files_changed={len(attempt.changes)}, validation={validation}"
    )
    if any(grade.finding.passed_before for grade in grades):
        yield "Validation passed before the agent came, so it proves little."
    yield from _quoted("Cause", cell.graded.detail if cell.graded else "")
    yield from _quoted("Changed", ", ".join(list(attempt.changes)[:_MOST_FILES]))
    yield from _quoted("Output", attempt.reply)
    yield from _quoted("Standard error", attempt.stderr)
    for grade in grades:
        finding = grade.finding
        output = "" if finding.passed else finding.output
        ruling = "\n".join(ruling_lines([grade]))
        told = filter(None, [output.rstrip(), ruling, finding.detail])
        yield from _quoted(f"Check {grade.id}", "\n".join(told))
    yield from _quoted("Analysis", cell.analysis or "")


def _quoted(title: str, text: str) -> Iterator[str]:
    if text := text.strip():
        tail = "\n".join(text[-_TAIL_CHARACTERS:].splitlines()[-_TAIL_LINES:])
        yield f"{title}{', its end' if len(tail) < len(text) else ''}:"
        yield textwrap.indent(tail, "  | ", lambda _: True)
