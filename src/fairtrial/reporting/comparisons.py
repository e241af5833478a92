"""Each arm against its baseline, task by task."""

from collections.abc import Mapping

from fairtrial import stats
from fairtrial.core.baselines import baseline_of
from fairtrial.core.run import Notice, Plan
from fairtrial.reporting.model import Comparison, Shift
from fairtrial.reporting.sequential import as_tested
from fairtrial.reporting.shifts import shift_between
from fairtrial.reporting.tallies import Tally, by_group
from fairtrial.stats.planning import more_tasks_needed, shared_alpha


def compare_arms(arms: Mapping[str, Tally], plan: Plan) -> tuple[list[Comparison], list[Notice]]:
    alpha = shared_alpha(sum(baseline_of(name, plan.arms) is not None for name in plan.arms))
    comparisons, notices = [], []
    for name, info in plan.arms.items():
        baseline = baseline_of(name, plan.arms)
        if baseline is None:
            if not info.baseline and any(other.baseline for other in plan.arms.values()):
                message = f"arm '{name}' has no baseline with its model, so it has no lift"
                notices.append(Notice("no_baseline", message))
            continue
        ours, theirs = arms[name].shares, arms[baseline].shares
        gains = {task: own - theirs[task] for task, own in ours.items() if task in theirs}
        if gains:
            shift = shift_between(arms[baseline].verdicts, arms[name].verdicts)
            comparisons.append(_comparison(name, baseline, gains, shift, plan, alpha))
        else:
            message = f"'{name}' and '{baseline}' share no counted task, so there is no lift"
            notices.append(Notice("nothing_to_compare", message))
    comparisons, caveats = as_tested(comparisons, arms, plan)
    return comparisons, notices + caveats


def _comparison(
    arm: str, baseline: str, gains: Mapping[str, float], shift: Shift, plan: Plan, alpha: float
) -> Comparison:
    groups = by_group(gains, plan)
    lift = stats.lift(groups, alpha)
    verdict = stats.verdict(lift)
    return Comparison(
        arm=arm,
        baseline=baseline,
        tasks=len(gains),
        lift=lift.value,
        interval=(lift.low, lift.high),
        verdict=verdict,
        left_out=len(plan.tasks) - len(gains),
        groups=len(groups),
        better=[task for task, gain in gains.items() if gain > 0],
        worse=[task for task, gain in gains.items() if gain < 0],
        alpha=alpha,
        more_tasks=more_tasks_needed(groups, alpha) if verdict == "undecided" else None,
        shift=shift,
    )
