"""The sums that every part of a report is made from. A cost with an unknown part is unknown."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from operator import attrgetter, countOf
from typing import TypeVar

from fairtrial import stats
from fairtrial.checks import traits_of
from fairtrial.core.outcome import Verdict
from fairtrial.core.run import Cell, Graded, Metric, Notice, Plan
from fairtrial.reporting.layout import counted
from fairtrial.reporting.model import Counts, Interval, Tokens
from fairtrial.suite.prices import Prices

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)

Tries = tuple[Verdict | None, ...]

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
    plan: Plan

    @cached_property
    def tries(self) -> dict[str, Tries]:
        """Each task's verdicts, with None for a missing attempt."""
        found: dict[str, list[Verdict | None]] = defaultdict(list)
        for cell in self.cells:
            found[cell.slot.task].append(cell.graded.outcome.verdict if cell.graded else None)
        return dict(zip(found, map(tuple, found.values()), strict=True))

    @cached_property
    def verdicts(self) -> dict[str, tuple[Verdict, ...]]:
        """Those that count. Repeats have no order, so they are sorted."""
        return {task: own for task, own in each_task(_counted, self.tries).items() if own}

    @cached_property
    def shares(self) -> dict[str, float]:
        """The share of those that is correct."""
        return each_task(lambda own: own.count(Verdict.CORRECT) / len(own), self.verdicts)

    @cached_property
    def results(self) -> dict[Metric, dict[str, Mapping[int, float]]]:
        """Of the counted cells, by metric, task and repeat. Equal tasks share one mapping."""
        found: dict[str, list[tuple[int, bool, float]]] = defaultdict(list)
        for cell in self.cells:
            if (graded := cell.graded) and graded.outcome.verdict is not Verdict.EXCLUDED:
                task, _, repeat = cell.slot
                is_correct = graded.outcome.verdict is Verdict.CORRECT
                found[task].append((repeat, is_correct, graded.score))
        each = dict(zip(found, map(tuple, found.values()), strict=True))
        return {
            "correct": each_task(lambda own: {n: float(right) for n, right, _ in own}, each),
            "score": each_task(lambda own: {n: score for n, _, score in own}, each),
        }

    @cached_property
    def rate(self) -> tuple[float | None, Interval | None]:
        return mean_and_interval(self.shares, self.plan)


def tallies(cells: Iterable[Cell], plan: Plan) -> dict[str, Tally]:
    """By arm. Each of the plan's has one, even without cells.

    Tasks that test only a trigger are left out, unless the arm has no other.
    """
    by_arm = grouped(cells, attrgetter("slot.arm"))
    if apart := {task for task, info in plan.tasks.items() if info.only_trigger}:
        by_arm = {
            arm: [cell for cell in own if cell.slot.task not in apart] or own
            for arm, own in by_arm.items()
        }
    return {arm: Tally(by_arm.get(arm, ()), plan) for arm in (*by_arm, *plan.arms)}


def each_task(work: Callable[[K], T], by_task: Mapping[str, K]) -> dict[str, T]:
    """Many tasks ended alike, and the work is done once for them all."""
    return dict(zip(by_task, map(cache(work), by_task.values()), strict=True))


def _counted(tries: Tries) -> tuple[Verdict, ...]:
    return tuple(sorted(each for each in tries if each and each is not Verdict.EXCLUDED))


def by_task(cells: Iterable[Cell]) -> dict[str, list[Graded]]:
    """Each task's results, less the excluded."""
    results, excluded = defaultdict(list), Verdict.EXCLUDED
    for cell in cells:
        if (graded := cell.graded) and graded.outcome.verdict is not excluded:
            results[cell.slot.task].append(graded)
    return dict(results)


def by_group(values: Mapping[str, float], plan: Plan) -> Sequence[Sequence[float]]:
    """Tasks of one group are not independent, so every interval takes the group as its unit."""
    names = list(map(attrgetter("group"), map(plan.tasks.__getitem__, values)))
    if len(set(names)) == len(names):
        return list(zip(values.values()))
    groups = defaultdict(list)
    for name, value in zip(names, values.values(), strict=True):
        groups[name].append(value)
    return list(groups.values())


def count_correct(tries: Iterable[Graded]) -> int:
    return countOf(map(_VERDICT, tries), Verdict.CORRECT)


def counts_of(each: Iterable[Verdict | None]) -> Counts:
    verdicts = Counter(each)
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


class Bill:
    """What these cells cost."""

    def __init__(self, cells: Sequence[Cell]) -> None:
        # A set-up failure or a refused request bought nothing, so its lack of a cost hides none.
        self._billed = [cell for cell in cells if cell.usage.cost is not None or _had_its_try(cell)]
        known = [cell.usage.cost for cell in self._billed if cell.usage.cost is not None]
        self.unpriced = len(self._billed) - len(known)
        self.total = sum(known) if known and not self.unpriced else None
        ran = (c for c in self._billed if c.usage.cost or not c.graded or _had_its_try(c))
        self.mean = cost_per(self.total, sum(1 for _ in ran))

    def new_spend(self, plan: Plan) -> float | None:
        """What this run paid. A reused attempt was paid for earlier, a replayed one elsewhere."""
        paid = [c for c in self._billed if not c.reused and plan.arms[c.slot.arm].kind != "replay"]
        return Bill(paid).total if paid else 0.0


def _had_its_try(cell: Cell) -> bool:
    return bool(cell.graded and cell.graded.outcome.had_its_try)


def cost_per(cost: float | None, count: int) -> float | None:
    return cost / count if cost is not None and count else None


def total_tokens(cells: Sequence[Cell]) -> Tokens:
    usages = [cell.usage for cell in cells]

    def total(kind: str) -> int | None:
        known = [count for count in map(attrgetter(f"{kind}_tokens"), usages) if count is not None]
        return sum(known) if known else None

    return Tokens(*map(total, ("input", "output", "cache_read", "cache_write")))


def repriced(cells: Sequence[Cell], plan: Plan, prices: Prices) -> tuple[list[Cell], list[Notice]]:
    """The cells with their tokens at these prices. The store keeps the old ones."""
    result, changed, kept = [], 0, 0
    for cell in cells:
        bare = replace(cell.usage, cost=None, price=None)
        usage = prices.charge_arm(bare, plan.arms[cell.slot.arm])
        changed += usage.cost is not None
        kept += usage.cost is None and cell.usage.cost is not None
        result.append(cell if usage.cost is None else replace(cell, usage=usage))
    message = f"the costs of {counted(changed, 'attempt')} are at today's prices, not as paid"
    if kept:
        message += f"; {kept:,} with no tokens or no price today keep their stored cost"
    return result, [Notice("repriced", message)]


def passed_before(cell: Cell) -> bool:
    """Whether it is correct by a validation that passed before the agent came."""
    if cell.graded is None or cell.verdict is not Verdict.CORRECT:
        return False
    return any(grade.finding.passed_before for grade in cell.graded.grades)


def validation_passed(cell: Cell) -> bool | None:
    """None if no repo's validation ran."""
    grades = cell.graded.grades if cell.graded else ()
    return next((g.finding.passed for g in grades if traits_of(g.type).validates_repo), None)
