"""One arm's cells, summed up, and the arms in order."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from operator import attrgetter
from statistics import fmean

from fairtrial import stats
from fairtrial.core.grade import Grade
from fairtrial.core.outcome import Verdict
from fairtrial.core.run import Graded, Plan
from fairtrial.reporting import costs
from fairtrial.reporting.funnel import by_stage, funnel
from fairtrial.reporting.model import ArmSummary, CheckCounts, Rank
from fairtrial.reporting.tags import TagIndex, by_tag
from fairtrial.reporting.tallies import (
    Tally,
    counts_of,
    grouped,
    mean_and_interval,
)

_USUAL_K = (1, 2, 3, 5, 10, 20, 50, 100)
_SCORE = attrgetter("score")


def summarise_arm(arm: Tally, plan: Plan, tags: TagIndex, stages: Sequence[str]) -> ArmSummary:
    cells, counted, shares = arm.cells, arm.results, arm.shares
    graded = [cell.graded for cell in cells if cell.graded]
    verdicts = Counter(cell.verdict for cell in cells)
    grades = [grade for result in graded for grade in result.grades]
    rate, interval = mean_and_interval(shares, plan)
    score, score_interval = mean_and_interval(
        {task: _score(tries) for task, tries in counted.items()}, plan
    )
    bill = costs.Bill(cells)
    return ArmSummary(
        **asdict(counts_of(verdicts)),
        correct_rate=rate,
        correct_rate_all=_rate_of_all(arm),
        interval=interval,
        score=score,
        score_interval=score_interval,
        pass_at=_pass_at(arm.verdicts),
        cost=bill.total,
        cost_per_correct=costs.cost_per(bill.total, verdicts[Verdict.CORRECT]),
        spent=bill.new_spend(plan),
        known_cost=sum(cell.usage.cost or 0.0 for cell in cells),
        unpriced=bill.unpriced,
        tokens=costs.total_tokens(cells),
        outcomes={str(o): n for o, n in Counter(each.outcome for each in graded).most_common()},
        by_check=_by_check(grouped(grades, attrgetter("id"))),
        by_check_type=_by_check(grouped(grades, attrgetter("type"))),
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
    return min(1.0, max(0.0, sum(map(_SCORE, tries)) / len(tries)))


def _mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return fmean(listed) if listed else None


def _rate_of_all(arm: Tally) -> float | None:
    """With excluded attempts counted as not correct."""
    attempts = Counter(cell.slot.task for cell in arm.cells if cell.graded)
    verdicts, correct = arm.verdicts, Verdict.CORRECT
    return _mean(verdicts.get(task, ()).count(correct) / n for task, n in attempts.items())


def _pass_at(counted: Mapping[str, Sequence[Verdict]]) -> dict[str, float]:
    """Only for k that every task has enough attempts for: the estimate is unbiased there."""
    if not counted:
        return {}
    correct = Verdict.CORRECT
    tallies = Counter((len(tries), tries.count(correct)) for tries in counted.values())
    fewest = min(attempts for attempts, _ in tallies)
    return {
        str(k): sum(n * stats.pass_at_k(*tally, k) for tally, n in tallies.items()) / len(counted)
        for k in sorted({fewest, *(k for k in _USUAL_K if k <= fewest)})
    }


def _by_check(grades: Mapping[str, Sequence[Grade]]) -> dict[str, CheckCounts]:
    counts = {}
    for name, own in grades.items():
        ran = [grade.finding for grade in own if grade.finding.judged]
        passed = sum(1 for finding in ran if finding.passed)
        counts[name] = CheckCounts(passed, len(ran), _mean(map(_SCORE, ran)))
    return counts
