"""Which dev tasks the search may see, and what the others must show before an edit is a gain.

The best of many edits leads on the tasks that chose it, by luck if by nothing else. So one
finalist is tested once, on groups that took no part in the search.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from fairtrial.core.errors import FairtrialError
from fairtrial.core.keys import key_of
from fairtrial.core.task import Task
from fairtrial.stats.intervals import Estimate, lift

_SEEN_SHARE = 0.25
_FEWEST_SEEN = 3
_MOST_SEEN = 40


@dataclass(frozen=True, slots=True)
class Comparison:
    """The edit against the original, on the tasks where both have a counted attempt."""

    tasks: int
    left_out: int
    before: float
    after: float
    lift: Estimate

    @property
    def is_gain(self) -> bool:
        return self.lift.low > 0


def divide(dev: Sequence[Task]) -> tuple[list[Task], list[Task]]:
    """The tasks that the search sees, and those that decide. No group is in both."""
    groups = sorted({task.group or task.id for task in dev}, key=lambda name: key_of("seen", name))
    if len(groups) < 2:
        raise FairtrialError(
            "improving a skill needs dev tasks in at least 2 groups: some for the writer to learn"
            f" from, and others to decide on. This suite has {len(groups)}"
        )
    wanted = max(_FEWEST_SEEN, round(len(groups) * _SEEN_SHARE))
    seen = set(groups[: min(wanted, _MOST_SEEN, len(groups) // 2)])
    return (
        [task for task in dev if (task.group or task.id) in seen],
        [task for task in dev if (task.group or task.id) not in seen],
    )


def compare(
    tasks: Sequence[Task], before: Mapping[str, float | None], after: Mapping[str, float | None]
) -> Comparison | None:
    """From each task's share correct. None if no task can be paired."""
    groups: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for task in tasks:
        old, new = before.get(task.id), after.get(task.id)
        if old is not None and new is not None:
            groups[task.group or task.id].append((old, new))
    if not (pairs := [pair for group in groups.values() for pair in group]):
        return None
    return Comparison(
        tasks=len(pairs),
        left_out=len(tasks) - len(pairs),
        before=fmean(old for old, _ in pairs),
        after=fmean(new for _, new in pairs),
        lift=lift([[new - old for old, new in group] for group in groups.values()]),
    )
