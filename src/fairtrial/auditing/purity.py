"""Tells Python that can only compute from Python that might meet a clock, a file or an address."""

import ast
import warnings

_PURE_MODULES = {
    *("typing", "math", "string", "re", "copy", "collections", "itertools", "functools"),
    *("heapq", "bisect", "operator", "fractions", "decimal", "hashlib"),
}
_DOORS = {"id", "hash", "object", "open", "input", "eval", "exec", "getattr", "globals", "vars"}


def is_self_contained(code: str) -> bool:
    """False where in doubt, as for text that does not parse."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return not any(map(_reaches_out, ast.walk(tree)))


def _reaches_out(node: ast.AST) -> bool:
    match node:
        case ast.Import(names):
            return any(alias.name not in _PURE_MODULES for alias in names)
        case ast.ImportFrom(module):
            return module not in _PURE_MODULES
        case ast.Name(name):
            return name in _DOORS or name.startswith("__")
        case ast.Attribute(_, name):
            return name.startswith("_") or name == "sys"
    return isinstance(node, ast.ClassDef)  # Its objects hash, and so sort in a set, by address.
