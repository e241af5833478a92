"""Where Python is mutated, and how."""

import re
from collections.abc import Iterator

from fairtrial.auditing.mutants import edits
from fairtrial.auditing.mutants.edits import Edit, Node, replace, text_of
from fairtrial.languages.trees import parts

_OPERATORS = {
    **edits.OPERATORS,
    "//": ("*",),
    "//=": ("*=",),
    "is": ("is not",),
    "is not": ("is",),
}
_OPERATIONS = {"binary_operator", "boolean_operator", "comparison_operator", "augmented_assignment"}
_WORDS = edits.both_ways("True False", "break continue")
_FUNCTIONS = edits.both_ways("min max", "any all", "floor ceil")
_METHODS = edits.both_ways(
    "lower upper", "startswith endswith", "lstrip rstrip", "floor ceil", "find rfind", "min max"
)
_REMOVABLE_FUNCTIONS = {"abs", "sorted", "reversed", "round", "set"}
_REMOVABLE_METHODS = {"strip", "lstrip", "rstrip", "lower", "upper", "casefold", "replace", "copy"}
_NOT_BEHAVIOUR = {"type", "decorator", "assert_statement", "type_alias_statement"}
_MAIN = re.compile(r"""__name__\s*==\s*["']__main__["']|(?:typing\.)?TYPE_CHECKING""")
_LOGGING = re.compile(r"(?:self\.)?_?(?:log|logger|logging|warnings)\.\w+", re.IGNORECASE)


def is_exempt(node: Node) -> bool:
    kind = node.kind()
    if kind == "if_statement":
        return bool(_MAIN.fullmatch(text_of(node, "condition")))
    if kind == "expression_statement":
        return bool(_LOGGING.fullmatch(text_of(node.child(0), "function")))
    return kind in _NOT_BEHAVIOUR


def edits_of(node: Node) -> Iterator[Edit]:
    match node.kind():
        case kind if kind in _OPERATIONS:
            yield from edits.operators(node, _OPERATORS)
        case "integer" | "float":
            yield from edits.numbers(node)
        case "true" | "false" | "break_statement" | "continue_statement":
            yield from edits.swapped(node, _WORDS)
        case "not_operator" | "unary_operator":
            yield replace(node, parts(node)[0].text())
        case "if_statement" | "elif_clause" | "while_statement" | "if_clause":
            yield from _negated(parts(node)[0])
        case "conditional_expression":
            yield from _negated(parts(node)[1])
        case "call":
            yield from _calls(node)
        case "return_statement" if parts(node) and parts(node)[0].text() not in _WORDS:
            yield replace(node, "return None")
        case "raise_statement" | "delete_statement":
            yield replace(node, "pass")
        case "expression_statement" if _only_has_an_effect(parts(node)[0]):
            yield replace(node, "pass")


def _negated(condition: Node) -> Iterator[Edit]:
    # The kinds left out are negated by their own edits.
    if condition.kind() not in ("comparison_operator", "not_operator", "true", "false"):
        yield replace(condition, f"not ({condition.text()})")


def _calls(call: Node) -> Iterator[Edit]:
    function, arguments = parts(call)[0], parts(call.field("arguments"))
    if function.kind() == "attribute":
        yield from edits.swapped(function.field("attribute"), _METHODS)
        if text_of(function, "attribute") in _REMOVABLE_METHODS:
            yield replace(call, text_of(function, "object"))
        return
    yield from edits.swapped(function, _FUNCTIONS)
    is_generator = parts(call)[-1].kind() == "generator_expression"
    if function.text() in _REMOVABLE_FUNCTIONS and arguments and not is_generator:
        kept = arguments[0]
        is_atom = kept.kind() in ("identifier", "call", "attribute", "subscript", "list")
        yield replace(call, kept.text() if is_atom else f"({kept.text()})")


def _only_has_an_effect(expression: Node) -> bool:
    """Without a plain assignment, the next use of its name fails whatever the tests are."""
    if expression.kind() == "assignment":
        return parts(expression)[0].kind() in ("subscript", "attribute")
    return expression.kind() in ("call", "await", "augmented_assignment", "yield")
