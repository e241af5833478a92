"""Given HTML as a tree that keeps its spelling, and the elements that an ask's words point at."""

from __future__ import annotations

import re
from collections.abc import Callable

from tutorlib.words import SLANG

from .clauses import IDLE, Ask, Unclear, tokens
from .fix_html import TAG, TAGS, VOID

_HEADINGS = "h1 h2 h3 h4 h5 h6"
NOUNS = {
    "link": "a", "anchor": "a", "paragraph": "p", "image": "img", "list": "ul ol", "item": "li",
    "bullet": "li", "field": "input textarea", "box": "input div textarea", "textbox": "input",
    "heading": _HEADINGS, "headline": _HEADINGS, "title": f"title {_HEADINGS}", "row": "tr",
    "subheading": "h2 h3", "header": f"header {_HEADINGS}", "cell": "td th", "dropdown": "select",
    "menu": "nav select ul", "container": "div", "page": "body", "navbar": "nav",
}  # fmt: skip
_ORDINALS = {
    "first": 0, "1st": 0, "second": 1, "2nd": 1, "third": 2, "3rd": 2, "fourth": 3, "4th": 3,
    "fifth": 4, "last": -1, "outer": 0, "inner": -1,
}  # fmt: skip
_MANY = {"all", "each", "every", "both"}
_POINTING = {"says", "saying", "called", "named", "labelled", "labeled", "which", "text"}


class Element:
    def __init__(self, opening: str = "", parent: Element | None = None) -> None:
        self.opening, self.closing, self.parent = opening, "", parent
        self.parts: list[Element | str] = []

    def __str__(self) -> str:
        return self.opening + "".join(map(str, self.parts)) + self.closing

    @property
    def tag(self) -> str:
        return re.split(r"[\s/>]", self.opening[1:])[0].lower()

    @property
    def text(self) -> str:
        return "".join(part for part in self.parts if isinstance(part, str)).strip()

    @property
    def children(self) -> list[Element]:
        return [part for part in self.parts if isinstance(part, Element)]

    def below(self) -> list[Element]:
        return [each for child in self.children for each in (child, *child.below())]

    def _attribute(self, name: str) -> re.Match[str] | None:
        found = re.finditer(r"""\s+([\w-]+)(?:\s*=\s*("[^"]*"|'[^']*'|[^\s>]+))?""", self.opening)
        return next((each for each in found if each[1].lower() == name), None)

    def get(self, name: str) -> str | None:
        found = self._attribute(name)
        return found and re.sub(r"""^(["'])(.*)\1$""", r"\2", found[2] or "")

    def set(self, name: str, value: str | None) -> None:
        """An empty value writes a bare attribute, and None removes it."""
        quoted = (value or "").replace('"', "&quot;")
        written = "" if value is None else f' {name}="{quoted}"' if value else f" {name}"
        at = len(re.sub(r"\s*/?>$", "", self.opening))
        start, end = old.span() if (old := self._attribute(name)) else (at, at)
        self.opening = self.opening[:start] + written + self.opening[end:]

    @property
    def classes(self) -> list[str]:
        return (self.get("class") or "").split()


def parse(code: str) -> Element:
    root = here = Element()
    position = 0
    for tag in TAG.finditer(code):
        if not tag[3]:
            continue
        here.parts += filter(None, [code[position : tag.start()]])
        position = tag.end()
        if tag[2]:
            here.closing, here = tag[0], here.parent or root
        else:
            here.parts.append(child := Element(tag[0], here))
            here = here if child.tag in VOID or tag[0].endswith("/>") else child
    here.parts += filter(None, [code[position:]])
    return root


def noun(word: str) -> list[str]:
    """The tags that a word can mean."""
    for form in (word, word.removesuffix("s")):
        form = SLANG.get(form, form)
        if form in NOUNS or (form in TAGS and form not in ("a", "i")):
            return NOUNS.get(form, form).split()
    return []


def select(
    ask: Ask, words: str, root: Element, fits: Callable[[Element], object]
) -> list[Element] | None:
    """The elements that the words name, or None if they name none."""
    words = re.sub(r"(?i)\blist (?=item)|(?<=input )(?:field|box)\b", "", words)
    words = re.sub(r"(?i)\b(?:the|an|each|every) a\b|\ba (?:tag|element)", "link", words)
    if len(several := re.split(r"(?i)\band\b|,", words)) > 1:
        groups = [select(ask, part, root, fits) for part in several]
        if not all(groups):
            raise Unclear
        return [element for group in groups for element in group or []]
    phrases = [tokens(phrase) for phrase in re.split(r"(?i)\b(?:in|inside|within|of)\b", words)]
    many = any(word in _MANY for phrase in phrases for word in phrase)
    phrases = [p for p in phrases if set(p) - IDLE - _MANY - _POINTING]
    if not phrases:
        return [each for each in root.below() if fits(each)] if many else None
    pool = root.below()
    for phrase in reversed(phrases[1:]):
        pool = [inner for outer in _narrow(ask, phrase, pool, many) for inner in outer.below()]
    return _narrow(ask, phrases[0], pool, many, fits)


def _narrow(
    ask: Ask,
    phrase: list[str],
    pool: list[Element],
    many: bool,
    fits: Callable[[Element], object] = bool,
) -> list[Element]:
    words = [word for word in phrase if word not in IDLE | _MANY | _POINTING]
    ordinals = [word for word in words if word in _ORDINALS]
    nouns = [word for word in words if any(each.tag in noun(word) for each in pool)]
    if len(nouns) > 1 and phrase.index(nouns[-1]) - phrase.index(nouns[0]) != 1:
        nouns = nouns[:1]  # Only in "the footer link" does one noun place another.
    if len(nouns) > 1:
        pool = [inner for each in pool if each.tag in noun(nouns[0]) for inner in each.below()]
    if nouns:
        pool = [each for each in pool if each.tag in noun(nouns[-1])]
        many = many or (nouns[-1].endswith("s") and not ordinals)
    names = [word for word in words if word not in (*nouns, *ordinals)]
    for word in names:
        if word not in ("class", "id") or len(names) == 1:
            pool = [each for each in pool if _goes_by(each, ask.value(word).lower())]
    if not nouns:
        pool = [each for each in pool if fits(each)]
    if ordinals:
        if len(ordinals) > 1 or len({each.tag for each in pool}) > 1:
            raise Unclear
        pool = pool[_ORDINALS[ordinals[0]] :][:1]
    if not pool or (len(pool) > 1 and not many) or not all(map(fits, pool)):
        raise Unclear
    return pool


def _goes_by(element: Element, name: str) -> bool:
    names = [f".{each}" for each in element.classes] + [f"#{element.get('id')}"]
    names += [each[1:] for each in names]
    names += [element.get(key) or "" for key in ("type", "name", "src", "href", "alt")]
    said = re.search(rf"(?<!\w){re.escape(name)}(?!\w)", element.text, re.I)
    return name in map(str.lower, names) or bool(said)
