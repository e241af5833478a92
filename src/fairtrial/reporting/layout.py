"""Plain text for an 80-column terminal."""

import re
import textwrap
from collections.abc import Sequence

from fairtrial.core.text import shortened

WIDTH = 80
_LABEL_WIDTH = 36

# Control characters, direction overrides and lone surrogates could drive a terminal or break it.
# XML forbids them, and the last two.
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """The text with each character that is not safe to print spelt as an escape."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def wrap(text: str, first: str = "", rest: str | None = None) -> list[str]:
    return textwrap.wrap(
        printable(text),
        WIDTH,
        initial_indent=first,
        subsequent_indent=" " * len(first) if rest is None else rest,
        break_long_words=False,
        break_on_hyphens=False,
    )


def clip(text: str, width: int) -> str:
    return shortened(" ".join(printable(text[: width * 4]).split()), width)


def excerpt(text: str, most: int) -> str:
    """The start of a text, safe to print and with its lines kept."""
    start = printable(text[: most + 1])
    whole = len(text) <= most and len(start) <= most
    return start if whole else f"{start[:most]}... (cut; {len(text):,} characters in all)"


def table(rows: Sequence[Sequence[str]], *, left: int = 1, indent: str = "") -> list[str]:
    """The first `left` columns align left, the others right."""
    cells = [[printable(text) for text in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [
        indent
        + "  ".join(
            text.ljust(width) if column < left else text.rjust(width)
            for column, (text, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in cells
    ]


def fitted_table(rows: Sequence[Sequence[str]], *, indent: str = "", labels: int = 1) -> list[str]:
    """A table that fits the terminal: columns that do not fit go below, under the same labels.

    `labels` is how many leading columns it takes to tell the rows apart.
    """
    cells = [[_label(text) for text in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    bands: list[list[int]] = [list(range(labels))]
    for column in range(labels, len(widths)):
        if len(indent) + sum(widths[c] + 2 for c in bands[-1]) + widths[column] > WIDTH:
            bands.append(list(range(labels)))
        bands[-1].append(column)
    lines = []
    for band in bands:
        lines += ["", *table([[row[c] for c in band] for row in cells], indent=indent)]
    return lines[1:]


def _label(text: str) -> str:
    """One short line. The middle goes, as long names tend to differ at their ends."""
    line = re.sub("[\t\n]", " ", printable(text))
    half = _LABEL_WIDTH // 2
    return line if len(line) <= _LABEL_WIDTH else f"{line[: half - 2]}...{line[1 - half :]}"


def amount(tasks: float) -> str:
    """A number of tasks, which repeats can make fractional."""
    return f"{tasks:.2g}" if tasks < 0.1 else f"{tasks:,.2f}".rstrip("0").rstrip(".")


def span(interval: tuple[float, float] | None) -> str:
    return " to ".join(map(percent, interval or ())) or "-"


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def points(share: float) -> str:
    # Two sums of one lift may differ in their last bit, and must not print differently.
    return f"{round(share * 100, 9):+.1f}"


def duration(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{seconds * 1000:.0f} ms" if seconds >= 0.001 else "<1 ms"
    return f"{seconds:.2f} s" if seconds < 10 else f"{seconds:,.1f} s"


def dollars(cost: float | None) -> str:
    if cost is None:
        return "unknown"
    return f"${cost:.4f}" if 0 < cost < 0.1 else f"${cost:,.2f}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"
