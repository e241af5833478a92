"""A repo's first-parent history, read from the store's mirror of it."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from fairtrial.core.errors import InputError, Problem
from fairtrial.core.files import File, saved_text
from fairtrial.core.task import Checkout
from fairtrial.sandbox.git import GitFailed, git
from fairtrial.sandbox.registries import without_passwords
from fairtrial.workspaces.clones import Clones
from fairtrial.workspaces.patches import GIT_KINDS

SUBMODULE = "160000"
_REMOTE = re.compile(r"[^/]+:")
_PAGE = 500
_LOG = ("-c", "log.showSignature=false", "log", "-z", "--encoding=UTF-8", "--no-notes")


@dataclass(frozen=True, slots=True)
class Commit:
    id: str
    parents: Sequence[str]
    message: str

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0].strip()


@dataclass(frozen=True, slots=True)
class Entry:
    """A file as a tree lists it."""

    mode: str
    blob: str


@dataclass(frozen=True, slots=True)
class Source:
    """Where the user said that the repo is."""

    name: str
    url: str
    folder: Path | None
    """Its work tree, if it has one on this machine."""


def source_of(repo: str) -> Source:
    """Raises InputError unless it is a url, or the top folder of a repo."""
    path = Path(os.path.abspath(os.path.expanduser(repo)))
    if not path.exists() and _REMOTE.match(repo) and not repo.startswith("-"):
        if without_passwords(repo) != repo:
            cause = "the url holds a password, which would be written into the suite"
            raise InputError(Problem(f"{cause}; leave it to git's credential helper"))
        return Source(_name(repo), repo, None)
    if not path.is_dir():
        raise InputError(Problem(f"{repo} is no folder; give a git repo's folder or url"))
    path = path.parent if path.name == ".git" else path
    try:
        if git(path, "rev-parse", "--is-bare-repository") == "true":
            return Source(_name(str(path)), str(path), None)
        top = Path(git(path, "rev-parse", "--show-toplevel"))
    except GitFailed as error:
        raise InputError(Problem(f"{repo} cannot be read as a git repo: {error}")) from None
    if not top.samefile(path):
        cause = f"{repo} is only a folder of the repo at {top}"
        raise InputError(Problem(f"{cause}; give that, with a --test that runs this part's tests"))
    if not git(path, "rev-list", "-n1", "--ignore-missing", "HEAD"):
        raise InputError(Problem(f"{repo} has no commits yet"))
    return Source(_name(str(path)), str(path), path)


def _name(url: str) -> str:
    last = re.split("[/:]", url.rstrip("/").removesuffix(".git").rstrip("/"))[-1]
    return re.sub(r"[^\w.-]+", "-", last).strip("-.") or "repo"


class History:
    def __init__(self, source: Source, clones: Clones) -> None:
        self._source = source
        self._clones = clones
        try:
            self.head = self.pin(None)
        except GitFailed as error:
            raise InputError(Problem(f"{source.url} cannot be cloned: {error}")) from None
        self.mirror = clones.mirror(Checkout(source.name, source.url))

    @property
    def is_shallow(self) -> bool:
        return (self.mirror / "shallow").exists()

    def pin(self, ref: str | None) -> str:
        """Keeps the commit in the store, whatever becomes of the repo."""
        return self._clones.resolve(Checkout(self._source.name, self._source.url, ref))

    def resolve(self, rev: str) -> str:
        """As the user's own git would read it. Raises InputError."""
        folder = self._source.folder
        name = rev if folder else re.sub(r"^(?:HEAD|@)(?=$|[~^])", self.head, rev)
        name = name if folder else name.removeprefix("origin/")
        try:
            words = ("rev-parse", "-q", "--verify", "--end-of-options", f"{name}^{{commit}}")
            return self.pin(git(folder or self.mirror, *words))
        except GitFailed:
            cause = f"--since: {self._source.name} has no branch, tag or commit '{rev}'"
            raise InputError(Problem(cause)) from None

    def commits(self, since: str | None) -> Iterator[Commit]:
        """Newest first. A merge stands for its whole branch."""
        start: str | None = self.head
        while start:
            page = self._log("--first-parent", f"-n{_PAGE}", start, *([f"^{since}"] * bool(since)))
            yield from page
            start = next(iter(page[-1].parents), None) if len(page) == _PAGE else None

    def brought_by(self, commit: Commit) -> list[Commit]:
        """The commit itself and then, for a merge, those of its branch from the oldest on."""
        if len(commit.parents) < 2:
            return [commit]
        span = (commit.id, f"^{commit.parents[0]}")
        return [commit, *self._log("--no-merges", "--reverse", *span)]

    def reverted(self) -> set[str]:
        """The commits that a later one says that it undoes."""
        undoing = self._log("--fixed-strings", "--grep=This reverts commit", self.head)
        said = "\n".join(commit.message for commit in undoing)
        return set(re.findall(r"This reverts commit ([0-9a-f]{40,64})", said))

    def changes(self, commit: Commit) -> dict[str, tuple[Entry | None, Entry | None]]:
        """Each changed path, before and after. A renamed file is two."""
        words = (
            "diff-tree",
            "-r",
            "-z",
            "--no-renames",
            "--no-abbrev",
            commit.parents[0],
            commit.id,
        )
        rows = git(self.mirror, *words).split("\0")
        found = {}
        for facts, path in zip(rows[::2], rows[1::2], strict=False):
            old_mode, new_mode, old, new, _ = facts.removeprefix(":").split()
            found[path] = (_entry(old_mode, old), _entry(new_mode, new))
        return found

    def lines_changed(self, commit: Commit) -> dict[str, int]:
        """By each file's new name. Lines that only moved with their file do not count."""
        words = ("diff-tree", "-r", "-z", "-M", "--numstat", commit.parents[0], commit.id)
        row = r"([\d-]+)\t([\d-]+)\t(?:\0[^\0]+\0)?([^\0]+)\0"
        return {
            path: sum(int(count) for count in counts if count != "-")
            for *counts, path in re.findall(row, git(self.mirror, *words))
        }

    def tree(self, commit: str) -> Mapping[str, Entry]:
        rows = filter(None, git(self.mirror, "ls-tree", "-rz", commit).split("\0"))
        listed = ((facts.split(), path) for facts, path in (row.split("\t", 1) for row in rows))
        return {path: Entry(facts[0], facts[2]) for facts, path in listed if facts[0] != SUBMODULE}

    def size(self, entries: Sequence[Entry]) -> int:
        names = "".join(f"{entry.blob}\n" for entry in entries)
        sizes = git(self.mirror, "cat-file", "--batch-check=%(objectsize)", stdin=names)
        return sum(map(int, sizes.split()))

    def file(self, entry: Entry | None) -> File | None:
        if entry is None:
            return None
        said = git(self.mirror, "cat-file", "--batch=", stdin=f"{entry.blob}\n")
        return File(os.fsencode(said)[1:], GIT_KINDS.get(entry.mode, "file"))

    def _log(self, *words: str) -> list[Commit]:
        found = []
        for row in git(self.mirror, *_LOG, "--format=%H %P%n%B", *words, "--").split("\0"):
            if row:
                names, _, message = row.partition("\n")
                own, *parents = names.split()
                found.append(Commit(own, parents, _as_text(message)))
        return found


def _entry(mode: str, blob: str) -> Entry | None:
    return Entry(mode, blob) if int(mode) else None


def _as_text(message: str) -> str:
    text = saved_text(os.fsencode(message)).text if not message.isascii() else message
    return text.replace("\r\n", "\n").strip()
