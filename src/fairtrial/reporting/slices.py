"""A comparison for each slice: the tasks that have one value of a tag, or one expected class."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from statistics import fmean

from fairtrial import stats
from fairtrial.core.run import Metric, Plan, Scope
from fairtrial.reporting.arms import TagIndex, index_tags
from fairtrial.reporting.comparisons import possible_stops, reached
from fairtrial.reporting.model import Comparison, Lift, ScoreLift, Slice
from fairtrial.reporting.slice_words import falls
from fairtrial.reporting.tallies import Tally, grouped
from fairtrial.stats.exact import Tail, shared_levels, shuffle_test
from fairtrial.stats.stratified import Pair, Sums, each_group, gains_in, lift_on_these, summed

_SCOPES: tuple[Scope, Scope] = ("these-tasks", "like-these")
_WAYS = ("hurts", "helps")


@dataclass(frozen=True, slots=True, eq=False)
class _Measured:
    """One slice by one metric. Slices with the same results share it."""

    before: float
    after: float
    estimates: Mapping[Scope, stats.Estimate]
    tails: Mapping[Scope, tuple[Tail, ...]]
    """In the order of `_WAYS`."""


_Both = tuple[_Measured, _Measured]
"""By rate and by score: the same object where score adds nothing."""
_Levels = Mapping[tuple[Scope, str], Sequence[float]]
"""By scope and way: the largest p-value that counts, by rate and by score."""


class Sliced:
    """Two sides' results, slice by slice, before it is known what risk their tests get."""

    def __init__(
        self, own: Tally, theirs: Tally, index: TagIndex, looks: Sequence[int], *, scored: bool
    ) -> None:
        """`looks` has, for each of `_WAYS`, the stops that its test must allow for."""
        self._own, self._theirs, self._looks = own, theirs, looks
        self._known: dict[tuple[Sums, ...], _Measured] = {}
        shared = own.shares.keys() & theirs.shares.keys()
        partial = scored and any(t.results["score"] != t.results["correct"] for t in (own, theirs))
        self._tasks = {
            tag: {
                value: counted
                for value, tasks in values.items()
                if (counted := tuple(filter(shared.__contains__, tasks)))
            }
            for tag, values in index.items()
        }
        self._results: dict[tuple[str, ...], _Both] = {}
        for tasks in dict.fromkeys(t for values in self._tasks.values() for t in values.values()):
            rate = self._measure(tasks, "correct")
            self._results[tasks] = rate, self._measure(tasks, "score") if partial else rate
        self._whole = len(shared)

    def tails(self, scope: Scope, way: str, metric: int) -> Iterator[Tail]:
        """Of each different test. A slice that holds every task is the whole, tested already."""
        side = _WAYS.index(way)
        for tasks, both in self._results.items():
            if len(tasks) < self._whole and both.index(both[metric]) == metric:
                yield both[metric].tails[scope][side]

    def added_to(self, pair: Comparison, levels: _Levels) -> Comparison:
        decided = cache(lambda size, both: _decided(size, both, levels))

        def one(tasks: tuple[str, ...]) -> Slice:
            found: Slice = decided(len(tasks), self._results[tasks])
            if len(tasks) < self._whole:
                return found
            return replace(
                found,
                lift=pair.lift,
                interval=pair.interval,
                verdict=pair.verdict,
                these_tasks=pair.these_tasks,
                score=pair.score,
                whole=True,
            )

        by_tag = {
            tag: dict(sorted(((v, one(t)) for v, t in values.items()), key=_worst_first))
            for tag, values in self._tasks.items()
            if values
        }
        return replace(pair, by_tag=by_tag)

    def _measure(self, tasks: Sequence[str], metric: Metric) -> _Measured:
        ours, others, infos = (
            self._own.results[metric],
            self._theirs.results[metric],
            self._own.plan.tasks,
        )
        groups = grouped(tasks, lambda task: infos[task].group).values()
        pairs = [[(ours[task], others[task]) for task in group] for group in groups]
        pattern = tuple(sorted(each_group(summed, pairs)))
        if pattern not in self._known:
            self._known[pattern] = _measured(pattern, pairs, self._looks)
        return self._known[pattern]


def _measured(
    groups: Sequence[Sums], pairs: Sequence[Sequence[Pair]], looks: Sequence[int]
) -> _Measured:
    mean = cache(fmean)
    means = [(size, mean(own), mean(theirs)) for size, own, theirs in groups]
    tasks = sum(size for size, _, _ in means)
    these = like = shuffle_test(group[1:] for group in groups)
    if any(len(own) + len(theirs) > 2 for _, own, theirs in groups):
        like = shuffle_test(([own], [theirs]) for _, own, theirs in means)
    return _Measured(
        before=sum(size * theirs for size, _, theirs in means) / tasks,
        after=sum(size * own for size, own, _ in means) / tasks,
        estimates={
            "these-tasks": lift_on_these(pairs),
            "like-these": stats.lift(each_group(gains_in, pairs)),
        },
        tails={
            scope: tuple(map(Tail.after, tails, looks))
            for scope, tails in zip(_SCOPES, (these, like), strict=True)
        },
    )


def _decided(tasks: int, both: _Both, levels: _Levels) -> Slice:
    def answer(measured: _Measured, scopes: Sequence[Scope]) -> Lift:
        found = measured.estimates[scopes[-1]]
        side = int(found.value > 0)
        way, metric = _WAYS[side], both.index(measured)
        shown = all(measured.tails[scope][side].p <= levels[scope, way][metric] for scope in scopes)
        verdict = way if shown and abs(found.value) > 1e-9 else "undecided"
        return Lift(found.value, (found.low, found.high), verdict)

    # A verdict in general needs the one on these tasks too, and so adds no risk of its own.
    rate, score = (answer(measured, _SCOPES) for measured in both)
    here, score_here = (answer(measured, _SCOPES[:1]) for measured in both)
    return Slice(
        lift=rate.lift,
        interval=rate.interval,
        verdict=rate.verdict,
        tasks=tasks,
        correct_rate=both[0].after,
        baseline_rate=both[0].before,
        these_tasks=here,
        score=ScoreLift(score.lift, score.interval, score.verdict, score_here),
    )


def _worst_first(item: tuple[str, Slice]) -> tuple[bool, float, int, str]:
    value, found = item
    return not found.falls, found.lift, -found.tasks, value


def index_slices(plan: Plan) -> TagIndex:
    """The expected classes come first. A tag that is itself named `class` keeps its name.

    The holdout's classes are tested apart, under numbers: a name would tell what its tasks expect.
    """
    tags = index_tags(plan, ())
    classes: dict[str, list[str]] = {}
    held: dict[str, list[str]] = {}
    for task, info in plan.tasks.items():
        if info.label_class is not None:
            found = held if info.split == "holdout" else classes
            found.setdefault(info.label_class, []).append(task)
    if held:
        numbered = {str(n): tasks for n, tasks in enumerate(held.values(), 1)}
        tags = {"holdout class": numbered, **tags}
    if not classes or classes == tags.get("class"):
        return tags
    return {"expected class" if "class" in tags else "class": classes, **tags}


def worse_where_it_fell(pair: Comparison, plan: Plan) -> list[str]:
    """The tasks that got worse in the slice that fell farthest, if one did."""
    if not (fallen := falls(pair)):
        return []
    tag, value, _ = fallen[0]
    members = set(index_slices(plan)[tag][value])
    return [task for task in pair.worse if task in members]


def slice_own(arm: str, rival: str, by_arm: Mapping[str, Tally], index: TagIndex) -> Sliced:
    """Stopping at a verdict favours that verdict in a slice, and works against the other."""
    own, theirs = by_arm[arm], by_arm[rival]
    looks = [1, 1]
    if index and own.plan.sequential:
        trial, own, theirs = reached(arm, own, rival, theirs)
        stop = trial.estimate(*trial.decides_by, trial.alpha) if trial.decided else None
        looks = [trial.steps if stop and stats.verdict(stop) == way else 1 for way in _WAYS]
    return Sliced(own, theirs, index, looks, scored=True)


def slice_across(now: Tally, was: Tally, index: TagIndex, *, scored: bool) -> Sliced:
    return Sliced(now, was, index, [possible_stops(now, was)] * 2, scored=scored)


class Family:
    """All the slices of a report, which share one risk."""

    def __init__(self, own: Mapping[tuple[str, str], Sliced], since: Mapping[str, Sliced]) -> None:
        self._own, self._since = own, since

    def could_fall(self, risk: float) -> bool:
        return any(tail.chance_of(risk) for tail in chain(*self._tails("these-tasks", "hurts")))

    def add(
        self, own: Sequence[Comparison], since: Sequence[Comparison], risk: float
    ) -> tuple[list[Comparison], list[Comparison]]:
        """The comparisons, with their `by_tag`."""
        levels = {(s, w): shared_levels(self._tails(s, w), risk) for s in _SCOPES for w in _WAYS}
        return (
            [self._own[pair.arm, pair.baseline].added_to(pair, levels) for pair in own],
            [
                self._since[pair.arm].added_to(pair, levels) if pair.arm in self._since else pair
                for pair in since
            ],
        )

    def _tails(self, scope: Scope, way: str) -> list[list[Tail]]:
        """By rate, and by score."""
        members = (*self._own.values(), *self._since.values())
        return [[t for each in members for t in each.tails(scope, way, n)] for n in (0, 1)]
