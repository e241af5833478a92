"""Where a task's prompt changed between runs, so that their results cannot be compared."""

from collections.abc import Iterator

from fairtrial.core.run import Notice, Run, TaskInfo
from fairtrial.core.text import some_of
from fairtrial.reporting.layout import counted


def reworded(now: TaskInfo, before: TaskInfo | None) -> bool:
    """False where either run kept no digest."""
    return bool(before and before.prompt and now.prompt and before.prompt != now.prompt)


def prompt_notices(run: Run, earlier: Run) -> Iterator[Notice]:
    before = earlier.plan.tasks
    if changed := [name for name, now in run.plan.tasks.items() if reworded(now, before.get(name))]:
        message = (
            f"the prompt of {counted(len(changed), 'task')} changed since {earlier.name}, so the"
            f" two runs are not comparable there: {some_of(changed, 5)}"
        )
        yield Notice("prompt_changed", message)
