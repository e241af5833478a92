"""A campaign's results and learnings, as files to keep beside the suite."""

import os
import re
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Literal

from fairtrial.campaigns.intermix_log import log_text
from fairtrial.campaigns.learnings import learnings
from fairtrial.core.errors import FairtrialError
from fairtrial.core.keys import digest
from fairtrial.core.run import Run
from fairtrial.reporting.model import Report
from fairtrial.store import Store
from fairtrial.suite.reading import shown

_LONGEST_NAME = 50
_WRITTEN = ".written"
"""The digests of what was written to a folder. A file with any other digest is the user's."""


@dataclass(frozen=True, slots=True)
class Archived:
    path: Path
    state: Literal["written", "unchanged"]
    spared: Path | None = None
    """The edited file that `path` was written beside."""

    def __str__(self) -> str:
        kept = f"; {self.spared.name} has been edited, and stays as it is" if self.spared else ""
        return f"{shown(self.path)}: {self.state}{kept}"


def archive_run(store: Store, run: Run, report: Report, beside: Path) -> list[Archived]:
    folder = beside / "campaigns" / folder_name(run.name)
    files = {"results.jsonl": log_text(store, run), "learnings.md": learnings(report)}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        return [_keep(folder / name, text.encode()) for name, text in files.items()]
    except OSError as error:
        raise FairtrialError(f"cannot write to {shown(folder)}: {error.strerror}") from None


def folder_name(name: str) -> str:
    """One path component. A name that had to change gets a suffix, so that no two collide."""
    safe = re.sub(r"[^\w .+@=,-]+", "-", name).strip(" .-")[:_LONGEST_NAME]
    if safe and safe == name:
        return name
    return f"{safe or 'run'}-{digest(name.encode(errors='backslashreplace'))[:6]}"


def _keep(wanted: Path, data: bytes) -> Archived:
    record = wanted.with_name(_WRITTEN)
    ours = record.read_text("ascii", "replace").split() if record.exists() else []
    path, numbers = wanted, count(2)
    while os.path.lexists(path):
        held = path.read_bytes() if path.is_file() and not path.is_symlink() else None
        if held == data or (held is not None and digest(held) in ours):
            break
        if digest(data) in ours:  # the user's edits are on top of this very text
            return Archived(path, "unchanged")
        path = wanted.with_stem(f"{wanted.stem}-{next(numbers)}")
    spared = None if path == wanted else wanted
    if path.exists() and path.read_bytes() == data:
        return Archived(path, "unchanged", spared)
    _replace(path, data)
    _replace(record, "".join(f"{one}\n" for one in sorted({*ours, digest(data)})).encode())
    return Archived(path, "written", spared)


def _replace(path: Path, data: bytes) -> None:
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
