"""The sums that every part of a report is made from."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter, countOf
from typing import TypeVar

from fairtrial import stats
from fairtrial.core.outcome import Verdict
from fairtrial.core.run import Cell, Graded, Plan
from fairtrial.reporting.model import Counts, Interval

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)

_VERDICT = attrgetter("outcome.verdict")


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


@dataclass(frozen=True)
class Tally:
    """One arm's cells, and what several parts of a report each need of them."""

    cells: Sequence[Cell]

    @cached_property
    def results(self) -> dict[str, list[Graded]]:
        """Each task's counted results."""
        return by_task(self.cells)

    @cached_property
    def verdicts(self) -> dict[str, tuple[Verdict, ...]]:
        """Of those results. Repeats have no order, so they are sorted."""
        return {task: tuple(sorted(map(_VERDICT, tries))) for task, tries in self.results.items()}

    @cached_property
    def shares(self) -> dict[str, float]:
        """The share of them that is correct."""
        correct = Verdict.CORRECT
        return {task: tries.count(correct) / len(tries) for task, tries in self.verdicts.items()}


def tallies(cells: Iterable[Cell], arms: Iterable[str] = ()) -> dict[str, Tally]:
    """By arm. Each of `arms` has one, even without cells."""
    by_arm = grouped(cells, attrgetter("slot.arm"))
    return {arm: Tally(by_arm.get(arm, ())) for arm in (*by_arm, *arms)}


def by_task(cells: Iterable[Cell]) -> dict[str, list[Graded]]:
    """Each task's results, less the excluded."""
    results, excluded = defaultdict(list), Verdict.EXCLUDED
    for cell in cells:
        if (graded := cell.graded) and graded.outcome.verdict is not excluded:
            results[cell.slot.task].append(graded)
    return dict(results)


def by_group(values: Mapping[str, float], plan: Plan) -> list[list[float]]:
    """Tasks of one group are not independent, so every interval takes the group as its unit."""
    groups, tasks = defaultdict(list), plan.tasks
    for task, value in values.items():
        groups[tasks[task].group].append(value)
    return list(groups.values())


def count_correct(tries: Iterable[Graded]) -> int:
    return countOf(map(_VERDICT, tries), Verdict.CORRECT)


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
