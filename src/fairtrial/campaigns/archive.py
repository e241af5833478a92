"""A campaign's results and learnings, as files to keep beside the suite."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Literal

from fairtrial.campaigns.intermix_log import log_text
from fairtrial.core.errors import FairtrialError
from fairtrial.core.keys import digest
from fairtrial.core.outcome import Outcome, Verdict
from fairtrial.core.run import Cell, Run
from fairtrial.core.text import some_of
from fairtrial.reporting.clusters import labeller
from fairtrial.reporting.layout import clip, counted
from fairtrial.reporting.markdown_format import escaped
from fairtrial.reporting.model import Grid, GridLine, Report
from fairtrial.reporting.tallies import grouped
from fairtrial.reporting.text.matrix import tally
from fairtrial.store import Store
from fairtrial.suite.reading import shown

_LISTED = 20
_FIXES = {
    Outcome.SETUP_FAILURE: "Mend the repo's `url`, `ref` or `setup`; the agent never started.",
    Outcome.PROVIDER_ERROR: "Check the provider's key and quota, then run again.",
    Outcome.TIMEOUT: "See whether the agent was stuck or still working; if working, allow longer.",
    Outcome.CONTEXT_LIMIT: "Have the agent read less at a time, or compact its history sooner.",
    Outcome.CONTENT_FILTER: "Reword what the provider's filter objects to, or change provider.",
    Outcome.CRASH: "Reproduce the crash from the attempt's standard error.",
    Outcome.TOOL_FAILURE: "Mend the error that made the agent exit.",
    Outcome.NO_PROGRESS: "Read why the agent changed nothing: permissions, or an unclear prompt.",
    Outcome.PARTIAL: "Have the agent run the repo's tests before it finishes.",
    Outcome.GRADER_ERROR: "Mend the check that could not run, then regrade.",
}


def learnings(report: Report) -> str:
    run = report.run
    lines = [f"# Learnings from {_text(run.name)}", "", f"Started {run.started}; {run.status}."]
    if run.stop_reason:
        lines.append(_text(run.stop_reason))
    lines += [f"{_text(w.message)}." for w in report.warnings if w.code == "too_few_counted"]
    for title, items, otherwise in (
        ("What worked", _worked(report), "No cell passed."),
        ("Failure patterns and causes", _patterns(report), "No cell failed."),
        ("Suggested fixes", _fixes(report), "The results suggest none."),
        ("Repos or tasks to add or drop", _coverage(report), "The results suggest no change."),
    ):
        lines += ["", f"## {title}", "", *(list(items) or [otherwise])]
    return "\n".join(lines) + "\n"


def _worked(report: Report) -> Iterator[str]:
    label = labeller(report.cells, report.plan)
    for arm, summary in report.arms.items():
        excluded = f"; {summary.excluded:,} excluded" if summary.excluded else ""
        cells = counted(summary.attempts - summary.excluded, "cell")
        yield f"- {_text(arm)} passed {summary.correct:,} of {cells}{excluded}."
    passed = [cell for cell in report.cells if cell.verdict is Verdict.CORRECT]
    for lead, again in (("Passed", False), ("Passed at the second try", True)):
        if names := [label(cell.slot) for cell in passed if cell.second_try == again]:
            yield f"- {lead}: {_names(names)}."
    if report.delta and report.delta.fixed:
        yield f"- Fixed since {_text(report.delta.against)}: {_names(report.delta.fixed)}."
    for cell in passed:
        if cell.analysis:
            yield f"- {_text(label(cell.slot))}: {_text(cell.analysis)}"


def _patterns(report: Report) -> Iterator[str]:
    label = labeller(report.cells, report.plan)
    left = {label(cell.slot): cell for cell in _failures(report)}
    for cluster in report.clusters:
        size = counted(len(cluster.cells), "cell")
        yield f"- **{cluster.outcome}**, {size}: {_text(cluster.signature)}"
        for name in cluster.cells:
            cell = left.pop(name, None)
            yield f"  - {_text(name)}" + (
                f": {_text(cell.analysis)}" if cell and cell.analysis else ""
            )
    for name, cell in left.items():
        if cell.graded:
            yield f"- **{cell.graded.outcome}**, {_text(name)}: {_text(cell.graded.detail)}"
        if cell.analysis:
            yield f"  - {_text(cell.analysis)}"


def _fixes(report: Report) -> Iterator[str]:
    if report.delta and report.delta.regressed:
        since, names = _text(report.delta.against), _names(report.delta.regressed)
        yield f"- Start with what changed since {since}, where these passed: {names}."
    label = labeller(report.cells, report.plan)
    kinds = grouped(_failures(report), lambda cell: cell.graded.outcome if cell.graded else None)
    for outcome, cells in sorted(kinds.items(), key=lambda kind: -len(kind[1])):
        if outcome:
            yield f"- **{outcome}** in {_names(label(c.slot) for c in cells)}. {_FIXES[outcome]}"


def _coverage(report: Report) -> Iterator[str]:
    for arm, grid in report.matrix.items():
        lead = f"- {_text(arm)}: " if len(report.matrix) > 1 else "- "
        yield from (lead + advice for advice in _grid_advice(grid))


def _grid_advice(grid: Grid) -> Iterator[str]:
    for kind, lines in (("repo", grid.repos), ("task", grid.tasks)):
        for line in lines:
            if advice := _line_advice(line):
                yield f"The {kind} {_text(line.name)}, {tally(line)}: {advice}."
    if unproven := [f"{s.repo}:{s.task}" for s in grid.squares if s.passed_before]:
        yield f"Add a `test_patch` to {_names(unproven)}: validation passed before the agent came."
    if missing := [f"{s.repo}:{s.task}" for s in grid.squares if not s.outcomes]:
        yield f"Not run, so still unknown: {_names(missing)}."


def _line_advice(line: GridLine) -> str | None:
    if not line.counted:
        return "mend it or drop it" if line.excluded else None
    if line.passed == line.counted:
        return "it finds no fault, so add a harder one" if line.counted > 1 else None
    if not line.passed:
        return "check that it can be passed at all, and drop it if not"
    return "it tells passes from failures, so add more like it"


def _failures(report: Report) -> Sequence[Cell]:
    return [cell for cell in report.cells if cell.verdict is not Verdict.CORRECT]


def _names(names: Iterable[str]) -> str:
    return some_of([_text(name) for name in names], _LISTED)


def _text(text: str) -> str:
    """One line that Markdown shows as it is."""
    return re.sub(r"^(\d*)([#+.)-])", r"\1\\\2", escaped(clip(text, 4000)))


_LONGEST_NAME = 50
_WRITTEN = ".written"
"""The digests of what was written to a folder. A file with any other digest is the user's."""


@dataclass(frozen=True, slots=True)
class Archived:
    path: Path
    state: Literal["written", "unchanged"]
    spared: Path | None = None
    """The edited file that `path` was written beside."""

    def __str__(self) -> str:
        kept = f"; {self.spared.name} has been edited, and stays as it is" if self.spared else ""
        return f"{shown(self.path)}: {self.state}{kept}"


def archive_run(store: Store, run: Run, report: Report, beside: Path) -> list[Archived]:
    folder = beside / "campaigns" / folder_name(run.name)
    files = {"results.jsonl": log_text(store, run), "learnings.md": learnings(report)}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        return [_keep(folder / name, text.encode()) for name, text in files.items()]
    except OSError as error:
        raise FairtrialError(f"cannot write to {shown(folder)}: {error.strerror}") from None


def folder_name(name: str) -> str:
    """One path component. A name that had to change gets a suffix, so that no two collide."""
    safe = re.sub(r"[^\w .+@=,-]+", "-", name).strip(" .-")[:_LONGEST_NAME]
    if safe and safe == name:
        return name
    return f"{safe or 'run'}-{digest(name.encode(errors='backslashreplace'))[:6]}"


def _keep(wanted: Path, data: bytes) -> Archived:
    record = wanted.with_name(_WRITTEN)
    ours = record.read_text("ascii", "replace").split() if record.exists() else []
    path, numbers = wanted, count(2)
    while os.path.lexists(path):
        held = path.read_bytes() if path.is_file() and not path.is_symlink() else None
        if held == data or (held is not None and digest(held) in ours):
            break
        if digest(data) in ours:  # the user's edits are on top of this very text
            return Archived(path, "unchanged")
        path = wanted.with_stem(f"{wanted.stem}-{next(numbers)}")
    spared = None if path == wanted else wanted
    if path.exists() and path.read_bytes() == data:
        return Archived(path, "unchanged", spared)
    _replace(path, data)
    _replace(record, "".join(f"{one}\n" for one in sorted({*ours, digest(data)})).encode())
    return Archived(path, "written", spared)


def _replace(path: Path, data: bytes) -> None:
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
