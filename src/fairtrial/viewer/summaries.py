"""A run's summary, drawn by the report's own template."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from fairtrial import api
from fairtrial.campaigns.intermix_log import compared_with
from fairtrial.core.run import Run
from fairtrial.reporting import html
from fairtrial.reporting.build import build_report
from fairtrial.reporting.html.explorer import change_since
from fairtrial.reporting.model import Report
from fairtrial.reporting.tallies import grouped
from fairtrial.viewer.site import Site

_MOST_AT_ONCE = 3000
"""The cells of a run whose summary a page waits for."""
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


def summary_of(site: Site, run: Run, cells: int, revision: str, since: str) -> Summary | None:
    """None while it is being drawn."""
    work = partial(draw_summary, site.suite, site.store, run.number)
    if cells <= _MOST_AT_ONCE:
        return work()
    return site.slow.result(("summary", run.number), work, revision, since)
