"""Comparing two pieces of code past their layout."""

import ast
import warnings

from fairtrial.languages import trees

_PUNCTUATION = frozenset({"(", ")", "'", '"'})


def python_tree(code: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except (SyntaxError, ValueError):
        return None


def same_shape(before: str, after: str, language: str) -> bool:
    """Whether both parse, and differ only in white space, comments, quotes and parentheses."""
    shape = _shape(before, language)
    return shape is not None and shape == _shape(after, language)


def _shape(code: str, language: str) -> object:
    if language == "python":
        tree = python_tree(code)
        return tree and ast.dump(tree)
    root = trees.parse(code, language)
    if trees.first_error(root):
        return None
    shape: list[tuple[int, str, str]] = []
    pending = [(0, root)]
    while pending:
        depth, node = pending.pop()
        children = [
            child
            for child in node.children()
            if child.kind() != "comment" and child.kind() not in _PUNCTUATION
        ]
        if language == "elixir" and node.kind() == "block" and len(children) == 1:
            pending.append((depth, children[0]))
            continue
        shape.append((depth, node.kind(), node.text() if node.is_leaf() else ""))
        pending += ((depth + 1, child) for child in children)
    return shape
