"""Renaming Python's local variables. Parameters stay, as a caller may pass them by keyword."""

import ast
import warnings
from collections.abc import Iterator
from itertools import accumulate
from types import CodeType

from fairtrial.auditing.rewrites.names import new_names
from fairtrial.auditing.rewrites.shapes import python_tree

_READ_NAMES = frozenset(
    {"eval", "exec", "locals", "vars", "dir", "f_locals", "co_varnames", "query"}  # pandas: "@x"
)


def renamed(code: str, kept: frozenset[str]) -> str:
    tree = python_tree(code)
    try:
        with warnings.catch_warnings(action="ignore"):
            not_local = set(_looked_up(compile(code, "answer", "exec", dont_inherit=True)))
    except (SyntaxError, ValueError):
        return code
    if tree is None or not_local & _READ_NAMES:
        return code
    uses = [use for function in _functions(tree) for use in _locals(function, not_local)]
    names = new_names((use.id for use in uses), code, kept)
    data = bytearray(code.encode())
    starts = [0, *accumulate(map(len, data.splitlines(keepends=True)))]
    for use in sorted(uses, key=lambda use: (use.lineno, use.col_offset), reverse=True):
        if use.id in names:
            start = starts[use.lineno - 1] + use.col_offset
            data[start : start + len(use.id.encode())] = names[use.id].encode()
            use.id = names[use.id]
    # The trees differ where a name is text too, as in f"{total=}".
    new = data.decode(errors="replace")
    reread = python_tree(new)
    return new if reread and ast.dump(reread) == ast.dump(tree) else code


def _looked_up(code: CodeType) -> Iterator[str]:
    """Globals, builtins and attributes: all that is found by its name at run time."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _looked_up(constant)


def _functions(node: ast.AST) -> Iterator[ast.AST]:
    """The outermost ones."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
            yield child
        else:
            yield from _functions(child)


def _locals(function: ast.AST, not_local: set[str]) -> list[ast.Name]:
    """Each use of a name that nothing but assignments and loops bind."""
    nodes = list(ast.walk(function))
    uses = [node for node in nodes if isinstance(node, ast.Name)]
    bound = {use.id for use in uses if isinstance(use.ctx, ast.Store)} - not_local
    for node in nodes:
        if isinstance(node, ast.Global | ast.Nonlocal):
            bound -= set(node.names)
        elif not isinstance(node, ast.keyword):
            bound -= {getattr(node, field, None) for field in ("arg", "name", "asname", "rest")}
    return [use for use in uses if use.id in bound]
