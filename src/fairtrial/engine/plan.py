"""Which cells a run has, and what to say of them before it starts."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase

from fairtrial.core.errors import InputError, Problem, suggestion
from fairtrial.core.keys import key_of
from fairtrial.core.protocols import Arm, Recorded
from fairtrial.core.run import Notice, Slot, TaskInfo
from fairtrial.core.task import Task
from fairtrial.engine.cells import PlannedCell, attempt_key, input_key
from fairtrial.engine.classes import classes_of
from fairtrial.engine.copies import checks_digest, group_copies, input_digest, var_digests
from fairtrial.engine.options import RunOptions
from fairtrial.engine.reuse import reuse_notices, reuses_after, with_stored
from fairtrial.engine.starting_files import StartingFiles
from fairtrial.engine.triggers import refuse_untestable, takes, trigger_notices, with_whole_attempt
from fairtrial.engine.wording import refuse_unfilled, wording_notices
from fairtrial.store import Store
from fairtrial.suite.loader import Suite
from fairtrial.suite.reading import shown
from fairtrial.workspaces.clones import moved_notices, pinned
from fairtrial.workspaces.image_tasks import as_built, swap_notices
from fairtrial.workspaces.workspaces import Workspaces

MAX_CELLS = 1_000_000


def select_tasks(suite: Suite, patterns: Sequence[str]) -> list[Task]:
    ids = [task.id for task in suite.tasks]
    chosen: set[str] = set()
    for pattern in patterns:
        matches = [task.id for task in suite.tasks if _is_named(task, pattern)]
        if not matches:
            raise InputError(Problem(f"no task matches '{pattern}'; {suggestion(pattern, ids)}"))
        chosen.update(matches)
    for task in suite.tasks:  # a step cannot do without those before it
        if task.id in chosen:
            chosen.update(f"{task.repo}:{s.id}" if task.repo else s.id for s in task.earlier)
    return [task for task in suite.tasks if not patterns or task.id in chosen]


def _is_named(task: Task, pattern: str) -> bool:
    names = filter(None, (task.id, task.name, task.scenario))
    return any(name == pattern or fnmatchcase(name, pattern) for name in names)


def select_arms(suite: Suite, names: Sequence[str]) -> dict[str, Arm]:
    if not suite.arms:
        cause = "the suite has no 'arms'; add one, such as arms: {mine: {command: ./agent.sh}}"
        raise InputError(Problem(cause, shown(suite.path), 1))
    for name in names:
        if name not in suite.arms:
            raise InputError(Problem(f"no arm '{name}'; {suggestion(name, suite.arms)}"))
    auditors = {task.step_arm for task in suite.tasks}
    on_trial = [n for n, arm in suite.arms.items() if n not in auditors or arm.info.baseline]
    chosen = names or on_trial or suite.arms
    return {name: arm for name, arm in suite.arms.items() if name in chosen}


def plan_cells(
    suite: Suite,
    tasks: Sequence[Task],
    arms: Mapping[str, Arm],
    store: Store,
    options: RunOptions,
    workspaces: Workspaces | None = None,
) -> list[PlannedCell]:
    """Without `workspaces`, as in a dry run, nothing is cloned or built, and only old pins hold."""
    _refuse_too_many_cells(suite, tasks, arms)
    refuse_unfilled(tasks, arms, suite.arms)
    if workspaces:
        tasks = workspaces.pinned(tasks, fresh=options.fresh)
    else:
        tasks = pinned(as_built(tasks), store.folder, clone=False)
    tasks = StartingFiles(store.folder).withholding(tasks, suite)
    cells = [planned for task in tasks for planned in _cells_of(task, arms, suite)]
    refuse_untestable(tasks, cells)
    if not (options.fresh or reuses_after(store, options)):
        cells = [with_whole_attempt(planned, store) for planned in cells]
    return with_stored(cells, store, options, suite.limits.consecutive_failures)


def describe_all(
    tasks: Sequence[Task], among: Sequence[Task] = ()
) -> tuple[dict[str, TaskInfo], list[Notice]]:
    """With copies of a task in one group, and a notice of them.

    `among` is the whole suite, whose labels repeat although those of a sample may not.
    """
    classes = classes_of(among or tasks)
    return group_copies(tasks, {task.id: describe(task, classes.get(task.id)) for task in tasks})


def describe(task: Task, label_class: str | None = None) -> TaskInfo:
    return TaskInfo(
        task.group,
        task.split,
        task.tags,
        prompt=key_of(task.input.prompt),
        given=input_digest(task),
        checks=checks_digest(task),
        row=task.row,
        vars=var_digests(task),
        step_arm=task.step_arm,
        unchecked=not (task.checks or task.only_trigger),
        trigger=task.trigger,
        repo=task.repo,
        name=task.name,
        label_class=label_class,
        fields=tuple({name: None for c in task.checks for name in c.expected_fields()}) or None,
    )


def notices_of(
    suite: Suite, arms: Mapping[str, Arm], cells: Sequence[PlannedCell]
) -> Iterator[Notice]:
    for name, arm in arms.items():
        own = {c.arm: None for c in cells if c.arm and c.slot.arm == name and suite.skill_arms}
        warnings = dict.fromkeys(warning for each in (arm, *own) for warning in each.warnings)
        yield from (Notice("arm", f"arm '{name}': {warning}") for warning in warnings)
        if arm.recorded is not None:
            yield from _unmatched_lines(name, arm.recorded, suite)
    sharers: dict[str, list[str]] = defaultdict(list)
    for planned in cells:
        if (
            planned.key
            and planned.arm
            and planned.arm.recorded is None
            and not planned.task.step_arm
        ):
            sharers[planned.key].append(planned.slot.arm)
    for names in dict.fromkeys(tuple(names) for names in sharers.values() if len(names) > 1):
        message = f"arms {' and '.join(names)} have the same settings, so they share attempts"
        yield Notice("same_arms", f"{message} unless the run is --fresh")
    answered = (planned.task for planned in cells if not planned.task.only_trigger)
    if lax := {task.id: None for task in answered if not any(c.required for c in task.checks)}:
        message = f"{len(lax)} task(s), such as '{next(iter(lax))}', have no required check"
        yield Notice("no_required_check", f"{message}, so every answer to them is correct")
    yield from wording_notices(arms, [planned.task for planned in cells])
    once = list({planned.task.id: planned.task for planned in cells}.values())
    yield from StartingFiles(suite.store).notices(once, arms)
    yield from swap_notices(once)
    yield from reuse_notices(cells)
    yield from trigger_notices(suite, cells)
    yield from suite.notices
    yield from text_only_notices(cells)
    yield from moved_notices([planned.task for planned in cells])


def text_only_notices(cells: Sequence[PlannedCell]) -> Iterator[Notice]:
    if unproven := {
        planned.task.id: None for planned in cells if _has_only_text_checks(planned.task)
    }:
        yield Notice(
            "text_only",
            f"{len(unproven)} code task(s), such as '{next(iter(unproven))}', have only text"
            " checks: nothing is compiled or run, so `correct` does not mean that the code works."
            " Add a `scaffold`, `compiles` and `tests`",
        )


def _has_only_text_checks(task: Task) -> bool:
    is_code = task.expects == "change" and task.language not in (None, "markdown", "text")
    deciding = {check.counts_as for check in task.checks if check.required}
    return is_code and deciding == {"text"}


def _refuse_too_many_cells(suite: Suite, tasks: Sequence[Task], arms: Mapping[str, Arm]) -> None:
    cells = sum(max(_repeats(task, arm, suite), 1) for task in tasks for arm in arms.values())
    if cells > MAX_CELLS:
        cause = f"the run would have {cells:,} cells, more than the limit of {MAX_CELLS:,}"
        advice = "lower 'repeats', or choose some with --task or --arm"
        raise InputError(Problem(f"{cause}; {advice}", shown(suite.path)))


def _cells_of(task: Task, arms: Mapping[str, Arm], suite: Suite) -> Iterator[PlannedCell]:
    given = input_key(task)
    for name, on_trial in arms.items():
        if not takes(suite.arm_for(name, task).info, task):
            continue
        arm, count = suite.arm_for(name, task), _repeats(task, on_trial, suite)
        if task.step_arm:
            arm = suite.arms[task.step_arm]
            own = [t for t in suite.tasks if t.scenario == task.scenario and not t.step_arm]
            count = max((_repeats(t, on_trial, suite) for t in own), default=suite.repeats)
            count = count if arm.recorded is None else min(count, arm.recorded.count(task.id))
        if count == 0:
            yield PlannedCell(Slot(task.id, name, 0), task)
        for repeat in range(count):
            # A later step's key is known only once the steps before it are answered.
            key = "" if task.earlier else attempt_key(task, arm, repeat, given)
            yield PlannedCell(Slot(task.id, name, repeat), task, arm, key)


def _repeats(task: Task, arm: Arm, suite: Suite) -> int:
    return suite.repeats if arm.recorded is None else arm.recorded.count(task.id)


def _unmatched_lines(name: str, recorded: Recorded, suite: Suite) -> Iterator[Notice]:
    ids = {task.id for task in suite.tasks}
    if unknown := recorded.unmatched(ids):
        message = (
            f"arm '{name}' replays {len(unknown)} id(s) that match no task, such as"
            f" '{unknown[0]}'; {suggestion(unknown[0], ids)}"
        )
        if not any(map(recorded.count, ids)):
            raise InputError(Problem(message, shown(suite.path)))
        yield Notice("unmatched_replay", message)
