"""Times the whole `fairtrial report` on stores of 100,000 made-up attempts.

python -m benchmarks.report [FOLDER]

Filling the stores takes far longer than reporting them; a FOLDER keeps them for the next time.
"""

import random
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import FAIRTRIAL, timed
from fairtrial.core.attempt import ArmInfo, Attempt, Usage
from fairtrial.core.grade import Finding, Grade
from fairtrial.core.outcome import Outcome
from fairtrial.core.run import Cell, Graded, Plan, Slot, TaskInfo
from fairtrial.core.task import Start, TaskInput
from fairtrial.store import Store

ATTEMPTS = 100_000
ARMS = {
    "raw": ArmInfo("model", "m", baseline=True),
    "guided": ArmInfo("model", "m", skills=["guide"], skill_version="1"),
}
PRICE = {"input": 3.0, "output": 15.0}


def made_up_cell(store: Store, slot: Slot, draw: random.Random) -> Cell:
    """Each has a usage and a finding of its own, as when no two answers are alike."""
    read, written = draw.randrange(100, 900), draw.randrange(20, 900)
    usage = Usage("m", read, written, cost=(3 * read + 15 * written) / 1e6, price=PRICE)
    attempt = Attempt("prompt", "reply", usage=usage, seconds=draw.random())
    stored = store.add_attempt(repr(slot), TaskInput("prompt", Start()), attempt)
    if draw.random() < 0.05:
        return Cell(slot, stored.id, graded=Graded(Outcome.NO_PROGRESS, detail="an empty reply"))
    passed = draw.random() < 0.6
    detail = "7 of 7" if passed else f"6 of 7; assert {read} == {written}"
    finding = Finding(passed, 1.0 if passed else 6 / 7, detail, cpu_seconds=draw.random())
    number = store.add_finding(repr(slot), finding)
    grades = [Grade("tests", "tests", True, False, 1.0, finding, number)]
    outcome, why = (Outcome.SUCCESS, "") if passed else (Outcome.PARTIAL, f"tests: {detail}")
    return Cell(slot, stored.id, graded=Graded(outcome, finding.score, why, grades=grades))


def fill(folder: Path, task_count: int) -> None:
    """Two runs, so that the report has an earlier one to compare. A tenth of the cells differ."""
    tasks = {
        f"t{n}": TaskInfo(f"t{n}", tags={"kind": [f"k{n % 4}"], "feature": [f"f{n % 100}"]})
        for n in range(task_count)
    }
    repeats = range(ATTEMPTS // task_count // len(ARMS))
    slots = [Slot(task, arm, repeat) for task in tasks for arm in ARMS for repeat in repeats]
    draw, cells = random.Random(0), {}
    with Store(folder, "fairtrial.yaml", write=True) as store:
        for _ in range(2):
            run = store.start_run(None, Plan("large", "bubblewrap", ARMS, tasks), slots)
            for slot in slots:
                if slot in cells and draw.random() < 0.9:
                    cell = replace(cells[slot], reused=True)
                else:
                    cell = cells[slot] = made_up_cell(store, slot, draw)
                store.pin_attempt(run, cell)
                store.pin_result(run, slot, cell.graded)
            store.end_run(run, "complete", None)


def main(folder: Path) -> None:
    for tasks in (500, 50_000):
        store = folder / f"{tasks}-tasks"
        if not store.exists():
            # Apart, as a child's peak memory is at least what its parent held.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(fill, store, tasks).result()
        for form in ("text", "json"):
            took = timed([FAIRTRIAL, "report", "--store", store, "--format", form], 3)
            print(f"{ATTEMPTS:,} attempts on {tasks:>6,} tasks, {form}: {took}", flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
