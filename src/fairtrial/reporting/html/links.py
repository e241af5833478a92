"""Addresses within the page, and the failures that link to their attempts."""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlencode

from fairtrial.core.outcome import Verdict
from fairtrial.core.run import Cell
from fairtrial.core.text import without_colour
from fairtrial.reporting.clusters import causes, labeller
from fairtrial.reporting.evidence import withheld
from fairtrial.reporting.layout import clip, printable
from fairtrial.reporting.model import Report


def task_link(task: str, arm: str | None = None, repeat: int | None = None) -> str:
    """The address of a task's attempts."""
    return _address(task=task, arm=arm, repeat=repeat)


def listing_link(only: str, arm: str | None = None, baseline: str | None = None) -> str:
    """The address of the task table, narrowed by one of its filters."""
    return _address(only=only, of=arm, than=baseline)


def _address(**parts: object) -> str:
    return "#" + urlencode({k: printable(str(v)) for k, v in parts.items() if v is not None})


@dataclass(frozen=True, slots=True)
class Failures:
    ending: str
    error: str | None
    """None for holdout tasks, since an error quotes its attempt."""
    entries: Sequence[tuple[str, str]]
    """Each cell's name and address."""


def failures(report: Report, *, show_holdout: bool = False) -> list[Failures]:
    """By cause, also one that a single cell has. Holdout cells would share a dev cell's error."""
    label = labeller(report.cells, report.plan)
    parts: dict[bool, list[Cell]] = {False: [], True: []}
    for cell in report.cells:
        parts[not show_holdout and withheld(cell, report.plan)].append(cell)
    found: dict[tuple[str, str | None], list[tuple[str, str]]] = {}
    details = {cell.slot: cell.graded.detail for cell in report.cells if cell.graded}
    for hidden, cells in parts.items():
        for (outcome, error), slots in causes(cells, report.plan).items():
            if len(said := {details[slot] for slot in slots}) == 1:  # so it needs no stand-ins
                error = clip(without_colour(said.pop()), 400)
            ending = "wrong" if outcome.verdict is Verdict.WRONG else outcome.replace("_", " ")
            entries = found.setdefault((ending, None if hidden else error), [])
            entries += [(label(slot), task_link(*slot)) for slot in slots]
    return [
        Failures(ending, error, sorted(entries) if error is None else entries)
        for (ending, error), entries in found.items()
    ]
