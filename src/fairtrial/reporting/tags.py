"""Results by tag, worst first."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import chain

from fairtrial.core.errors import FairtrialError, suggestion
from fairtrial.core.run import Plan
from fairtrial.reporting.model import TagCounts
from fairtrial.reporting.tallies import Tally, counts_of, grouped, mean_and_interval

TagIndex = Mapping[str, Mapping[str, Sequence[str]]]
"""The tasks that have each value of each tag."""

_USUAL = ("kind", "feature", "tier", "family", "split", "dimension", "language")
_MOST_TAGS = 4
_FEW_VALUES = 12


def index_tags(plan: Plan, wanted: Sequence[str]) -> TagIndex:
    """`split` counts as a tag once a task is held out, unless the suite has a tag of that name."""
    index: dict[str, dict[str, list[str]]] = {}
    for task, info in plan.tasks.items():
        for tag, values in info.tags.items():
            for value in dict.fromkeys(values):
                index.setdefault(tag, {}).setdefault(value, []).append(task)
    splits = grouped(plan.tasks, lambda task: plan.tasks[task].split)
    if "split" in wanted or splits.keys() - {"dev"}:
        index.setdefault("split", splits)
    for tag in wanted:
        if tag not in index:
            hint = suggestion(tag, list(dict.fromkeys([*index, "split"])))
            raise FairtrialError(f"no task of this run has the tag '{tag}'; {hint}")
    return index


def telling_tags(index: TagIndex) -> list[str]:
    """A few that divide the tasks, leaving out those that only name them one by one."""
    dividing = [
        tag
        for tag, values in index.items()
        if len(values) > 1
        and (tag in _USUAL or len(values) <= _FEW_VALUES or any(t[1:] for t in values.values()))
    ]
    others = sorted(set(dividing) - set(_USUAL), key=lambda tag: (len(index[tag]), tag))
    return [*(tag for tag in _USUAL if tag in dividing), *others][:_MOST_TAGS]


def by_tag(arm: Tally, index: TagIndex) -> dict[str, dict[str, TagCounts]]:
    own, shares, plan = arm.tries, arm.shares, arm.plan

    def row(tasks: Sequence[str]) -> TagCounts:
        counts = counts_of(chain.from_iterable(filter(None, map(own.get, tasks))))
        counted = {task: shares[task] for task in tasks if task in shares}
        rate, interval = mean_and_interval(counted, plan)
        return TagCounts(**asdict(counts), correct_rate=rate, interval=interval, tasks=len(counted))

    tables = {}
    for tag, values in index.items():
        rows = [(v, row(tasks)) for v, tasks in values.items() if any(t in own for t in tasks)]
        if rows:
            tables[tag] = dict(sorted(rows, key=_worst_first))
    return tables


def _worst_first(item: tuple[str, TagCounts]) -> tuple[float, int, str]:
    value, counts = item
    return 2 if counts.correct_rate is None else counts.correct_rate, -counts.wrong, value
