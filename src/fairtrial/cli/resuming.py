"""An unfinished campaign: a terminal asks what to do with it, and elsewhere it is resumed."""

import sys

from fairtrial import api
from fairtrial.cli.output import say


def starts_fresh(suite: api.Suite) -> bool:
    state = _unfinished(suite)
    if state is None:
        return False
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        say(f"{state} Resuming it; --fresh starts over.")
        return False
    say(state)
    while True:
        print("Resume it, or start fresh? [R/f] ", end="", file=sys.stderr, flush=True)
        answer = sys.stdin.readline().strip().lower()
        if "resume".startswith(answer):
            return False
        if "fresh".startswith(answer) or answer == "start fresh":
            return True


def _unfinished(suite: api.Suite) -> str | None:
    """How far the suite's last campaign came, if it did not reach its end."""
    if not any(task.repo for task in suite.tasks) or not (suite.store / "store.db").exists():
        return None
    with api.open_store(suite.path, suite.store) as store:
        last = store.previous_run()
        if last is None or last.status not in ("stopped", "interrupted"):
            return None
        cells = store.cells(last)
    done = sum(cell.graded is not None for cell in cells)
    return f"Campaign '{last.name}' is unfinished: {done:,} of {len(cells):,} cells are done."
