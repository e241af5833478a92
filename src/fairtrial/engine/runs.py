"""Making a run from a suite's arms."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from fairtrial.arms.base import BaseArm
from fairtrial.core.errors import InputError, Problem
from fairtrial.core.protocols import Arm, Sandbox
from fairtrial.core.run import Notice, Plan, Run
from fairtrial.core.task import Task
from fairtrial.engine.budget import Budget
from fairtrial.engine.cells import PlannedCell
from fairtrial.engine.options import RunOptions, Watcher
from fairtrial.engine.plan import (
    describe_all,
    notices_of,
    plan_cells,
    select_arms,
    select_tasks,
)
from fairtrial.engine.proving import proven_cells
from fairtrial.engine.reuse import resumed_run, reuses_after
from fairtrial.engine.runner import Runner
from fairtrial.engine.sampling import sampled
from fairtrial.engine.skill_runs import describe_skills
from fairtrial.engine.triggers import arms_at_work
from fairtrial.engine.until import design_of
from fairtrial.store import Store
from fairtrial.suite.loader import Suite
from fairtrial.suite.prices import Prices
from fairtrial.workspaces.image_tasks import image_obstacles
from fairtrial.workspaces.workspaces import Workspaces


def run_suite(
    suite: Suite, store: Store, sandbox: Sandbox, options: RunOptions, watcher: Watcher
) -> Run:
    runner, plan, cells = prepare_run(suite, store, sandbox, options, watcher)
    return runner.run(plan, cells)


def prepare_run(
    suite: Suite,
    store: Store,
    sandbox: Sandbox,
    options: RunOptions,
    watcher: Watcher,
    budget: Budget | None = None,
) -> tuple[Runner, Plan, list[PlannedCell]]:
    """All that comes before a run starts. Raises InputError if it cannot."""
    workspaces = Workspaces(store.folder, sandbox, watcher.building)
    runner = Runner(suite, store, workspaces, options, watcher, budget)
    tasks, sample = sampled(select_tasks(suite, options.tasks), options)
    arms = select_arms(suite, options.arms)
    if any(task.input.start.image for task in tasks):  # Building may take an hour.
        if problems := obstacles_to(
            suite, plan_cells(suite, tasks, arms, store, options), runner.prices
        ):
            raise InputError(*problems)
        tasks = workspaces.with_images(tasks)
    cells = plan_cells(suite, tasks, arms, store, options, workspaces)
    left_out: list[Notice] = []
    if options.proven:
        cells, left_out = proven_cells(cells, store, workspaces, options, watcher)
        kept = {planned.task.id for planned in cells}
        tasks = [task for task in tasks if task.id in kept]
    if problems := obstacles_to(suite, cells, runner.prices):
        raise InputError(*problems)
    workspaces.require_tools(tasks)
    described, copies = describe_all(tasks, suite.tasks)
    plan = Plan(
        suite.name,
        sandbox.name,
        arms=arms_at_work({name: arm.info for name, arm in arms.items()}, cells),
        tasks=described,
        notices=[*left_out, *copies, *notices_of(suite, arms, cells)],
        bead=options.bead or _unfinished_bead(store, options),
        note=options.note,
        scope=options.scope or suite.scope,
        metric=options.metric or suite.metric,
        sample=sample,
        only_tasks=list(options.tasks),
        only_skills=list(options.skills),
        skills=describe_skills(suite, tasks, options),
        reuses_after=reuses_after(store, options),
    )
    return runner, replace(plan, sequential=design_of(plan, cells, options)), cells


def obstacles_to(suite: Suite, cells: Sequence[PlannedCell], prices: Prices) -> list[Problem]:
    """Why these cells cannot be dispatched here."""
    problems = image_obstacles([planned.task for planned in cells])
    for name in dict.fromkeys(c.task.step_arm or c.slot.arm for c in cells if c.needs_dispatch):
        arm = suite.arms[name]
        found = obstacles_of(arm, (planned.task for planned in cells))
        problems += [Problem(f"arm '{name}': {obstacle}") for obstacle in found]
        model = arm.info.model
        priced_by_us = arm.recorded is None and not arm.info.states_its_cost
        if suite.limits.max_cost is not None and priced_by_us and not prices.of(arm.info):
            cause = (
                f"arm '{name}': max_cost is set, but no price is known for {model}. Give one in"
                f" dollars per million tokens: prices: {{{model}: {{input: 3, output: 15}}}}"
            )
            problems.append(Problem(cause))
    return problems


def obstacles_of(arm: Arm, tasks: Iterable[Task]) -> Sequence[str]:
    in_images = {bool(t.input.start.image) for t in tasks} == {True}
    return arm.obstacles_in_images() if isinstance(arm, BaseArm) and in_images else arm.obstacles()


def _unfinished_bead(store: Store, options: RunOptions) -> str | None:
    """A resumed campaign keeps its parent bead."""
    last = None if options.fresh else resumed_run(store)
    return last.plan.bead if last else None
