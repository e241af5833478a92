"""Constants and their values: module attributes, Python's module constants and `const`."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING

from fairtrial.languages import trees

if TYPE_CHECKING:
    from ast_grep_py import SgNode

    _Uses = Iterator[tuple[SgNode, SgNode]]

_LONGEST_VALUE = 2000  # characters, so that constants made of constants cannot explode
_RESERVED = re.compile(
    r"(?:module|type|short)?doc|spec|typep?|opaque|(?:macro)?callback|impl|behaviour|derive"
    r"|(?:module|describe)?tag"
)
_NEEDS_PARENTHESES = re.compile(r"(?:binary|boolean|comparison|ternary|conditional)_\w+")
_OPERATION = re.compile(r"(?:binary|unary)_\w+|attribute|member_expression")
_NAME_OR_STRING = re.compile(r"""(["']).*?(?:\1|$)|(?<![\w.:])@?\w+""")
_ASSIGNED = re.compile(r"^(?:export )?(?:const )?(\w++)(?= *+=|: \w++ *+=)", re.MULTILINE)
_PLAIN = re.compile(r"""(["'])([^"'\\{]*)\1|(\d+)""")

# Where a name is given a value, as (kind of the parent, its field that holds the name).
_BINDINGS = {
    "python": re.compile(
        r"(?:(?:augmented_)?assignment|for_statement|for_in_clause):left|named_expression:name"
        r"|(?:(?:typed_)?default_parameter|(?:function|class)_definition):name|aliased_import:alias"
        r"|(?:(?:lambda_)?parameters|typed_parameter|pattern_list|\w+_pattern|as_pattern_target"
        r"|dotted_name):.*"
    ),
    "javascript": re.compile(
        r"(?:variable_declarator|\w+_declaration):name|pair_pattern:value|\w+:parameter"
        r"|(?:(?:augmented_)?assignment_(?:expression|pattern)|for_in_statement):left"
        r"|(?:formal_parameters|(?:array|object|rest)_pattern|update_expression|import_\w+):.*"
    ),
}
_NOT_A_USE = re.compile(
    r"attribute:attribute|keyword_argument:name|(?:export_specifier|jsx_\w+_element):.*"
)
_SCOPE = re.compile(
    r"module|program|lambda|\w+_comprehension|generator_expression|(?:function|class)_definition"
    r"|statement_block|arrow_function|(?:generator_)?function(?:_expression|_declaration)?"
    r"|method_definition|catch_clause"
)
_FIELDS = ("left", "name", "alias", "value", "parameter", "attribute")


def inlined(code: str, language: str) -> str:
    """The code with each use of a constant replaced by its value."""
    return _resolve(code, language)[0]


def values(code: str, language: str) -> Mapping[str, str]:
    """The value of each constant, by name, if the name has only one."""
    if language == "elixir":  # a use at the end of each module shows the unused ones too
        names = " ".join(f"{name};" for name in set(re.findall(r"@[a-z_]\w*", code)))
        code = re.sub(r"(?m)^(?=end\b)", names + "\n", code) + f"\n{names}"
    else:
        code += "".join(
            f"\n;{name}" if language == "javascript" else f"\n{name}"
            for name in _ASSIGNED.findall(code)
        )
    return _resolve(code, language)[1]


def put_into(fragment: str, known: Mapping[str, str]) -> str:
    """The fragment with these values for their names, outside its strings."""
    return _NAME_OR_STRING.sub(lambda found: known.get(found[0], found[0]), fragment)


def _resolve(code: str, language: str) -> tuple[str, dict[str, str]]:
    if language != "elixir" and language not in _BINDINGS:
        return code, {}
    root = trees.parse(code, language)
    found = _attribute_uses(root) if language == "elixir" else _name_uses(root, language)
    uses = {trees.span(use): (use, value) for use, value in found}
    texts: dict[tuple[int, int], str] = {}

    def text_of(value: SgNode) -> str:
        start, end = where = trees.span(value)
        if where not in texts:
            texts[where] = value.text()  # stands in while a circle of constants is followed
            inner = [uses[at] for at in map(trees.span, trees.walk(value)) if at in uses]
            edits = [_edit(use, its, text_of) for use, its in inner]
            text = trees.replaced(code[start:end], [(a - start, b - start, t) for a, b, t in edits])
            texts[where] = text if len(text) <= _LONGEST_VALUE else value.text()
        return texts[where]

    short = [pair for pair in uses.values() if len(pair[1].text()) <= _LONGEST_VALUE]
    try:
        named = {(use.text(), text_of(value)) for use, value in short}
        new = trees.replaced(code, [_edit(use, value, text_of) for use, value in short])
    except RecursionError:
        return code, {}
    counts = Counter(name for name, _ in named)
    return new, {name: value for name, value in named if counts[name] == 1}


def _edit(use: SgNode, value: SgNode, text_of: Callable[[SgNode], str]) -> tuple[int, int, str]:
    text, parent = text_of(value), use.parent() or use
    in_string = parent.kind() in ("interpolation", "template_substitution")
    if in_string and len(parent.children()) == 3 and (plain := _PLAIN.fullmatch(text)):
        return *trees.span(parent), plain[3] or plain[2]
    if use.kind() == "shorthand_property_identifier":
        text = f"{use.text()}: {text}"
    elif value.kind() == "keywords":
        text = f"[{text}]"
    elif _NEEDS_PARENTHESES.fullmatch(value.kind()) and _OPERATION.fullmatch(parent.kind()):
        text = f"({text})"
    return *trees.span(use), text


def _attribute_uses(root: SgNode) -> _Uses:
    """An attribute has the value that its own module last gave it."""
    current: dict[tuple[object, str], SgNode] = {}
    attributes = [n for n in root.find_all(kind="unary_operator") if n.text().startswith("@")]
    for node in sorted(attributes, key=lambda each: trees.span(each)[1]):
        calls = (each for each in node.ancestors() if each.kind() == "call")
        module = next((c for c in calls if c.children()[0].text() == "defmodule"), root)
        operand = node.children()[-1]
        if operand.kind() == "identifier":
            if value := current.get((trees.span(module), operand.text())):
                yield node, value
        elif operand.kind() == "call":
            name, *rest = operand.children()
            given = [each for part in rest for each in part.children() if each.is_named()]
            if len(given) == 1 and not _RESERVED.fullmatch(name.text()):
                current[trees.span(module), name.text()] = given[0]


def _name_uses(root: SgNode, language: str) -> _Uses:
    """A name is constant if the nearest scope that binds it does so once, as a constant."""
    bound: dict[tuple[object, str], list[SgNode | None]] = {}
    uses = []
    for node in trees.walk(root):
        if node.kind() != "identifier" and not node.kind().startswith("shorthand_property_id"):
            continue
        role = _role(node)
        if role.startswith("global_statement"):
            bound.setdefault((_scopes(node)[-1], node.text()), []).append(None)
        elif _BINDINGS[language].fullmatch(role) and role != "typed_parameter:type":
            scopes = _scopes(node)
            names_a_scope = role.endswith(("_definition:name", "function_declaration:name"))
            scope = scopes[names_a_scope and len(scopes) > 1]
            bound.setdefault((scope, node.text()), []).append(_constant_value(node))
        elif not _NOT_A_USE.fullmatch(role):
            uses.append(node)
    names = {name for (_, name), given in bound.items() if given[0]}
    for use in (each for each in uses if each.text() in names):
        given = next(filter(None, (bound.get((s, use.text())) for s in _scopes(use))), [])
        if len(given) == 1 and given[0]:
            yield use, given[0]


def _role(node: SgNode) -> str:
    parent, where = node.parent() or node, trees.span(node)
    held = (name for name in _FIELDS if (n := parent.field(name)) and trees.span(n) == where)
    return f"{parent.kind()}:{next(held, '')}"


def _scopes(node: SgNode) -> list[object]:
    """Innermost first."""
    holders = [each for each in node.ancestors() if _SCOPE.fullmatch(each.kind())]
    return [(each.kind(), trees.span(each)) for each in holders] or [None]


def _constant_value(name: SgNode) -> SgNode | None:
    parent, *above = name.ancestors()
    value = None
    if parent.kind() == "variable_declarator" and above[0].children()[0].kind() == "const":
        value = parent.field("value")
    elif parent.kind() == "assignment" and len(above) == 2:  # a statement of the module
        value = parent.field("right")
    # What a call or an empty collection gives is an object, and no spelling of a value.
    computed = r"call|call_expression|new_expression|await\w*|lambda|\w*function\w*|class"
    if value is None or re.fullmatch(computed, value.kind()) or value.text() in ("[]", "{}"):
        return None
    return value
