"""Read an ask for an HTML structure."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reading:
    """The Emmet line and its HTML, or the stage at which the reader gave up."""

    emmet: str = ""
    html: str = ""
    stage: str | None = None


def answer(ask: str) -> Reading:
    return Reading(stage="lexicon")
