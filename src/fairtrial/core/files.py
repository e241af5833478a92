"""Files as values: what a workspace holds, what an arm changed in it, and globs over paths."""

import logging
import os
import posixpath
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal, Self
from unicodedata import normalize

from fairtrial.core.keys import UNKEYED
from fairtrial.core.stay import Stay

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # it warns of an empty file


def encode(text: str) -> bytes:
    """UTF-8 that accepts every string, a lone surrogate too."""
    return text.encode("utf-8", "surrogatepass")


def decode(data: bytes) -> str:
    """The inverse of `encode`; other bytes that are not UTF-8 become U+FFFD."""
    try:
        return data.decode("utf-8", "surrogatepass")
    except UnicodeDecodeError:
        return data.decode("utf-8", "replace")


@dataclass(frozen=True, slots=True)
class SavedText:
    text: str
    """Without a byte-order mark."""
    encoding: str

    @property
    def is_unicode(self) -> bool:
        """If not, the encoding is a guess: `cp1252`, or `latin-1` for bytes that it lacks."""
        return self.encoding.startswith("utf")


def saved_text(data: bytes) -> SavedText:
    """The text of a file that a person or their tool saved, in whichever encoding."""
    if data.isascii():  # Most are, and bs4 takes a tenth of a second to import.
        return SavedText(data.decode("ascii"), "utf-8")
    from bs4.dammit import UnicodeDammit

    # Latin-1 takes any bytes, so the result never hangs on which detector is installed.
    read = UnicodeDammit(data, user_encodings=["utf-8", "cp1252", "latin-1"])
    if read.unicode_markup is None or read.original_encoding is None:
        raise MemoryError  # which it swallows, and nothing else stops Latin-1
    return SavedText(read.unicode_markup, read.original_encoding)


@dataclass(frozen=True, slots=True)
class File:
    """A file's bytes. Those of a link are its target, which is never followed."""

    data: bytes
    kind: Literal["file", "executable", "link", "folder"] = "file"
    """A folder has no bytes, and its path ends with a slash."""
    mode: int | None = None
    """None for the usual one: 644 for a file, and 755 for the other kinds."""
    owner: tuple[int, int] | None = field(default=None, kw_only=True)
    """In an image, its user and group. None for the image's own user."""
    modified: int | None = field(default=None, kw_only=True, compare=False, metadata=UNKEYED)
    """In an image, when it was last written, in nanoseconds. Build tools go by it."""
    twin: str | None = field(default=None, kw_only=True)
    """In an image, the absolute path of another changed file to which it is a hard link."""

    @classmethod
    def of(cls, text: str) -> Self:
        return cls(encode(text))

    @classmethod
    def runnable(cls, data: bytes) -> Self:
        """Executable if it starts with `#!`, as text in a suite file carries no mode."""
        return cls(data, "executable" if data.startswith(b"#!") else "file")

    @property
    def text(self) -> str:
        return decode(self.data)


Files = Mapping[str, File]
"""Files by relative POSIX path."""

Changes = Mapping[str, File | None]
"""New content by relative POSIX path; None for a deleted file.

In an image, a path outside the working folder is absolute. Only `Traces` and a workspace's layer
hold such paths.
"""

GIT = ".git/"


@dataclass(frozen=True, slots=True)
class Traces:
    """What an arm left beside its changed files."""

    layer: Changes = field(default_factory=dict)
    """Folders and the top-level `.git`. Laid with the changes, they give what the arm left."""
    deeds: Mapping[str, str] = field(default_factory=dict)
    """What of that the arm did on purpose, in words by path."""
    ignored: Sequence[str] = ()
    """In a repo: changed paths that git ignores, of which only the names were kept."""
    unseen: Sequence[str] = ()
    """Folders whose content is unknown: one that is nested too deep, or a `.git` too large."""
    running: Sequence[str] | None = field(default=None, kw_only=True)
    """In an image: the command lines of the processes that it left running."""

    @property
    def outside(self) -> Changes:
        """In an image: what it changed beyond the working folder."""
        return {path: file for path, file in self.layer.items() if path.startswith("/")}

    def __bool__(self) -> bool:
        return bool(self.layer or self.deeds or self.ignored or self.unseen or self.running)


def in_git(path: str) -> bool:
    return path == ".git" or path.startswith(GIT)


@dataclass(frozen=True, slots=True)
class Image:
    """A built image. Jobs run in private overlays of it, so it is never written to."""

    root: Path = field(metadata=UNKEYED)
    """The folder with its files. For an ordinary user, owners are as `buildah unshare` has them."""
    digest: str
    user: str = ""
    """As in a Dockerfile: a name or a number, perhaps with `:group`. Empty for root."""
    env: Mapping[str, str] = field(default_factory=dict)
    workdir: str = "/"
    without: Sequence[str] = ()
    """Absolute paths that are gone before a job starts. That is no change of the job's."""
    stay: Stay | None = field(default=None, compare=False, kw_only=True, metadata=UNKEYED)

    @property
    def folder(self) -> Path:
        """Where the working folder's files are on this machine. It need not exist."""
        names, real, links = names_in(self.workdir), list[str](), 0
        while names and links < 40:  # A link in an image must not lead out of it.
            name = names.pop(0)
            if name == "..":
                del real[-1:]
            elif os.path.islink(path := self.root.joinpath(*real, name)):
                target, links = os.readlink(path), links + 1
                real, names = [] if target.startswith("/") else real, names_in(target) + names
            else:
                real.append(name)
        return self.root.joinpath(*real)


@dataclass(frozen=True, slots=True)
class Workspace:
    """A folder's content: `layer` laid over the folder `base`, which is never written to."""

    layer: Changes = field(default_factory=dict)
    base: Path | None = None
    image: Image | None = None
    """If set, the folder is the image's working folder, jobs run in the image, and `base` is
    None."""

    def with_changes(self, changes: Changes) -> "Workspace":
        return Workspace({**self.layer, **changes}, self.base, self.image)

    def during(self, stay: Stay | None) -> "Workspace":
        return replace(self, image=replace(self.image, stay=stay)) if self.image else self

    def without_image(self) -> "Workspace":
        """The working folder alone, for what only reads it or runs on this machine."""
        if self.image is None:
            return self
        folder, workdir = self.image.folder, posixpath.join(self.image.workdir, "")
        gone = (p.removeprefix(workdir) for p in self.image.without if p.startswith(workdir))
        layer = {path: file for path, file in self.layer.items() if not path.startswith("/")}
        return Workspace(dict.fromkeys(gone) | layer, folder if folder.is_dir() else None)


def cache_folder() -> Path:
    """Fairtrial's part of the user's cache, which all stores share."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(os.path.abspath(home), "fairtrial")


def stays_inside(path: str) -> bool:
    """Whether the path names something inside the folder that it is relative to."""
    names = names_in(path)
    return bool(names) and not (path.startswith("/") or ".." in names or "\0" in path)


def folders_of(path: str) -> list[str]:
    """Each folder that holds the path, outermost first."""
    names = path.split("/")
    return ["/".join(names[:depth]) for depth in range(1, len(names))]


def names_in(path: str) -> list[str]:
    """As `PurePosixPath.parts` of a relative path, which is too slow to ask for each cell."""
    return [name for name in path.split("/") if name not in ("", ".")]


def matches(path: str, globs: Iterable[str]) -> bool:
    """`*` stays within one name, `**` spans folders, and a folder stands for all below it."""
    names = normalize("NFC", path).split("/")
    return any(_fits(names, _parts(glob)) for glob in globs)


def _parts(glob: str) -> list[str]:
    parts = posixpath.normpath(normalize("NFC", glob)).strip("/").split("/")
    if parts == ["."]:
        return ["**"]
    if parts[-1].startswith("**") and parts[-1] != "**":
        parts[-1:] = ["**", parts[-1][1:]]
    if glob.endswith("/"):
        return [*parts, "**", "*"]
    return parts if "*" in parts[-1] or "?" in parts[-1] else [*parts, "**"]


def _fits(names: Sequence[str], parts: Sequence[str]) -> bool:
    reached = {0}  # How many names the parts so far can have used up.
    for part in parts:
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            left = (n for n in reached if n < len(names))
            reached = {n + 1 for n in left if names[n] == part or fnmatchcase(names[n], part)}
        if not reached:
            return False
    return len(names) in reached
