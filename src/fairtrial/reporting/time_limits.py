"""The time that went to answers whose checks were stopped at their limit, such as endless loops."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fairtrial.core.run import Cell, Notice
from fairtrial.core.text import some_of
from fairtrial.reporting.layout import counted, duration


@dataclass(frozen=True, slots=True)
class AtLimit:
    answers: int
    seconds: float
    """Summed over jobs, several of which may have run at once."""
    limits: Sequence[float]
    tasks: Sequence[str]


def at_limit(cells: Sequence[Cell]) -> AtLimit | None:
    stopped = [
        (cell.slot, grade.id, grade.finding.time_limit, grade.finding.seconds_at_limit or 0.0)
        for cell in cells
        for grade in (cell.graded.grades if cell.graded else ())
        if grade.finding.time_limit
    ]
    if not stopped:
        return None
    # Equal answers share one finding, whose time was spent once.
    runs = {(slot.task, check, seconds) for slot, check, _, seconds in stopped}
    return AtLimit(
        answers=len({slot for slot, *_ in stopped}),
        seconds=round(sum(sorted(seconds for *_, seconds in runs)), 3),
        limits=sorted({limit for _, _, limit, _ in stopped}),
        tasks=list(dict.fromkeys(slot.task for slot, *_ in stopped)),
    )


def time_limit_notices(cells: Sequence[Cell]) -> Iterator[Notice]:
    if found := at_limit(cells):
        least, most = found.limits[0], found.limits[-1]
        limit = f"{most:g} s" if least == most else f"{least:g} to {most:g} s"
        yield Notice(
            "time_limit",
            f"{duration(found.seconds)} of grading went to {counted(found.answers, 'answer')} that"
            f" hit a check's time limit of {limit} ({some_of(found.tasks, 3)}), summed over jobs"
            " that may have run at once; a lower `timeout` on the import or the check saves time,"
            " and a higher one spares slow right answers",
        )
