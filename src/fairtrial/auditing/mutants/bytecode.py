"""Proves two pieces of Python alike, by compiling them. Nothing is run."""

import ast
import dis
import warnings
from collections.abc import Hashable
from types import CodeType


def meaning(code: str) -> Hashable | None:
    """The instructions left once constants are folded and dead code is dropped."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(code.removeprefix("\ufeff"))
            for node in ast.walk(tree):
                if hasattr(node, "lineno"):  # The compiler keeps no-ops to mark lines.
                    vars(node).update(lineno=1, end_lineno=1, col_offset=0, end_col_offset=0)
            return _instructions(compile(tree, "answer", "exec", dont_inherit=True))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _instructions(code: CodeType) -> Hashable:
    steps = tuple((each.opcode, _argument(code, each)) for each in dis.get_instructions(code))
    return steps, code.co_exceptiontable, code.co_flags


def _argument(code: CodeType, instruction: dis.Instruction) -> Hashable:
    if instruction.opcode not in dis.hasconst or instruction.arg is None:
        return repr(instruction.argval)
    value = code.co_consts[instruction.arg]
    # By repr, as 1, 1.0 and True are equal.
    return _instructions(value) if isinstance(value, CodeType) else repr(value)
