"""Which run this is, and how it ended."""

from collections.abc import Iterator

from fairtrial.reporting.layout import counted, wrap
from fairtrial.reporting.model import Report
from fairtrial.reporting.tallies import grouped


def heading(report: Report) -> Iterator[str]:
    run = report.run
    origin = f", a regrade of {run.regrade_of}" if run.regrade_of else ""
    yield from wrap(
        f"Run {run.name}{origin}: {counted(len(report.plan.tasks), 'task')},"
        f" {run.dispatched:,} dispatched, {run.reused:,} reused, sandbox {run.sandbox}",
        rest="  ",
    )
    if run.status != "complete" or run.stop_reason:
        reason = f": {run.stop_reason}" if run.stop_reason else ""
        yield from wrap(f"{run.status.upper()}{reason}", rest="  ")
    arms = report.plan.arms
    for note, names in grouped(arms, lambda name: arms[name].note).items():
        if note:
            yield from wrap(f"{', '.join(names)}: {note}", rest="  ")
