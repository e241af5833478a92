"""Counts and pages of a store's runs and cells, worked out in SQL, as a run may have 100,000."""

import json
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from fairtrial.core.attempt import ArmInfo
from fairtrial.core.grade import Finding
from fairtrial.core.outcome import Outcome, Verdict
from fairtrial.core.run import Slot
from fairtrial.store import codec, format1
from fairtrial.store.cells import OUTCOME
from fairtrial.store.database import Database

_COST = "CASE WHEN json_valid(usage) THEN json_extract(usage, '$.cost') END"
_AMONG = "IN (SELECT value FROM json_each(?))"


class RunHead(NamedTuple):
    """A run without its plan, which may be large."""

    number: int
    name: str
    started: str
    status: str
    suite_file: str


class Group(NamedTuple):
    """The cells of one arm that ended alike. Costs are of those that the run itself dispatched."""

    arm: str
    outcome: Outcome | None
    cells: int
    reused: int
    paid: float
    unpriced: int


@dataclass(frozen=True, slots=True)
class AnyOf:
    """Holds for a cell whose task, arm or outcome is among these."""

    tasks: Collection[str] = ()
    arms: Collection[str] = ()
    outcomes: Collection[str] = ()


class Listed(NamedTuple):
    slot: Slot
    attempt: int
    outcome: Outcome | None

    @property
    def verdict(self) -> Verdict | None:
        return self.outcome.verdict if self.outcome else None


class Listing:
    def __init__(self, db: Database) -> None:
        self._db = db

    def revision(self) -> str:
        """It changes whenever anything is written. Readers come and go with an empty log."""
        marks = [str(self._db.has_writer())]
        for name in ("store.db", "store.db-wal"):
            with suppress(OSError):
                if (file := (self._db.folder / name).stat()).st_size:
                    marks.append(f"{file.st_size}.{file.st_mtime_ns}")
        return "-".join(marks)

    def heads(self) -> list[RunHead]:
        """Newest first. A run whose process has died is interrupted."""
        select = "SELECT number, name, started, status, suite_file FROM runs ORDER BY number DESC"
        rows = self._db.query(select)
        dead = {} if self._db.has_writer() else {"running": "interrupted"}
        return [
            RunHead(number, name, started, dead.get(status, status), json.loads(file))
            for number, name, started, status, file in rows
        ]

    def arms(self, run: int) -> Mapping[str, ArmInfo]:
        """Without building the plan's tasks, which may be many."""
        [(plan,)] = self._db.query("SELECT plan FROM runs WHERE number = ?", run)
        return codec.get_arms(self._db, plan)

    def groups(self, run: int) -> list[Group]:
        # The limit keeps SQLite from merging the two queries, and so from sorting whole results.
        rows = self._db.query(
            "SELECT arm, outcome, count(*), sum(reused), total(cost), count(bought) - count(cost)"
            f" FROM (SELECT arm, {OUTCOME} AS outcome, reused, {_COST} AS cost, id AS bought"
            " FROM cells LEFT JOIN attempts ON id = attempt AND NOT reused WHERE run = ? LIMIT -1)"
            " GROUP BY arm, outcome",
            run,
        )
        return [Group(arm, outcome and Outcome(outcome), *rest) for arm, outcome, *rest in rows]

    def paid_for_questions(self, run: int) -> tuple[float, int]:
        """What the judge and the writer cost, and how many of their answers have no price."""
        [(paid, unpriced)] = self._db.query(
            f"SELECT total({_COST}), total({_COST} IS NULL AND failure = 'null') FROM questions"
            " JOIN attempts ON attempts.id = attempt WHERE run = ? AND NOT reused",
            run,
        )
        return paid, int(unpriced)

    def count(self, run: int, conditions: Sequence[AnyOf]) -> int:
        where, values = _where(run, conditions)
        return int(self._db.query(f"SELECT count(*) FROM cells {where}", *values)[0][0])

    def page(
        self, run: int, conditions: Sequence[AnyOf], skip: int, most: int, *, newest: bool = False
    ) -> list[Listed]:
        """Of the cells that have an attempt and meet every condition."""
        where, values = _where(run, conditions)
        rows = self._db.query(
            f"SELECT task, arm, repeat, attempt, {OUTCOME} FROM cells {where}"
            f" ORDER BY {'attempt DESC, ' * newest}position LIMIT ? OFFSET ?",
            *(*values, most, skip),
        )
        return [
            Listed(Slot(task, arm, repeat), attempt, outcome and Outcome(outcome))
            for task, arm, repeat, attempt, outcome in rows
        ]

    def rulings(self, run: int, slot: Slot, *, evidence: bool) -> tuple[str, list[Finding]]:
        """Why a cell ended as it did, and what its checks found."""
        select = "SELECT result FROM cells WHERE run = ? AND task = ? AND arm = ? AND repeat = ?"
        graded = self._db.query(f"{select} AND result IS NOT NULL", run, *slot)
        if not graded:
            return "", []
        result = format1.result(codec.parse(graded[0][0]))
        rows = self._db.query_among(
            f"SELECT summary, {'evidence' if evidence else 'NULL'} FROM findings WHERE id",
            (grade["finding_id"] for grade in result["grades"]),
        )
        return result["detail"], [codec.get_finding(self._db, *row) for row in rows]

    def disputed(self, run: int) -> list[str]:
        """The tasks on which the arms' shares correct differ, leaving out excluded attempts."""
        counted = [each for each in Outcome if each.verdict is not Verdict.EXCLUDED]
        rows = self._db.query(
            f"SELECT task FROM (SELECT task, avg({OUTCOME} = ?) AS share FROM cells"
            f" WHERE run = ? AND {OUTCOME} {_AMONG} GROUP BY task, arm)"
            " GROUP BY task HAVING min(share) < max(share)",
            *(str(Outcome.SUCCESS), run, json.dumps(counted)),
        )
        return [task for (task,) in rows]


def _where(run: int, conditions: Sequence[AnyOf]) -> tuple[str, list[object]]:
    clauses, values = ["run = ?", "attempt IS NOT NULL"], list[object]([run])
    for each in conditions:
        parts = {"task": each.tasks, "arm": each.arms, OUTCOME: each.outcomes}
        given = {column: wanted for column, wanted in parts.items() if wanted}
        clauses.append(f"({' OR '.join(f'{column} {_AMONG}' for column in given) or 0})")
        values += [json.dumps(list(wanted)) for wanted in given.values()]
    return "WHERE " + " AND ".join(clauses), values
