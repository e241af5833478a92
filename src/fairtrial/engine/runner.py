"""Takes each planned cell through dispatch, the store and grading."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial

from fairtrial.arms.model import ModelArm
from fairtrial.core.attempt import Attempt, Patience, Request
from fairtrial.core.errors import FairtrialError, SandboxError
from fairtrial.core.files import Workspace
from fairtrial.core.outcome import Outcome
from fairtrial.core.pacing import MOST_AT_ONCE, Lanes
from fairtrial.core.protocols import Arm
from fairtrial.core.run import Cell, Graded, Plan, Run, Slot
from fairtrial.core.stay import Stay
from fairtrial.core.task import Task
from fairtrial.core.threads import KeyedLock, for_each
from fairtrial.engine.asking import ArmAsker, DispatchContext, analyse, with_judge
from fairtrial.engine.budget import Budget
from fairtrial.engine.cells import (
    PlannedCell,
    attempt_timeout,
    chains,
    skills_given,
    until_loaded,
)
from fairtrial.engine.crowd import (
    Crowd,
    NoCrowd,
    Seat,
    sharing_a_system,
    sharing_statements,
    waits_on_chat,
)
from fairtrial.engine.options import RunOptions, Watcher
from fairtrial.engine.passage import Passage
from fairtrial.engine.proving import Prover
from fairtrial.engine.reuse import at_its_turn, attempt_for, keep
from fairtrial.engine.scenarios import Answers, Playthrough
from fairtrial.engine.secrets import secrets_of
from fairtrial.engine.until import Schedule, replayed_stop
from fairtrial.grading.grader import Grader
from fairtrial.sandbox import capacity, enough_to_fill
from fairtrial.sandbox.own_network import can_connect
from fairtrial.store import Store, StoredAttempt
from fairtrial.store.skill_texts import keep_skills
from fairtrial.suite.loader import Suite
from fairtrial.suite.prices import Prices
from fairtrial.workspaces.starting import SetupFailed
from fairtrial.workspaces.workspaces import Workspaces

_DAMAGED = "release 0.1.0 masked part of this answer for good; `fairtrial run` asks again"
_STEP_LOST = (
    "not dispatched, as an earlier step's answer held a secret that is no longer set;"
    " set it again, or use --fresh"
)


def _share_ports(cells: Sequence[PlannedCell]) -> bool:
    """Whether one cell's check could reach the server of another."""
    return any(planned.task.input.start.image for planned in cells) and not can_connect()


class Runner:
    def __init__(
        self,
        suite: Suite,
        store: Store,
        workspaces: Workspaces,
        options: RunOptions,
        watcher: Watcher,
        budget: Budget | None = None,
    ) -> None:
        self._grader = Grader(store, workspaces, fresh=options.fresh)
        self.prices = Prices(suite.prices)
        self._store = store
        self._workspaces = workspaces
        self._sandbox = sandbox = workspaces.sandbox
        self._options = options
        self._watcher = watcher
        self._budget = budget or Budget(suite.limits)
        self._masker = store.masker
        self._masker.learn(secrets_of(suite, options.note))
        self._patience = Patience(self._warn, self._budget.out_of_time, Lanes(options.jobs))
        self._crowd: Crowd | NoCrowd = NoCrowd()
        self._same_system: set[Slot] = set()
        self._same_statements: dict[str, bool] = {}
        means = DispatchContext(store, sandbox, self._budget, self.prices, self._patience)
        self._means = means
        self._writer = ArmAsker("writer", suite.writer, means) if suite.writer else None
        judge = suite.judge
        self._judge = ArmAsker("judge", judge, means, fresh=options.fresh) if judge else None
        self._suite = suite
        self._same_key = KeyedLock()
        self._telling = threading.Lock()
        self._needs: dict[int, int] = {}

    def run(self, plan: Plan, cells: Sequence[PlannedCell], *, ends_like: Run | None = None) -> Run:
        """Returns the run however it ends, an interrupt included.

        A regrade gives the run that made its attempts as `ends_like`, and is no more finished.
        """
        try:
            plan = self._proven(plan, cells)
        except KeyboardInterrupt:
            slots = [planned.slot for planned in cells]
            run = self._store.start_run(self._options.name, plan, slots)
            return self._store.end_run(run, "interrupted", None)
        run = self._start(plan, cells)
        doable = [planned for planned in cells if planned.arm or planned.stored]
        # Every task gets its first try before any gets another, in case the run is cut short.
        doable.sort(key=lambda planned: planned.slot.repeat)
        jobs = computing = self._options.jobs or self._usual_jobs(plan, cells)
        if not self._options.jobs and waits_on_chat(doable, self._suite.judge):
            self._crowd, jobs = Crowd(computing, self._sandbox), MOST_AT_ONCE + computing
        jobs = min(jobs, len(doable))
        self._same_system = sharing_a_system(doable)
        self._same_statements = sharing_statements(doable) if self._judge else {}
        try:
            self._watcher.began(len(doable), sum(not planned.needs_dispatch for planned in doable))
            if plan.sequential and not plan.regrade_of:
                if decided := self._fill_until_decided(run, doable, jobs, computing):
                    return self._store.end_run(run, "complete", decided)
            else:
                left = chains(doable)
                # Cells that tripped the breaker go last, so that they cannot hold back the others.
                left.sort(key=lambda chain: any(c.passed_over == "doubtful" for c in chain))
                for_each(left, partial(self._fill_chain, run), jobs, self._sandbox.close)
        except KeyboardInterrupt:
            return self._store.end_run(run, "interrupted", None)
        reason = self._budget.stop_reason
        if ends_like and not reason:
            if plan.sequential and ends_like.status == "complete":
                # Other grades may decide elsewhere, the other way or not at all.
                results = {cell.slot: cell.graded for cell in self._store.cells(run)}
                return self._store.end_run(run, "complete", replayed_stop(plan, results))
            return self._store.end_run(run, ends_like.status, ends_like.stop_reason)
        return self._store.end_run(run, "stopped" if reason else "complete", reason)

    @property
    def budget(self) -> Budget:
        return self._budget

    def open(self, plan: Plan, cells: Sequence[PlannedCell]) -> Run:
        """Start a run whose cells the caller will `fill`, and which it will end."""
        return self._start(self._proven(plan, cells), cells)

    def fill(self, run: Run, cells: Sequence[PlannedCell], earlier: Mapping[Slot, Answers]) -> None:
        """`earlier` has, for a scenario's later step, the attempts at the steps before it."""
        doable = [planned for planned in cells if planned.arm or planned.stored]
        self._watcher.began(len(doable), sum(not planned.needs_dispatch for planned in doable))
        for chain in chains(doable):
            self._fill_chain(run, chain, earlier.get(chain[0].slot))

    def _warn(self, message: str) -> None:
        with self._telling:
            self._watcher.warned(self._masker.shown(message))

    def _usual_jobs(self, plan: Plan, cells: Sequence[PlannedCell]) -> int:
        if any(planned.task.repo for planned in cells) or _share_ports(cells):
            return 1
        live = (c.needs_dispatch and c.arm and c.arm.recorded is None for c in cells)
        only_grades = not (self._judge or plan.sequential or any(live))
        return (enough_to_fill if only_grades else capacity)(self._sandbox)

    def _start(self, plan: Plan, cells: Sequence[PlannedCell]) -> Run:
        if warning := self._store.warning:
            self._watcher.warned(warning)
        for notice in plan.notices:
            self._warn(notice.message)
        run = self._store.start_run(self._options.name, plan, [planned.slot for planned in cells])
        for arm, skills in skills_given(cells).items():
            keep_skills(self._store, run, arm, skills)
        self._store.expose(run, plan.tasks, "scored", f"run {run.name}")
        self._note_needs(run)
        return run

    def _note_needs(self, run: Run) -> None:
        """As it goes, so that `prune` also spares what a killed run has built."""
        if len(used := self._workspaces.used()) != self._needs.get(run.number):
            self._needs[run.number] = len(used)
            self._store.note_needs(run, used)

    def _proven(self, plan: Plan, cells: Sequence[PlannedCell]) -> Plan:
        tasks = list({planned.task.id: planned.task for planned in cells}.values())
        prover = Prover(self._store, self._grader, self._watcher.proving)
        # Many jobs suit arms that wait on a network; checks only need the cores.
        most = 1 if _share_ports(cells) else enough_to_fill(self._sandbox)
        jobs = min(self._options.jobs or most, most)
        plan = prover.proven(plan, tasks, jobs, self._sandbox.close)
        return with_judge(plan, self._suite, self._store)

    def _fill_until_decided(
        self, run: Run, cells: Sequence[PlannedCell], jobs: int, computing: int
    ) -> str | None:
        """The verdicts in words, if every comparison got one."""
        schedule = Schedule(run.plan, cells, jobs, computing)
        led_by = {chain[0].slot: chain for chain in chains(cells)}

        def fill(first: PlannedCell) -> None:
            results = self._fill_chain(run, led_by[first.slot])
            for planned in reversed(led_by[first.slot]):
                schedule.finished(planned.slot, results.get(planned.slot))

        def abort() -> None:
            schedule.close()
            self._sandbox.close()

        for_each(schedule, fill, jobs, abort)
        return schedule.stop_reason

    def _fill_chain(
        self, run: Run, chain: Sequence[PlannedCell], earlier: Answers | None = None
    ) -> dict[Slot, Graded]:
        """The results of the cells that no limit held back."""
        play, results = Playthrough(earlier, self._grader.tree), {}
        for step in chain:
            planned = at_its_turn(step, play, self._store)
            if (filled := self._fill(run, planned, play.cut_short(planned.task))) is None:
                break
            attempt, results[planned.slot] = filled
            self._note_needs(run)
            play.add(planned.task.step, attempt)
        return results

    def _fill(
        self, run: Run, planned: PlannedCell, instead: Attempt | None
    ) -> tuple[Attempt, Graded] | None:
        """`instead` takes the place of a dispatch."""
        passage = Passage(planned, self._crowd, self._means, self._suite.judge)
        with passage, Stay() as stay, ExitStack() as same_key:
            same_key.enter_context(self._same_key(planned.key or planned.slot))
            number = planned.stored if instead else attempt_for(planned, self._store)
            stored: StoredAttempt | None
            if number:
                stored = self._store.attempt(number)
            elif instead:
                stored = keep(self._store, planned.key, planned.task.input, instead)
            else:
                stored = self._dispatch(planned, stay, passage)
            if stay.container is None:  # Else a cell that shares the attempt needs this verdict.
                same_key.close()
            if stored is None:
                return None
            self._store.pin_attempt(
                run, Cell(planned.slot, stored.id, bool(number), planned.second_try)
            )
            passage.before_grading()
            graded = self._grade(run, planned.task, stored, stay, passage.seat)
            passage.graded(graded.outcome)
        self._store.pin_result(run, planned.slot, graded)
        if planned.task.repo and planned.task.split != "holdout":
            self._analyse(run, planned, stored, graded)
        with self._telling:
            self._watcher.finished(planned.slot, graded.outcome)
        return stored.attempt, graded

    def _grade(self, run: Run, task: Task, stored: StoredAttempt, stay: Stay, seat: Seat) -> Graded:
        attempt, whole = (
            stored.attempt,
            any(c.reads_transcript or c.is_statement for c in task.checks),
        )
        if self._store.is_damaged(stored.id, attempt, transcript=whole):
            return Graded(Outcome.GRADER_ERROR, detail=_DAMAGED)
        # An attempt is graded in the workspace that it was given, whatever the suite says now.
        given = self._masker.restored_input(stored.input, task.input)
        given = replace(given, vars=task.input.vars)  # which checks read, so they are today's
        return self._grader_of(run, task, seat).grade(replace(task, input=given), attempt, stay)

    def _grader_of(self, run: Run, task: Task, seat: Seat) -> Grader:
        """Only cells are put to the judge, so the proof before a run is free."""
        if (judge := self._judge) is None:
            return self._grader
        judge.run = run
        if not isinstance(judge.arm, ModelArm):
            return self._grader.judged_by(judge)
        if task.id in self._same_statements:
            judge = judge.asked_often(same_instructions=self._same_statements[task.id])
        return self._grader.judged_by(judge, seat.vacated)

    def _analyse(
        self, run: Run, planned: PlannedCell, stored: StoredAttempt, graded: Graded
    ) -> None:
        task = planned.slot.task
        if self._writer is None or (stored.id, graded.outcome) in self._store.analyses(run, task):
            return
        self._writer.run = run
        if text := analyse(self._writer, task, stored.attempt, graded):
            self._store.add_analysis(run, planned.slot, text)

    def _dispatch(self, planned: PlannedCell, stay: Stay, passage: Passage) -> StoredAttempt | None:
        """None if a limit forbids it."""
        arm = planned.arm
        assert arm is not None
        limited = arm.recorded is None
        if limited and not passage.admit():
            return None
        attempt = self._attempt(planned, arm, stay, passage)
        self._masker.learn(arm.secrets)  # they grow when a sign-in is renewed
        attempt = replace(attempt, detail=self._masker.shown(attempt.detail))
        attempt = replace(attempt, usage=self.prices.charge_arm(attempt.usage, arm.info))
        if limited:
            name = planned.task.step_arm or planned.slot.arm
            self._budget.spend(name, attempt, by_command=arm.info.states_its_cost)
            passage.paid(attempt.usage.cost)
        return keep(
            self._store, planned.key, planned.task.input, attempt, second_try=planned.second_try
        )

    def _mask_originals(self, task: Task, workspace: Workspace, paths: Iterable[str]) -> None:
        """A diff reads the old side from the clone or the built workspace, which stay whole."""
        base = self._workspaces.originals(task, workspace)
        with suppress(OSError, SandboxError):  # no reason to lose an attempt that is paid for
            for path in paths if base else ():
                if file := self._sandbox.read(Workspace(base=base), path):
                    self._store.keep_shown(file)

    def _attempt(self, planned: PlannedCell, arm: Arm, stay: Stay, passage: Passage) -> Attempt:
        task = replace(planned.task, input=self._masker.restored(planned.task.input))
        if task.step and self._masker.placeholders_in(task.input):
            return Attempt(task.input.prompt, failure=Outcome.SETUP_FAILURE, detail=_STEP_LOST)
        try:
            with passage.preparing():
                workspace = self._workspaces.for_arm(task).during(stay)
            timeout = attempt_timeout(task, arm)
            request = Request(
                task.id, task.input, workspace, planned.slot.repeat, timeout, task.step
            )
            request = replace(
                request, patience=self._patience, until_loaded=until_loaded(task, arm)
            )
            if planned.slot in self._same_system:
                request = replace(request, shared="")
            attempt = arm.dispatch(request, self._workspaces.sandbox_for(task))
            attempt = self._workspaces.without_output(task, attempt)
            self._mask_originals(task, workspace, attempt.changes)
            return attempt
        except Exception as error:  # an unknown fault is the harness's, never the arm's
            known = isinstance(error, FairtrialError)
            return Attempt(
                task.input.prompt,
                failure=Outcome.SETUP_FAILURE,
                detail=str(error) if known else f"fairtrial failed: {error!r}",
                stderr=error.output if isinstance(error, SetupFailed) else "",
            )
