"""Each arm against its baseline, task by task, in a run of fixed size or one that stops early."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from fairtrial import stats
from fairtrial.core.outcome import Verdict
from fairtrial.core.run import Metric, Notice, Plan, Scope, baseline_of, pairs_of
from fairtrial.reporting.layout import amount, counted
from fairtrial.reporting.model import (
    ArmSummary,
    Comparison,
    Lift,
    Reach,
    ScoreLift,
    Shift,
    Standing,
)
from fairtrial.reporting.tallies import Bill, Tally, by_group, grouped
from fairtrial.reporting.ways_on import ways_on
from fairtrial.stats.harm import RISK
from fairtrial.stats.planning import more_tasks_needed, shared_alpha
from fairtrial.stats.stopping import Order, Trial, trials_of
from fairtrial.stats.stratified import each_group, gains_in, lift_on_these

_Tries = tuple[Verdict, ...]
Verdicts = Mapping[str, _Tries]
"""Those of each task's counted attempts, sorted."""

_CORRECT, _WRONG = Verdict.CORRECT, Verdict.WRONG
_ABSTAINED, _FAILED = Verdict.ABSTAINED, Verdict.FAILED
MOVES = (
    (_WRONG, _CORRECT),
    (_ABSTAINED, _CORRECT),
    (_WRONG, _ABSTAINED),
    (_FAILED, _CORRECT),
    (_WRONG, _FAILED),
    (_FAILED, _ABSTAINED),
)
"""Each stands for its reverse too."""


def move_name(was: Verdict, now: Verdict) -> str:
    return f"{was}_to_{now}"


def shift_between(earlier: Verdicts, later: Verdicts) -> Shift:
    """Over the tasks that both sides have a counted attempt on."""
    patterns = Counter((earlier[task], tries) for task, tries in later.items() if task in earlier)
    flows: dict[tuple[Verdict, Verdict], float] = defaultdict(float)
    for (old, new), tasks in patterns.items():
        for was, now, share in _flows(old, new):
            flows[was, now] += tasks * share
    before, after = _standing(flows, side=0), _standing(flows, side=1)
    moves = {
        move_name(*way): _tidy(flows[way]) for move in MOVES for way in (move, (move[1], move[0]))
    }
    withheld = _tidy(flows[_WRONG, _ABSTAINED] + flows[_WRONG, _FAILED])
    return Shift(patterns.total(), before, after, moves, _note(before, after, withheld))


def _flows(old: _Tries, new: _Tries) -> Iterator[tuple[Verdict, Verdict, float]]:
    """Repeats have no order, so only the change in each verdict's share of the task moves.

    What the shrinking verdicts lose is divided among the growing ones in proportion.
    """
    was = {verdict: old.count(verdict) / len(old) for verdict in Verdict}
    now = {verdict: new.count(verdict) / len(new) for verdict in Verdict}
    gains = {verdict: now[verdict] - was[verdict] for verdict in Verdict}
    moved = sum(gain for gain in gains.values() if gain > 0)
    for source in Verdict:
        yield source, source, min(was[source], now[source])
        for target in Verdict:
            if gains[source] < 0 < gains[target]:
                yield source, target, -gains[source] * gains[target] / moved


def _standing(flows: Mapping[tuple[Verdict, Verdict], float], side: int) -> Standing:
    correct, wrong = (
        sum(share for way, share in flows.items() if way[side] is verdict)
        for verdict in (_CORRECT, _WRONG)
    )
    return Standing(_tidy(correct + wrong), _tidy(correct), _tidy(wrong))


def _tidy(tasks: float) -> float:
    """A whole number where it is one, as it always is without repeats."""
    rounded = round(float(tasks), 9)
    return int(rounded) if rounded.is_integer() else rounded


def _note(before: Standing, after: Standing, withheld: float) -> str | None:
    if not withheld and after.answered >= before.answered:
        return None
    gain = after.correct - before.correct
    change = f"{'rose' if gain > 0 else 'fell'} by {amount(abs(gain))}" if gain else "did not rise"
    cause = (
        f"{amount(withheld)} went from wrong to no answer, which solves nothing. "
        if withheld
        else ""
    )
    return f"Answering less is not capability. {cause}The number correct {change}."


def _stopping_notices(arms: Mapping[str, Tally], plan: Plan) -> Iterator[Notice]:
    if plan.sequential is None:
        return
    yield Notice(
        "sequential",
        f"lifts come from the anytime-valid test of --until decided (seed {plan.sequential.seed}),"
        " and their intervals allow for the stop. Rates are conditional on where the run stopped,"
        " and an early stop tends to overstate a lift: trust its interval",
    )
    results = {cell.slot: cell.graded for own in arms.values() for cell in own.cells}
    for trial in trials_of(plan, results):
        trial.advance(results)
        test = f"the test of '{trial.arm}' against '{trial.baseline}'"
        if not trial.decided and not trial.exhausted:
            yield Notice(
                "sequential_unfinished",
                f"{test} waits at a task that has no result, after {trial.progress};"
                " `fairtrial run --until decided` goes on",
            )
        elif not trial.decided and trial.by_round and trial.tasks:
            yield Notice(
                "sequential_out_of_repeats",
                f"{test} is undecided after all {trial.progress}. With a higher `repeats`,"
                " `fairtrial run --until decided` goes on from there",
            )
        if trial.unsure:
            yield Notice(
                "sequential_excluded",
                f"{test} has excluded cells in {counted(trial.unsure, 'observation')}. They"
                " count against either verdict, which widens its interval",
            )


def compare_arms(
    arms: Mapping[str, Tally], plan: Plan, risk: float = RISK
) -> tuple[list[Comparison], list[Notice]]:
    pairs = pairs_of(plan.arms)
    comparisons, notices = [], []
    if any(info.baseline for info in plan.arms.values()):
        paired = {name for pair in pairs for name in pair}
        for name, info in plan.arms.items():
            if not info.baseline and name not in paired:
                message = f"arm '{name}' has no baseline with its model, so it has no lift"
                notices.append(Notice("no_baseline", message))
    for name, rival in pairs:
        if found := compare(name, arms[name], rival, arms[rival], shared_alpha(len(pairs), risk)):
            comparisons.append(found)
        elif not (plan.sequential and arms[name].shares.keys() & arms[rival].shares.keys()):
            message = f"'{name}' and '{rival}' share no counted task, so there is no lift"
            notices.append(Notice("nothing_to_compare", message))
    return comparisons, [*notices, *_stopping_notices(arms, plan)]


def compare(arm: str, own: Tally, baseline: str, theirs: Tally, alpha: float) -> Comparison | None:
    """In both scopes and by both metrics. None if they share no counted task.

    Every answer holds at `alpha`, even if a run stopped once decided.
    """
    plan = own.plan
    if plan.sequential and theirs.plan is plan and (arm, baseline) in pairs_of(plan.arms):
        return _as_tested(arm, own, baseline, theirs, alpha)
    found = _of_fixed_size(arm, own, baseline, theirs, alpha / possible_stops(own, theirs))
    return found and replace(found, alpha=alpha)


def possible_stops(*tallies: Tally) -> int:
    """A test of fixed size holds after an early stop if all these share its risk."""
    stops = 1
    for tally in tallies:
        if tally.plan.sequential:
            order = Order(tally.plan)
            stops *= len({order.step_of(cell.slot) for cell in tally.cells}) or 1
    return stops


def reached(arm: str, own: Tally, baseline: str, theirs: Tally) -> tuple[Trial, Tally, Tally]:
    """Replays the run's test, and leaves out the cells that it did not reach."""
    plan = own.plan
    results = {cell.slot: cell.graded for tally in (own, theirs) for cell in tally.cells}
    trial = Trial(arm, baseline, plan, results)
    trial.advance(results)
    own, theirs = (Tally([c for c in t.cells if c.slot in trial.used], plan) for t in (own, theirs))
    return trial, own, theirs


def _as_tested(
    arm: str, own: Tally, baseline: str, theirs: Tally, alpha: float
) -> Comparison | None:
    plan = own.plan
    trial, own, theirs = reached(arm, own, baseline, theirs)
    if not (fixed := _of_fixed_size(arm, own, baseline, theirs, alpha / max(trial.steps, 1))):
        return None

    def answer(scope: Scope, metric: Metric) -> Lift:
        # The answer that stopped the run keeps the risk that it was stopped at.
        risk = trial.alpha if (scope, metric) == trial.decides_by else alpha
        estimate = trial.estimate(scope, metric, risk)
        return _lift(estimate) if estimate else fixed.answer(scope, metric)

    rate, score = answer("like-these", "correct"), answer("like-these", "score")
    return replace(
        fixed,
        tasks=len(trial.tasks),
        groups=len({plan.tasks[task].group for task in trial.tasks}),
        left_out=len(plan.tasks) - len(trial.tasks),
        lift=rate.lift,
        interval=rate.interval,
        verdict=rate.verdict,
        these_tasks=answer("these-tasks", "correct"),
        score=ScoreLift(score.lift, score.interval, score.verdict, answer("these-tasks", "score")),
        alpha=alpha,
        more_tasks=None,
        sequential=True,
    )


def _of_fixed_size(
    arm: str, own: Tally, baseline: str, theirs: Tally, alpha: float
) -> Comparison | None:
    plan = own.plan
    gains = {t: share - theirs.shares[t] for t, share in own.shares.items() if t in theirs.shares}
    if not gains:
        return None
    groups = grouped(gains, lambda task: plan.tasks[task].group).values()

    def both_scopes(metric: Metric) -> ScoreLift:
        ours, others = own.results[metric], theirs.results[metric]
        pairs = [[(ours[task], others[task]) for task in group] for group in groups]
        like = _lift(stats.lift(each_group(gains_in, pairs), alpha))
        return ScoreLift(like.lift, like.interval, like.verdict, _lift(lift_on_these(pairs, alpha)))

    rate = both_scopes("correct")
    all_or_nothing = all(t.results["score"] == t.results["correct"] for t in (own, theirs))
    undecided = rate.verdict == "undecided"
    found = Comparison(
        arm=arm,
        baseline=baseline,
        tasks=len(gains),
        lift=rate.lift,
        interval=rate.interval,
        verdict=rate.verdict,
        left_out=len(plan.tasks) - len(gains),
        groups=len(groups),
        better=[task for task, gain in gains.items() if gain > 0],
        worse=[task for task, gain in gains.items() if gain < 0],
        alpha=alpha,
        more_tasks=more_tasks_needed(by_group(gains, plan), alpha) if undecided else None,
        shift=shift_between(theirs.verdicts, own.verdicts),
        these_tasks=rate.these_tasks,
        score=rate if all_or_nothing else both_scopes("score"),
    )
    leading = found.answer(plan.scope, plan.metric)
    return replace(found, ways_on=ways_on(leading, own, theirs, groups, alpha))


def _lift(estimate: stats.Estimate) -> Lift:
    return Lift(estimate.value, (estimate.low, estimate.high), stats.verdict(estimate))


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
    gap = stats.lift(by_group(gaps, plan), alpha / possible_stops(tallies[arm], tallies[target]))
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
