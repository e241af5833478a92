"""Puts several skills' scripts and references into one folder."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import count

from fairtrial.core.files import File, Files
from fairtrial.suite.skill import MANIFEST


@dataclass(frozen=True, slots=True)
class Bundle:
    files: Files
    """All but SKILL.md."""
    moves: Mapping[str, Mapping[str, str]]
    """For each skill, the new path of each file that could not keep its own."""


def bundle(skills: Mapping[str, Files]) -> Bundle:
    """The keys must be fit for folder names.

    Where a skill's file clashes, its whole top folder moves into a subfolder, so that scripts
    still find what lies beside them.
    """
    files: dict[str, File] = {}
    moves: dict[str, dict[str, str]] = {}
    for name, given in skills.items():
        own = {path: file for path, file in given.items() if path != MANIFEST}
        moved: dict[str, str] = {}
        while True:
            # A rewritten link can make a file differ from its twin, which is a clash in its turn.
            placed = {path: _relinked(path, own, moved) for path in own}
            clashing = {
                _top(path)
                for path, file in placed.items()
                if path not in moved and _clashes(path, file, files)
            }
            if not clashing:
                break
            for top in sorted(clashing):
                moved |= _moved([p for p in own if _top(p) == top], top, name, {**files, **own})
        files |= {moved.get(path, path): file for path, file in placed.items()}
        moves[name] = moved
    return Bundle(files, moves)


def relink(text: str, moves: Mapping[str, str]) -> str:
    """Rewrites whole paths only, bare or after `./` or a variable for the skill's folder."""
    if not moves:
        return text
    paths = "|".join(map(re.escape, sorted(moves, key=len, reverse=True)))
    start = r"((?<![\w./-])(?:\./)?|\}/|\$[A-Z_]+/|>/)"
    return re.sub(rf"{start}({paths})(?![\w/-]|\.\w)", lambda m: m[1] + moves[m[2]], text)


def _top(path: str) -> str:
    return path.partition("/")[0] if "/" in path else ""


def _clashes(path: str, file: File, taken: Files) -> bool:
    own = path.casefold()
    return taken.get(path) != file and any(
        f"{own}/".startswith(f"{other}/") or other.startswith(f"{own}/")
        for other in map(str.casefold, taken)
    )


def _moved(paths: list[str], top: str, name: str, taken: Files) -> dict[str, str]:
    parent = top if top and top not in taken else "assets" if "assets" not in taken else ""
    folders = (posixpath.join(parent, name if n == 1 else f"{name}-{n}") for n in count(1))
    folder = next(f for f in folders if not any(f"{p}/".startswith(f"{f}/") for p in taken))
    return {path: f"{folder}/{path.removeprefix(f'{top}/')}" for path in paths}


def _relinked(path: str, own: Files, moves: Mapping[str, str]) -> File:
    """A file may name another from the skill's folder or from its own."""
    file = own[path]
    if not moves:
        return file
    try:
        text = file.data.decode()
    except UnicodeDecodeError:
        return file
    old, new = (posixpath.dirname(f"/{p}") for p in (path, moves.get(path, path)))
    relative = {
        posixpath.relpath(f"/{target}", old): posixpath.relpath(
            f"/{moves.get(target, target)}", new
        )
        for target in (MANIFEST, *own)
    }
    return replace(file, data=relink(text, {**moves, **relative}).encode())
