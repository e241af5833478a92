from fairtrial.cli.progress import progress
from fairtrial.core.outcome import Outcome
from fairtrial.core.run import Slot


def test_each_run_of_a_command_counts_its_own_cells(capsys):
    with progress() as watcher:
        for task in ("first", "second"):
            watcher.began(1, 0)
            watcher.finished(Slot(task, "arm", 0), Outcome.SUCCESS)
    lines = [line for line in capsys.readouterr().err.splitlines() if line.startswith("Cell")]
    assert lines == ["Cell 1/1: arm×first ✔", "Cell 1/1: arm×second ✔"]
