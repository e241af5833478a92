"""A user's path as of a git revision, copied to a folder where any reader can read it.

The copy is meant to equal what was on disk then, byte for byte, so that it has the same keys. What
git does not record is taken from today's disk: ignored files, line ends that git converts, and
modes where it is told not to trust them. Nothing in the user's repository is written to.
"""

import os
import re
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import NamedTuple

from fairtrial.core.errors import InputError, Problem, suggestion
from fairtrial.core.files import File, decode
from fairtrial.core.job import MIB
from fairtrial.suite.reading import LITTER, MAX_FOLDER_BYTES, read_file, read_folder, shown
from fairtrial.suite.secret_files import is_secret

_LINK, _SUBMODULE = "120000", "160000"
_MOST_LINKS = 40  # in one path, as on Linux
_SETTINGS = (
    *("core.hooksPath=/dev/null", "core.fsmonitor=false", "core.splitIndex=false"),
    *("core.sparseCheckout=false", "core.safecrlf=false"),
)
_FETCH_ALL = "run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`"


class _GitRefused(InputError):
    pass


class _Entry(NamedTuple):
    mode: str
    object: str
    size: int


@contextmanager
def as_of(rev: str, home: Path, private: Iterable[Path] = ()) -> Iterator["Revision"]:
    """`home` is the suite's folder. The copies last as long as the block."""
    with TemporaryDirectory(prefix="fairtrial-rev-") as scratch:
        yield Revision(rev, _real(home), _real(Path(scratch)), [_real(path) for path in private])


class Revision:
    """Its methods raise InputError if git cannot say what a path held."""

    def __init__(self, rev: str, home: Path, scratch: Path, private: Sequence[Path]) -> None:
        self._rev, self._home, self._private = rev, home, private
        self.scratch = scratch
        self._commits: dict[Path, _Commit] = {}

    def copy_of(self, path: Path) -> Path | None:
        """The file or folder as it was, with all that its links led to. None if it was not."""
        named = _real(path.parent) / path.name
        if named.is_symlink():  # it may have led elsewhere then
            with suppress(InputError):
                if found := self._commit_for(named.parent).copy_of(named):
                    return found
        return self._commit_for(_real(path)).copy_of(_real(path))

    def copy_under_any_name(self, path: Path) -> Path | None:
        """As `copy_of`, but a file that has been renamed is followed."""
        copy = self.copy_of(path)
        if copy is None and (moved := self.former_path(path)):
            return self.copy_of(moved)
        return copy

    def former_path(self, file: Path) -> Path | None:
        """Where a file was that has been moved since, whether or not the move is committed."""
        file = _real(file)
        commit = self._commit_for(file)
        return commit.namesake_of(file) or commit.former_paths([file]).get(file)

    def changed_near(self, path: Path) -> list[Path]:
        """All that differs on disk in the repository of this path, but for what git ignores."""
        return self._commit_for(_real(path)).changed()

    def commit_of(self, path: Path) -> str:
        return self._commit_for(_real(path)).id

    def private_copies(self) -> list[Path]:
        """Where the copies made so far hold what is private today, under any name."""
        found = []
        for commit in self._commits.values():
            inside = [path for path in self._private if path.is_relative_to(commit.top)]
            moved = commit.former_paths(inside).values() if commit.copied_what_is_gone() else ()
            found += [commit.place_of(path) for path in (*inside, *moved)]
        return found

    def _commit_for(self, path: Path) -> "_Commit":
        """Of a submodule, the revision is first looked for in the repository that holds it."""
        folder = next(each for each in (path, *path.parents) if each.is_dir())
        try:
            tops = [Path(_said(folder, "rev-parse", "--show-toplevel"))]
        except _GitRefused as error:
            if "not a git repository" not in str(error):
                raise
            cause = f"'{shown(path)}' is in no git repository, so it has no revision '{self._rev}'"
            raise InputError(Problem(f"{cause}; commit it, or keep a copy as an arm")) from None
        while not self._home.is_relative_to(tops[0]) and (
            outer := _said(tops[0], "rev-parse", "--show-superproject-working-tree")
        ):
            tops.insert(0, Path(outer))
        for top in tops:
            if top not in self._commits and (found := _resolved(top, self._rev)):
                copy = Path(mkdtemp(dir=self.scratch), top.name)
                self._commits[top] = _Commit(top, found, copy, self.scratch, self._private)
            if top in self._commits:
                return self._commits[top]
        raise InputError(Problem(_why_unknown(tops[0], self._rev)))


class _Commit:
    """One commit of the repository at `top`, of which parts are copied to `copy` on demand."""

    def __init__(
        self, top: Path, commit: str, copy: Path, scratch: Path, private: Sequence[Path]
    ) -> None:
        self.top, self.id = top, commit
        self._copy, self._scratch, self._private = copy, scratch, private
        self._laid: set[Path] = set()
        self._written: set[Path] = set()
        self._submodules: dict[Path, _Commit] = {}
        self._index = self._new_index()
        self._entries: dict[Path, _Entry] = {}
        for line in self._listed("ls-tree", "-rlz", commit):
            facts, _, name = line.partition("\t")
            mode, _, found, size = facts.split()
            self._entries[top / name] = _Entry(mode, found, int(size) if size.isdigit() else 0)

    def place_of(self, path: Path) -> Path:
        return self._copy / path.relative_to(self.top)

    def copy_of(self, path: Path) -> Path | None:
        path = self._followed(path)
        if not path.is_relative_to(self.top):
            return None
        if inner := self._submodule_with(path):
            return inner.copy_of(path)
        return self._lay(path) if self._below(path) else None

    def changed(self) -> list[Path]:
        differing = self._listed("diff", "-z", "--name-only", "--no-renames", env=self._index)
        added = self._listed("ls-files", "-z", "--others", "--exclude-standard", env=self._index)
        staged = self._listed("diff-index", "-z", "--name-only", "--cached", self.id)
        return [self.top / name for name in (*differing, *added, *staged)]

    def copied_what_is_gone(self) -> bool:
        return not all(map(os.path.lexists, self._written))

    def namesake_of(self, file: Path) -> Path | None:
        """The one file that is gone and had its name and its folder's, however unlike it."""
        if inner := self._submodule_with(file):
            return inner.namesake_of(file)
        named = (path for path in self._entries if path.parts[-2:] == file.parts[-2:])
        gone = [path for path in named if not os.path.lexists(path)]
        return gone[0] if len(gone) == 1 and file.is_file() else None

    def former_paths(self, paths: Sequence[Path]) -> dict[Path, Path]:
        """By git's own test of likeness, between the commit and the disk."""
        found: dict[Path, Path] = {}
        own = []
        for path in paths:
            if inner := self._submodule_with(path):
                found |= inner.former_paths([path])
            elif path.is_file() and path not in self._entries:
                own.append(path)
        if not own:
            return found
        objects = self.top / _said(self.top, "rev-parse", "--git-path", "objects")
        env = self._new_index() | {
            "GIT_OBJECT_DIRECTORY": mkdtemp(dir=self._scratch),
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": str(objects),
        }
        add = ("add", "--force", "--intent-to-add", "--pathspec-from-file=-", "--pathspec-file-nul")
        with suppress(_GitRefused):  # as for a path in a submodule that is new
            _git(self.top, *add, stdin=self._names(own), env=env)
        moves = self._listed("diff", "-z", "-M", "--name-status", "--diff-filter=R", env=env)
        pairs = zip(moves[1::3], moves[2::3], strict=True)
        return found | {self.top / now: self.top / was for was, now in pairs}

    def _new_index(self) -> dict[str, str]:
        env = {"GIT_INDEX_FILE": f"{mkdtemp(dir=self._scratch)}/index"}
        _git(self.top, "read-tree", self.id, env=env)
        return env

    def _listed(self, *arguments: str, env: dict[str, str] | None = None) -> list[str]:
        return os.fsdecode(_git(self.top, *arguments, env=env)).split("\0")[:-1]

    def _name(self, path: Path) -> str:
        return str(path.relative_to(self.top))

    def _names(self, paths: Iterable[Path]) -> bytes:
        return b"".join(os.fsencode(self._name(path)) + b"\0" for path in paths)

    def _below(self, path: Path) -> dict[Path, _Entry]:
        if path in self._entries:
            return {path: self._entries[path]}
        start = os.path.join(path, "")
        return {each: e for each, e in self._entries.items() if str(each).startswith(start)}

    def _is_link(self, path: Path) -> bool:
        entry = self._entries.get(path)
        return entry is not None and entry.mode == _LINK and self._has("core.symlinks")

    def _has(self, setting: str) -> bool:
        return setting.lower() not in self._turned_off

    @cached_property
    def _turned_off(self) -> set[str]:
        ask = ("config", "--type=bool", "--default=true")
        names = ("core.symlinks", "core.filemode")
        return {name for name in names if _said(self.top, *ask, name) == "false"}

    def _followed(self, path: Path) -> Path:
        """As `realpath`, by the commit's links inside the repository and the disk's outside."""
        here, ahead, links = Path("/"), list(path.parts), 0
        while ahead and links <= _MOST_LINKS:
            here = Path(os.path.normpath(here / ahead.pop(0)))
            if self._is_link(here):
                target = _said(self.top, "cat-file", "blob", self._entries[here].object)
                here, ahead, links = here.parent, [*Path(target).parts, *ahead], links + 1
            elif not here.is_relative_to(self.top):
                here = _real(here)
        return here

    def _submodule_with(self, path: Path) -> "_Commit | None":
        for folder in (path, *path.parents):
            if (entry := self._entries.get(folder)) and entry.mode == _SUBMODULE:
                if folder not in self._submodules:
                    self._submodules[folder] = self._open_submodule(folder, entry.object)
                return self._submodules[folder]
        return None

    def _open_submodule(self, folder: Path, commit: str) -> "_Commit":
        if not (folder / ".git").exists():
            cause = "is not checked out; run `git submodule update --init`"
        elif not _resolved(folder, commit):
            cause = f"lacks its commit {commit[:12]}; fetch it there, or if it is a shallow clone,"
            cause += f" {_FETCH_ALL}"
        else:
            return _Commit(folder, commit, self.place_of(folder), self._scratch, self._private)
        raise InputError(Problem(f"the submodule '{shown(folder)}' {cause}"))

    def _lay(self, path: Path) -> Path:
        """Copy a path that has no link in it. One outside the repository stands for itself."""
        if not path.is_relative_to(self.top):
            return path
        if inner := self._submodule_with(path):
            return inner._lay(path)
        if path not in self._laid:
            self._laid.add(path)
            entries = {p: e for p, e in self._below(path).items() if p not in self._written}
            self._written.update(entries)
            if sum(entry.size for entry in entries.values()) > MAX_FOLDER_BYTES:
                limit = f"the limit of {MAX_FOLDER_BYTES // MIB:,} MB"
                raise InputError(Problem(f"'{shown(path)}' held more than {limit}"))
            modules = [each for each, entry in entries.items() if entry.mode == _SUBMODULE]
            links = list(filter(self._is_link, entries))
            self._check_out(entries.keys() - {*modules, *links})
            for link in links:
                self._link(link, link)
            for module in modules:
                if (module / ".git").exists() or not module.is_dir():  # else it is empty today too
                    self._lay(module)
            self._add_ignored(path)
        return self.place_of(path)

    def _link(self, link: Path, target: Path) -> None:
        place = self.place_of(link)
        place.parent.mkdir(parents=True, exist_ok=True)
        place.symlink_to(self._lay(self._followed(target)))

    def _check_out(self, paths: set[Path]) -> None:
        command = ("checkout-index", "-fz", "--stdin", f"--prefix={self._copy}/")
        _git(self.top, *command, stdin=self._names(paths), env=self._index)
        for path in paths:
            if path.is_file() and not path.is_symlink():
                _write(self.place_of(path), self._as_on_disk(path))

    def _as_on_disk(self, path: Path) -> File:
        """Of the forms that git stores as this same file, the one most like today's."""
        then, now = read_file(self.place_of(path)), read_file(path)
        kind = then.kind if self._has("core.filemode") else now.kind
        plain = then.data.replace(b"\r\n", b"\n")
        like_now = plain.replace(b"\n", b"\r\n") if b"\r\n" in now.data else plain
        stored_as = ("hash-object", "--stdin", f"--path={self._name(path)}")
        for data in (now.data, like_now):
            if data == then.data or (
                _said(self.top, *stored_as, stdin=data) == self._entries[path].object
            ):
                return File(data, kind)
        return File(then.data, kind)

    def _add_ignored(self, path: Path) -> None:
        """They have no history, and are taken not to be part of the edit."""
        if path != _real(path) or not path.exists():
            return
        ask = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard")
        for name in self._listed(*ask, "--", self._name(path)):
            source = self.top / name
            if any(map(self._leaves_out, (source, *source.parents[: name.count("/")]))):
                continue
            if source.is_symlink():
                files = {"": File(os.fsencode(os.readlink(source)), "link")}
            elif source.is_dir():  # a repository of its own
                files = dict(read_folder(source, self._leaves_out))
            else:
                files = {"": read_file(source)} if source.is_file() else {}
            for rest, file in files.items():
                self._add(source / rest, file)

    def _add(self, path: Path, file: File) -> None:
        if self._entries.keys().isdisjoint({path, *path.parents}) and not os.path.lexists(
            self.place_of(path)
        ):
            if file.kind == "link":
                self._link(path, path.parent / os.fsdecode(file.data))
            else:
                _write(self.place_of(path), file)

    def _leaves_out(self, path: Path) -> bool:
        return path.name in LITTER or path in self._private or is_secret(path)


def _write(path: Path, file: File) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(file.data)
    path.chmod(0o755 if file.kind == "executable" else 0o644)


def _resolved(top: Path, rev: str) -> str | None:
    ask = ("rev-parse", "--verify", "--quiet", "--end-of-options")
    with suppress(_GitRefused, ValueError):  # the latter for a NUL
        found = _said(top, *ask, rev)  # apart, as `:/words` would take a suffix for more words
        return None if found.startswith("^") else _said(top, *ask, f"{found}^{{commit}}")
    return None


def _why_unknown(top: Path, rev: str) -> str:
    cause = f"git knows no commit '{rev}' in {top}"
    names = _said(top, "for-each-ref", "--format=%(refname:short)").split()
    if remote := next((name for name in names if name.partition("/")[2] == rev), None):
        return f"{cause}; did you mean '{remote}'?"
    if _said(top, "rev-parse", "--is-shallow-repository") == "true":
        return f"{cause}, which is a shallow clone; {_FETCH_ALL}"
    if not _resolved(top, "HEAD"):
        return f"{cause}, which has no commit yet"
    if ".." in rev:
        return f"{cause}; give one revision, and not a range"
    if (step := re.fullmatch(r"(.+?)[~^][~^\d]*", rev)) and _resolved(top, step[1]):
        return f"{cause}; the history of '{step[1]}' is not that long"
    return f"{cause}; {suggestion(rev, ['HEAD', *names])}"


def _said(folder: Path, *arguments: str, stdin: bytes = b"") -> str:
    return os.fsdecode(_git(folder, *arguments, stdin=stdin)).removesuffix("\n")


def _git(
    folder: Path, *arguments: str, stdin: bytes = b"", env: dict[str, str] | None = None
) -> bytes:
    """With the user's settings, which say how files are checked out, and with no hook."""
    # In a hook, git's own variables would point at another repository or index.
    inherited = {n: v for n, v in os.environ.items() if not re.match(r"GIT_(?!CONFIG_|SSH)", n)}
    fixed = {"GIT_TERMINAL_PROMPT": "0", "GIT_LITERAL_PATHSPECS": "1", "LC_ALL": "C"}
    settings = [word for setting in _SETTINGS for word in ("-c", setting)]
    try:
        done = subprocess.run(
            ["git", "-C", str(folder), *settings, *arguments],
            input=stdin,
            env=inherited | fixed | (env or {}),
            capture_output=True,
            check=False,
        )
    except FileNotFoundError:
        raise InputError(Problem("reading a revision needs git, which is not installed")) from None
    if done.returncode:
        said = " ".join(decode(done.stderr).split()).removeprefix("fatal: ")
        raise _GitRefused(Problem(f"git {arguments[0]} failed in {folder}: {said}"))
    return done.stdout


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))
