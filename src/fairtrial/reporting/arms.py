"""One arm's cells, summed up, and the arms in order."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from statistics import fmean

from fairtrial import stats
from fairtrial.core.grade import Finding, Grade
from fairtrial.core.run import Cell, Graded, Plan
from fairtrial.reporting import costs
from fairtrial.reporting.funnel import by_stage, funnel
from fairtrial.reporting.model import ArmSummary, CheckCounts, Rank
from fairtrial.reporting.tags import TagIndex, by_tag
from fairtrial.reporting.tallies import (
    by_task,
    count_correct,
    counts_of,
    mean_and_interval,
    shares_correct,
)

_USUAL_K = (1, 2, 3, 5, 10, 20, 50, 100)


def summarise_arm(
    cells: Sequence[Cell], plan: Plan, tags: TagIndex, stages: Sequence[str]
) -> ArmSummary:
    counted = by_task(cells)
    shares = shares_correct(counted)
    rate, interval = mean_and_interval(shares, plan)
    score, score_interval = mean_and_interval(
        {task: _score(tries) for task, tries in counted.items()}, plan
    )
    cost = costs.total_cost(cells)
    return ArmSummary(
        **asdict(counts_of(Counter(cell.verdict for cell in cells))),
        correct_rate=rate,
        correct_rate_all=_mean(shares_correct(by_task(cells, excluded=True)).values()),
        interval=interval,
        score=score,
        score_interval=score_interval,
        pass_at=_pass_at(counted),
        cost=cost,
        cost_per_correct=costs.cost_per(cost, sum(map(count_correct, counted.values()))),
        spent=costs.new_spend(cells, plan),
        known_cost=sum(cell.usage.cost or 0.0 for cell in cells),
        unpriced=costs.unpriced(cells),
        tokens=costs.total_tokens(cells),
        outcomes=dict(Counter(str(c.graded.outcome) for c in cells if c.graded).most_common()),
        by_check=_by_check(cells, lambda grade: grade.id),
        by_check_type=_by_check(cells, lambda grade: grade.type),
        by_tag=by_tag(cells, shares, tags, plan),
        by_stage=by_stage(cells),
        funnel=funnel(cells, stages),
        tasks=len(counted),
        groups=len({plan.tasks[task].group for task in counted}),
    )


def rank_arms(arms: Mapping[str, ArmSummary]) -> list[Rank]:
    # Rounded, so that the order of a sum cannot break a tie.
    scores = {name: round(arm.score, 9) for name, arm in arms.items() if arm.score is not None}
    ranks = {name: 1 + sum(s > own for s in scores.values()) for name, own in scores.items()}
    order = sorted(arms, key=lambda name: ranks.get(name, len(arms) + 1))
    return [Rank(ranks.get(n), n, arms[n].score, arms[n].score_interval) for n in order]


def _score(tries: Sequence[Graded]) -> float:
    """Kept within 0 to 1, which rounding or an outside check could leave."""
    return min(1.0, max(0.0, sum(result.score for result in tries) / len(tries)))


def _mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return fmean(listed) if listed else None


def _pass_at(counted: Mapping[str, Sequence[Graded]]) -> dict[str, float]:
    """Only for k that every task has enough attempts for: the estimate is unbiased there."""
    if not counted:
        return {}
    tallies = Counter((len(tries), count_correct(tries)) for tries in counted.values())
    fewest = min(attempts for attempts, _ in tallies)
    return {
        str(k): sum(n * stats.pass_at_k(*tally, k) for tally, n in tallies.items()) / len(counted)
        for k in sorted({fewest, *(k for k in _USUAL_K if k <= fewest)})
    }


def _by_check(cells: Sequence[Cell], key: Callable[[Grade], str]) -> dict[str, CheckCounts]:
    ran: dict[str, list[Finding]] = {}
    for cell in cells:
        for grade in cell.graded.grades if cell.graded else ():
            findings = ran.setdefault(key(grade), [])
            if grade.finding.judged:
                findings.append(grade.finding)
    return {
        name: CheckCounts(
            sum(bool(finding.passed) for finding in findings),
            len(findings),
            _mean(finding.score for finding in findings),
        )
        for name, findings in ran.items()
    }
