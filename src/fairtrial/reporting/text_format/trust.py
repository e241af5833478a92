"""How far the tasks can be trusted, and which of them tell no arms apart."""

from collections.abc import Iterator

from fairtrial.core.text import some_of
from fairtrial.reporting.layout import clip, counted, wrap
from fairtrial.reporting.model import Report


def proof(report: Report) -> list[str]:
    tasks = report.proof
    line = f"Tasks: {tasks.proven:,} proven, {tasks.unproven:,} unproven, {tasks.faulty:,} faulty"
    if tasks.faulty:
        line += f" ({some_of([clip(task, 40) for task in tasks.faulty_tasks], 3)})"
    lines = wrap(f"{line}.", rest="  ")
    if judge := report.judge:
        measured = judge.rulings if judge.rulings.asked else "not measured, so unproven"
        lines += wrap(f"Judge: {measured}.", rest="  ")
    return lines


def unanimous(report: Report) -> Iterator[str]:
    if len(report.arms) < 2:
        return
    for verb, tasks in (("passes", report.unanimous.passed), ("fails", report.unanimous.failed)):
        if tasks:
            names = some_of([clip(task, 40) for task in tasks], 4)
            yield from wrap(f"Every arm {verb} {counted(len(tasks), 'task')}: {names}", rest="  ")
