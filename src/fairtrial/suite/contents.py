"""Digests of all that a program can read below a path, so that an edit there changes a key."""

import hashlib
import json
import os
import stat
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from fairtrial.core.files import cache_folder
from fairtrial.core.job import MIB
from fairtrial.core.keys import key_of
from fairtrial.suite.outputs import HEAD_BYTES, is_being_written, reads_as_output
from fairtrial.suite.reading import note_read

CACHES = frozenset(
    {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".cache"}
    | {".ipynb_checkpoints", ".elixir_ls", ".eslintcache", ".coverage", ".DS_Store", ".fairtrial"}
)
_NOT_FILES = ("/dev/", "/proc/", "/sys/")
_LARGEST_READ = 256 * MIB
"""A larger file, such as a model's weights, is known by its size and time of change."""
_WORTH_REMEMBERING = 16 * MIB
_COST_OF_OPENING = 16 * 1024  # as bytes hashed
_CLOCK_TICK_NS = 2 * 10**9
"""A file changed this lately could change again and keep its times, so it is not remembered."""
_OUTPUT = "output"


@dataclass(frozen=True, slots=True)
class Contents:
    digests: dict[str, str]
    """By what follows the path in each name. Caches, empty folders and our outputs have none."""
    outputs: list[Path]
    """Our own, which lie there."""


def contents_of(path: Path, leave_out: Collection[Path] = ()) -> Contents:
    root = os.path.realpath(path)
    if f"{root}/".startswith(_NOT_FILES):
        return Contents({}, [])
    memory = _Memory(root)
    skipped = {os.path.realpath(each) for each in (*leave_out, memory.file.parent)}
    found, outputs = {}, []
    for file, status in _walk(root, skipped):
        name = file.removeprefix(root)
        if stat.S_ISDIR(status.st_mode):
            found[name] = _commit_of(Path(file))
        elif stat.S_ISLNK(status.st_mode):
            target = os.path.realpath(file)
            if target in skipped or target.startswith(_NOT_FILES) or not os.path.isfile(target):
                found[name] = os.readlink(file).removeprefix(root)
            elif (digest := memory.digest(target, os.stat(target))) != _OUTPUT:
                found[name] = digest
        elif is_being_written(status) or (digest := memory.digest(file, status)) == _OUTPUT:
            outputs.append(Path(f"{path}{name}"))
        else:
            note_read(file)
            found[name] = f"{digest} {bool(status.st_mode & stat.S_IXUSR)}"
    memory.save()
    return Contents(found, outputs)


def _walk(root: str, skipped: set[str]) -> Iterator[tuple[str, os.stat_result]]:
    """Files, links and `.git` folders. What we cannot list, no job can."""
    pending = [root]
    while pending:
        path = pending.pop()
        if path in skipped:
            continue
        try:
            status = os.lstat(path)
            if stat.S_ISDIR(status.st_mode) and not path.endswith("/.git"):
                names = (name for name in os.listdir(path) if name not in CACHES)
                pending += (os.path.join(path, name) for name in names)
                continue
        except OSError:
            continue
        if stat.S_IFMT(status.st_mode) in (stat.S_IFREG, stat.S_IFLNK, stat.S_IFDIR):
            yield path, status


def _commit_of(git: Path) -> str:
    """It stands for the history, whose files change with every `git status` and `git fetch`."""
    with suppress(OSError):
        head = (git / "HEAD").read_text("utf-8", "replace").strip()
        if (ref := head.removeprefix("ref: ")) == head:
            return head
        if (git / ref).is_file():
            return (git / ref).read_text("utf-8", "replace").strip()
        for line in (git / "packed-refs").read_text("utf-8", "replace").splitlines():
            if line.endswith(f" {ref}"):
                return line.partition(" ")[0]
    return ""


class _Memory:
    """The digests of a large folder's files, kept in the user's cache until a file is touched."""

    def __init__(self, root: str) -> None:
        self.file = cache_folder() / "digests" / f"{key_of(root)[:32]}.json"
        self._known: dict[str, str] = {}
        self._seen: dict[str, str] = {}
        self._work = 0
        self._settled = time.time_ns() - _CLOCK_TICK_NS
        with suppress(OSError, ValueError, TypeError):
            self._known = dict(json.loads(self.file.read_bytes()))

    def digest(self, file: str, status: os.stat_result) -> str:
        stamp = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {file}"
        if (digest := self._known.get(stamp)) is None:
            digest = _read(file, status)
            self._work += status.st_size + _COST_OF_OPENING
        if status.st_ctime_ns < self._settled:
            self._seen[stamp] = digest
        return digest

    def save(self) -> None:
        if self._work >= _WORTH_REMEMBERING:
            draft = self.file.with_suffix(f".{os.getpid()}")
            with suppress(OSError):
                self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                draft.write_text(json.dumps(self._seen), "ascii")
                draft.replace(self.file)


def _read(file: str, status: os.stat_result) -> str:
    try:
        with open(file, "rb", buffering=0) as stream:
            head = stream.read(HEAD_BYTES)
            if reads_as_output(Path(file), head):
                return _OUTPUT
            if status.st_size > _LARGEST_READ:
                return f"{status.st_size} {status.st_mtime_ns}"
            hashed = hashlib.sha256(head)
            while chunk := stream.read(MIB):
                hashed.update(chunk)
            return hashed.hexdigest()
    except OSError:
        return "unreadable"
