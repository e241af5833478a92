"""The constants most likely to satisfy a task's tests."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from fairtrial.languages import trees

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_MOST_EXPECTED = 2
_MOST = 4
_LONGEST = 300  # characters
_COMPARES = re.compile(r"(?i)(?:equals?|toBe|assertIs)\Z")
_NAMES = ("identifier", "alias", "call", "call_expression", "interpolation", "comment")
# For tests that ask only for a type.
_OF_TYPE = {
    r"\b(?:list|is_list|isArray)\b": "[]",
    r"\b(?:str|is_binary)\b|[\"']string[\"']": '"x"',
    r"\b(?:int|is_integer|is_number)\b|[\"']number[\"']|>=? 0\b": "1",
}


def likely_constants(tests: Sequence[str], language: str) -> list[str]:
    """A constant passes only if the tests all expect it, so the commonest few are enough."""
    counts = Counter(value for code in tests for value in _expected(code, language))
    expected = [value for value, _ in counts.most_common(_MOST_EXPECTED)]
    typed = [value for hint, value in _OF_TYPE.items() if any(re.search(hint, t) for t in tests)]
    truth = ["True", "False"] if language == "python" else ["true", "false"]
    usual = truth[:1] if expected else [*truth, "0"]
    return list(dict.fromkeys([*expected, usual[0], *typed, *usual[1:]]))[:_MOST]


def _expected(code: str, language: str) -> Iterator[str]:
    for node in trees.walk(trees.parse(code, language)):
        literal = next(filter(_is_literal, _compared(node)), None)
        if literal is not None:
            yield literal.text()


def _compared(node: SgNode) -> list[SgNode]:
    """The places in this node where an expected value may stand, likeliest first."""
    kind = node.kind()
    if kind in ("comparison_operator", "binary_operator", "binary_expression"):
        parts = node.children()
        if len(parts) == 3 and parts[1].text() in ("==", "===", "is", "="):
            return [parts[2], parts[0]]
    elif kind in ("call", "call_expression"):
        called, arguments = node.field("function"), node.field("arguments")
        if called is None or arguments is None:
            return []
        given = trees.parts(arguments)
        if _COMPARES.search(called.text()):
            return given[:2][::-1]
        if called.text().endswith("parametrize") and len(given) > 1:
            return [cell for row in trees.parts(given[1]) for cell in trees.parts(row)[-1:]]
    return []


def _is_literal(node: SgNode) -> bool:
    return len(node.text()) <= _LONGEST and all(n.kind() not in _NAMES for n in trees.walk(node))
