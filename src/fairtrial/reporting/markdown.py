"""Markdown in which the words of users and models stay text."""

import re
from collections.abc import Sequence

from fairtrial.reporting.layout import clip

_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")
# GitHub links mentions, issues, addresses and emoji after it has undone escapes, so a word joiner,
# which is not drawn, has to break them up.
_LINKED = re.compile(r"(?<=[@#:])(?=\S)|(?<=www)(?=\.)|(?<=GH)(?=-\d)", re.IGNORECASE)
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}


def escaped(line: str) -> str:
    """With a backslash before whatever would be read as markup inside a line."""
    return _MARKUP.sub(r"\\\g<0>", line)


def plain(text: str, most: int = 120) -> str:
    """One short line that draws as itself: no markup, link, mention or HTML."""
    line = _MARKUP.sub(lambda mark: _ENTITIES.get(mark[0], f"\\{mark[0]}"), clip(text, most))
    return _LINKED.sub("\u2060", line)


def table(heading: Sequence[str], rows: Sequence[Sequence[str]], *, left: int = 1) -> list[str]:
    """Of plain text. The first `left` columns align left, the others right."""
    rule = ["---" if column < left else "--:" for column in range(len(heading))]
    cells = [list(map(plain, heading)), rule, *([plain(c, 160) for c in row] for row in rows)]
    return [f"| {' | '.join(row)} |" for row in cells] if rows else []


def folded(title: str, lines: Sequence[str]) -> list[str]:
    """`title` is HTML, and so must be our own words."""
    return [f"<details><summary>{title}</summary>", "", *lines, "", "</details>"] if lines else []
