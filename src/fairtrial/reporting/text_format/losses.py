"""The funnel: a row for each step and a column for each arm."""

from collections.abc import Iterator

from fairtrial.reporting.funnel import LADDER
from fairtrial.reporting.layout import counted, fitted_table
from fairtrial.reporting.model import FunnelStep, Report

_MOST_STAGES = 12


def funnel(report: Report) -> Iterator[str]:
    steps = {name: {(s.step, s.own): s for s in arm.funnel} for name, arm in report.arms.items()}
    lossy = {key for own in steps.values() for key, step in own.items() if step.lost}
    rungs = [rung for rung in LADDER if any((rung, False) in own for own in steps.values())]
    if not lossy or not (rungs or report.funnel_stages or ("answered", False) in lossy):
        return

    def row(label: str, step: str, *, own: bool) -> list[str]:
        return [label, *(_left(arm.get((step, own))) for arm in steps.values())]

    stages = report.funnel_stages
    rows = [
        ["step", *report.arms],
        ["counted", *(f"{arm.funnel[0].entered:,}" for arm in report.arms.values())],
        *(row(f"stage {stage}", stage, own=True) for stage in stages[:_MOST_STAGES]),
    ]
    if more := len(stages[_MOST_STAGES:]):
        rows.append([counted(more, "more stage"), *("..." for _ in steps)])
    rows += [row(step, step, own=False) for step in ("answered", *rungs, "correct")]
    yield "Funnel: attempts left after each step (and lost at it):"
    yield from fitted_table(rows, indent="  ")


def _left(step: FunnelStep | None) -> str:
    if step is None:
        return "-"
    return f"{step.left:,} (-{step.lost:,})" if step.lost else f"{step.left:,}"
