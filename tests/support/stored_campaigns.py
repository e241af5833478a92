"""Campaigns put straight into a project's store, for tests of what reads them."""

from fairtrial.core.attempt import ArmInfo, Attempt
from fairtrial.core.outcome import Outcome
from fairtrial.core.run import Cell, Graded, Plan, Slot, TaskInfo
from fairtrial.core.task import TaskInput
from fairtrial.store import Store


def campaign(project, results, *, name=None, status="complete", arms=("mine",), again=(), notes=()):
    """`results` maps "repo:task" to "outcome detail" or None. A like result reuses its attempt."""
    tasks = {}
    for cell in results:
        repo, task = cell.split(":")
        tasks[cell] = TaskInfo(cell, repo=repo, name=task)
    plan = Plan("demo", "bubblewrap", {arm: ArmInfo("command") for arm in arms}, tasks)
    slots = [Slot(cell, arm, 0) for cell in results for arm in arms]
    with Store(project.folder / ".fairtrial", "fairtrial.yaml", write=True) as store:
        run = store.start_run(name, plan, slots)
        for slot in slots:
            if result := results[slot.task]:
                outcome, _, detail = result.partition(" ")
                key, attempt = f"{slot} {result}", Attempt("p", exit_code=0, seconds=1.5)
                number = store.reusable_attempt(key)
                number = number or store.add_attempt(key, TaskInput("p"), attempt).id
                store.pin_attempt(run, Cell(slot, number, second_try=slot.task in again))
                store.pin_result(run, slot, Graded(Outcome(outcome), detail=detail))
                if slot.task in notes:
                    store.add_analysis(run, slot, notes[slot.task])
        store.end_run(run, status, None)
