"""Read an ask for an HTML structure: scan it, build a tree, validate it, spell it."""

from .builder import Builder
from .finish import finish
from .scanner import Scanner
from .tree import GaveUp, emmet, html, size

_LONGEST_ASK = 1000
_MOST_ELEMENTS = 1000


class Reading:
    """The Emmet line and its HTML, or the stage at which the reader gave up."""

    def __init__(self, emmet: str = "", html: str = "", stage: str | None = None) -> None:
        self.emmet, self.html, self.stage = emmet, html, stage


def answer(ask: str) -> Reading:
    if len(ask) > _LONGEST_ASK or "§" in ask:
        return Reading(stage="lexicon")
    try:
        root = Builder(Scanner(ask).scan()).build()
        finish(root)
    except GaveUp as reason:
        return Reading(stage=str(reason))
    if not root.children or size(root) > _MOST_ELEMENTS:
        return Reading(stage="structure")
    return Reading(emmet(root.children), html(root.children))
