"""One arm's cells, summed up."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import asdict
from statistics import fmean
from typing import TypeVar

from fairtrial import stats
from fairtrial.core.grade import Finding
from fairtrial.core.outcome import Verdict
from fairtrial.core.run import Cell, Graded, Plan
from fairtrial.reporting.model import ArmSummary, CheckCounts, Counts

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)

_USUAL_K = (1, 2, 3, 5, 10, 20, 50, 100)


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
    return {task: _correct(tries) / len(tries) for task, tries in results.items()}


def by_group(values: Mapping[str, float], plan: Plan) -> list[list[float]]:
    """Tasks of one group are not independent, so every interval takes the group as its unit."""
    groups = grouped(values, lambda task: plan.tasks[task].group)
    return [[values[task] for task in tasks] for tasks in groups.values()]


def summarise_arm(cells: Sequence[Cell], plan: Plan) -> ArmSummary:
    counted = by_task(cells)
    groups = by_group(shares_correct(counted), plan)
    rate = stats.rate(groups) if groups else None
    return ArmSummary(
        **asdict(_counts(Counter(cell.verdict for cell in cells))),
        correct_rate=rate.value if rate else None,
        correct_rate_all=_mean(shares_correct(by_task(cells, excluded=True)).values()),
        interval=(rate.low, rate.high) if rate else None,
        score=_mean(fmean([result.score for result in tries]) for tries in counted.values()),
        pass_at=_pass_at(counted),
        cost=_cost(cells),
        outcomes=dict(Counter(str(c.graded.outcome) for c in cells if c.graded).most_common()),
        by_check=_by_check(cells),
        by_tag=_by_tag(cells, plan),
        tasks=len(counted),
        groups=len(groups),
    )


def _correct(tries: Sequence[Graded]) -> int:
    return sum(result.outcome.verdict is Verdict.CORRECT for result in tries)


def _mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return fmean(listed) if listed else None


def _counts(verdicts: Counter[Verdict | None]) -> Counts:
    return Counts(
        attempts=verdicts.total() - verdicts[None],
        answered=verdicts[Verdict.CORRECT] + verdicts[Verdict.WRONG],
        missing=verdicts[None],
        **{str(verdict): verdicts[verdict] for verdict in Verdict},
    )


def _pass_at(counted: Mapping[str, Sequence[Graded]]) -> dict[str, float]:
    """Only for k that every task has enough attempts for: the estimate is unbiased there."""
    if not counted:
        return {}
    tallies = Counter((len(tries), _correct(tries)) for tries in counted.values())
    fewest = min(attempts for attempts, _ in tallies)
    return {
        str(k): sum(n * stats.pass_at_k(*tally, k) for tally, n in tallies.items()) / len(counted)
        for k in sorted({fewest, *(k for k in _USUAL_K if k <= fewest)})
    }


def _cost(cells: Sequence[Cell]) -> float | None:
    # A set-up failure or a refused request bought nothing, so its lack of a cost hides none.
    costs = [
        cell.usage.cost
        for cell in cells
        if cell.graded and (cell.usage.cost is not None or cell.graded.outcome.reusable)
    ]
    known = [cost for cost in costs if cost is not None]
    return sum(known) if costs and len(known) == len(costs) else None


def _by_check(cells: Sequence[Cell]) -> dict[str, CheckCounts]:
    ran: dict[str, list[Finding]] = {}
    for cell in cells:
        for grade in cell.graded.grades if cell.graded else ():
            findings = ran.setdefault(grade.id, [])
            if grade.finding.passed is not None:
                findings.append(grade.finding)
    return {
        name: CheckCounts(
            sum(bool(finding.passed) for finding in findings),
            len(findings),
            _mean(finding.score for finding in findings),
        )
        for name, findings in ran.items()
    }


def _by_tag(cells: Sequence[Cell], plan: Plan) -> dict[str, dict[str, Counts]]:
    tallies: dict[str, dict[str, Counter[Verdict | None]]] = defaultdict(
        lambda: defaultdict(Counter)
    )
    for (task, verdict), count in Counter((c.slot.task, c.verdict) for c in cells).items():
        for tag, values in plan.tasks[task].tags.items():
            for value in set(values):
                tallies[tag][value][verdict] += count
    return {
        tag: dict(sorted(((v, _counts(tally)) for v, tally in values.items()), key=_worst_first))
        for tag, values in tallies.items()
    }


def _worst_first(item: tuple[str, Counts]) -> tuple[float, int, str]:
    value, counts = item
    counted = counts.attempts - counts.excluded
    return counts.correct / counted if counted else 2, -counts.wrong, value
