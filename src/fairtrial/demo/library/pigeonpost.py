"""Messages by carrier pigeon: a library invented for the demo, so that no model has seen it."""

from dataclasses import dataclass

_MAX_GRAMS = 20
_ROUTES = {
    frozenset({"Bath", "York"}): 60,
    frozenset({"Bath", "Wells"}): 6,
    frozenset({"Wells", "York"}): 65,
    frozenset({"Ely", "York"}): 42,
}


class TooHeavy(Exception):
    """No pigeon can lift the scroll."""


@dataclass(frozen=True)
class Scroll:
    _ink: str


class Loft:
    """Where pigeons land."""

    def __init__(self) -> None:
        self._scrolls: list[Scroll] = []


def roll(text: str) -> Scroll:
    if not isinstance(text, str):
        raise TypeError("only text can be rolled")
    return Scroll(text)


def unroll(scroll: Scroll) -> str:
    return scroll._ink


def grams(scroll: Scroll) -> int:
    """Two for the paper, and one for each word."""
    return 2 + len(scroll._ink.split())


def leagues(start: str, end: str) -> int:
    """The distance between two towns, or -1 where pigeons know no route."""
    return _ROUTES.get(frozenset({start, end}), -1)


def fly(scroll: Scroll, *, to: Loft) -> int:
    """Deliver a scroll, and return the number on the ring of the pigeon that took it."""
    if grams(scroll) > _MAX_GRAMS:
        raise TooHeavy(f"{grams(scroll)} grams is over the limit of {_MAX_GRAMS}")
    to._scrolls.insert(0, scroll)
    return 100 + len(to._scrolls)


def perched(loft: Loft) -> list[Scroll]:
    """The scrolls in a loft, newest first."""
    return list(loft._scrolls)
