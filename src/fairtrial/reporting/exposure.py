"""Whether a run's holdout tasks were still blind."""

import sys
from collections.abc import Iterable, Iterator
from functools import cache

from fairtrial.core.errors import StoreError
from fairtrial.core.rows import moved_rows
from fairtrial.core.run import Exposure, Notice, Run
from fairtrial.store import Store


def record_look(store: Store, run: Run, tasks: Iterable[str], why: str) -> None:
    """A store that cannot be written to may still be read, with a warning."""
    try:
        store.expose(run, tasks, "shown", why)
    except StoreError as error:
        print(f"warning: this look at the holdout is not recorded: {error}", file=sys.stderr)


def exposure_notices(store: Store, run: Run) -> Iterator[Notice]:
    held = {name: task.prompt for name, task in run.plan.tasks.items() if task.split == "holdout"}
    if not held:
        return
    attempts = cache(store.counted_attempts)

    has_rows = any(task.row for task in run.plan.tasks.values())

    @cache
    def moved(number: int) -> dict[str, str]:
        if not (has_rows and number):  # An audit's look belongs to no run.
            return {}
        return moved_rows(run.plan.tasks, store.run_numbered(number).plan.tasks)

    def today(look: Exposure) -> str:
        return moved(look.run).get(look.task, look.task)

    def spoils(look: Exposure) -> bool:
        if today(look) not in held or look.prompt != held[today(look)]:
            return False
        if look.kind == "shown":
            return True
        # To resume or repeat a run is the same look; to try something else is a second one.
        own = attempts(run.number)[today(look)]
        return look.run < run.number and not attempts(look.run)[look.task] <= own

    if looks := list(filter(spoils, store.exposures())):
        words = {"shown": "details shown by", "reported": "details in", "scored": "scores used by"}
        recent = list(dict.fromkeys((look.kind, look.why) for look in looks))[-3:]
        ways = [
            f"{words[kind]} {', '.join(why for own, why in recent if own == kind)}"
            for kind in dict(recent)
        ]
        yield Notice(
            "holdout_seen",
            f"{len(set(map(today, looks)))} of {len(held)} holdout task(s) have been seen"
            f" ({'; '.join(ways)}), so this is an optimistic estimate and a fresh set is"
            " owed; `fairtrial mint` makes one",
        )
