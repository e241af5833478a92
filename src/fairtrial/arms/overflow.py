"""Recognise the messages with which model servers refuse a prompt that does not fit."""

import re

_OVERFLOW = re.compile(
    "|".join(
        (
            r"context[ _-]?(length|window|size|limit)[ _-]?(is |was |has been )?"
            r"(exceeded|reached|full)",
            r"context[ _-]?overflow",
            r"maximum context (length|window|size) (is|of) \d",
            r"(exceed(s|ed)?|(longer|larger|greater) than|ran out of room in) "
            r"[\w' ]{0,40}context[ _](length|window|size|limit)",
            r"(prompt|input) is too long",
            r"input token count.{0,30} exceeds the maximum",
            r"(longer than|exceeds) the maximum model length",
            r"maximum prompt length is \d",
        )
    ),
    re.IGNORECASE,
)


def overflow_line(text: str) -> str | None:
    """The line that tells of a context overflow, if any does."""
    match = _OVERFLOW.search(text)
    if match is None:
        return None
    before = text[max(0, match.start() - 100) : match.start()].rpartition("\n")[2]
    return (before + text[match.start() : match.end() + 150].partition("\n")[0]).strip()
