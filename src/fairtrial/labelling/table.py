"""Labels in a table: a sample written out to be filled in, and any table read back."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fairtrial.core.errors import FairtrialError, Problem
from fairtrial.core.label import Label
from fairtrial.core.run import Run
from fairtrial.core.text import both_ends
from fairtrial.labelling.blind import blind_view
from fairtrial.labelling.naming import Attempts, refusal, ruling_of, statement_of
from fairtrial.labelling.sample import LabelSample, origin_of
from fairtrial.reporting.csv_format import csv_text
from fairtrial.reporting.exposure import record_look
from fairtrial.reporting.layout import counted
from fairtrial.store import Store
from fairtrial.suite.document import Problems
from fairtrial.suite.reading import ending, refuse
from fairtrial.suite.records import Record, read_records
from fairtrial.suite.sheets import column_name, read_rows
from fairtrial.suite.workbooks import read_sheet

_LONGEST_CELL = 15_000
"""Excel's cells hold 32,767 UTF-16 units, and a character may take two."""
_NAMES = {
    "label": ("label", "ruling", "verdict", "pass/fail", "passed", "pass"),
    "task": ("task", "task id", "task_id", "id"),
    "check": ("check", "check id", "check_id"),
    "note": ("note", "notes", "comment", "comments"),
    **{name: (name,) for name in ("arm", "repeat", "run", "repo", "sample", "statement")},
}
"""Each column's usual names, the best first."""
_COLUMNS = [name for names in _NAMES.values() for name in names]


@dataclass(frozen=True, slots=True)
class Recorded:
    labels: Sequence[Label]
    warnings: Sequence[str] = ()


def write_sample(sample: LabelSample, file: Path, size: int, *, statements: bool) -> int:
    """Returns the number of rows. What no cell can hold goes in a folder beside the file."""
    if ending(file) != ".csv":
        raise FairtrialError(f"the sample is written as CSV, so end {file} in .csv")
    if file.exists():
        raise FairtrialError(f"{file} exists and may hold labels; choose another name")
    folder, left = file.with_name(f"{file.stem}-files"), sample.left(size, statements=statements)
    if not left:
        return 0
    record_look(sample.store, sample.run, (drawn.cell.slot.task for drawn, _ in left), "label")

    def fitted(text: str, name: str) -> str:
        if len(text) <= _LONGEST_CELL:
            return text
        folder.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8", "backslashreplace")
        return f"(the whole text is in {folder / name})\n{both_ends(text, _LONGEST_CELL)}"

    rows = [["sample", "check", "label", "note", "statement", "prompt", "work"]]
    for drawn, lacking in left:
        view = blind_view(drawn, sample.store.attempt(drawn.attempt), folder)
        seen = fitted(view.task, f"{drawn.code}-task.txt"), fitted(view.work, f"{drawn.code}.txt")
        for grade in lacking:
            check, asked = (grade.id, grade.label) if grade else ("", view.asked)
            code = drawn.code + "-early" * (not sample.draws)
            rows.append([code, check, "", "", both_ends(asked, _LONGEST_CELL), *seen])
    file.parent.mkdir(parents=True, exist_ok=True)
    # Without the mark, Excel takes UTF-8 for the system's own encoding.
    file.write_text(csv_text(rows), "utf-8-sig", "backslashreplace", newline="")
    return len(rows) - 1


def read_labels(store: Store, run: Run, file: Path) -> Recorded:
    """Raises InputError with every faulty line. Nothing is stored."""
    problems, reader = Problems(), _Reader(store, run)
    found: dict[tuple[int, str | None], tuple[Label, int]] = {}
    blank = 0
    for record in _records(file, problems):
        row = _row(record)
        if not row.get("label"):
            blank += 1
            continue
        try:
            label = replace(reader.label(row), note=row.get("note", ""))
        except FairtrialError as error:
            problems.add(record.problem(str(error)))
            continue
        first, line = found.setdefault((label.attempt, label.statement), (label, record.line))
        if first.passed != label.passed:
            problems.add(record.problem(f"line {line} gives the opposite label; keep one"))
    problems.raise_any()
    if not found:
        raise refuse(file, "no row has a label; write pass or fail in the column 'label'")
    warnings = [notice.message for notice in problems.notices]
    if blank:
        warnings.append(f"left out {counted(blank, 'row')} with no label")
    return Recorded([label for label, _ in found.values()], warnings)


def _records(file: Path, problems: Problems) -> list[Record]:
    if ending(file) in (".jsonl", ".json", ".ndjson"):
        records = read_records(file)
    elif ending(file) in (".xlsx", ".xlsm"):
        records = read_sheet(file, None, _COLUMNS, problems)
    else:
        records = read_rows(file, _COLUMNS, problems)
    names = dict.fromkeys(name for record in records for name in _cells(record))
    for needed in ("label",) if "sample" in names else ("task", "label"):
        if records and not names.keys() & _NAMES[needed]:
            problems.add(_no_column(needed, list(names), records[0]))
            problems.raise_any()
    return records


def _no_column(needed: str, names: Sequence[str], record: Record) -> Problem:
    return Problem(f"there is no column '{needed}', only {', '.join(names[:20])}", record.file)


def _cells(record: Record) -> dict[str, object]:
    cells = {column_name(name): value for name, value in record.fields.items()}
    if "outcome" in cells:  # In a report or an export, the verdict is the judge's own.
        cells.pop("verdict", None)
    return cells


def _row(record: Record) -> dict[str, str]:
    cells = _cells(record)

    def filled() -> Iterator[tuple[str, str]]:
        for column, names in _NAMES.items():
            value = next((cells[name] for name in names if name in cells), None)
            if value is not None:
                text = value if isinstance(value, str) else json.dumps(value)
                # Our own tables put an apostrophe before what would start a formula.
                if text := re.sub(r"^'(?=[=+@-])", "", text.strip()):
                    yield column, text

    return dict(filled())


class _Reader:
    def __init__(self, store: Store, run: Run) -> None:
        self._store = store
        self._runs: dict[str | None, Attempts] = {None: Attempts(store, run)}
        self._samples: dict[tuple[int, int], LabelSample] = {}

    def label(self, row: Mapping[str, str]) -> Label:
        passed = ruling_of(row["label"])
        if "sample" in row and ("task" not in row or origin_of(row["sample"])):
            return self._sampled(row["sample"].lower(), passed, row.get("check"))
        if "task" not in row:
            raise refusal("the row names no task")
        if (run := row.get("run")) not in self._runs:
            self._runs[run] = Attempts(self._store, self._store.run(run))
        task = f"{row['repo']}:{row['task']}" if "repo" in row else row["task"]
        check = row.get("check") or row.get("statement")
        return self._runs[run].label(task, passed, row.get("arm"), _repeat(row), check)

    def _sampled(self, written: str, passed: bool, check: str | None) -> Label:
        code = written.removesuffix("-early")
        unknown = refusal(f"the store has no sample with {written[:60]!r}; was that cell changed?")
        if (origin := origin_of(code)) is None:
            raise unknown
        if origin not in self._samples:
            try:
                run = self._store.run_numbered(origin[0])
            except FairtrialError:
                raise unknown from None
            self._samples[origin] = LabelSample(self._store, run, origin[1])
        sample = self._samples[origin]
        if (drawn := sample.coded(code)) is None:
            raise unknown
        label = sample.label(drawn, passed, statement_of(drawn.cell, check))
        return label if code == written else replace(label, draws=())


def _repeat(row: Mapping[str, str]) -> int | None:
    if "repeat" not in row:
        return None
    if whole := re.fullmatch(r"(\d{1,9})(?:[.,]0{1,2})?", row["repeat"]):
        return int(whole[1])
    raise refusal(f"a repeat is a whole number from 0, not {row['repeat'][:40]!r}")
