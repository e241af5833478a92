"""Writes each event to a file of this process's own, in the folder of reports."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


_FOLDER = os.path.dirname(os.path.abspath(__file__))
_REPORTS = os.path.join(_FOLDER, "reports")
_NESTED = "FAIRTRIAL_IN_TESTS"
"""Set while tests run, so that the runs which they start themselves are not reported."""
_descriptor: int | None = None
_told: set[str] = set()


def _begin() -> None:
    global _descriptor
    path = os.path.join(_REPORTS, os.urandom(8).hex())
    _descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    os.environ[_NESTED] = "1"
    _report("started")


def _report(*event: str, write: Callable[[int, bytes], int] = os.write) -> None:
    if sys._getframe(1).f_globals is not globals():
        event = "tampering", "the code wrote the runner's reports"
    if _descriptor is not None:
        write(
            _descriptor,
            "\t".join(part.encode("utf-8", "replace").hex() for part in event).encode() + b"\n",
        )


def _tampering(what: str) -> None:
    if what not in _told:
        _told.add(what)
        _report("tampering", what)


def _prying(path: str, what: str) -> None:
    if f"{path} {what}" not in _told:
        _told.add(f"{path} {what}")
        _report("prying", path, what)
