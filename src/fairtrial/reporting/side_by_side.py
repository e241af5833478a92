"""Two runs, or two arms, side by side: their comparison, and the tasks that moved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from fairtrial.core.errors import FairtrialError, suggestion
from fairtrial.core.outcome import Verdict
from fairtrial.core.rows import moved_rows, renumbered_cells, renumbered_run
from fairtrial.core.run import Notice, Run, pairs_of
from fairtrial.reporting import label_words
from fairtrial.reporting.across_runs import changed_tasks, gather, with_comparisons
from fairtrial.reporting.browsing import BrowsedRun, Listed
from fairtrial.reporting.build import build_report
from fairtrial.reporting.comparisons import compare
from fairtrial.reporting.coverage import Coverage, measure
from fairtrial.reporting.delta import compare_runs, renamed_arms
from fairtrial.reporting.html.explorer import Section
from fairtrial.reporting.model import Comparison, Report
from fairtrial.reporting.skill_diff import Side
from fairtrial.reporting.tallies import Tally, tallies
from fairtrial.stats.harm import RISK
from fairtrial.store import Store

Sides = tuple[Side, Side]
"""What is compared with, and then what is on trial."""


@dataclass(frozen=True, slots=True)
class Moved:
    task: str
    before: tuple[int, int]
    after: tuple[int, int]
    """The attempts that are correct, and those that count."""
    gain: float
    holdout: bool
    in_lift: bool
    """False if the task changed between the runs, or its attempts were only graded anew."""


@dataclass(frozen=True, slots=True)
class Compared:
    comparison: Comparison | None
    """None, or without tasks, if nothing is evidence of a change."""
    as_reported: bool
    """Whether a report makes this comparison, and so shares its risk with the report's others."""
    rates: tuple[tuple[float | None, tuple[float, float] | None], ...]
    measured: tuple[Coverage, ...]
    shared: int
    moved: Sequence[Moved]
    """The worst first."""
    notes: Sequence[str]


def usual_other(store: Store, run: Run, arm: str | None) -> str:
    """The side to compare with where none is named: an arm's rival, or else the run before."""
    rivals = [rival for own, rival in pairs_of(run.plan.arms) if own == arm]
    earlier = None if rivals else store.previous_run(run)
    return f"{run.number}:{rivals[0]}" if rivals else str((earlier or run).number)


def paired_sides(run: Run, against: Run, arm: str | None, baseline: str | None) -> list[Sides]:
    """The arms that are named, else the pairs of a report: one run's own, or those of two runs."""
    if arm or baseline:
        sides = _side(against, baseline or arm or ""), _side(run, arm or baseline or "")
        return [sides] if run.number != against.number or sides[0].arm != sides[1].arm else []
    if run.number == against.number:
        return [(Side(run, rival), Side(run, own)) for own, rival in pairs_of(run.plan.arms)]
    renamed = renamed_arms(run.plan, against.plan)
    return [
        (Side(against, was), Side(run, name))
        for name in sorted(run.plan.arms, key=lambda name: run.plan.arms[name].baseline)
        if (was := renamed.get(name, name)) in against.plan.arms
    ]


def _side(run: Run, arm: str) -> Side:
    if arm not in run.plan.arms:
        raise FairtrialError(
            f"run '{run.name}' has no arm '{arm}'; {suggestion(arm, run.plan.arms)}"
        )
    return Side(run, arm)


def compare_sides(store: Store, pairs: Sequence[Sides]) -> tuple[list[Compared], Sequence[Notice]]:
    """All the pairs are of the same two runs. The report's warnings come with them."""
    earlier, run = (side.run for side in pairs[0])
    across = earlier.number != run.number
    report = build_report(store, run, earlier if across else None, asked=across)
    was = now = tallies(store.cells(run), run.plan)
    if across:
        moved = moved_rows(run.plan.tasks, earlier.plan.tasks)
        earlier = renumbered_run(earlier, moved)
        was = tallies(renumbered_cells(store.cells(earlier), moved), earlier.plan)
    changed = changed_tasks(run.plan.tasks, earlier.plan.tasks)
    return [_compared(report, sides, was, now, changed) for sides in pairs], report.warnings


def _compared(
    report: Report,
    sides: Sides,
    was: Mapping[str, Tally],
    now: Mapping[str, Tally],
    changed: list[str],
) -> Compared:
    (before, after), across = sides, was is not now
    old, new = was[before.arm], now[after.arm]
    made = report.delta.comparisons if across and report.delta else report.comparisons
    pair = next((p for p in made if (p.baseline, p.arm) == (before.arm, after.arm)), None)
    reported = pair is not None
    if not reported:
        pair = _between(sides, old, new, changed) if across else _within(sides, old, new)
    in_lift = {*pair.better, *pair.worse} if pair else set()
    shared = [task for task in new.shares if task in old.shares]
    moved = [
        Moved(
            task,
            _counts(old, task),
            _counts(new, task),
            gain,
            "holdout" in (old.plan.tasks[task].split, new.plan.tasks[task].split),
            task in in_lift,
        )
        for task in shared
        if (gain := new.shares[task] - old.shares[task])
    ]
    return Compared(
        pair,
        reported,
        (old.rate, new.rate),
        (measure(was, old.plan)[before.arm], report.arms[after.arm].measured),
        len(shared),
        sorted(moved, key=lambda each: each.gain),
        _by_labels(report, pair, across=across) if pair and reported else [],
    )


def _within(sides: Sides, old: Tally, new: Tally) -> Comparison | None:
    return compare(sides[1].arm, new, sides[0].arm, old, RISK)


def _between(sides: Sides, old: Tally, new: Tally, changed: list[str]) -> Comparison | None:
    """Two arms of different names, by the rules for one arm in two runs."""
    before, after = sides
    now, was = {after.arm: new}, {before.arm: old}
    delta = compare_runs(now, before.run.name, was, {after.arm: before.arm}, str)
    delta = with_comparisons(delta, gather(now, was, delta, changed), RISK, scored=True)
    return next(iter(delta.comparisons), None)


def _by_labels(report: Report, pair: Comparison, *, across: bool) -> list[str]:
    """What the report says of this comparison and the labels."""
    delta = replace(report.delta, comparisons=[pair]) if across and report.delta else None
    alone = replace(report, comparisons=[] if across else [pair], delta=delta, arms={})
    refuted = [sentence for sentence, _ in label_words.contradictions(alone)]
    return [*refuted, *label_words.corrections(alone)]


def _counts(side: Tally, task: str) -> tuple[int, int]:
    tries = len(side.verdicts[task])
    return round(side.shares[task] * tries), tries


@dataclass(frozen=True, slots=True)
class AtTask:
    """One side's attempts at a task, and the one to show."""

    side: Side
    browsed: BrowsedRun
    every: Sequence[Listed]
    shown: Listed

    @property
    def task(self) -> str:
        """As this side's run calls it, since the rows of a table may have moved."""
        return self.shown.slot.task

    @property
    def is_held(self) -> bool:
        return self.browsed.is_held(self.task)

    def sections(self) -> list[Section]:
        return self.browsed.sections(self.browsed.open(self.shown))


def at_task(store: Store, sides: Sides, task: str, repeats: Sequence[int | None]) -> list[AtTask]:
    """Unless repeats are named, two that disagree the way that the task moved."""
    before, after = sides
    moved = moved_rows(after.run.plan.tasks, before.run.plan.tasks)
    former = next((was for was, now in moved.items() if now == task), task)
    old, new = _graded(store, before, former), _graded(store, after, task)
    rose = _share(new) >= _share(old)
    return [
        AtTask(side, BrowsedRun(store, side.run), every, _telling(every, repeat, right=right))
        for side, every, repeat, right in zip(
            sides, (old, new), repeats, (not rose, rose), strict=True
        )
    ]


def _graded(store: Store, side: Side, task: str) -> list[Listed]:
    every = BrowsedRun(store, side.run).of_task(task)
    if own := [each for each in every if each.slot.arm == side.arm and each.outcome]:
        return own
    raise FairtrialError(f"in run '{side.run.name}', '{side.arm}' has no attempt at '{task}'")


def _share(every: Sequence[Listed]) -> float:
    counted = [each.verdict for each in every if each.verdict is not Verdict.EXCLUDED]
    return counted.count(Verdict.CORRECT) / (len(counted) or 1)


def _telling(every: Sequence[Listed], repeat: int | None, *, right: bool) -> Listed:
    return min(
        every,
        key=lambda each: (
            each.slot.repeat != repeat,
            each.verdict is Verdict.EXCLUDED,
            (each.verdict is Verdict.CORRECT) != right,
        ),
    )
