"""A row for each run and step: how an agent's upkeep of its files fares over time."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, fields

from fairtrial.checks import traits_of
from fairtrial.core.attempt import ArmInfo
from fairtrial.core.grade import Grade
from fairtrial.core.protocols import LedgerColumn
from fairtrial.core.run import Cell, Run, TaskInfo
from fairtrial.reporting.csv_format import csv_text
from fairtrial.reporting.evidence import blinded
from fairtrial.reporting.layout import printable
from fairtrial.reporting.markdown_format import escaped
from fairtrial.reporting.notices import reworded
from fairtrial.store import Store


@dataclass(frozen=True, slots=True)
class Row:
    """The field names are the column headings."""

    date: str
    run: str
    task: str
    repeat: int
    executor: str
    skill_version: str
    outcome: str
    lint: str
    grounding: str
    fence: str
    reuse: str
    prompt: str
    notes: str


def ledger_rows(store: Store) -> Iterator[Row]:
    """Oldest first. A task's prompt is compared with that of the last run to attempt it."""
    last: dict[tuple[str, str], tuple[str, TaskInfo]] = {}
    for run in store.runs():
        cells = [cell for cell in blinded(store.cells(run), run.plan) if cell.graded]
        notes = store.run_notes(run)
        for cell in cells:
            yield _row(run, cell, last.get(_lasting_name(run, cell)), notes)
        last |= {_lasting_name(run, c): (run.name, run.plan.tasks[c.slot.task]) for c in cells}


def _lasting_name(run: Run, cell: Cell) -> tuple[str, str]:
    return run.plan.suite, run.plan.tasks[cell.slot.task].row or cell.slot.task


def ledger_csv(rows: Sequence[Row]) -> str:
    return csv_text([[field.name for field in fields(Row)], *map(astuple, rows)])


def ledger_markdown(rows: Sequence[Row]) -> str:
    heading = [field.name.replace("_", " ") for field in fields(Row)]
    table = [heading, ["---"] * len(heading), *(map(_escaped, astuple(row)) for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in table)


def _row(
    run: Run,
    cell: Cell,
    earlier: tuple[str, TaskInfo] | None,
    notes: Sequence[tuple[str | None, str]],
) -> Row:
    task, name, repeat = cell.slot
    info, arm = run.plan.tasks[task], run.plan.arms[name]
    prompt = (info.prompt or "")[:8]
    if earlier and reworded(info, earlier[1]):
        prompt += f", changed since {earlier[0]}: not comparable"

    def column(name: LedgerColumn) -> str:
        grades = cell.graded.grades if cell.graded else ()
        return "; ".join(_result(g) for g in grades if traits_of(g.type).ledger_column == name)

    return Row(
        date=run.started[:10],
        run=run.name,
        task=task,
        repeat=repeat,
        executor=f"{info.step_arm}, auditing {name}" if info.step_arm else _executor(name, arm),
        skill_version=(arm.skill_version or "")[:12],
        outcome=cell.graded.outcome.value if cell.graded else "",
        lint=column("lint"),
        grounding=column("grounding"),
        fence=column("fence"),
        reuse=column("reuse"),
        prompt=prompt,
        notes="; ".join(text for on, text in notes if on is None or covers(on, task)),
    )


def covers(name: str, task: str) -> bool:
    """Whether the name is that of the task, or of the scenario that it is a step of."""
    return task == name or task.startswith(f"{name}/")


def _executor(name: str, arm: ArmInfo) -> str:
    return f"{name} ({', '.join(filter(None, [arm.agent or arm.kind, arm.model]))})"


def _result(grade: Grade) -> str:
    finding = grade.finding
    if finding.passed is None:
        return "not run"
    word = "pass" if finding.passed else "fail"
    return f"{word}: {said}" if (said := traits_of(grade.type).summary(finding)) else word


def _escaped(cell: object) -> str:
    lines = (escaped(printable(line)) for line in str(cell).splitlines())
    return "<br>".join(lines)
