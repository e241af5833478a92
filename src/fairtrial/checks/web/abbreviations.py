"""An Emmet line as the markup that it demands."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from html import escape
from typing import Any

from emmet.abbreviation import parse
from emmet.config import Config
from emmet.markup.implicit_tag import resolve_implicit_tag
from emmet.markup.snippets import resolve_snippets

from fairtrial.languages.markup.html import VOID

MAX_ELEMENTS = 2000

_LITERAL = r"""\{(?:[^{}]|\{[^{}]*\})*\}|\[(?:"[^"]*"|'[^']*'|[^\]"'])*\]"""
_SPACED_OPERATOR = re.compile(rf"({_LITERAL})|\s*([>+^*()])\s*")
_FILLER = re.compile(r"lorem[a-z]*\d*(-\d*)?", re.I)


@lru_cache(maxsize=16)  # a task's `tree` and `shape` checks share a line
def expand_emmet(line: str) -> str:
    """Markup without text, and without the attributes that an editor adds unasked.

    Raises ValueError if the line is not Emmet or is too large.
    """
    compact = _SPACED_OPERATOR.sub(lambda found: found[1] or found[2], line.strip())
    bare = re.sub(_LITERAL, "_", compact)
    if re.search(r"[\[\]{}]|[>+]$", bare) or bare.count("(") != bare.count(")"):
        raise ValueError(f"'{line}' is not an Emmet line: it is unfinished or a bracket is open")
    try:
        tree = parse(compact, {"max_repeat": 5 * MAX_ELEMENTS})
        nodes = list(_descendants(tree))
    except Exception as error:  # the library has no one type for a line that it cannot read
        raise ValueError(f"'{line}' is not an Emmet line. {error}".strip()) from None
    if len(nodes) > MAX_ELEMENTS:
        raise ValueError(f"'{line}' makes more than {MAX_ELEMENTS} elements")
    written = [attribute for node in nodes for attribute in node.attributes or ()]
    resolve_snippets(tree, _config())
    return _render(tree, [], {id(attribute) for attribute in written})


@cache
def _config() -> Any:
    """Keeps aliases such as `btn` and `input:email`, but not the defaults of plain tags."""
    config = Config({})
    config.snippets = {
        name: snippet
        for name, snippet in config.snippets.items()
        if re.split(r"[\[/]", snippet)[0] != name
    }
    return config


def _descendants(node: Any) -> Iterator[Any]:
    for child in node.children:
        yield child
        yield from _descendants(child)


def _render(parent: Any, ancestors: Sequence[Any], written: set[int]) -> str:
    parts = []
    for node in parent.children:
        is_filler = bool(node.name and _FILLER.fullmatch(node.name))
        if is_filler:
            node.name = None
        if not node.name and (node.attributes or (is_filler and node.repeat and ancestors)):
            resolve_implicit_tag(node, ancestors, _config())
        if not node.name:
            parts.append(_render(node, ancestors, written))
            continue
        inner = _render(node, [*ancestors, node], written)
        end = "" if VOID.fullmatch(node.name.lower()) else f"</{node.name}>"
        parts.append(f"<{node.name}{_attributes(node, written)}>{inner}{end}")
    return "".join(parts)


def _attributes(node: Any, written: set[int]) -> str:
    values: dict[str, str] = {}
    for attribute in node.attributes or ():
        pieces = attribute.value or ()
        text = "".join(piece for piece in pieces if isinstance(piece, str))
        if not attribute.name or not (id(attribute) in written or text or attribute.boolean):
            continue
        if not all(isinstance(piece, str) for piece in pieces):
            text = ""  # a tab stop stands for any value
        if attribute.name == "class":
            text = f"{values.get('class', '')} {text}".strip()
        values[attribute.name] = text
    return "".join(f' {name}="{escape(value)}"' for name, value in values.items())
