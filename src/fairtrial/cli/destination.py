"""`--output FILE`: checked before any work is done, and replaced whole or not at all."""

import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal, TextIO, TypeVar

from typer import BadParameter, Option

from fairtrial.core.errors import FairtrialError

Form = TypeVar("Form")


def _checked(path: Path | None) -> Path | None:
    if path is None or str(path) == "-":
        return None
    path = path.expanduser()
    if obstacle := _obstacle(path):
        raise BadParameter(f"cannot write {path}: {obstacle}")
    return path


Output = Annotated[
    Path | None,
    Option(
        "--output",
        "-o",
        metavar="FILE",
        readable=False,
        callback=_checked,
        help="Write to this file instead of standard output.",
    ),
]


def format_for(path: Path | None, by_suffix: Mapping[str, Form], default: Form) -> Form:
    return by_suffix.get(path.suffix.lower(), default) if path else default


@contextmanager
def writing(path: Path | None) -> Iterator[TextIO]:
    """Standard output if there is no path."""
    if path is None:
        yield sys.stdout
        return
    try:
        with _opened(path, "a") if _is_stream(path) else _replacing(path.resolve()) as file:
            yield file
    except OSError as error:
        raise FairtrialError(f"cannot write {path}: {error.strerror}") from error
    print(f"Wrote {path}", file=sys.stderr)


def write(path: Path | None, text: str) -> None:
    with writing(path) as file:
        file.write(text)


@contextmanager
def _replacing(path: Path) -> Iterator[TextIO]:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".fairtrial-{os.urandom(6).hex()}.tmp")
    try:
        with _opened(draft, "x") as file:
            if path.exists():
                shutil.copymode(path, draft)
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _opened(path: Path, mode: Literal["a", "x"]) -> TextIO:
    return path.open(mode, encoding="utf-8", errors="backslashreplace", newline="")


def _is_stream(path: Path) -> bool:
    """A pipe, a device or an open descriptor is written to where it is."""
    descriptor = str(path).startswith(("/dev/std", "/dev/fd/"))
    return descriptor or (path.exists() and not path.is_file())


def _obstacle(path: Path) -> str | None:
    if path.is_dir():
        return "it is a folder"
    if path.exists() and not os.access(path, os.W_OK):
        return "it is read-only"
    if _is_stream(path):
        return None
    if path.exists() and (path.suffix in (".yaml", ".yml", ".db") or path.name == "SKILL.md"):
        return "it looks like a suite, a store or a skill, which would be lost"
    folder = next(parent for parent in Path(os.path.realpath(path)).parents if parent.exists())
    if not folder.is_dir():
        return f"{folder} is not a folder"
    return None if os.access(folder, os.W_OK | os.X_OK) else f"{folder} is read-only"
