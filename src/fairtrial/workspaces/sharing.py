"""Hard links between the equal files of the store's folders, which no job writes to.

Each folder stays whole by itself, so any of them may be removed, copied or shipped.
"""

import filecmp
import os
import re
import stat
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from fairtrial.sandbox.launcher.folders import Listing, listing

_INSTALLED = re.compile(r"^\.git/(?:fairtrial|objects|lfs)/|(?:^|/)(?:\.?venv|node_modules)/")
_BYTECODE = re.compile(r"(.*/)__pycache__/([^./]+)\.[^/]+\.pyc")
_PYC_HEADER = 16
_MOST_COMPARED = 4


def share_checkout(tree: Path, family: Path) -> None:
    """With the latest checkouts that the file `family` lists. It then lists this one too."""
    _share(tree, _join(family, tree), lambda _: True)


def share_built(built: Path, sources: Sequence[Path], family: Path) -> None:
    """With the folders that it was built from, and what it installed with others of its family.

    Builds go by the times of a project's own files, so there a link must not change the time.
    """
    others = list(dict.fromkeys([*sources, *_join(family, built)]))
    _share(built, others, lambda path: bool(_INSTALLED.search(path)))


def _join(family: Path, folder: Path) -> list[Path]:
    with family.open("a+", encoding="utf-8") as members:
        members.seek(0)
        names = members.read().split()
        members.write(f"{folder.name}\n")
    others = (folder.parent / name for name in reversed(names) if name != folder.name)
    return [other for other in others if other.is_dir()][:_MOST_COMPARED]


def _share(folder: Path, others: Sequence[Path], timeless: Callable[[str], bool]) -> None:
    left = _files(folder)
    with TemporaryDirectory(dir=folder.parent, prefix=".link-") as spare:
        link = f"{spare}/link"  # Paths are text here, as pathlib would double the time.
        for other in others:
            theirs, linked = _files(other), set()
            # Bytecode goes last, as it holds the time of its source.
            for path in sorted(left.keys() & theirs.keys(), key=lambda p: p.endswith(".pyc")):
                own, twin = left[path], theirs[path]
                if (own.st_mode, own.st_size) != (twin.st_mode, twin.st_size):
                    continue
                if own.st_mtime_ns != twin.st_mtime_ns and not timeless(path):
                    continue
                source = _BYTECODE.fullmatch(path)
                follows = source is not None and f"{source[1]}{source[2]}.py" in linked
                here, there = f"{folder}/{path}", f"{other}/{path}"
                with suppress(OSError):  # A file system without links keeps the copy.
                    if os.path.samestat(own, twin):
                        linked.add(path)
                    elif _equal(here, there, follows):
                        os.link(there, link)
                        try:
                            os.replace(link, here)
                        except OSError:
                            os.unlink(link)
                            raise
                        linked.add(path)
            left = {path: status for path, status in left.items() if path not in linked}


def _files(folder: Path) -> Listing:
    return {path: s for path, s in listing(str(folder)).items() if stat.S_ISREG(s.st_mode)}


def _equal(one: str, other: str, past_header: bool) -> bool:
    if past_header:
        with open(one, "rb") as first, open(other, "rb") as second:
            return first.read()[_PYC_HEADER:] == second.read()[_PYC_HEADER:]
    return filecmp.cmp(one, other, shallow=False)
