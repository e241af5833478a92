"""Nothing that a model wrote can drive the terminal: all that any command prints passes here."""

import io
import os
import sys
from typing import Any, TextIO, cast

from fairtrial.reporting.layout import printable


class _Guarded:
    def __init__(self, stream: TextIO) -> None:
        self.unguarded = stream

    def write(self, text: str) -> int:
        self.unguarded.write("\r\n".join(map(printable, text.split("\r\n"))))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.unguarded, name)


def guard_streams() -> None:
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
            setattr(sys, name, _Guarded(stream))


def unguarded(stream: TextIO) -> TextIO:
    """For our own escape codes, around text that is already safe."""
    return cast(TextIO, getattr(stream, "unguarded", stream))


def takes_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
