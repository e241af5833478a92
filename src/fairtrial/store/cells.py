"""Reading a run's cells. A run may have 100,000, so rows are parsed in batches."""

import marshal
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from fairtrial.core.attempt import Usage
from fairtrial.core.files import decode
from fairtrial.core.grade import Finding
from fairtrial.core.outcome import Outcome
from fairtrial.core.run import Cell, Graded, Run, Slot
from fairtrial.store import codec, format1
from fairtrial.store.database import Database

OUTCOME = (
    "CASE WHEN result GLOB '{*' THEN substr(result, 14, instr(result, ',') - 15)"
    " ELSE substr(result, 3, instr(result, ',') - 4) END"
)
"""SQL for a cell's outcome, with which its `result` begins. SQLite's JSON reader refuses NaN."""
# Quotes inside a JSON string are escaped, so this matches nothing but the field.
_CPU_TIME = re.compile(r', "cpu_seconds": [^,}]+')
_TRIGGER = '"trigger": "'

Analyses = Mapping[tuple[int, str], str]
"""By attempt and outcome."""


def read_cells(
    db: Database,
    run: Run,
    task: str | None,
    analyses: Analyses,
    evidence: bool,
    attempts: Iterable[int] | None = None,
) -> list[Cell]:
    select = (
        "SELECT position, task, arm, repeat, attempt, reused, second_try, seconds, exit_code,"
        f" files_changed, usage, result, {'answer' if evidence else 'NULL'}"
        " FROM cells LEFT JOIN attempts ON attempts.id = attempt"
        f" WHERE run = ? AND {'? IS NULL' if task is None else 'task = ?'}"
    )
    if attempts is not None:
        select += f" AND attempt IN ({','.join(f'{number:d}' for number in attempts)})"
    reader = _Reader(db, analyses, evidence)
    found: dict[int, Cell] = {}
    for rows in db.batches(select, run.number, task):
        found.update(reader.cells(rows))
    return [found[position] for position in sorted(found)]


def read_outcomes(db: Database, run: Run) -> list[Cell]:
    select = f"SELECT task, arm, repeat, attempt, {OUTCOME} FROM cells WHERE run = ?"
    bare, unknown = {str(outcome): Graded(outcome) for outcome in Outcome}, Usage()
    return [
        Cell(_slot(task, arm, repeat), attempt, graded=bare[outcome], usage=unknown)
        for rows in db.batches(select, run.number)
        for task, arm, repeat, attempt, outcome in rows
        if outcome
    ]


class Checked(NamedTuple):
    """An attempt on which checks ran."""

    attempt: int
    key: str
    task: str
    wanted: bool
    """Whether one of them is of a wanted type, and is no statement on the loading of a skill."""


def read_checked(db: Database, run: Run, wanted: Callable[[str], bool]) -> list[Checked]:
    """Each once, in no order. It builds no cell, and so takes a tenth of the time."""
    triggers = {
        n for (n,) in db.query(f"SELECT id FROM findings WHERE instr(summary, '{_TRIGGER}')")
    }
    select = (
        "SELECT max(position), attempt, key, task, result FROM cells"
        " JOIN attempts ON attempts.id = attempt WHERE run = ? AND result IS NOT NULL"
        " GROUP BY attempt"
    )
    wanted, found = cache(wanted), []
    for rows in db.batches(select, run.number):
        for row, result in zip(rows, _parsed(row[4] for row in rows), strict=True):
            if grades := format1.result(result)["grades"]:
                own = [g for g in grades if wanted(g["type"]) and g["finding_id"] not in triggers]
                found.append(Checked(row[1], row[2], row[3], bool(own)))
    return found


class _Reader:
    """Cells that agree share one value, which saves both time and memory."""

    def __init__(self, db: Database, analyses: Analyses, evidence: bool) -> None:
        self._db = db
        self._analyses = analyses
        self._evidence = evidence
        self._findings: dict[str, Finding] = {}
        self._results: dict[tuple[Any, ...], Graded] = {}

    def cells(self, rows: Sequence[Any]) -> Iterable[tuple[int, Cell]]:
        """Each after its position."""
        usages = _usages({row[10] for row in rows})
        results = [each and format1.result(each) for each in _parsed(row[11] for row in rows)]
        grades = (grade for result in results if result for grade in result["grades"])
        findings = self._found({grade["finding_id"] for grade in grades})
        for row, result in zip(rows, results, strict=True):
            position, task, arm, repeat, attempt, reused, again, seconds, status, files = row[:10]
            cell = Cell(
                _slot(task, arm, repeat),
                attempt,
                bool(reused),
                bool(again),
                self._graded(result, row[12], findings) if result else None,
                usages[row[10]],
                seconds or 0.0,
                self._analyses.get((attempt, result["outcome"])) if result else None,
                status,
                files,
            )
            yield position, cell

    def _found(self, numbers: set[int]) -> dict[int, Finding]:
        rows = self._db.query_among("SELECT id, summary, evidence FROM findings WHERE id", numbers)
        if self._evidence:
            return {n: codec.get_finding(self._db, summary, blob) for n, summary, blob in rows}
        texts = {number: _CPU_TIME.sub("", summary) for number, summary, _ in rows}
        for text in set(texts.values()).difference(self._findings):
            self._findings[text] = codec.get_finding(self._db, text, None)
        return {number: self._findings[text] for number, text in texts.items()}

    def _graded(self, result: dict[str, Any], answer: str, findings: dict[int, Finding]) -> Graded:
        if self._evidence:
            own = [findings[grade["finding_id"]] for grade in result["grades"]]
            return _with_findings(result | {"answer": decode(self._db.get(answer))}, own)
        own = [findings[grade.pop("finding_id")] for grade in result["grades"]]
        # Version 2 gives equal values equal bytes, and is quicker than `repr`.
        key = (marshal.dumps(result, 2), *map(id, own))
        if (graded := self._results.get(key)) is None:
            graded = self._results[key] = _with_findings(result, own)
        return graded


def _slot(task: str, arm: str, repeat: int) -> Slot:
    return Slot(sys.intern(task), sys.intern(arm), repeat)


def _with_findings(result: dict[str, Any], findings: Sequence[Finding]) -> Graded:
    for grade, finding in zip(result["grades"], findings, strict=True):
        grade.update(finding=finding, id=sys.intern(grade["id"]), type=sys.intern(grade["type"]))
        grade["label"] = sys.intern(grade.get("label", ""))
    return codec.build(Graded, result)


def _usages(texts: set[str | None]) -> dict[str | None, Usage]:
    """A usage is flat, so it is made directly, which lets many share one table of prices."""
    usages, price = {}, None
    for text, stored in zip(texts, _parsed(text or "{}" for text in texts), strict=True):
        if stored.get("price") != price:
            price = stored.get("price")
        stored["price"] = price
        usages[text] = Usage(**stored)
    return usages


def _parsed(texts: Iterable[str | None]) -> list[Any]:
    return list(codec.parse(f"[{','.join(text or 'null' for text in texts)}]"))
