"""`--until decided`: hands out cells step by step, while a comparison that needs them is open."""

import threading
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from fairtrial.core.errors import InputError, Problem
from fairtrial.core.run import Graded, Plan, Sequential, Slot, pairs_of
from fairtrial.engine.cells import PlannedCell, chains
from fairtrial.engine.options import RunOptions
from fairtrial.stats.stopping import Order, Results, Trial, steps_needed, trials_of

_CELLS_AHEAD_PER_JOB = 2
_RESULTS_PER_CELL_AHEAD = 4


def design_of(plan: Plan, cells: Sequence[PlannedCell], options: RunOptions) -> Sequential | None:
    if not options.until_decided:
        if options.seed is not None and options.sample is None:
            cause = "--seed goes with --until decided or with --sample"
            raise InputError(Problem(f"{cause}; give both"))
        return None
    if options.retry_failed:
        cause = "--until decided cannot go with --filter failed: second tries would bias its test"
        raise InputError(Problem(cause))
    if not (paired := {name for pair in pairs_of(plan.arms) for name in pair}):
        cause = "--until decided needs a baseline and an arm to compare with it"
        raise InputError(Problem(f"{cause}; run both, and give one `baseline: true`"))
    if alone := [name for name, info in plan.arms.items() if not (info.baseline or name in paired)]:
        cause = f"--until decided: arm '{alone[0]}' has no baseline with its model"
        raise InputError(Problem(f"{cause}; add one, or choose arms with --arm"))
    unrecorded = defaultdict(list)
    for planned in cells:
        if planned.arm is None:
            unrecorded[planned.slot.arm].append(planned.slot.task)
    for name in plan.arms:
        if triggers := [task for task, info in plan.tasks.items() if info.only_trigger]:
            unrecorded[name] += triggers
    return Sequential(options.seed or 0, dict(unrecorded), plan.scope, plan.metric)


def replayed_stop(plan: Plan, results: Results) -> str | None:
    """The `stop_reason` of a run that had these results."""
    trials = trials_of(plan, results)
    for trial in trials:
        trial.advance(results)
    return _stop_reason(trials)


def _stop_reason(trials: Sequence[Trial]) -> str | None:
    """Set once every comparison has its verdict."""
    if not all(trial.decided for trial in trials):
        return None
    rivals = Counter(trial.arm for trial in trials)
    return "decided: " + "; ".join(
        f"{trial.arm} {trial.verdict}"
        + f" against {trial.baseline}" * (rivals[trial.arm] > 1)
        + f" after {trial.progress}"
        for trial in trials
    )


class Schedule:
    """It yields the first cell of each chain. All of the chain must come back to `finished`."""

    def __init__(
        self, plan: Plan, cells: Sequence[PlannedCell], jobs: int, fewest: int | None = None
    ) -> None:
        """With `fewest`, it runs ahead as so many jobs would, and further as results come in."""
        self._order = Order(plan)
        firsts = [chain[0] for chain in chains(cells)]
        self._firsts = sorted(firsts, key=lambda planned: self._order.step_of(planned.slot))
        self._trials = trials_of(plan, (planned.slot for planned in cells))
        # Few rounds decide, so a start on the next one would often be paid for in vain.
        self._most_ahead = 0 if self._order.by_round else _CELLS_AHEAD_PER_JOB * jobs
        self._fewest_ahead = _CELLS_AHEAD_PER_JOB * (fewest or jobs)
        self._results: dict[Slot, Graded | None] = {}
        self._in_flight: set[Slot] = set()
        self._handed_out: Counter[int] = Counter()
        self._changed = threading.Condition()
        self._closed = False

    def __iter__(self) -> Iterator[PlannedCell]:
        for planned in self._firsts:
            if self._take(planned.slot):
                yield planned

    def finished(self, slot: Slot, graded: Graded | None) -> None:
        """`graded` is None if a limit held the cell back."""
        with self._changed:
            self._in_flight.discard(slot)
            self._results[slot] = graded
            for trial in self._trials:
                trial.advance(self._results)
            self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    @property
    def stop_reason(self) -> str | None:
        return _stop_reason(self._trials)

    def _take(self, slot: Slot) -> bool:
        step = self._order.step_of(slot)
        with self._changed:
            self._changed.wait_for(lambda: not self._wanted(slot) or self._has_room(step))
            if not self._wanted(slot):
                return False
            self._in_flight.add(slot)
            self._handed_out[step] += 1
            return True

    def _wanted(self, slot: Slot) -> bool:
        return not self._closed and self._order.step_of(slot) < steps_needed(slot.arm, self._trials)

    def _has_room(self, step: int) -> bool:
        """The oldest unfinished step may settle it, so what runs ahead of that may be wasted."""
        oldest = min(map(self._order.step_of, self._in_flight), default=step)
        ahead = sum(self._handed_out[later] for later in range(oldest + 1, step + 1))
        earned = max(self._fewest_ahead, len(self._results) // _RESULTS_PER_CELL_AHEAD)
        return step == oldest or ahead < min(earned, self._most_ahead)
