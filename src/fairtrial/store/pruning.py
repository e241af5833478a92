"""What `prune` reads from the database, and what it takes out.

No row of a run, cell, attempt, label, note or exposure goes. So every report stays as it was, and
no run number or attempt id is free to be given again.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from fairtrial.core.errors import StoreError
from fairtrial.core.masking import MASK
from fairtrial.core.task import Checkout
from fairtrial.store import codec, format1
from fairtrial.store.database import Database
from fairtrial.store.store import needs_key

PRUNED = "(This output was pruned. `fairtrial regrade --run` makes it again in a new run.)"
# As a list, which the readers of every format understand.
_PRUNED_EVIDENCE = json.dumps([PRUNED, []]).encode("ascii")
_WORTH_PRUNING = 200
"""Compressed bytes. Shorter evidence takes little more room than the note in its place."""
_NAME = re.compile(rb'(?:^|")([0-9a-f]{64})(?="|$)')
_MASKED = MASK.removesuffix("]").encode("ascii")
_FREE_MEMOS = (
    "key GLOB 'kept:*' OR key GLOB 'commit:*'"
    # A task's audit has a bare key, as the id of a filed ticket has.
    """ OR (key NOT GLOB '*:*' AND value GLOB '{"findings": *')"""
)
"""Named one by one, since other memos hold a salt, a ticket, a fault or where a paid answer is."""


@dataclass(frozen=True, slots=True)
class Given:
    """What an attempt started from, outside the database."""

    repo: Checkout | None
    image: str | None
    is_built: bool


@dataclass(frozen=True, slots=True)
class Shrunk:
    findings: int
    memos: int
    blobs: int
    bytes: int


class Pruner:
    """Holds the store against writers, without migrating it."""

    def __init__(self, db: Database, keep: int) -> None:
        self._db = db
        by_suite = defaultdict(list)
        for number, suite in db.query("SELECT number, suite_file FROM runs ORDER BY number DESC"):
            by_suite[suite].append(number)
        self.kept = sorted(number for own in by_suite.values() for number in own[:keep])
        self.older = sorted(number for own in by_suite.values() for number in own[keep:])
        inputs = db.query("SELECT DISTINCT input FROM attempts")
        self._given = {name: _given(db, name) for (name,) in inputs}

    def given(self, run: int | None = None) -> set[Given]:
        """To the attempts of this run, or to all."""
        if run is None:
            return set(self._given.values())
        select = "SELECT DISTINCT input FROM cells JOIN attempts ON id = attempt WHERE run = ?"
        return {self._given[name] for (name,) in self._db.query(select, run)}

    def needs(self, run: int) -> list[str] | None:
        """The built folders and images that it used. Earlier releases did not note them."""
        found = self._db.query("SELECT value FROM memos WHERE key = ?", needs_key(run))
        return json.loads(found[0][0]) if found else None

    def shrink(self, *, dry_run: bool) -> Shrunk:
        """A dry run shrinks a copy, as nothing else tells the size that the file will have."""
        if not dry_run:
            return self._shrink(self._db)
        with TemporaryDirectory() as spare:
            self._db.copy_to(Path(spare))
            with closing(Database(Path(spare), write=False)) as copy:
                return self._shrink(copy)

    def _shrink(self, db: Database) -> Shrunk:
        before = db.size()
        with db.transaction():
            findings = self._drop_findings(db)
            memos = len(db.query(f"SELECT 1 FROM memos WHERE {_FREE_MEMOS}"))
            db.change(f"DELETE FROM memos WHERE {_FREE_MEMOS}")
            unused = _unused_blobs(db)
            db.change_many("DELETE FROM blobs WHERE hash = ?", [(name,) for name in unused])
        db.compact()
        return Shrunk(findings, memos, len(unused), max(0, before - db.size()))

    def _drop_findings(self, db: Database) -> int:
        """One that no cell has goes whole. One that only older runs have loses its evidence."""
        kept, lasting = set(self.kept), self._graded_once(db)
        pinned: set[int] = set()
        needed: set[int] = set()
        may_have_strays = False
        for rows in db.batches("SELECT run, attempt, result FROM cells"):
            for run, attempt, result in rows:
                grades = format1.result(codec.parse(result))["grades"] if result else ()
                own = [grade["finding_id"] for grade in grades]
                pinned.update(own)
                needed.update(own if run in kept or attempt in lasting else ())
                # A kill between a first grading and its cell leaves findings that no cell has.
                may_have_strays |= attempt in lasting and not result
        select = "SELECT id, length(data) FROM findings LEFT JOIN blobs ON hash = evidence"
        sizes = {number: size or 0 for number, size in db.query(select)}
        whole = [(n,) for n in sizes if n not in pinned and not may_have_strays]
        bare = [n for n in sorted(pinned - needed) if sizes.get(n, 0) > _WORTH_PRUNING]
        db.change_many("DELETE FROM findings WHERE id = ?", whole)
        if bare:
            note = db.put(_PRUNED_EVIDENCE)
            update = "UPDATE findings SET reusable = 0, evidence = ? WHERE id = ?"
            db.change_many(update, [(note, number) for number in bare])
        return len(whole) + len(bare)

    def _graded_once(self, db: Database) -> set[int]:
        """The attempts whose grading may never be redone: their container or a secret is gone."""
        masked: dict[str, bool] = {}

        def holds_a_mask(name: str) -> bool:
            if name not in masked:
                data = _blob(db, name)
                masked[name] = _MASKED in data or any(map(holds_a_mask, _names_in(data)))
            return masked[name]

        return {
            number
            for number, given, body in db.query("SELECT id, input, body FROM attempts")
            if self._given[given].image or holds_a_mask(given) or holds_a_mask(body)
        }


@contextmanager
def pruning(folder: Path, keep: int, *, dry_run: bool) -> Iterator[Pruner]:
    """Raises StoreError while a run writes."""
    if (folder / "store.db").is_symlink():
        raise StoreError(f"{folder / 'store.db'} is a link; give --store the folder that it is in")
    with closing(Database(folder, write=False)) as db:
        db.keep_writers_out(leave_no_file=dry_run)
        yield Pruner(db, keep)


def _given(db: Database, name: str) -> Given:
    start = codec.parse(db.get(name))["start"]
    repo, image = start.get("repo"), start.get("image")
    return Given(
        Checkout("", repo["url"], commit=repo.get("commit")) if repo else None,
        (image.get("digest") or "unpinned").removeprefix("sha256:") if image else None,
        bool(repo or image or start.get("setup") is not None),
    )


def _unused_blobs(db: Database) -> list[str]:
    """Whatever reads as a blob's name counts, in any table or blob, so no new field is missed."""
    unused = {name for (name,) in db.query("SELECT hash FROM blobs")}
    tables = db.query("SELECT name FROM sqlite_master WHERE type = 'table' AND name != 'blobs'")
    for (table,) in tables:
        for rows in db.batches(f'SELECT * FROM "{table}"'):
            texts = (value.encode() for row in rows for value in row if isinstance(value, str))
            pending = [name for text in texts for name in _names_in(text)]
            while pending:
                if (name := pending.pop()) in unused:
                    unused.remove(name)
                    pending += _names_in(db.get(name))
    return sorted(unused)


def _blob(db: Database, name: str) -> bytes:
    """Empty if the name is some other digest."""
    return db.get(name) if db.query("SELECT 1 FROM blobs WHERE hash = ?", name) else b""


def _names_in(data: bytes) -> Iterable[str]:
    return (name.decode("ascii") for name in _NAME.findall(data))
