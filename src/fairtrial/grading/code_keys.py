"""Keys over the code that makes findings, so that no finding outlives a correction of it."""

import os
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from fairtrial.core.keys import digest, key_of
from fairtrial.core.protocols import Check
from fairtrial.languages import LANGUAGES

_ROOT = Path(__file__).parents[1]
_GRADING = "grading checks answers languages workspaces sandbox suite wiki core"
"""The packages whose code or harness files run between an attempt and its findings."""
_NOT_OUTSIDE = {"fairtrial", "pydantic", *sys.stdlib_module_names}


def grading_code(check: Check) -> tuple[str, str, str]:
    """Fairtrial's own code, that of every outside language, and the check's if it is outside."""
    kind: type = type(check)
    return _OWN, _outside_languages(), _outside_class(kind)


@cache
def performing_code() -> str:
    """That which runs an answer's script and finds what it left."""
    return _key_of_files([_ROOT / "sandbox", _ROOT / "workspaces/scripts.py"])


@cache
def auditing_code() -> str:
    return _key_of_files([_ROOT / "auditing"])


@cache
def _outside_languages() -> str:
    """All count for every check, since any file's extension can bring one in."""
    return _key_of_modules(LANGUAGES.outside_modules())


@cache
def _outside_class(kind: type) -> str:
    return _key_of_modules(base.__module__ for base in kind.__mro__)


def _key_of_modules(names: Iterable[str]) -> str:
    """A package counts whole, and a lone module with those beside it that it imports."""
    tops = {name.partition(".")[0] for name in names} - _NOT_OUTSIDE
    found: set[Path] = set()
    for top in tops:
        if not (paths := _paths_of(top)):
            return os.urandom(16).hex()  # as in a notebook: its findings hold for this process
        found.update(paths)
        found.update(_imported_beside(sys.modules.get(top), set()))
    return _key_of_files(sorted(found))


def _paths_of(top: str) -> list[Path]:
    if module := sys.modules.get(top):
        places = getattr(module, "__path__", None) or [getattr(module, "__file__", None)]
    elif spec := find_spec(top):
        places = spec.submodule_search_locations or [spec.origin]
    else:
        return []
    return [Path(place) for place in places if place and os.path.exists(place)]


def _imported_beside(module: ModuleType | None, found: set[Path]) -> set[Path]:
    if not (own := getattr(module, "__file__", None)):
        return found
    for value in list(vars(module).values()):
        name = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
        other = sys.modules.get(name) if isinstance(name, str) else None
        file = Path(getattr(other, "__file__", None) or "")
        if file.name and file.parent == Path(own).parent and file not in found:
            found.add(file)
            _imported_beside(other, found)
    return found


def _key_of_files(roots: Iterable[Path]) -> str:
    """By content, and by name below the root, so that it is the same wherever they lie."""
    return key_of(
        [
            (file.removeprefix(str(root)), digest(Path(file).read_bytes()))
            for root in roots
            for file in sorted(_files_in(str(root)))
        ]
    )


def _files_in(path: str) -> Iterator[str]:
    if os.path.isfile(path):
        yield path
    for folder, folders, names in os.walk(path):
        folders[:] = [name for name in folders if not name.startswith((".", "__pycache__"))]
        files = (os.path.join(folder, name) for name in names if not name.startswith("."))
        yield from (file for file in files if os.path.isfile(file) and os.access(file, os.R_OK))


# Read on import, so that a process which outlives an upgrade never signs for the new code.
_OWN = key_of(_key_of_files(_ROOT / name for name in _GRADING.split()), sys.version_info[:2])
