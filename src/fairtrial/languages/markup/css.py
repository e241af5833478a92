"""Reading CSS. A browser drops what it cannot read; here that is an error."""

import re
from collections.abc import Iterator
from typing import Any

from fairtrial.languages import trees

_TOKEN = re.compile(
    r"""(?P<comment>/\*.*?(?:\*/|\Z)) | \\. | url\([^'"()]*+\) | [(){}\[\]]
    | "(?:[^"\\\n]|\\.)*+" | '(?:[^'\\\n]|\\.)*+' | (?P<quote>["'])""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


def without_comments(code: str) -> str:
    return trees.blanked(code, (each.span() for each in _TOKEN.finditer(code) if each["comment"]))


def syntax_error(code: str) -> str | None:
    import tinycss2

    try:
        return _unbalanced(code) or next(_faults(tinycss2.parse_stylesheet(code)), None)
    except RecursionError:
        return "line 1: the rules are nested too deeply to read"


def _unbalanced(code: str) -> str | None:
    opened: list[re.Match[str]] = []
    for token in _TOKEN.finditer(code):
        text = token[0]
        if token["quote"] or (token["comment"] and not text.endswith("*/")):
            return trees.error_at(code, token.start(), f"{text[:2]} is never closed")
        if text in _CLOSERS:
            opened.append(token)
        elif text in _CLOSERS.values() and (not opened or _CLOSERS[opened.pop()[0]] != text):
            return trees.error_at(code, token.start(), f"unexpected {text}")
    if opened:
        return trees.error_at(code, opened[-1].start(), f"{opened[-1][0]} is never closed")
    return None


def _faults(nodes: list[Any]) -> Iterator[str]:
    import tinycss2

    for node in nodes:
        if node.type == "error":
            yield f"line {node.source_line}: expected a rule or `property: value`"
        elif node.type == "declaration" and not node.name.startswith("--"):
            value = [each for each in node.value if each.type not in ("whitespace", "comment")]
            if not value:
                yield f"line {node.source_line}: {node.name} has no value"
            elif ":" in value and not node.lower_name.endswith("filter"):  # filter: progid:...
                yield f"line {node.source_line}: missing ';' after the value of {node.name}"
        elif node.type == "qualified-rule" and (not node.prelude or ";" in node.prelude):
            yield f"line {node.source_line}: expected a selector"
        elif getattr(node, "content", None):
            yield from _faults(tinycss2.parse_blocks_contents(node.content))
