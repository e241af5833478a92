"""From the store to the report object."""

from collections.abc import Iterator, Sequence

from fairtrial.core.run import Cell, Notice, Run
from fairtrial.reporting.arms import grouped, summarise_arm
from fairtrial.reporting.clusters import cluster_failures, labeller
from fairtrial.reporting.comparisons import compare_arms
from fairtrial.reporting.delta import compare_runs
from fairtrial.reporting.model import Report, RunSummary
from fairtrial.store import Store


def build_report(store: Store, run: Run, against: Run | None = None) -> Report:
    plan = run.plan
    cells = store.cells(run)
    graded = [cell for cell in cells if cell.graded]
    by_arm = grouped(cells, lambda cell: cell.slot.arm)
    comparisons, notices = compare_arms(by_arm, plan)
    label = labeller(cells, plan)
    earlier = against or store.previous_run(run)
    return Report(
        run=summarise_run(run, cells),
        arms={name: summarise_arm(by_arm.get(name, ()), plan) for name in plan.arms},
        comparisons=comparisons,
        clusters=cluster_failures(graded, label),
        delta=compare_runs(cells, earlier.name, store.cells(earlier), label) if earlier else None,
        warnings=[*_doubts(run, graded), *notices, *plan.notices],
        cells=graded,
        plan=plan,
    )


def summarise_run(run: Run, cells: Sequence[Cell]) -> RunSummary:
    reused = sum(cell.reused for cell in cells)
    return RunSummary(
        name=run.name,
        status=run.status,
        stop_reason=run.stop_reason,
        sandbox=run.plan.sandbox,
        dispatched=sum(cell.attempt_id is not None for cell in cells) - reused,
        reused=reused,
        started=run.started,
        suite=run.plan.suite,
        regrade_of=run.plan.regrade_of,
    )


def _doubts(run: Run, cells: Sequence[Cell]) -> Iterator[Notice]:
    if run.plan.sandbox == "none":
        message = "no sandbox was used, so arms and answers could reach the checks and your files"
        yield Notice("no_sandbox", message)
    if second_tries := sum(cell.second_try for cell in cells):
        message = f"{second_tries} cell(s) are second tries of failures, which flatters the rates"
        yield Notice("second_tries", message)
    tampered = [
        (cell.slot.task, grade.finding.tampering[0])
        for cell in cells
        for grade in (cell.graded.grades if cell.graded else ())
        if grade.finding.tampering
    ]
    if tampered:
        task, what = tampered[0]
        message = f"{len(tampered)} answer(s) tampered with the tests, to no effect; {task}: {what}"
        yield Notice("tampering", message)
