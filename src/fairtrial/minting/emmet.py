"""The Emmet generator. The line and its good answer are written apart, so each tests the other."""

from collections.abc import Iterator, Mapping, Sequence
from random import Random
from typing import Any

from fairtrial.minting.markup_grammar import VOID, Element, Grammar, walk

_MOST_PARTS = 6
_HEADING = "heading header headline title subheading subtitle"
_WORDS = {
    "a": "link anchor hyperlink href",
    "p": "p paragraph para text",
    "ul": "ul list bullet bulleted unordered",
    "ol": "ol ordered numbered",
    "img": "img image picture pic photo",
    "input": "input field box textbox checkbox",
    "button": "button btn",
    "nav": "nav navigation navbar menu",
    "select": "select dropdown drop",
    "textarea": "textarea area multiline",
    "blockquote": "blockquote quote quotation",
    "strong": "strong bold",
    "em": "em emphasis emphasized italic",
    "br": "br break",
    "hr": "hr rule line divider separator",
    "aside": "aside sidebar",
    "div": "div box container wrapper block division",
    **{tag: f"{tag} {_HEADING}" for tag in ("h1", "h2", "h3")},
}
_IMPLIED = ("li", "tr", "td", "option")
_SPOKEN = {"a": "link", "p": "paragraph", "ul": "bulleted list", "ol": "numbered list"}
_SPOKEN |= {"li": "list item", "img": "image", "tr": "table row", "td": "table cell"}


def labels(chance: Random) -> Iterator[Mapping[str, Any]]:
    grammar = Grammar(chance)
    while True:
        page = grammar.page()
        if len(list(walk(page))) <= _MOST_PARTS and (features := _features(page)):
            yield _label(page, features)


def _label(page: Sequence[Element], features: Sequence[str]) -> Mapping[str, Any]:
    line, parts = _line(page), list(walk(page))
    keep = [word for e in parts for word in (e.id, *e.classes, *e.attributes.values()) if word]
    keep += [str(e.count) for e in parts if e.count > 1]
    secrets = [] if line.isalnum() else [line]
    secrets += [f"</{e.tag}>" for e in parts]
    secrets += [f"{e.tag}>{child.tag}" for e in parts for child in e.children]
    tags = dict.fromkeys(e.tag for e in parts if e.tag not in _IMPLIED)
    return {
        "meaning": f"HTML for {_spoken(page)}.",
        "keep": list(dict.fromkeys(keep)),
        "mentions": [_WORDS.get(tag, tag).split() for tag in tags],
        "secrets": list(dict.fromkeys(secrets)),
        "task": {
            "tags": {"kind": "generate", "feature": features},
            "answer_file": "index.html",
            "checks": [
                {"id": match, "type": "html", "emmet": line, "match": match}
                for match in ("tree", "shape")
            ],
            "good": [f"```html\n{_markup(page)}\n```"],
        },
    }


def _features(page: Sequence[Element]) -> list[str]:
    parts = list(walk(page))
    holds = {
        "id": any(e.id for e in parts),
        "class": any(e.classes for e in parts),
        "multiclass": any(len(e.classes) > 1 for e in parts),
        "attr": any(e.attributes for e in parts),
        "child": any(e.children for e in parts),
        "sibling": len(page) > 1 or any(len(e.children) > 1 for e in parts),
        "group": "(" in _line(page),
        "deep": any(child.children for e in parts for child in e.children),
        "void": any(e.tag in VOID for e in parts),
        "count": any(e.count > 1 for e in parts),
    }
    return [feature for feature, held in holds.items() if held]


def _line(elements: Sequence[Element]) -> str:
    parts = []
    for e in elements:
        text = e.tag + (f"#{e.id}" if e.id else "") + "".join(f".{name}" for name in e.classes)
        text += f"[{_pairs(e.attributes)}]" if e.attributes else ""
        text += f"*{e.count}" if e.count > 1 else ""
        text += f">{_line(e.children)}" if e.children else ""
        parts.append(f"({text})" if e.children and e is not elements[-1] else text)
    return "+".join(parts)


def _pairs(attributes: Mapping[str, str]) -> str:
    return " ".join(f'{name}="{value}"' for name, value in attributes.items() if value)


def _markup(elements: Sequence[Element]) -> str:
    parts = []
    for e in elements:
        opening = f"{e.tag} {_pairs({'id': e.id, 'class': ' '.join(e.classes), **e.attributes})}"
        rest = "" if e.tag in VOID else f"{_markup(e.children)}</{e.tag}>"
        parts.append(f"<{opening.strip()}>{rest}" * e.count)
    return "".join(parts)


def _spoken(elements: Sequence[Element]) -> str:
    parts = []
    for e in elements:
        noun = _SPOKEN.get(e.tag, f"{e.tag} element")
        text = f"{e.count} {noun}s" if e.count > 1 else f"one {noun}"
        traits = [f'id "{e.id}"'] if e.id else []
        traits += [f'class "{name}"' for name in e.classes]
        traits += [f'{name} "{value}"' for name, value in e.attributes.items()]
        text += f" with {' and '.join(traits)}" if traits else ""
        if e.children:
            text += f" ({'each ' if e.count > 1 else ''}containing {_spoken(e.children)})"
        parts.append(text)
    return ", followed by ".join(parts)
