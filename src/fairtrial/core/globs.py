"""Globs over the paths of a workspace."""

import posixpath
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from unicodedata import normalize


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
