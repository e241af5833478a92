"""What a Markdown file says, once its code and comments are out of the way."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import unquote

_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_QUOTES = re.compile(r"(?: {0,3}> ?)*")
_ITEM = re.compile(r" *(?:[-*+]|\d{1,9}[.)]) {1,4}")
_FENCE = re.compile(r"`{3,}(?=[^`]*$)|~{3,}")
_MAY_HOLD_CODE = re.compile(r"```|~~~|    |\t")
_NEW_BLOCK = r"\n(?=[ \t>]*(?:\n|[-*+] |\d+[.)] |#+ |\|))"
_INLINE_MARK = re.compile(rf"\\[\\`\[]|`+|<!--|{_NEW_BLOCK}")
_WIKILINK = re.compile(r"\[\[([^\[\]\n]+)\]\]")
_MARKDOWN_LINK = re.compile(r"\]\((?:<([^<>\n]+)>|([^()\s]+))(?: +\"[^\"\n]*\")?\)")
_HEADING = re.compile(r"^ {0,3}(#{1,6})[ \t]+(.*)$", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Link:
    target: str
    """Empty for a link within the page."""
    heading: str
    line: int


@dataclass(frozen=True, slots=True)
class Heading:
    level: int
    text: str
    line: int


def split_front_matter(text: str) -> tuple[str | None, str]:
    """The front matter and the body, whose lines keep their numbers."""
    found = _FRONT_MATTER.match(text)
    if found is None:
        return None, text
    return found[1], "\n" * found[0].count("\n") + text[found.end() :]


def prose(body: str) -> str:
    """The text with its code and comments blanked. Lines keep their numbers."""
    if _MAY_HOLD_CODE.search(body):
        body = "\n".join(_outside_code_blocks(body))
    return _outside_spans(body) if "`" in body or "<!--" in body or "\\[" in body else body


def wikilinks(text: str) -> Iterator[Link]:
    for line, found in _numbered(_WIKILINK, text):
        # In a table, the bar before a label is escaped.
        target, _, heading = found[1].partition("|")[0].removesuffix("\\").partition("#")
        yield Link(target.strip(), heading.strip(), line)


def markdown_links(text: str) -> Iterator[Link]:
    for line, found in _numbered(_MARKDOWN_LINK, text):
        target, _, heading = (found[1] or found[2]).partition("#")
        if target and ":" not in target:
            yield Link(unquote(target), heading, line)


def headings(body: str) -> Iterator[Heading]:
    """Each as it is written, with any inline code."""
    lines = body.split("\n")
    for line, found in _numbered(_HEADING, prose(body)):
        yield Heading(len(found[1]), lines[line - 1].lstrip().lstrip("#").strip(), line)


def _numbered(pattern: re.Pattern[str], text: str) -> Iterator[tuple[int, re.Match[str]]]:
    line, position = 1, 0
    for found in pattern.finditer(text):
        line += text.count("\n", position, found.start())
        position = found.start()
        yield line, found


def _width(pattern: re.Pattern[str], text: str) -> int:
    found = pattern.match(text)
    return found.end() if found else 0


def _outside_code_blocks(body: str) -> Iterator[str]:
    fence, fence_in_quote, in_paragraph = "", False, False
    margins = [0]  # where the text of each open list item starts
    for line in body.expandtabs(4).split("\n"):
        quotes = _width(_QUOTES, line) if fence_in_quote or not fence else 0
        text = line[quotes:]
        bare = text.strip()
        indent = len(text) - len(text.lstrip(" "))
        if fence and (quotes or not fence_in_quote):
            if bare.startswith(fence) and not bare.strip(fence[0]) and indent < margins[-1] + 4:
                fence = ""
            yield ""
            continue
        fence = ""
        while bare and indent < margins[-1]:
            margins.pop()
        if not bare or (indent >= margins[-1] + 4 and not in_paragraph):
            in_paragraph = False
            yield ""
            continue
        if marker := _width(_ITEM, text):
            margins.append(marker)
        if opening := _FENCE.match(text[marker:].lstrip()):
            fence, fence_in_quote = opening[0], bool(quotes)
        in_paragraph = not fence and not _HEADING.match(text)
        yield "" if fence else line


def _outside_spans(text: str) -> str:
    marks = list(_INLINE_MARK.finditer(text))
    closers = _closers(marks)
    last_comment_end = text.rfind("-->")
    kept, position = [], 0
    for mark in marks:
        start, end = mark.span()
        if start < position:
            continue
        if start in closers:
            end = closers[start]
        elif mark[0] == "<!--" and end <= last_comment_end:
            end = text.index("-->", end) + 3
        elif mark[0] != "\\[":
            continue
        kept += [text[position:start], " ", "\n" * text.count("\n", start, end)]
        position = end
    return "".join(kept) + text[position:]


def _closers(marks: list[re.Match[str]]) -> dict[int, int]:
    """For each run of backticks, the end of the next equal run in its block."""
    closers = {}
    waiting: defaultdict[str, list[int]] = defaultdict(list)
    for mark in marks:
        if mark[0] == "\n":
            waiting.clear()
        elif mark[0].endswith("`"):
            # A backslash keeps a backtick from opening a span, but not from closing one.
            openers = waiting[mark[0].lstrip("\\")]
            while openers:
                closers[openers.pop()] = mark.end()
            if mark[0][0] == "`":
                openers.append(mark.start())
    return closers
