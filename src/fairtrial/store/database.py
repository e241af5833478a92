"""The SQLite file: opening it, its version, its lock, transactions and blobs."""

import fcntl
import os
import re
import sqlite3
import threading
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from fairtrial.core.errors import NoRunsError, StoreError
from fairtrial.core.keys import digest
from fairtrial.store import format1

FORMAT_VERSION = 2
_LOCK_WAIT_SECONDS = 3
_BATCH = 500
_SMALL_BLOB = 4096
_MOST_REMEMBERED = 4096
_PRIVATE_INDEX = "mode=ro&vfs=unix-none"
"""With exclusive locking SQLite indexes the log in its own memory; this VFS takes no real lock."""
MOUNTS = Path("/proc/self/mounts")
_REMOTE = (
    *("nfs", "nfs4", "cifs", "smb3", "afs", "ceph", "ceph-fuse", "glusterfs", "lustre", "gpfs"),
    *("beegfs", "9p", "virtiofs", "vboxsf", "sshfs", "rclone", "s3fs", "gcsfuse", "juicefs"),
)


class Database:
    """Shared by threads. One process at a time writes; any number may read."""

    def __init__(self, folder: Path, *, write: bool) -> None:
        self.folder = folder
        self._mutex, self._explained = threading.RLock(), _Explained(folder)
        self._writer_lock: int | None = None
        self._small_blobs: dict[str, bytes] = {}
        file = folder / "store.db"
        if not write and not file.exists():
            raise self._empty()
        with self._explained:
            if write:
                folder.mkdir(parents=True, exist_ok=True)
            self._refuse_if_newer(_peek_at_version(file))
            self.network = network_file_system(folder) if write else None
            self._sql = _connect(file, write)
        try:
            with self._explained:
                self._open(write)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self._mutex:
            self._sql.close()
            if self._writer_lock is not None:
                os.close(self._writer_lock)
                self._writer_lock = None

    def query(self, statement: str, *values: object) -> list[Any]:
        with self._mutex, self._explained:
            return self._sql.execute(statement, values).fetchall()

    def batches(self, statement: str, *values: object) -> Iterator[list[Any]]:
        """The rows of one query, a few at a time."""
        with self._mutex, self._explained:
            cursor = self._sql.execute(statement, values)
        while True:
            with self._mutex, self._explained:
                rows = cursor.fetchmany(_BATCH)
            if not rows:
                return
            yield rows

    def query_among(self, statement: str, numbers: Iterable[int]) -> list[Any]:
        """`statement` ends with the column that must hold one of the numbers."""
        return self.query(f"{statement} IN ({','.join(f'{number:d}' for number in numbers)})")

    def change(self, statement: str, *values: object) -> int:
        """Returns the id of the row inserted, if any."""
        with self._mutex, self._explained:
            return self._sql.execute(statement, values).lastrowid or 0

    def change_many(self, statement: str, rows: Sequence[Sequence[object]]) -> None:
        with self._mutex, self._explained:
            self._sql.executemany(statement, rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._mutex, self._explained:
            self._sql.execute("BEGIN IMMEDIATE")
            with self._sql:
                yield

    def put(self, data: bytes) -> str:
        name = digest(data)
        if not self.query("SELECT 1 FROM blobs WHERE hash = ?", name):
            self.change("INSERT OR IGNORE INTO blobs VALUES (?, ?)", name, _compressed(data))
        return name

    def get(self, name: str) -> bytes:
        """Small blobs are remembered, as a task's files recur in each of its cells and steps."""
        if (data := self._small_blobs.get(name)) is None:
            data = self._read(name)
            if len(self._small_blobs) >= _MOST_REMEMBERED:
                self._small_blobs.clear()
            if len(data) <= _SMALL_BLOB:
                self._small_blobs[name] = data
        return data

    def _read(self, name: str) -> bytes:
        try:
            return zlib.decompress(self.query("SELECT data FROM blobs WHERE hash = ?", name)[0][0])
        except (IndexError, zlib.error):
            raise StoreError(f"the store at {self.folder} is damaged: blob {name}") from None

    def has_writer(self) -> bool:
        """Whether a live process, this one included, holds the store for writing."""
        try:
            with (self.folder / "lock").open("rb") as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    def has_table(self, name: str) -> bool:
        return bool(self.query("SELECT 1 FROM sqlite_master WHERE name = ?", name))

    def become_writer(self) -> None:
        """For a reader that needs a table which the store lacks."""
        with self._mutex, self._explained:
            if self._writer_lock is None:
                self._take_lock()
            self._refuse_if_newer(self._version())
            self._migrate()

    def keep_writers_out(self, *, leave_no_file: bool) -> None:
        """For a reader that changes the store in the format that it has."""
        with self._mutex, self._explained:
            if not leave_no_file:
                self._take_lock()
            elif (self.folder / "lock").exists():
                self._take_lock(os.O_RDWR)

    def size(self) -> int:
        """Of the file, once the log is merged into it."""
        return int(self.query("PRAGMA page_count")[0][0] * self.query("PRAGMA page_size")[0][0])

    def compact(self) -> None:
        """Gives free pages back to the disk. SQLite does it as one transaction."""
        self.query("PRAGMA temp_store = FILE")  # or the copy that it makes would be in memory
        self.change("VACUUM")
        self.query("PRAGMA wal_checkpoint(TRUNCATE)")

    def copy_to(self, folder: Path) -> None:
        with self._mutex, self._explained, closing(sqlite3.connect(folder / "store.db")) as copy:
            self._sql.backup(copy)

    def _open(self, write: bool) -> None:
        self._refuse_if_newer(version := self._version())
        if not write:
            if version == 0:
                raise self._empty()
            if version == 1:
                format1.add_stand_ins(self._sql)
            return
        self._take_lock()
        if self.network:  # The log's index is shared memory, which two machines cannot share.
            self._sql.execute("PRAGMA journal_mode = DELETE")
        else:
            self._sql.execute("PRAGMA journal_mode = WAL")
            # Survives a killed process. A power cut may lose the last commits but corrupts nothing.
            self._sql.execute("PRAGMA synchronous = NORMAL")
        self._refuse_if_newer(version := self._version())  # It may have changed while we waited.
        if version < FORMAT_VERSION:
            self._migrate()
        if version == 0 and self.folder.name == ".fairtrial":
            (self.folder / ".gitignore").write_text("*\n")

    def _migrate(self) -> None:
        """From an empty file or format 1, in one transaction, so a kill leaves it as it was."""
        schema = Path(__file__).with_name("schema.sql").read_text("utf-8")
        self._sql.executescript(
            f"BEGIN IMMEDIATE; {schema} {format1.migration(self._sql)}"
            f" PRAGMA user_version = {FORMAT_VERSION}; COMMIT;"
        )

    def _refuse_if_newer(self, version: int) -> None:
        if version > FORMAT_VERSION:
            raise StoreError(
                f"the store at {self.folder} has format {version}, from a newer fairtrial; this one"
                f" reads up to {FORMAT_VERSION}. Upgrade fairtrial, or use another --store"
            )

    def _version(self) -> int:
        return int(self._sql.execute("PRAGMA user_version").fetchone()[0])

    def _take_lock(self, flags: int = os.O_RDWR | os.O_CREAT) -> None:
        """The kernel drops it when the process dies, so a killed run leaves no stale lock."""
        self._writer_lock = os.open(self.folder / "lock", flags, 0o666)
        deadline = time.monotonic() + _LOCK_WAIT_SECONDS
        while True:
            try:
                return fcntl.flock(self._writer_lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise StoreError(
                        f"the store at {self.folder} is in use by another fairtrial run; wait for"
                        " it to finish, or use another --store"
                    ) from None
                time.sleep(0.05)

    def _empty(self) -> StoreError:
        return NoRunsError(f"no runs in {self.folder} yet; start one with `fairtrial run`")


class _Explained:
    """Makes a fault of SQLite's or the disk's a StoreError."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if isinstance(error, (sqlite3.Error, OSError)):
            cause = getattr(error, "strerror", None) or str(error)
            if any(word in cause for word in ("full", "space", "I/O", "too large")):
                cause += ". Is the disk full? What was stored is intact: free space and run again"
            raise StoreError(f"cannot use the store at {self.folder}: {cause}") from None


def _connect(file: Path, write: bool) -> sqlite3.Connection:
    """A reader that may not write leaves no file behind, and still sees what is in the log."""
    options = ""
    if not (write or (os.access(file, os.W_OK) and os.access(file.parent, os.W_OK))):
        options = _read_only_options(file)
    address = f"{file.absolute().as_uri()}?{options}"
    sql = sqlite3.connect(
        address, uri=True, timeout=30, isolation_level=None, check_same_thread=False
    )
    if options == _PRIVATE_INDEX:
        sql.execute("PRAGMA locking_mode = EXCLUSIVE")
    return sql


def _read_only_options(file: Path) -> str:
    """SQLite reads a database in WAL mode only if its two side files exist or can be made."""
    if Path(f"{file}-wal").exists():
        return "mode=ro" if os.access(f"{file}-shm", os.R_OK) else _PRIVATE_INDEX
    with file.open("rb") as header:
        uses_wal = header.read(20)[18:] == b"\2\2"
    return "immutable=1" if uses_wal else "mode=ro"


def network_file_system(folder: Path) -> str | None:
    """The type of the folder's file system, if it is a remote one. Only Linux tells."""
    try:
        table = os.fsdecode(MOUNTS.read_bytes())
    except OSError:
        return None
    kinds = {}
    for place, kind in re.findall(r"^\S+ (\S+) (\S+)", table, re.M | re.ASCII):
        kinds[re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), place)] = kind
    real = folder.resolve()
    kind = next((kinds[at] for at in map(str, (real, *real.parents)) if at in kinds), "")
    return str(kind) if kind.removeprefix("fuse.") in _REMOTE else None


def _compressed(data: bytes) -> bytes:
    """A window no larger than the data saves clearing 256 kB for each small blob."""
    bits = min(max(len(data).bit_length(), 9), 15)
    packer = zlib.compressobj(wbits=bits, memLevel=bits - 7)
    return packer.compress(data) + packer.flush()


def _peek_at_version(file: Path) -> int:
    """0 if unknown. An ordinary connection would merge a killed run's log into the file."""
    version = 0
    # The file alone needs no lock and no side file, but the version may be only in the log.
    modes = ["immutable=1", *(["mode=ro"] if Path(f"{file}-wal").exists() else [])]
    for mode in modes if file.exists() else ():
        address = f"{file.absolute().as_uri()}?{mode}"
        with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as reader:
            version = reader.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT_VERSION:
            break
    return version
