"""Stored runs that between them fill every plot of the HTML report."""

from fairtrial.core.attempt import ArmInfo, Attempt, Usage
from fairtrial.core.outcome import Outcome
from fairtrial.core.run import Cell, Graded, Plan, Slot, TaskInfo
from fairtrial.core.task import TaskInput
from fairtrial.store import Store

_OUTCOMES = {
    "+": Outcome.SUCCESS,
    "-": Outcome.PARTIAL,
    "a": Outcome.NO_PROGRESS,
    "f": Outcome.TIMEOUT,
    "x": Outcome.PROVIDER_ERROR,
}


def skill_run(project, version, results, costs=(), tags=("easy", "hard"), free=""):
    """`results` gives each arm a sign per task. The first arm is the baseline of the rest."""
    baseline, *others = results
    arms = {baseline: ArmInfo("command", baseline=True)}
    arms |= {arm: ArmInfo("command", skills=["slugs"], skill_version=version) for arm in others}
    tasks = {
        f"t{n}": TaskInfo(f"t{n}", tags={"kind": [tags[n % len(tags)]]})
        for n in range(len(results[baseline]))
    }
    signs = {
        Slot(task, arm, 0): sign
        for arm in arms
        for task, sign in zip(tasks, results[arm], strict=True)
    }
    with Store(project.folder / ".fairtrial", "fairtrial.yaml", write=True) as store:
        run = store.start_run(None, Plan("slugs", "bubblewrap", arms, tasks), list(signs))
        for slot, sign in signs.items():
            key = f"{slot} {sign} {arms[slot.arm].skill_version}"
            cost = None if sign in free else dict(costs).get(slot.arm)
            attempt = Attempt("Question", usage=Usage(cost=cost))
            number = store.reusable_attempt(key)
            number = number or store.add_attempt(key, TaskInput("Question"), attempt).id
            store.pin_attempt(run, Cell(slot, number))
            store.pin_result(run, slot, Graded(_OUTCOMES[sign], score=float(sign == "+")))
        store.end_run(run, "complete", None)
