"""HTML as a browser builds it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

MAX_DEPTH = 200
FRAME = frozenset({"html", "head", "body"})

_NOT_MARKUP = re.compile(
    r"<!--.*?(?:-->|\Z)|(?<=<)(script|style|textarea|title)\b.*?(?:</\1|\Z)", re.S | re.I
)
_START_TAG = re.compile(r"<([a-zA-Z][^\s/<>]*)")
# Outside these parents the parser drops the tag.
_PARENT = {"td": "tr", "th": "tr", "tr": "tbody", "col": "colgroup"} | dict.fromkeys(
    ("thead", "tbody", "tfoot", "caption", "colgroup"), "table"
)


@dataclass(frozen=True, slots=True)
class Element:
    tag: str
    attributes: Mapping[str, str] = field(default_factory=dict)
    children: Sequence["Element"] = ()


@dataclass(frozen=True, slots=True)
class Page:
    root: Element
    """The html element, which holds head and body."""
    frame: frozenset[str]
    """Those of html, head and body that were written, not implied."""


def parse_page(markup: str) -> Page:
    """A document or a fragment. Text and comments are left out."""
    tags = _start_tags(markup)
    parser = _parser(markup, tags)
    top = tuple(_elements(parser.root, 0))
    if parser.body is None or not top or top[0].tag != "html":
        top = (Element("html", {}, (Element("head"), Element("body", {}, top))),)
    return Page(top[0], FRAME.intersection(tags))


def select(markup: str, selector: str) -> list[LexborNode]:
    """Each element that matches, once. An html, head or body that is only implied is none."""
    tags = _start_tags(markup)
    parser = _parser(markup, tags)
    found = parser.css(selector)
    if not found and ">" in selector and "table" in tags:
        parser.unwrap_tags(["tbody"])  # `table > tr` means the rows, as their author wrote them
        found = parser.css(selector)
    implied = FRAME.difference(tags)
    return list({node.mem_id: node for node in found if node.tag not in implied}.values())


def valid_selector(selector: str) -> str:
    try:
        LexborHTMLParser("").css(selector)
    except SelectolaxError:
        raise ValueError(f"'{selector}' is not a CSS selector of elements") from None
    return selector


def _start_tags(markup: str) -> list[str]:
    bare = _NOT_MARKUP.sub(lambda found: f"{found[1] or ''} ", markup)
    return [name.lower() for name in _START_TAG.findall(bare)]


def _parser(markup: str, tags: Sequence[str]) -> LexborHTMLParser:
    if tags and tags[0] in _PARENT:
        return LexborHTMLParser(markup, is_fragment=True, fragment_tag=_PARENT[tags[0]])
    return LexborHTMLParser(markup)


def _elements(node: LexborNode | None, depth: int) -> Iterator[Element]:
    """This node and its later siblings."""
    while node is not None and depth < MAX_DEPTH:
        if node.is_element_node and node.tag:
            attributes = {name.lower(): value or "" for name, value in node.attributes.items()}
            first = _template_content(node) if node.tag == "template" else node.child
            yield Element(node.tag.lower(), attributes, tuple(_elements(first, depth + 1)))
        node = node.next


def _template_content(node: LexborNode) -> LexborNode | None:
    inner = (node.html or "").partition(">")[2].removesuffix("</template>")
    return LexborHTMLParser(inner, is_fragment=True, fragment_tag="template").root
