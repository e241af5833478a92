"""The sums that every part of a report is made from."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

from fairtrial import stats
from fairtrial.core.outcome import Verdict
from fairtrial.core.run import Cell, Graded, Plan
from fairtrial.reporting.model import Counts, Interval

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def by_task(cells: Iterable[Cell], *, excluded: bool = False) -> dict[str, list[Graded]]:
    """Each task's results. Excluded ones are left out unless asked for."""
    results = defaultdict(list)
    for cell in cells:
        if cell.graded and (excluded or cell.verdict is not Verdict.EXCLUDED):
            results[cell.slot.task].append(cell.graded)
    return dict(results)


def shares_correct(results: Mapping[str, Sequence[Graded]]) -> dict[str, float]:
    return {task: count_correct(tries) / len(tries) for task, tries in results.items()}


def by_group(values: Mapping[str, float], plan: Plan) -> list[list[float]]:
    """Tasks of one group are not independent, so every interval takes the group as its unit."""
    groups = grouped(values, lambda task: plan.tasks[task].group)
    return [[values[task] for task in tasks] for tasks in groups.values()]


def count_correct(tries: Sequence[Graded]) -> int:
    return sum(result.outcome.verdict is Verdict.CORRECT for result in tries)


def counts_of(verdicts: Counter[Verdict | None]) -> Counts:
    return Counts(
        attempts=verdicts.total() - verdicts[None],
        answered=verdicts[Verdict.CORRECT] + verdicts[Verdict.WRONG],
        missing=verdicts[None],
        **{str(verdict): verdicts[verdict] for verdict in Verdict},
    )


def mean_and_interval(
    values: Mapping[str, float], plan: Plan
) -> tuple[float | None, Interval | None]:
    """Of a figure from 0 to 1 for each task."""
    if not values:
        return None, None
    estimate = stats.rate(by_group(values, plan))
    return estimate.value, (estimate.low, estimate.high)
