"""Progress on standard error: a bar on a terminal, plain lines elsewhere."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from fairtrial.cli.output import say
from fairtrial.cli.terminal import unguarded
from fairtrial.core.outcome import Outcome, Verdict
from fairtrial.core.run import Slot
from fairtrial.engine.options import Watcher
from fairtrial.reporting.layout import counted
from fairtrial.suite.loader import Suite

_CELLS_PER_LINE = 5
_MOST_LINES = 100


@contextmanager
def progress(suite: Suite | None = None) -> Iterator[Watcher]:
    watcher = _Bar(suite) if sys.stderr.isatty() else _Lines(suite)
    try:
        yield watcher
    finally:
        watcher.close()


class _Lines(Watcher):
    def __init__(self, suite: Suite | None) -> None:
        tasks = suite.tasks if suite else ()
        self._in_repos = {task.id: f"{task.repo}×{task.name}" for task in tasks if task.repo}
        self._several_arms = suite is not None and len(suite.arms) > 1
        self._total = self._done = 0
        self._recent: list[str] = []

    def warned(self, message: str) -> None:
        say(f"warning: {message}")

    def building(self, what: str) -> None:
        say(what)

    def proving(self, tasks: int) -> None:
        say(f"Testing the checks of {counted(tasks, 'new or edited task')}")

    def began(self, cells: int, stored: int) -> None:
        self.close()  # a command may make several runs
        self._total, self._done = cells, 0
        say(f"{counted(cells, 'cell')}: {stored:,} reused, {cells - stored:,} to dispatch")

    def finished(self, slot: Slot, outcome: Outcome) -> None:
        self._done += 1
        mark = "✔" if outcome is Outcome.SUCCESS else f"✖ ({outcome})"
        self._recent.append(f"{self._label(slot)} {mark}")
        thinned = 0 if self._in_repos else self._total // _MOST_LINES
        if len(self._recent) >= max(_CELLS_PER_LINE, thinned):
            self.close()

    def _label(self, slot: Slot) -> str:
        if slot.task not in self._in_repos:
            return f"{slot.arm}×{slot.task}"
        return self._in_repos[slot.task] + f" [{slot.arm}]" * self._several_arms

    def close(self) -> None:
        if self._recent:
            latest = " | ".join(self._recent[-_CELLS_PER_LINE:])
            say(f"Cell {self._done}/{self._total}: {latest}")
            self._recent.clear()


class _Bar(_Lines):
    def __init__(self, suite: Suite | None) -> None:
        from rich import progress as bars
        from rich.console import Console

        super().__init__(suite)
        self._verdicts: Counter[Verdict] = Counter()
        self._bar = bars.Progress(
            bars.BarColumn(20),
            bars.MofNCompleteColumn(),
            bars.TimeElapsedColumn(),
            bars.TextColumn("{task.description}"),
            console=Console(file=unguarded(sys.stderr)),
            transient=True,
            redirect_stdout=False,
        )
        self._row = self._bar.add_task("")

    def began(self, cells: int, stored: int) -> None:
        super().began(cells, stored)
        self._verdicts.clear()
        self._bar.update(self._row, total=cells, completed=0)
        self._bar.start()

    def finished(self, slot: Slot, outcome: Outcome) -> None:
        self._verdicts[outcome.verdict] += 1
        tally = ", ".join(f"{n} {verdict}" for verdict in Verdict if (n := self._verdicts[verdict]))
        self._bar.update(self._row, advance=1, description=tally)

    def close(self) -> None:
        self._bar.stop()
