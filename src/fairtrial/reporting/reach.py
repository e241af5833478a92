"""Whether a cheaper model with a skill reaches a dearer one without."""

from collections.abc import Mapping

from fairtrial import stats
from fairtrial.core.baselines import baseline_of
from fairtrial.core.run import Plan
from fairtrial.reporting.costs import Bill
from fairtrial.reporting.model import ArmSummary, Reach
from fairtrial.reporting.tallies import Tally, by_group
from fairtrial.stats.planning import shared_alpha

MARGIN = 0.05
"""An arm reaches another once it is shown to be less than this far behind."""


def reaches(
    tallies: Mapping[str, Tally], arms: Mapping[str, ArmSummary], plan: Plan
) -> list[Reach]:
    rivals = [
        (name, own, target)
        for name, info in plan.arms.items()
        if (own := baseline_of(name, plan.arms))
        for target, other in plan.arms.items()
        if other.baseline and not other.skills and info.model and other.model != info.model
    ]
    found = (
        _reach(name, target, tallies, plan, shared_alpha(len(rivals)))
        for name, own, target in rivals
        if _is_dearer(target, own if own != target else name, tallies, arms)
    )
    return [reach for reach in found if reach]


def _is_dearer(
    one: str, other: str, tallies: Mapping[str, Tally], arms: Mapping[str, ArmSummary]
) -> bool:
    """Where a cost is unknown, the stronger model is taken for the dearer."""
    cost, other_cost = (Bill(tallies[name].cells).mean for name in (one, other))
    if cost is None or other_cost is None:
        return (arms[one].correct_rate or 0) > (arms[other].correct_rate or 0)
    return cost > other_cost


def _reach(
    arm: str, target: str, tallies: Mapping[str, Tally], plan: Plan, alpha: float
) -> Reach | None:
    ours, theirs = tallies[arm].shares, tallies[target].shares
    gaps = {task: share - theirs[task] for task, share in ours.items() if task in theirs}
    if not gaps:
        return None
    gap = stats.lift(by_group(gaps, plan), alpha)
    cost, target_cost = (
        Bill([cell for cell in tallies[name].cells if cell.slot.task in gaps]).mean
        for name in (arm, target)
    )
    return Reach(
        arm=arm,
        target=target,
        tasks=len(gaps),
        difference=gap.value,
        interval=(gap.low, gap.high),
        margin=MARGIN,
        verdict=_verdict(gap),
        cost_per_attempt=cost,
        target_cost_per_attempt=target_cost,
        cost_ratio=cost / target_cost if cost is not None and target_cost else None,
    )


def _verdict(gap: stats.Estimate) -> str:
    if gap.low > 0:
        return "exceeds"
    if gap.high < 0:
        return "falls_short"
    return "reaches" if gap.low > -MARGIN else "undecided"
