"""Read an ask for an HTML structure: scan it, build a tree, validate it, spell it."""

from dataclasses import dataclass

from .builder import Builder
from .scanner import Scanner
from .tree import GaveUp, Node, complete, emmet, html, size

_LONGEST_ASK = 1000
_MOST_ELEMENTS = 1000


@dataclass(frozen=True)
class Reading:
    """The Emmet line and its HTML, or the stage at which the reader gave up."""

    emmet: str = ""
    html: str = ""
    stage: str | None = None


def answer(ask: str) -> Reading:
    if len(ask) > _LONGEST_ASK or "§" in ask:
        return Reading(stage="lexicon")
    try:
        root = Builder(Scanner(ask).scan()).build()
        _headers_as_headings(root)
        complete(root)
    except GaveUp as reason:
        return Reading(stage=str(reason))
    if not root.children or size(root) > _MOST_ELEMENTS:
        return Reading(stage="structure")
    return Reading(emmet(root.children), html(root.children))


def _headers_as_headings(node: Node) -> None:
    """A "header" with words of its own, or inside a header, is a heading."""
    for child in node.children:
        if child.tag == "header" and not child.children and (child.text or node.tag == "header"):
            child.tag = "h1"
        _headers_as_headings(child)
