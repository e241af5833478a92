"""A little colour, for what the words already say."""

from collections.abc import Iterable
from enum import StrEnum

from fairtrial.reporting.headline import Tone


class Style(StrEnum):
    BOLD = "1"
    GOOD = "1;32"
    BAD = "1;31"
    UNDECIDED = "1;33"
    WARNING = "33"


def style_of(tone: Tone) -> Style:
    return Style.__members__.get(tone.upper(), Style.BOLD)


def painted(lines: Iterable[str], style: Style) -> list[str]:
    return [f"\x1b[{style}m{line}\x1b[0m" for line in lines]
