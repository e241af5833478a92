"""Making a run from an earlier run's attempts and today's checks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from fairtrial.core.errors import InputError, Problem
from fairtrial.core.protocols import Sandbox
from fairtrial.core.rows import moved_rows, renumbered_cells, renumbered_run
from fairtrial.core.run import Notice, Run
from fairtrial.core.task import QUOTED_REPLY, Task, TaskInput
from fairtrial.engine.cells import PlannedCell
from fairtrial.engine.copies import var_digests
from fairtrial.engine.options import RunOptions, Watcher
from fairtrial.engine.plan import describe, describe_all, select_tasks, text_only_notices
from fairtrial.engine.runner import Runner
from fairtrial.engine.triggers import takes
from fairtrial.store import Store
from fairtrial.suite.loader import Suite
from fairtrial.workspaces.image_tasks import SWAPPED
from fairtrial.workspaces.workspaces import Workspaces


def whole_source(store: Store, run: Run) -> Run:
    """The run itself, unless it is a regrade that lacks part of what it regraded."""
    *regrades, original = _lineage(store, run)
    if not regrades:
        return run
    answered = {cell.slot for cell in store.cells(original) if cell.attempt_id}
    for regrade in regrades:
        has_every_task = regrade.plan.tasks.keys() >= original.plan.tasks.keys()
        if has_every_task and answered <= {cell.slot for cell in store.outcomes(regrade)}:
            return regrade
    return original


def _lineage(store: Store, run: Run) -> list[Run]:
    """From this run back to the one that asked the arms."""
    found = [run]
    while source := store.regraded_by(found[-1]):
        found.append(source)
    return found


def regrade_run(
    suite: Suite, source: Run, store: Store, sandbox: Sandbox, options: RunOptions, watcher: Watcher
) -> Run:
    """`source` is a `whole_source`. No cell has an arm, so nothing can be dispatched."""
    workspaces = Workspaces(store.folder, sandbox, watcher.building)
    runner = Runner(suite, store, workspaces, options, watcher)
    rows = {task.id: describe(task) for task in suite.tasks if task.row}
    moved = moved_rows(rows, source.plan.tasks)
    source = renumbered_run(source, moved)
    asked = source.plan.tasks
    tasks = {
        task.id: replace(task, shown_vars=tuple(asked[task.id].vars or ()))
        for task in select_tasks(suite, options.tasks)
        if task.id in asked
    }
    if not tasks:
        raise InputError(Problem(f"run '{source.name}' has none of the suite's tasks"))
    tasks = {task.id: task for task in workspaces.with_images(list(tasks.values()))}
    workspaces.require_tools(tasks.values())
    cells = [
        PlannedCell(
            cell.slot, tasks[cell.slot.task], stored=cell.attempt_id, second_try=cell.second_try
        )
        for cell in renumbered_cells(store.cells(source), moved)
        if cell.slot.task in tasks and takes(source.plan.arms[cell.slot.arm], tasks[cell.slot.task])
    ]
    original = _lineage(store, source)[-1]
    described, copies = describe_all(list(tasks.values()), suite.tasks)
    usual = source.plan.sequential or suite
    plan = replace(
        source.plan,
        sandbox=sandbox.name,
        # The attempts answered the prompts of their own day.
        tasks={
            name: replace(
                info, prompt=asked[name].prompt, given=asked[name].given, vars=asked[name].vars
            )
            for name, info in described.items()
        },
        notices=[
            *_gaps(suite, original, cells),
            *_drift(suite, source, cells, store),
            *copies,
            *(notice for notice in original.plan.notices if notice.code == SWAPPED),
            *text_only_notices(cells),
        ],
        regrade_of=source.name,
        source_number=source.number,
        faults=(),
        note=options.note,
        scope=options.scope or usual.scope,
        metric=options.metric or usual.metric,
    )
    return runner.run(plan, cells, ends_like=original)


def _gaps(suite: Suite, original: Run, cells: Sequence[PlannedCell]) -> Iterator[Notice]:
    """What the regrade lacks of the plan that the arms were asked for."""
    if original.status != "complete":
        unanswered = sum(planned.stored is None for planned in cells)
        yield Notice(
            "unfinished_source",
            f"run '{original.name}' was {original.status}, so its regrade is unfinished too, with"
            f" no attempt for {unanswered:,} of {len(cells):,} cells; `fairtrial run` goes on",
        )
    in_both = original.plan.tasks.keys() & {task.id for task in suite.tasks}
    if (chosen := len({planned.task.id for planned in cells})) < len(in_both):
        yield Notice(
            "part_of_source",
            f"this regrade has only {chosen:,} of the {len(in_both):,} tasks of '{original.name}';"
            " `fairtrial regrade` without --task takes them all",
        )


def _was_edited(task: Task, given: TaskInput) -> bool:
    """A later step was also given what the earlier ones left, which is no edit."""
    if not task.earlier:
        return replace(given, vars=task.input.vars) != task.input
    files = {**given.start.files, **(given.start.later or {})}
    written = QUOTED_REPLY.split(task.input.prompt)[::2]
    if len(written) == 1:
        same_prompt = given.prompt == task.input.prompt
    else:
        same_prompt = all(part in given.prompt for part in written)
    return not same_prompt or any(files.get(p) != file for p, file in task.step_files.items())


def _drift(suite: Suite, source: Run, cells: Sequence[PlannedCell], store: Store) -> list[Notice]:
    """How the suite has moved on from the attempts that are being regraded."""
    notices = list(suite.notices)
    one_each = {
        planned.task.id: (planned.task, planned.stored) for planned in cells if planned.stored
    }
    edited = [
        task.id
        for task, number in one_each.values()
        if _was_edited(task, store.masker.restored_input(store.attempt(number).input, task.input))
        or var_digests(task) != source.plan.tasks[task.id].vars
    ]
    if edited:
        message = (
            f"the prompt or files of {len(edited)} task(s), such as '{edited[0]}', changed after"
            " their attempts were made; `fairtrial run` asks again"
        )
        notices.append(Notice("stale_attempts", message))
    if gone := sorted(source.plan.tasks.keys() - {task.id for task in suite.tasks}):
        message = f"{len(gone)} task(s) of {source.name}, such as '{gone[0]}', left the suite"
        notices.append(Notice("removed_tasks", message))
    return notices
