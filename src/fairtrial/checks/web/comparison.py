"""Whether a page has the expected elements."""

from collections.abc import Sequence
from typing import Literal

from fairtrial.checks.web.markup import Element, Page
from fairtrial.checks.web.stylesheet import parse_declarations, settle

Match = Literal["tree", "shape"]

_WORD_LISTS = frozenset({"class", "rel", "headers", "sandbox"})
_CASELESS = frozenset(
    {"type", "method", "charset", "lang", "dir", "rel", "target", "scope", "enctype"}
    | {"http-equiv", "autocomplete", "loading", "shape", "inputmode"}
)
_BOOLEAN = frozenset(
    {"allowfullscreen", "async", "autofocus", "autoplay", "checked", "controls", "default"}
    | {"defer", "disabled", "formnovalidate", "hidden", "inert", "ismap", "loop", "multiple"}
    | {"muted", "novalidate", "open", "playsinline", "readonly", "required", "reversed", "selected"}
)


def difference(expected: Page, found: Page, match: Match = "shape") -> str | None:
    """The first way in which the page differs, or None if it is as expected."""
    if unwritten := expected.frame - found.frame:
        return f"<{max(unwritten)}> is missing"
    wanted_head, wanted_body = expected.root.children[0], expected.root.children[-1]
    head, body = found.root.children[0], found.root.children[-1]
    if match == "shape":
        for wanted, given in ((expected.root, found.root), (wanted_body, body)):
            if fault := _attribute_difference(wanted, given):
                return f"<{given.tag}> {fault}"
    wanted_top, top = list(wanted_body.children), list(body.children)
    if wanted_head.children:
        # Where only a fragment is expected, the rest of the head is the document around it.
        kinds = {each.tag for each in wanted_head.children}
        kept = [each for each in head.children if "head" in expected.frame or each.tag in kinds]
        wanted_top, top = [*wanted_head.children, *wanted_top], kept + top
    unasked = {"script", "style"} - {each.tag for each in wanted_top}
    return _compare(wanted_top, [each for each in top if each.tag not in unasked], match, "")


def _compare(
    expected: Sequence[Element], found: Sequence[Element], match: Match, path: str
) -> str | None:
    tags = [each.tag for each in found]
    if [each.tag for each in expected] != tags:
        place = f"in {path}" if path else "at the top"
        return f"{place}, expected {_listed(expected)} but found {_listed(found)}"
    for index, (wanted, given) in enumerate(zip(expected, found, strict=True)):
        step = given.tag + (f":nth-child({index + 1})" if tags.count(given.tag) > 1 else "")
        here = f"{path} > {step}" if path else step
        if match == "shape" and (fault := _attribute_difference(wanted, given)):
            return f"{here} {fault}"
        if fault := _compare(wanted.children, given.children, match, here):
            return fault
    return None


def _listed(elements: Sequence[Element]) -> str:
    names = " ".join(f"<{each.tag[:30]}>" for each in elements[:8])
    return f"{names} ... ({len(elements)})" if len(elements) > 8 else names or "no element"


def _attribute_difference(expected: Element, found: Element) -> str | None:
    for name, wanted in expected.attributes.items():
        given = found.attributes.get(name)
        if given is None:
            return f"lacks {name}" + (f"={wanted!r}" if wanted else "")
        if wanted and name not in _BOOLEAN and not _satisfies(found.tag, name, wanted, given):
            return f"has {name}={given[:80]!r}, not {wanted!r}"
    return None


def _satisfies(tag: str, name: str, wanted: str, given: str) -> bool:
    if name == "style":
        styles = settle(parse_declarations(given))
        return all(
            each.name in styles and styles[each.name].value == each.value
            for each in parse_declarations(wanted)
            if not each.implied
        )
    if name in _CASELESS and tag != "ol":  # <ol type="a"> and <ol type="A"> differ
        wanted, given = wanted.lower(), given.lower()
    if name in _WORD_LISTS:
        return set(wanted.split()) <= set(given.split())
    return wanted.split() == given.split()
