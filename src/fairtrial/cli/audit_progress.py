"""An audit's progress on standard error: one line redrawn on a terminal, a few lines elsewhere."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from fairtrial.auditing.model import AuditWatcher, TaskAudit
from fairtrial.cli.output import say
from fairtrial.cli.terminal import unguarded
from fairtrial.reporting.layout import counted

_MOST_LINES = 10
_CLEAR_LINE = "\r\x1b[K"


@contextmanager
def audit_progress() -> Iterator[AuditWatcher]:
    redraws = sys.stderr.isatty()
    try:
        yield _Progress(redraws)
    finally:
        if redraws:
            print(_CLEAR_LINE, end="", file=unguarded(sys.stderr), flush=True)


class _Progress(AuditWatcher):
    def __init__(self, redraws: bool) -> None:
        self._redraws = redraws
        self._total = self._done = self._probes = self._faulty = 0

    def began(self, tasks: int, stored: int) -> None:
        self._total = tasks - stored
        say(f"{counted(tasks, 'task')}: {stored:,} reused, {self._total:,} to audit")

    def finished(self, task: str, result: TaskAudit) -> None:
        self._done += 1
        self._probes += result.probes
        self._faulty += result.standing == "faulty"
        graded = counted(self._probes, "answer")
        line = f"Task {self._done}/{self._total}: {graded} graded, {self._faulty} faulty"
        if self._redraws:
            print(_CLEAR_LINE + line, end="", file=unguarded(sys.stderr), flush=True)
        elif self._done % max(1, self._total // _MOST_LINES) == 0:
            say(line)
