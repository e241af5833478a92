"""Which tasks are held out. A group is held out whole or not at all."""

import json
from collections.abc import Sequence
from dataclasses import replace

from fairtrial.core.errors import Problem
from fairtrial.core.keys import digest
from fairtrial.core.task import Task
from fairtrial.suite.document import Problems
from fairtrial.suite.schema import HoldoutSettings


def with_splits(
    tasks: Sequence[Task], holdout: HoldoutSettings | None, problems: Problems
) -> list[Task]:
    """A `split` that is written decides for its group; the seed decides for the others."""
    deciding: dict[str, Task] = {}
    for task in tasks:
        if task.split_written or task.split == "holdout":
            first = deciding.setdefault(task.group, task)
            if first.split != task.split:
                cause = (
                    f"group '{task.group}' spans the splits: '{first.id}' is {first.split} and"
                    f" '{task.id}' is {task.split}; tasks of one group give each other away"
                )
                problems.add(Problem(cause, *task.origin or ()))

    def is_held(group: str) -> bool:
        if group in deciding:
            return deciding[group].split == "holdout"
        return holdout is not None and _draw(holdout.seed, group) < holdout.share

    held = set(filter(is_held, {task.group for task in tasks}))
    return [replace(task, split="holdout") if task.group in held else task for task in tasks]


def _draw(seed: int, group: str) -> float:
    """From 0 to 1, and independent of the other groups, so that a new task moves no old one."""
    return int(digest(json.dumps([seed, group]).encode())[:12], 16) / 16**12
