from pathlib import Path

import fairtrial

EVOLVE = Path(__file__).resolve().parents[2] / "examples/evolve"


def test_each_dimension_has_tasks_to_race_on_and_tasks_held_out(tmp_path):
    suite = fairtrial.load(EVOLVE, store=tmp_path)
    covered = {(task.tags["topic"][0], task.split) for task in suite.tasks}
    assert covered == {(name, s) for name in suite.family.dimensions for s in ("dev", "holdout")}
