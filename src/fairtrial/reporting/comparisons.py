"""Each arm against its baseline, task by task."""

from collections.abc import Mapping, Sequence

from fairtrial import stats
from fairtrial.core.baselines import baseline_of
from fairtrial.core.run import Cell, Notice, Plan
from fairtrial.reporting.model import Comparison, Shift
from fairtrial.reporting.sequential import as_tested
from fairtrial.reporting.shifts import shift_between
from fairtrial.reporting.tallies import by_group, by_task, shares_correct
from fairtrial.stats.planning import more_tasks_needed, shared_alpha


def compare_arms(
    cells: Mapping[str, Sequence[Cell]], plan: Plan
) -> tuple[list[Comparison], list[Notice]]:
    results = {name: by_task(cells.get(name, ())) for name in plan.arms}
    shares = {name: shares_correct(own) for name, own in results.items()}
    alpha = shared_alpha(sum(baseline_of(name, plan.arms) is not None for name in plan.arms))
    comparisons, notices = [], []
    for name, info in plan.arms.items():
        baseline = baseline_of(name, plan.arms)
        if baseline is None:
            if not info.baseline and any(other.baseline for other in plan.arms.values()):
                message = f"arm '{name}' has no baseline with its model, so it has no lift"
                notices.append(Notice("no_baseline", message))
            continue
        theirs = shares[baseline]
        gains = {task: own - theirs[task] for task, own in shares[name].items() if task in theirs}
        if gains:
            shift = shift_between(results[baseline], results[name])
            comparisons.append(_comparison(name, baseline, gains, shift, plan, alpha))
        else:
            message = f"'{name}' and '{baseline}' share no counted task, so there is no lift"
            notices.append(Notice("nothing_to_compare", message))
    comparisons, caveats = as_tested(comparisons, cells, plan)
    return comparisons, notices + caveats


def _comparison(
    arm: str, baseline: str, gains: Mapping[str, float], shift: Shift, plan: Plan, alpha: float
) -> Comparison:
    groups = by_group(gains, plan)
    lift = stats.lift(groups, alpha)
    return Comparison(
        arm=arm,
        baseline=baseline,
        tasks=len(gains),
        lift=lift.value,
        interval=(lift.low, lift.high),
        verdict=stats.verdict(lift),
        left_out=len(plan.tasks) - len(gains),
        groups=len(groups),
        better=[task for task, gain in gains.items() if gain > 0],
        worse=[task for task, gain in gains.items() if gain < 0],
        alpha=alpha,
        more_tasks=more_tasks_needed(groups, alpha),
        shift=shift,
    )
