"""Attempts, findings, runs and what is kept beside them, in and out of the database."""

import json
import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from fairtrial.core.attempt import Attempt, Usage
from fairtrial.core.errors import FairtrialError, suggestion
from fairtrial.core.files import File, decode, encode
from fairtrial.core.grade import Finding
from fairtrial.core.keys import digest
from fairtrial.core.label import Label, Labels, in_force
from fairtrial.core.masking import MASK, Masker, texts_in
from fairtrial.core.outcome import Outcome, Verdict
from fairtrial.core.run import (
    Cell,
    Exposure,
    ExposureKind,
    Graded,
    Plan,
    RoleCall,
    Run,
    Slot,
    Status,
)
from fairtrial.core.task import TaskInput
from fairtrial.store import codec
from fairtrial.store.cells import OUTCOME, Checked, read_cells, read_checked, read_outcomes
from fairtrial.store.database import Database
from fairtrial.store.listing import Listing

_MASKING = "masking"
_THE_CELL = "WHERE run = ? AND task = ? AND arm = ? AND repeat = ?"


@dataclass(frozen=True, slots=True)
class StoredAttempt:
    id: int
    key: str
    made: str
    input: TaskInput
    attempt: Attempt


class Store:
    """`suite_file` says whose runs come first when several suites share the folder."""

    def __init__(self, folder: Path, suite_file: str = "", *, write: bool = False) -> None:
        self.folder = folder
        self._suite_file = json.dumps(suite_file)
        self._db = Database(folder, write=write)
        self.listing = Listing(self._db)
        if write:
            self._db.change("UPDATE runs SET status = 'interrupted' WHERE status = 'running'")
            self._begin_masking()

    @property
    def warning(self) -> str | None:
        """What a writer should know of the place where the store lies."""
        if kind := self._db.network:
            return (
                f"the store at {self.folder} is on a network file system ({kind}), where it is only"
                " as safe as the server's locks; use it from one machine at a time, or give --store"
                " a local folder"
            )
        return None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._db.close()

    # Secrets

    @cached_property
    def masker(self) -> Masker:
        """All that is written passes through it. It must first learn the secrets."""
        return Masker(salt=bytes.fromhex(self._masking[0]))

    @cached_property
    def _masking(self) -> tuple[str, int]:
        """The salt, and the last attempt that was stored before there was one."""
        for (kept,) in self._db.query("SELECT value FROM memos WHERE key = ?", _MASKING):
            salt, last = json.loads(kept)
            return salt, last
        return os.urandom(16).hex(), self._db.query("SELECT max(id) FROM attempts")[0][0] or 0

    def _begin_masking(self) -> None:
        insert = "INSERT OR IGNORE INTO memos VALUES (?, ?)"
        self._db.change(insert, _MASKING, json.dumps(self._masking))
        self.masker.learn(())  # made now, before threads share it

    def predates_placeholders(self, number: int) -> bool:
        return number <= self._masking[1]

    def is_damaged(self, number: int, attempt: Attempt, *, transcript: bool = True) -> bool:
        """Release 0.1.0 wrote MASK over secrets and plain words alike, and kept no way back."""
        if attempt.failure or not self.predates_placeholders(number):
            return False
        graded = [attempt.reply, attempt.changes, attempt.transcript if transcript else None]
        if not _holds_mask(graded):
            return False
        given = self._db.query("SELECT input FROM attempts WHERE id = ?", number)[0][0]
        return not _holds_mask(codec.get_input(self._db, given))  # else the task asked for it

    def keep_shown(self, file: File) -> None:
        """For a file in a clone or a built workspace, as a report may not know the secrets."""
        if (shown := self.masker.masked(file)) is not file:
            values = (_shown_key(file), json.dumps(self._db.put(shown.data)))
            self._db.change("INSERT OR REPLACE INTO memos VALUES (?, ?)", *values)

    def shown(self, file: File) -> File:
        """The file as `keep_shown` left it."""
        for (blob,) in self._db.query("SELECT value FROM memos WHERE key = ?", _shown_key(file)):
            return File(self._db.get(json.loads(blob)), file.kind)
        return file

    # Attempts, findings and memos

    def add_attempt(
        self, key: str, given: TaskInput, attempt: Attempt, *, reusable: bool = True
    ) -> StoredAttempt:
        made, (given, attempt) = _now(), self.masker.masked((given, attempt))
        with self._db.transaction():
            number = self._db.change(
                "INSERT INTO attempts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                *(key, made, reusable),
                *(codec.put_input(self._db, given), codec.put_attempt(self._db, attempt)),
                *(codec.dumps(attempt.usage), attempt.seconds),
                *(attempt.exit_code, len(attempt.changes)),
            )
            if attempt.not_kept:
                what = json.dumps(attempt.not_kept_in_words)
                self._db.change("INSERT INTO not_kept VALUES (?, ?)", number, what)
        return StoredAttempt(number, key, made, given, attempt)

    def reusable_attempt(self, key: str) -> int | None:
        """The id of the newest attempt with this key that was stored as `reusable`."""
        select = "SELECT max(id) FROM attempts WHERE key = ? AND reusable"
        number: int | None = self._db.query(select, key)[0][0]
        return number

    def last_attempt(self) -> int:
        return self._db.query("SELECT max(id) FROM attempts")[0][0] or 0

    def attempt(self, number: int) -> StoredAttempt:
        select = "SELECT key, made, input, body FROM attempts WHERE id = ?"
        key, made, given, body = self._db.query(select, number)[0]
        db = self._db
        return StoredAttempt(
            number, key, made, codec.get_input(db, given), codec.get_attempt(db, body)
        )

    def attempt_alone(self, number: int) -> Attempt:
        """Without its input, which may be a whole workspace."""
        body = self._db.query("SELECT body FROM attempts WHERE id = ?", number)[0][0]
        return codec.get_attempt(self._db, body)

    def add_finding(self, key: str, finding: Finding) -> int:
        with self._db.transaction():
            summary, evidence = codec.put_finding(self._db, finding)
            return self._db.change(
                "INSERT INTO findings VALUES (NULL, ?, ?, ?, ?)",
                *(key, finding.passed is not None, summary, evidence),
            )

    def reusable_finding(self, key: str) -> tuple[int, Finding] | None:
        found = self._db.query(
            "SELECT id, summary, evidence FROM findings WHERE key = ? AND reusable"
            " ORDER BY id DESC LIMIT 1",
            key,
        )
        for number, summary, evidence in found:
            return number, codec.get_finding(self._db, summary, evidence)
        return None

    def memo(self, key: str) -> Any:
        """The JSON value last kept under this key, or None."""
        found = self._db.query("SELECT value FROM memos WHERE key = ?", key)
        return json.loads(found[0][0]) if found else None

    def keep_memo(self, key: str, value: object) -> None:
        self._db.change("INSERT OR REPLACE INTO memos VALUES (?, ?)", key, json.dumps(value))

    # Runs and their cells

    def start_run(self, name: str | None, plan: Plan, slots: Sequence[Slot]) -> Run:
        hidden = self.masker.masked
        plan = replace(plan, note=hidden(plan.note), notices=hidden(plan.notices))
        plan = replace(plan, arms=hidden(plan.arms), roles=hidden(plan.roles))
        with self._db.transaction():
            number = self._db.change(
                "INSERT INTO runs VALUES (NULL, ?, ?, ?, 'running', 'null', ?)",
                self._free_name(name, plan.suite),
                *(self._suite_file, _now(), codec.put_plan(self._db, plan)),
            )
            self._db.change_many(
                "INSERT INTO cells (run, task, arm, repeat, position) VALUES (?, ?, ?, ?, ?)",
                [(number, *slot, position) for position, slot in enumerate(slots)],
            )
        return self._runs("WHERE number = ?", number)[0]

    def note_needs(self, run: Run, names: Iterable[str]) -> None:
        """Adds to the built folders and images that `prune` keeps as long as it keeps the run."""
        key = needs_key(run.number)
        with self._db.transaction():
            self.keep_memo(key, sorted({*names, *(self.memo(key) or ())}))

    def pin_attempt(self, run: Run, cell: Cell) -> None:
        self._db.change(
            f"UPDATE cells SET attempt = ?, reused = ?, second_try = ? {_THE_CELL}",
            *(cell.attempt_id, cell.reused, cell.second_try, run.number, *cell.slot),
        )

    def pin_result(self, run: Run, slot: Slot, graded: Graded) -> None:
        use, answer = self.masker.masked((graded.skills, graded.answer))
        result = codec.result_text(replace(graded, skills=use))
        with self._db.transaction():
            self._db.change(
                f"UPDATE cells SET result = ?, answer = ? {_THE_CELL}",
                *(result, self._db.put(encode(answer)), run.number, *slot),
            )

    def end_run(self, run: Run, status: Status, stop_reason: str | None) -> Run:
        self._db.change(
            "UPDATE runs SET status = ?, stop_reason = ? WHERE number = ?",
            *(status, json.dumps(stop_reason), run.number),
        )
        return replace(run, status=status, stop_reason=stop_reason)

    def runs(self) -> list[Run]:
        """Every run, oldest first."""
        return self._runs("ORDER BY number")

    def run(self, name: str | None = None) -> Run:
        """The run with this name or number, else the suite's latest."""
        if name is None:
            found = self._runs(
                "ORDER BY suite_file = ? DESC, number DESC LIMIT 1", self._suite_file
            )
            if not found:
                raise FairtrialError(
                    f"no runs in {self.folder} yet; start one with `fairtrial run`"
                )
            return found[0]
        found = self._runs(
            "WHERE name = ? OR number = ? ORDER BY name = ? DESC, number DESC LIMIT 1", *[name] * 3
        )
        if not found:
            raise FairtrialError(f"no run '{name}'; {suggestion(name, self._names())}")
        return found[0]

    def previous_run(self, run: Run | None = None) -> Run | None:
        """The same suite's last run before this one, or its last of all."""
        if run is None:
            found = self._runs(
                "WHERE suite_file = ? ORDER BY number DESC LIMIT 1", self._suite_file
            )
        else:
            found = self._runs(
                "WHERE suite_file = (SELECT suite_file FROM runs WHERE number = ?) AND number < ?"
                " ORDER BY number DESC LIMIT 1",
                *(run.number, run.number),
            )
        return found[0] if found else None

    def regraded_by(self, run: Run) -> Run | None:
        """The run that this one is a regrade of, if it is one."""
        if run.plan.regrade_of is None:
            return None
        # A plan of format 1 has only the name.
        return self._runs(
            "WHERE name = ? AND number <= ? ORDER BY number DESC LIMIT 1",
            *(run.plan.regrade_of, run.plan.source_number or run.number - 1),
        )[0]

    def run_numbered(self, number: int) -> Run:
        if not (found := self._runs("WHERE number = ?", number)):
            raise FairtrialError(f"the store has no run {number}")
        return found[0]

    def attempt_keys(self, numbers: Iterable[int]) -> dict[int, str]:
        return dict(self._db.query_among("SELECT id, key FROM attempts WHERE id", set(numbers)))

    def cells(
        self,
        run: Run,
        task: str | None = None,
        *,
        evidence: bool = False,
        attempts: Iterable[int] | None = None,
    ) -> list[Cell]:
        """The run's cells in order, or those with one of `attempts`.

        Answers, and each finding's id, output, single tests and CPU time, come with `evidence`.
        """
        return read_cells(self._db, run, task, self.analyses(run, task), evidence, attempts)

    def checked_attempts(self, run: Run, wanted: Callable[[str], bool]) -> list[Checked]:
        """`wanted` is asked of each type of check."""
        return read_checked(self._db, run, wanted)

    def outcomes(self, run: Run) -> list[Cell]:
        """The graded cells, in no order, with only their attempt's id and their outcome."""
        return read_outcomes(self._db, run)

    def runs_that_made_failures(self, attempts: Iterable[int]) -> set[int]:
        """The numbers of the runs that dispatched those of the attempts that gave no answer."""
        select = (
            "SELECT DISTINCT run FROM cells WHERE NOT reused"
            f" AND (result IS NULL OR {OUTCOME} NOT IN ('success', 'partial')) AND attempt"
        )
        return {number for (number,) in self._db.query_among(select, attempts)}

    def failed_programs(self, attempts: Iterable[int]) -> list[int]:
        """Those of the attempts whose program exited with a status other than 0."""
        select = "SELECT id FROM attempts WHERE exit_code AND id"
        return [number for (number,) in self._db.query_among(select, attempts)]

    def same_outcomes(self, run: Run, other: Run) -> bool:
        """Whether both have the same cells, with the same attempts and outcomes."""
        select = f"SELECT task, arm, repeat, attempt, {OUTCOME} AS outcome FROM cells WHERE run = ?"
        unmatched = (
            f"SELECT 1 FROM ({select}) AS ours LEFT JOIN ({select}) AS theirs"
            " USING (task, arm, repeat) WHERE ours.attempt IS NOT theirs.attempt"
            " OR ours.outcome IS NOT theirs.outcome LIMIT 1"
        )
        pairs = ((run.number, other.number), (other.number, run.number))
        return not any(self._db.query(unmatched, *pair) for pair in pairs)

    def counted_attempts(self, run: int) -> dict[str, set[int]]:
        """By task, the attempts that the scores of the run with this number rest on."""
        select = f"SELECT task, attempt, {OUTCOME} FROM cells WHERE run = ? AND result IS NOT NULL"
        found = defaultdict(set)
        for task, attempt, outcome in self._db.query(select, run):
            if Outcome(outcome).verdict is not Verdict.EXCLUDED:
                found[task].add(attempt)
        return found

    # What is kept beside a run

    def add_analysis(self, run: Run, slot: Slot, text: str) -> None:
        """It stays with the cell's attempt in later runs, as long as the outcome is the same."""
        text = self.masker.masked(text)
        with self._db.transaction():
            found = self._db.query(
                f"SELECT attempt, {OUTCOME} FROM cells"
                " WHERE run = ? AND task = ? AND arm = ? AND repeat = ? AND result IS NOT NULL",
                *(run.number, *slot),
            )
            for attempt, outcome in found:
                self._db.change(
                    "INSERT OR REPLACE INTO analyses VALUES (?, ?, ?, ?)",
                    *(attempt, outcome, run.number, self._db.put(encode(text))),
                )

    def analyses(self, run: Run, task: str | None = None) -> dict[tuple[int, str], str]:
        """The newest of each attempt and outcome."""
        if not self._db.query("SELECT 1 FROM analyses LIMIT 1"):
            return {}
        rows = self._db.query(
            "SELECT attempt, outcome, text FROM cells JOIN analyses USING (attempt)"
            " WHERE cells.run = ? AND analyses.run <= cells.run"
            f" AND {'? IS NULL' if task is None else 'task = ?'} ORDER BY analyses.run",
            *(run.number, task),
        )
        return {(attempt, outcome): decode(self._db.get(text)) for attempt, outcome, text in rows}

    def not_kept(self, run: Run) -> list[tuple[str, str]]:
        """For each cell whose changes were too large to keep whole: its task, and what went."""
        if not self._db.query("SELECT 1 FROM not_kept LIMIT 1"):
            return []
        select = "SELECT task, what FROM cells JOIN not_kept USING (attempt) WHERE run = ?"
        rows = self._db.query(f"{select} ORDER BY position", run.number)
        return [(task, json.loads(what)) for task, what in rows]

    def add_run_note(self, run: Run, text: str, task: str | None = None) -> None:
        text = self.masker.masked(text)
        self._db.change("INSERT INTO run_notes VALUES (?, ?)", run.number, json.dumps([task, text]))

    def run_notes(self, run: Run) -> list[tuple[str | None, str]]:
        """The user's notes, oldest first, each after the task that it is about, if any."""
        notes: list[tuple[str | None, str]] = [(None, run.plan.note)] if run.plan.note else []
        select = "SELECT note FROM run_notes WHERE run = ? ORDER BY rowid"
        return notes + [tuple(json.loads(note)) for (note,) in self._db.query(select, run.number)]

    def book_question(
        self, run: Run, role: str, attempt: int, failure: str | None, *, reused: bool
    ) -> None:
        self._db.change(
            "INSERT INTO questions VALUES (?, ?, ?, ?, ?)",
            *(run.number, role, attempt, reused, json.dumps(failure)),
        )

    def questions(self, run: Run) -> list[RoleCall]:
        rows = self._db.query(
            "SELECT role, usage, reused, failure FROM questions"
            " JOIN attempts ON attempts.id = attempt WHERE run = ? ORDER BY questions.rowid",
            run.number,
        )
        return [
            RoleCall(
                role, codec.build(Usage, codec.parse(usage)), bool(reused), json.loads(failure)
            )
            for role, usage, reused, failure in rows
        ]

    def expose(self, run: Run, tasks: Iterable[str], kind: ExposureKind, why: str) -> None:
        """Record those of the run's tasks that are held out. A reader may, even during a run."""
        known, made = run.plan.tasks, _now()
        rows = [
            (task, known[task].prompt, kind, json.dumps(why), run.number, made)
            for task in dict.fromkeys(tasks)
            if task in known and known[task].split == "holdout"
        ]
        if rows:
            with self._db.transaction():
                self._db.change_many("INSERT INTO exposures VALUES (?, ?, ?, ?, ?, ?)", rows)

    def exposures(self) -> list[Exposure]:
        """Oldest first."""
        return [
            Exposure(task, prompt, kind, json.loads(why), run, made)
            for task, prompt, kind, why, run, made in self._db.query(
                "SELECT * FROM exposures ORDER BY rowid"
            )
        ]

    def add_labels(self, labels: Iterable[Label]) -> list[Label]:
        """All or none, as they were stored. A reader may, even during a run."""
        if not self._db.has_table("labels"):
            self._db.become_writer()
            self._begin_masking()
        made = _now()
        kept = [replace(each, note=self.masker.masked(each.note), made=made) for each in labels]
        with self._db.transaction():
            rows = [(each.attempt, codec.dumps(each)) for each in kept]
            self._db.change_many("INSERT INTO labels VALUES (?, ?)", rows)
        return kept

    def label_history(self, run: Run) -> list[Label]:
        """All that were ever put on the run's attempts, in whichever run, oldest first."""
        if not (self._db.has_table("labels") and self._db.query("SELECT 1 FROM labels LIMIT 1")):
            return []
        rows = self._db.query(
            "SELECT label FROM labels"
            " WHERE attempt IN (SELECT attempt FROM cells WHERE run = ?) ORDER BY rowid",
            run.number,
        )
        return [codec.build(Label, codec.parse(label)) for (label,) in rows]

    def labels(self, run: Run) -> Labels:
        """Those in force on the run's attempts."""
        return in_force(self.label_history(run))

    def add_skill_result(self, suite: str, kind: str, result: object) -> None:
        """What the skill command `kind` found: `compete`, `assemble` or `spawn`."""
        values = (suite, kind, json.dumps(result))
        self._db.change("INSERT INTO skill_results VALUES (?, ?, ?)", *values)

    def skill_results(self, suite: str, kind: str) -> list[Any]:
        """Oldest first, each as its command printed it in JSON."""
        select = "SELECT result FROM skill_results WHERE suite = ? AND kind = ? ORDER BY rowid"
        return [json.loads(result) for (result,) in self._db.query(select, suite, kind)]

    def _runs(self, condition: str, *values: object) -> list[Run]:
        select = "SELECT number, name, started, status, stop_reason, plan FROM runs"
        return [self._as_run(*row) for row in self._db.query(f"{select} {condition}", *values)]

    def _as_run(
        self, number: int, name: str, started: str, status: Any, reason: str, plan: str
    ) -> Run:
        if status == "running" and not self._db.has_writer():
            status = "interrupted"
        return Run(
            number, name, started, status, json.loads(reason), codec.get_plan(self._db, plan)
        )

    def _names(self, condition: str = "") -> set[str]:
        return {name for (name,) in self._db.query(f"SELECT name FROM runs {condition}")}

    def _free_name(self, wanted: str | None, suite: str) -> str:
        """A finished run keeps its name for good. An unfinished one hands it to its resumption."""
        if wanted is not None and wanted not in self._names("WHERE status = 'complete'"):
            return wanted
        taken, number = self._names(), 2 if wanted else 1
        while f"{wanted or suite}-{number}" in taken:
            number += 1
        return f"{wanted or suite}-{number}"


def needs_key(run: int) -> str:
    return f"needs:{run}"


def _holds_mask(value: object) -> bool:
    return any(MASK in text for text in texts_in(value))


def _shown_key(file: File) -> str:
    return f"masked file:{digest(file.data)}"


def _now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
