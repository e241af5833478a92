"""CPU time to build and draw the report of a large made-up run, without reading a store."""

import random
import time
from collections.abc import Sequence
from typing import cast

from fairtrial.core.attempt import ArmInfo
from fairtrial.core.grade import Finding, Grade
from fairtrial.core.outcome import Outcome
from fairtrial.core.run import Cell, Graded, Plan, Run, Slot, TaskInfo
from fairtrial.reporting import text_format
from fairtrial.reporting.build import build_report
from fairtrial.store import Store

ARMS = {"raw": ArmInfo(kind="replay", baseline=True), "guided": ArmInfo(kind="replay")}


class HeldCells:
    def __init__(self, *runs: Sequence[Cell]) -> None:
        self._runs = runs

    def cells(self, run: Run) -> Sequence[Cell]:
        return self._runs[run.number]


def made_up_cells(plan: Plan, seed: int) -> list[Cell]:
    results = [Graded(Outcome.NO_PROGRESS)]
    for passed, outcome in ((True, Outcome.SUCCESS), (False, Outcome.PARTIAL)):
        grade = Grade("tests", "tests", True, False, 1, Finding.of(passed))
        results.append(Graded(outcome, float(passed), grades=[grade]))
    draw = random.Random(seed)
    slots = [Slot(task, arm, 0) for task in plan.tasks for arm in plan.arms]
    return [Cell(slot, seed, graded=draw.choice(results)) for slot in slots]


def main() -> None:
    for count in (5_000, 50_000):
        tasks = {
            f"t{n}": TaskInfo(f"t{n}", tags={"kind": [f"k{n % 4}"], "feature": [f"f{n % 100}"]})
            for n in range(count)
        }
        plan = Plan("large", "bubblewrap", ARMS, tasks)
        earlier, run = (Run(n, f"run-{n}", "", "complete", None, plan) for n in (0, 1))
        store = cast(Store, HeldCells(made_up_cells(plan, 0), made_up_cells(plan, 1)))
        start = time.process_time()
        text_format.render(build_report(store, run, earlier))
        print(f"{count * len(ARMS):>7,} cells: {time.process_time() - start:.2f} s of CPU")


if __name__ == "__main__":
    main()
