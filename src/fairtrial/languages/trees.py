"""Syntax trees, through ast-grep. Any text gives a tree; what does not parse is an ERROR node."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ast_grep_py import SgNode


def parse(code: str, grammar: str) -> SgNode:
    from ast_grep_py import SgRoot

    # One character for one, so that a node's span also indexes `code`.
    return SgRoot(code.encode("utf-8", "replace").decode(), grammar).root()


def walk(root: SgNode) -> Iterator[SgNode]:
    """Every node in the order written, without recursion, as an answer may nest deeply."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(node.children())


def span(node: SgNode) -> tuple[int, int]:
    where = node.range()
    return where.start.index, where.end.index


def line_of(node: SgNode) -> int:
    return node.range().start.line + 1


def first_error(root: SgNode) -> str | None:
    for node in walk(root):
        start, end = span(node)
        if node.kind() == "ERROR":
            return f"line {line_of(node)}: cannot read {node.text().strip()[:40]!r}"
        if start == end and node.is_leaf() and not node.is_named():
            return f"line {line_of(node)}: missing '{node.kind()}'"
    return None


def without(code: str, nodes: Iterable[SgNode]) -> str:
    """The code less these nodes. Lines keep their numbers."""
    kept, position = [], 0
    for start, end in sorted(map(span, nodes)):
        if start >= position:
            kept += [code[position:start], "\n" * code.count("\n", start, end) or " "]
            position = end
    return "".join([*kept, code[position:]])
