"""A run's summary, drawn by the report's own template.

That of a large run takes seconds, so another process draws it: a thread would slow every page.
"""

import gc
import json
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile
from threading import Lock
from typing import Any

from fairtrial import api
from fairtrial.campaigns.intermix_log import compared_with
from fairtrial.core.errors import FairtrialError
from fairtrial.core.run import Run
from fairtrial.reporting import html
from fairtrial.reporting.build import build_report
from fairtrial.reporting.html.explorer import change_since
from fairtrial.reporting.model import Report
from fairtrial.reporting.tallies import grouped

_MOST_AT_ONCE = 3000
"""The cells of a run whose summary a page waits for."""
_MOST_KEPT = 20
_MOST_BUILDING = 2
_INTO_TASKS = re.compile(r'href="#(?=[^"]*=)')
"""The report's links into its table of tasks. Any other text has its quotes escaped."""


LISTS = ("regressed", "fixed", "better", "worse", "sometimes")
"""The filters whose tasks only the statistics can tell."""

_templates = cache(html.templates)


@dataclass(frozen=True, slots=True)
class Summary:
    markup: str
    lists: list[tuple[str, str, str, Sequence[str]]]
    """One of `LISTS`, an arm, its baseline if it takes one, and the tasks."""

    def tasks(self, kind: str, arm: str, baseline: str) -> set[str]:
        """An empty name stands for any."""
        return {
            task
            for own, of, than, tasks in self.lists
            if own == kind and arm in ("", of) and baseline in ("", than)
            for task in tasks
        }


def draw_summary(suite: Path, store: Path, number: int) -> Summary:
    with api.open_store(suite, store) as opened:
        run = opened.run_numbered(number)
        report = build_report(opened, run, compared_with(opened, run, suite.parent))
    values = html.summary_values(report) | {"where": api.arguments_for(suite, store)}
    drawn = _templates().get_template("summary.html").render(values)
    return Summary(_INTO_TASKS.sub('href="attempts?', drawn), list(_lists(report)))


def _lists(report: Report) -> Iterator[tuple[str, str, str, Sequence[str]]]:
    changed = change_since(report)
    slots = (cell.slot for cell in report.cells)
    for (word, name), own in grouped(slots, lambda slot: (changed(slot), slot.arm)).items():
        if word:
            yield word, name, "", [slot.task for slot in own]
    for pair in report.comparisons:
        yield "better", pair.arm, pair.baseline, pair.better
        yield "worse", pair.arm, pair.baseline, pair.worse
    for name, arm in report.arms.items():
        yield "sometimes", name, "", [each.task for each in arm.sometimes]


class _Drawing:
    def __init__(self, suite: Path, store: Path, number: int) -> None:
        self._output = TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, suite, store, str(number)],
            stdin=subprocess.DEVNULL,
            stdout=self._output,
            start_new_session=True,  # Ctrl-C is for the viewer, which then ends this.
        )

    def result(self) -> Summary | None:
        if self._process.poll() is None:
            return None
        with self._output:
            self._output.seek(0)
            failure = {"error": "the summary could not be drawn; try `fairtrial report`"}
            drawn: dict[str, Any] = failure if self._process.returncode else json.load(self._output)
        if "error" in drawn:
            raise FairtrialError(drawn["error"])
        return Summary(**drawn)

    def end(self) -> None:
        self._process.kill()
        self._process.wait()
        self._output.close()


class Summaries:
    """Each is kept until the store changes, as a label or a look at the holdout changes it too."""

    def __init__(self, suite: Path, store: Path) -> None:
        self._place = (suite, store)
        self._lock = Lock()
        self._kept: dict[int, tuple[str, Summary]] = {}
        self._drawing: dict[int, tuple[str, _Drawing]] = {}

    def of(self, run: Run, cells: int, revision: str, *, since: str = "") -> Summary | None:
        """None while it is being drawn.

        A page that has waited `since` a revision takes that one's, or a store that is being
        written to would keep it waiting for ever.
        """
        if cells <= _MOST_AT_ONCE:
            return draw_summary(*self._place, run.number)
        with self._lock:
            self._collect()
            drawn_at, summary = self._kept.get(run.number, (None, None))
            if drawn_at in (revision, since):
                return summary
            if run.number not in self._drawing and len(self._drawing) < _MOST_BUILDING:
                self._drawing[run.number] = (since or revision, _Drawing(*self._place, run.number))
        return None

    def close(self) -> None:
        with self._lock:
            while self._drawing:
                self._drawing.popitem()[1][1].end()

    def _collect(self) -> None:
        for number in list(self._drawing):
            revision, drawing = self._drawing.pop(number)
            if (summary := drawing.result()) is None:
                self._drawing[number] = (revision, drawing)
                continue
            self._kept[number] = (revision, summary)
            if len(self._kept) > _MOST_KEPT:
                del self._kept[next(iter(self._kept))]


def _main(suite: str, store: str, number: str) -> None:
    gc.disable()  # Cells live to the end, and searching them for cycles can double the time.
    try:
        drawn = asdict(draw_summary(Path(suite), Path(store), int(number)))
    except FairtrialError as error:
        drawn = {"error": str(error)}
    json.dump(drawn, sys.stdout)


if __name__ == "__main__":
    _main(*sys.argv[1:])
