"""The comparisons of a run that was free to stop early, for which a fixed interval is not valid."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from fairtrial.core.run import Notice, Plan
from fairtrial.reporting.layout import counted
from fairtrial.reporting.model import Comparison
from fairtrial.reporting.shifts import shift_between
from fairtrial.reporting.tallies import Tally
from fairtrial.stats.trial import Trial


def as_tested(
    comparisons: Sequence[Comparison], arms: Mapping[str, Tally], plan: Plan
) -> tuple[list[Comparison], list[Notice]]:
    """Replays the run's betting tests, if it had any."""
    if plan.sequential is None:
        return list(comparisons), []
    verdicts = {cell.slot: cell.verdict for own in arms.values() for cell in own.cells}
    tested = []
    notices: list[Notice] = []
    for comparison in comparisons:
        trial = Trial(comparison.arm, plan, verdicts)
        trial.advance(verdicts)
        if trial.tasks:
            tested.append(_restated(comparison, trial, arms, plan))
        notices += _caveats(trial)
    message = (
        f"lifts come from the anytime-valid test of --until decided (seed {plan.sequential.seed})."
        " Rates and all other intervals are conditional on where the run stopped, and an early stop"
        " tends to overstate a lift: trust its interval"
    )
    return tested, [Notice("sequential", message), *notices]


def _restated(
    comparison: Comparison, trial: Trial, arms: Mapping[str, Tally], plan: Plan
) -> Comparison:
    used = set(trial.tasks)
    before, after = (
        {task: tries for task, tries in arms[arm].verdicts.items() if task in used}
        for arm in (trial.baseline, trial.arm)
    )
    lift = trial.test.estimate()
    return replace(
        comparison,
        tasks=len(used),
        groups=len(trial.test.seen),
        left_out=len(plan.tasks) - len(used),
        lift=lift.value,
        interval=(lift.low, lift.high),
        verdict=trial.test.verdict,
        better=[task for task in comparison.better if task in used],
        worse=[task for task in comparison.worse if task in used],
        shift=shift_between(before, after),
        more_tasks=None,
        sequential=True,
    )


def _caveats(trial: Trial) -> Iterator[Notice]:
    if not trial.decided and not trial.exhausted:
        yield Notice(
            "sequential_unfinished",
            f"the test of '{trial.arm}' waits at a task that has no result, after"
            f" {counted(len(trial.tasks), 'paired task')}; `fairtrial run --until decided` goes on",
        )
    if unsure := sum(least < most for least, most in trial.test.seen):
        yield Notice(
            "sequential_excluded",
            f"the test of '{trial.arm}' has excluded cells in {counted(unsure, 'group')}. They"
            " count against either verdict, which widens its interval",
        )
