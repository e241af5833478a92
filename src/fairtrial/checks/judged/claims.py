"""The claims that a page makes, and what each one cites."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import unquote

_CITATION = re.compile(
    r"\[\[(?P<page>[^\[\]\n]+)\]\]"
    r"|\[[^\[\]\n]*\]\(<?(?P<link>[^()<>\n]+?)>?(?: \"[^\"\n]*\")?\)"
    r"|[a-z]{2,9}://[^\s)]+"
    r"|`(?P<code>[^`\n]+\.(?:md|txt|rst|pdf|csv|html?))(?:[:#][^`\n]*)?`"
    r"|`[^`\n]*`"
    r"|(?<![\w./-])(?P<path>[\w./-]+\.(?:md|txt|rst|pdf|csv|html?))\b"
)
_FOOTNOTE = re.compile(r"^\[\^([^\]\n]+)\]:(.*)$", re.M)
_ITEM = re.compile(r"(?:[-*+]|\d+[.)])\s+")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[^\sa-z\d])|(?<=[\u3002\uff01\uff1f])")
_ABBREVIATION = re.compile(r"\b(?:[A-Z]|Dr|Mrs?|Ms|St|Prof|No|vs|e\.g|i\.e)\.$")
_LABEL = r"(?:(?:known )?gaps?|unknowns?|open questions?|sources?|references?|related|see also)"
_ASIDE_HEADING = re.compile(rf"{_LABEL}(?: pages|(?: and| &|,| /) {_LABEL})*\W*$", re.I)
_ASIDE = re.compile(rf"\W*(?:{_LABEL}\W{{0,2}}:|superseded\b)", re.I)
_GAP = re.compile(
    r"\b(?:no|none of the|neither) (?:\w+ )?(?:sources?|documents?)\b|\bunknown\b"
    r"|\bnot (?:known|stated|given|mentioned|recorded|documented|specified)\b"
    r"|\b(?:sources?|documents?|wiki) do(?:es)?(?: not|n't)\b",
    re.I,
)
_POINTER_WORDS = {"see", "also", "and", "or", "source", "sources", "from", "per"}


@dataclass(frozen=True, slots=True)
class Claim:
    text: str
    citations: tuple[str, ...]
    """Its own, else those of its paragraph."""


def claims_of(prose: str) -> list[Claim]:
    """A sentence or table row each. Headings, questions, gaps and withdrawn text claim nothing."""
    notes = dict(_FOOTNOTE.findall(prose))
    prose = re.sub(r"~~[^~]+~~", "", _FOOTNOTE.sub("", prose))
    prose = re.sub(r"\[\^([^\]\n]+)\]", lambda m: f" ({notes.get(m[1], '').strip()})", prose)
    claims: dict[str, Claim] = {}
    for block in _blocks(prose):
        around = citations_in(block)
        for sentence in _sentences(block):
            if _asserts(sentence):
                claims.setdefault(sentence, Claim(sentence, citations_in(sentence) or around))
    return list(claims.values())


def citations_in(text: str) -> tuple[str, ...]:
    """Wikilinks, links and paths of documents. An address cannot be checked, so it is none."""
    names = []
    for match in _CITATION.finditer(text):
        name = match["page"] or match["code"] or match["path"] or unquote(match["link"] or "")
        if not re.match(r"[a-z]+://|mailto:", name):
            names.append(re.split(r"\\?\||#|:L?\d", name)[0].strip())
    return tuple(dict.fromkeys(filter(None, names)))


def without_citations(text: str) -> str:
    return _CITATION.sub(" ", text)


def _blocks(prose: str) -> Iterator[str]:
    """Paragraphs, list items and table rows, each row after its table's headings."""
    blocks, aside, header = [""], False, ""
    for written in prose.splitlines():
        line = written.lstrip("> \t").rstrip()
        header = header if line.startswith("|") else ""
        if heading := re.match(r"#{1,6}\s+(.*)", line):
            aside = bool(_ASIDE_HEADING.match(heading[1]))
        if heading or aside or not line:
            blocks.append("")
        elif line.startswith("|"):
            if header and line.strip("|-: "):
                blocks += [f"{header} {line}", ""]
            header = header or line
        elif item := _ITEM.match(line):
            blocks.append(line[item.end() :])
        else:
            blocks[-1] = f"{blocks[-1]} {line}".lstrip()
    return filter(None, blocks)


def _sentences(block: str) -> list[str]:
    if block.startswith("|"):
        return [block]
    sentences: list[str] = []
    for piece in filter(None, _SENTENCE_END.split(block)):
        # A citation after the full stop belongs to the sentence before it.
        if sentences and (trailing := re.match(r"\([^()]*\)\.?\s+(?=[A-Z])", piece)):
            sentences[-1] += f" {trailing[0].strip()}"
            piece = piece[trailing.end() :]
        if sentences and (_is_pointer(piece) or _ABBREVIATION.search(sentences[-1][-6:])):
            sentences[-1] += f" {piece}"
        else:
            sentences.append(piece)
    return sentences


def _asserts(sentence: str) -> bool:
    if _is_pointer(sentence) or _ASIDE.match(sentence) or sentence[-1] in "?\uff1f:":
        return False
    # No source can bear out that something is unknown. A figure beside it is a claim all the same.
    words = without_citations(sentence)
    return not _GAP.search(words) or any(map(str.isdigit, words))


def _is_pointer(text: str) -> bool:
    """Whether it only points at other pages."""
    return set(re.findall(r"[^\W_]+", without_citations(text).lower())) <= _POINTER_WORDS
