"""Rules for HEEx, JSX and HTML."""

import re
from collections.abc import Callable, Iterator

from fairtrial.checks.rules.markup import Element, Markup
from fairtrial.checks.rules.model import Rule

_STRING = re.compile(r'"(?:[^"\\#]|\\.|#(?!\{))*+"' r"|'(?:[^'\\]|\\.)*+'|`[^`$]*+`")
_UNESCAPED = re.compile(
    r'(?<![\w@:.])(?:Phoenix\.HTML\.|HTML\.)?raw(?:\((?!""\))|\s+[@a-z])|\|>\s*(?:[\w.]+\.)?raw\b'
    r'|\{:safe,(?!\s*""\})|\{\{\{|\|\s*safe\b|^document\.write(?:ln)?\((?!""\))'
    r'|^[^=]*\.(?:inner|outer)HTML\s*\+?=(?!=|\s*""$)'
)
_OLD_CODE = re.compile(
    r"^~[LE]$|^<%=\s*for\b|\bRoutes\.\w+_(?:path|url)\b|^(?:<%=|\{)\s*(?:live_(?:link|patch|redirect"
    r"|component|flash|title_tag|file_input)|(?:form|inputs)_for|link|submit|error_tag"
    r"|(?:text|email|password|number|hidden)_input)[( ]"
)
_OLD_TAG = re.compile("acronym|applet|basefont|big|blink|center|font|frame(set)?|marquee|strike|tt")
_OLD_ATTRIBUTES = {"align", "valign", "bgcolor", "background", "cellpadding", "cellspacing"}
_SELF_LABELLED = ("hidden", "submit", "reset", "button", "image")
_LABELS = {"aria-label", "aria-labelledby", "title", "..."}


def _code_matching(markup: Markup, pattern: re.Pattern[str]) -> Iterator[int]:
    return (line for line, code in markup.code if pattern.search(_STRING.sub('""', code)))


def _elements(breaks: Callable[[Element], object]) -> Callable[[Markup], Iterator[int]]:
    return lambda markup: (element.line for element in markup.elements if breaks(element))


def _is_native(element: Element) -> bool:
    """A component gives its attributes a meaning of its own."""
    return re.fullmatch("[a-z][a-z0-9]*", element.tag) is not None


def _unescaped(markup: Markup) -> Iterator[int]:
    yield from _code_matching(markup, _UNESCAPED)
    names = {"dangerouslySetInnerHTML", "v-html", "x-html"}
    yield from (each.line for each in markup.elements if names & each.attributes.keys())


def _outdated(markup: Markup) -> Iterator[int]:
    yield from _code_matching(markup, _OLD_CODE)
    for element in markup.elements:
        given = element.attributes
        if (
            _OLD_TAG.fullmatch(element.tag)
            or (_is_native(element) and _OLD_ATTRIBUTES & given.keys())
            or given.get("phx-update") in ("append", "prepend")
            or (markup.dialect == "heex" and "let" in given)
            or (markup.dialect == "jsx" and not given.get("ref", "{").startswith("{"))
        ):
            yield element.line


def _lacks_id(element: Element) -> bool:
    is_exempt = element.tag == "option" or element.tag.startswith("x:")  # x: is a slot
    return (
        element.is_item and not is_exempt and not {"id", ":key", "..."} & element.attributes.keys()
    )


def _unlabelled(markup: Markup) -> Iterator[int]:
    labels = [e.attributes for e in markup.elements if e.tag.lower() in ("label", "x.label")]
    labelled = {label.get("for") or label.get("htmlFor") for label in labels}
    for element in markup.elements:
        given = element.attributes
        is_field = element.tag in ("input", "select", "textarea", "x.input")
        named = _LABELS & given.keys() or (element.tag == "x.input" and "label" in given)
        tied = element.in_label or given.get("id", "") in labelled
        if is_field and given.get("type", "").lower() not in _SELF_LABELLED and not (named or tied):
            yield element.line


def _duplicate_ids(markup: Markup) -> Iterator[int]:
    seen = set()
    for element in filter(_is_native, markup.elements):
        name = element.attributes.get("id")
        if name and not re.search("[{<]", name):
            # Elsewhere, the two may stand in branches that exclude each other.
            if element.is_item or (name in seen and markup.dialect == "html"):
                yield element.line
            seen.add(name)


def _has_inline_script(element: Element) -> bool:
    return _is_native(element) and any(
        re.fullmatch("on[a-z]{3,}", name)
        or (name in ("href", "action") and value.strip().lower().startswith("javascript:"))
        for name, value in element.attributes.items()
    )


def _lacks_alt(element: Element) -> bool:
    return element.tag == "img" and not {"alt", *_LABELS} & element.attributes.keys()


def _lacks_key(element: Element) -> bool:
    return element.is_item and "key" not in element.attributes


def _has_index_key(element: Element) -> bool:
    return element.attributes.get("key", "").strip("{ }") == element.index


_COMMON = (
    Rule("unescaped-output", "text reaches the page as markup", _unescaped),
    Rule("outdated-syntax", "a newer form has replaced this", _outdated),
    Rule("unlabelled-input", "a field has no label", _unlabelled),
    Rule("missing-alt", "an image has no `alt`", _elements(_lacks_alt)),
    Rule("duplicate-id", "this id stands more than once on the page", _duplicate_ids),
    Rule("inline-script", "a script stands in an attribute", _elements(_has_inline_script)),
)
RULES = {
    "html": _COMMON,
    "heex": (*_COMMON, Rule("missing-key", "a list item has no id or :key", _elements(_lacks_id))),
    "jsx": (
        *_COMMON,
        Rule("missing-key", "a list item has no key", _elements(_lacks_key)),
        Rule("index-as-key", "the key changes when items move", _elements(_has_index_key)),
    ),
}
