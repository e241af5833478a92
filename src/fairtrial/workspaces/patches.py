"""Git's patches as changed files, and back. All happens in an index, so no path is written to."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from fairtrial.core.errors import FairtrialError
from fairtrial.core.files import Changes, File, Files, encode, in_git, stays_inside
from fairtrial.sandbox.git import GitFailed, git

Read = Callable[[str], File | None]

_MODES = {"file": "100644", "executable": "100755", "link": "120000"}
GIT_KINDS: dict[str, Literal["executable", "link"]] = {"100755": "executable", "120000": "link"}
_APPLY = ("-c", "apply.ignoreWhitespace=no", "apply", "--whitespace=nowarn")
# As SWE-bench's harness does, a patch that does not fit exactly gets looser tries.
_LOOSER = (("--ignore-whitespace",), ("--ignore-whitespace", "--recount", "-C1"))
_SHA256 = re.compile(r"^index [0-9a-f]{64}\.\.", re.M)


class Unfit(FairtrialError):
    """The patch is malformed, or was made for other files."""


def applied(patch: str, read: Read, *, exactly: bool = False) -> Changes:
    """What it changes in the files that `read` gives. Raises Unfit."""
    if not patch.strip():
        return {}
    text, causes = _as_git_wrote(patch), []
    with _index(sha256=bool(_SHA256.search(patch))) as index:
        for options in ((), *(() if exactly else _LOOSER)):
            try:
                before = _present(_paths(index, text, options), read)
                _stage(index, before)
                git(index, *_APPLY, *options, "--cached", stdin=text)
            except GitFailed as error:
                if error.status is None:
                    raise
                causes.append(str(error).removeprefix("error: "))
            else:
                return _changes(before, _staged(index))
    raise Unfit(causes[0].removesuffix(": patch does not apply").partition(" (allow with")[0])


def paths_in(patch: str) -> set[str]:
    """All that it reads or writes, with both names of a renamed file. Raises Unfit."""
    if not patch.strip():
        return set()
    with _index() as index:
        try:
            return _paths(index, _as_git_wrote(patch), ())
        except GitFailed as error:
            raise Unfit(str(error).removeprefix("error: ")) from error


def as_patch(changes: Changes, read: Read, *, sha256: bool = False) -> str:
    """The changes as text that `git apply` takes. A file that is not UTF-8 goes as binary."""
    paths = [path for path in changes if not (in_git(path) or "/.git/" in f"/{path}/")]
    if not paths:
        return ""
    with _index(sha256=sha256) as index:
        trees, binary = [], set()
        for files in (_present(paths, read), _present(paths, changes.get)):
            _stage(index, files)
            trees.append(git(index, "write-tree"))
            binary |= {path for path, file in files.items() if not _is_utf8(file.data)}
        diff = ("-c", "core.quotePath=true", "diff-tree", "-r", "-p", "--binary", *trees)
        (index / "info").mkdir()
        # `?` stands for whatever a pattern would have to quote.
        patterns = (re.sub(rb"[^\w./-]", b"?", os.fsencode(path)) for path in binary)
        (index / "info/attributes").write_bytes(b"".join(b"/%b binary\n" % p for p in patterns))
        patch = os.fsencode(git(index, *diff)).decode("utf-8", "replace")
    return patch and f"{patch}\n"


def merged(base: bytes, ours: bytes, theirs: bytes) -> bytes:
    """Both sides' changes to `base`. Where they meet, `theirs` stands."""
    if b"\0" in base + ours + theirs:
        return theirs
    with TemporaryDirectory(prefix="fairtrial-patch-") as folder:
        sides = {"ours": ours, "base": base, "theirs": theirs}
        for name, data in sides.items():
            Path(folder, name).write_bytes(data)
        git(Path(folder), "merge-file", "-q", "--theirs", *sides)
        return Path(folder, "ours").read_bytes()


def _as_git_wrote(patch: str) -> str:
    """Less what an editor or a JSON writer did to it: a byte-order mark, CRLF, no last newline."""
    patch = patch.removeprefix("\ufeff")
    if "\n" not in patch.replace("\r\n", ""):
        patch = patch.replace("\r\n", "\n")
    ending = "\n\n" if "\nGIT binary patch\n" in patch else "\n"
    return os.fsdecode(encode(patch if patch.endswith(ending) else patch + ending))


@contextmanager
def _index(*, sha256: bool = False) -> Iterator[Path]:
    with TemporaryDirectory(prefix="fairtrial-patch-") as folder:
        names = f"--object-format={'sha256' if sha256 else 'sha1'}"
        git(Path(folder), "init", "-q", "--bare", "--template=", names)
        yield Path(folder)


def _paths(index: Path, patch: str, options: Iterable[str]) -> set[str]:
    listing = (*_APPLY, *options, "--numstat", "-z")
    # Git lists a renamed file by its new name, and in reverse by its old one.
    rows = git(index, *listing, stdin=patch) + git(index, *listing, "-R", stdin=patch)
    return {row.split("\t", 2)[2] for row in rows.split("\0") if row}


def _present(paths: Iterable[str], read: Read) -> Files:
    found = ((path, read(path)) for path in paths if stays_inside(path))
    return {path: file for path, file in found if file and file.kind != "folder"}


def _stage(index: Path, files: Files) -> None:
    """Makes the index hold these files alone."""
    (index / "index").unlink(missing_ok=True)
    for number, file in enumerate(files.values()):
        (index / f"blob-{number}").write_bytes(file.data)
    blobs = "".join(f"blob-{number}\n" for number in range(len(files)))
    names = git(index, "hash-object", "-w", "--no-filters", "--stdin-paths", stdin=blobs).split()
    entries = zip(files.items(), names, strict=True)
    rows = "".join(f"{_MODES[file.kind]} {name}\t{path}\0" for (path, file), name in entries)
    git(index, "update-index", "-z", "--index-info", stdin=rows)


def _staged(index: Path) -> Files:
    rows = [row.split("\t", 1) for row in git(index, "ls-files", "-sz").split("\0") if row]
    entries = [(path, *facts.split()[:2]) for facts, path in rows if not facts.startswith("16")]
    names = "".join(f"{name}\n" for _, _, name in entries)
    blobs = BytesIO(os.fsencode(git(index, "cat-file", "--batch=%(objectsize)", stdin=names)))
    files = {}
    for path, mode, _ in entries:
        files[path] = File(blobs.read(int(blobs.readline())), GIT_KINDS.get(mode, "file"))
        blobs.readline()
    return files


def _changes(before: Files, after: Files) -> Changes:
    changes: dict[str, File | None] = {path: None for path in before if path not in after}
    for path, file in after.items():
        old = before.get(path)
        new = replace(old, data=file.data) if old and old.kind == file.kind else file
        if new != old:
            changes[path] = new
    return changes


def _is_utf8(data: bytes) -> bool:
    return data.decode("utf-8", "replace").encode() == data
