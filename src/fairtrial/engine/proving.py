"""The quick proof that a run makes of its checks, before anything is dispatched."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from fairtrial.core.audit import HELD_OUT, AuditFinding, Code, ProofState, held_out, void_tasks
from fairtrial.core.errors import InputError, Problem
from fairtrial.core.run import Notice, Plan
from fairtrial.core.task import Task
from fairtrial.core.text import some_of
from fairtrial.core.threads import for_each
from fairtrial.engine.cells import PlannedCell, chains
from fairtrial.engine.options import RunOptions, Watcher
from fairtrial.engine.scenarios import after_good_steps
from fairtrial.grading.attack_gaps import attack_gaps, kinds_in
from fairtrial.grading.grader import Grader
from fairtrial.grading.proof import Proof, keep_faults, known_faults, prove, task_key
from fairtrial.sandbox import enough_to_fill
from fairtrial.store import Store
from fairtrial.workspaces.workspaces import Workspaces


class Prover:
    def __init__(self, store: Store, grader: Grader, announce: Callable[[int], None]) -> None:
        self._store = store
        self._grader = grader
        self._announce = announce

    def proven(
        self, plan: Plan, tasks: Sequence[Task], jobs: int, abort: Callable[[], None]
    ) -> Plan:
        """The plan, with each task's state and a notice for each kind of fault."""
        warned = self._forewarnings(tasks, jobs, abort)
        proofs = self.proofs(tasks, jobs, abort)
        faults = [
            held_out(fault) if task.split == "holdout" else fault
            for task in tasks
            for fault in _faults(proofs[task.id])
        ]
        states = {
            task.id: replace(
                plan.tasks[task.id],
                proof=_state(task, proofs[task.id]),
                not_attacked=kinds_in(attack_gaps(task, confined=self._grader.confined)),
            )
            for task in tasks
        }
        notices = [
            *_fault_notices(faults),
            *_not_run_notices(tasks, proofs),
            *warned,
            *plan.notices,
        ]
        return replace(plan, tasks={**plan.tasks, **states}, faults=faults, notices=notices)

    def _forewarnings(
        self, tasks: Sequence[Task], jobs: int, abort: Callable[[], None]
    ) -> list[Notice]:
        """Runs each repo's tests as they are before any arm, and gives one notice of each kind."""
        tried = [t for t in tasks if not t.earlier and any(c.validates_repo for c in t.checks)]
        found: dict[str, list[tuple[str, str]]] = {}

        def work(task: Task) -> None:
            found[task.id] = self._grader.forewarnings(task)

        if tried:
            for_each(tried, work, min(jobs, len(tried)), abort)
        alike: dict[str, dict[str, str]] = {}
        # A message may quote hidden tests, so a dev task is the example where there is one.
        for task in sorted(tried, key=lambda task: task.split == "holdout"):
            for code, message in found[task.id]:
                shown = (
                    f"{code}; its details are {HELD_OUT}" if task.split == "holdout" else message
                )
                alike.setdefault(code, {})[task.id] = shown
        return [Notice(code, _in_tasks(messages)) for code, messages in alike.items()]

    def proofs(
        self, tasks: Sequence[Task], jobs: int, abort: Callable[[], None]
    ) -> dict[str, Proof]:
        proofs: dict[str, Proof] = {}
        unseen: list[tuple[Task, str]] = []
        for task in after_good_steps(tasks, self._grader.tree):
            if task.repo and not (task.good or task.bad):
                proofs[task.id] = Proof()  # Its cell says if validation passed before the arm came.
                continue
            key = task_key(task, self._grader)
            if (known := known_faults(self._store, key)) is None:
                unseen.append((task, key))
            else:
                proofs[task.id] = Proof(known)

        def work(item: tuple[Task, str]) -> None:
            task, key = item
            proof = proofs[task.id] = prove(task, self._grader)
            if not proof.not_run:
                keep_faults(self._store, key, proof.findings)

        if unseen:
            self._announce(len(unseen))
            for_each(unseen, work, min(jobs, len(unseen)), abort)
        return proofs


def proven_cells(
    cells: Sequence[PlannedCell],
    store: Store,
    workspaces: Workspaces,
    options: RunOptions,
    watcher: Watcher,
) -> tuple[list[PlannedCell], list[Notice]]:
    """`--proven`: those of the sound tasks, and a notice of the tasks that were left out."""
    tasks = list({planned.task.id: planned.task for planned in cells}.values())
    sandbox = workspaces.sandbox
    grader, most = Grader(store, workspaces), enough_to_fill(sandbox)
    workspaces.require_tools(tasks)
    prover = Prover(store, grader, watcher.proving)
    proofs = prover.proofs(tasks, min(options.jobs or most, most), sandbox.close)
    void = void_tasks(finding for proof in proofs.values() for finding in proof.findings)
    for chain in chains(cells):  # a sound step cannot do without those before it
        last = max((n for n, c in enumerate(chain) if c.task.id not in void), default=0)
        void -= {planned.task.id for planned in chain[:last]}
    if not void:
        return list(cells), []
    what = "that doing nothing passes or whose good answer fails"
    mend = "`fairtrial audit` says how to mend them"
    if len(void) == len(tasks):
        raise InputError(Problem(f"--proven leaves no task, as each is one {what}; {mend}"))
    names = some_of([task.id for task in tasks if task.id in void])
    message = f"--proven left out {len(void):,} of {len(tasks):,} tasks {what} ({names}); {mend}"
    return [c for c in cells if c.task.id not in void], [Notice("void_left_out", message)]


def _in_tasks(messages: dict[str, str]) -> str:
    first, *others = messages
    more = f". Also in {some_of(others)}" if others else ""
    return f"in task '{first}', {messages[first]}{more}"


def _faults(proof: Proof) -> list[AuditFinding]:
    return [finding for finding in proof.findings if finding.severity == "fault"]


def _state(task: Task, proof: Proof) -> ProofState:
    if _faults(proof):
        return "faulty"
    return "proven" if task.good and not proof.not_run else "unproven"


def _fault_notices(faults: Sequence[AuditFinding]) -> Iterator[Notice]:
    for code in Code:
        if alike := [fault for fault in faults if fault.code is code]:
            first, others = alike[0], len({fault.task for fault in alike}) - 1
            check = f", check '{first.check}'" if first.check else ""
            more = f". Also in {others} more task(s), which `fairtrial audit` lists" * bool(others)
            cause = f"{first.detail.rstrip('.')}. To fix: {first.fix.rstrip('.')}"
            yield Notice(code.value, f"{code} in task '{first.task}'{check}: {cause}{more}")


def _not_run_notices(tasks: Sequence[Task], proofs: dict[str, Proof]) -> Iterator[Notice]:
    if stuck := [task for task in tasks if proofs[task.id].not_run]:
        first = min(stuck, key=lambda task: task.split == "holdout")
        cause = proofs[first.id].not_run[0]
        if first.split == "holdout":  # A check's error may quote the good answer.
            cause = f"{HELD_OUT}; `fairtrial audit --show-holdout` says why"
        message = f"the checks of {len(stuck)} task(s), such as '{first.id}', could not be tested"
        yield Notice("proof_not_run", f"{message}: {cause}")
