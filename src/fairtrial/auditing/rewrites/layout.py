"""Rewrites that leave the syntax tree as it is: other layout, and comments."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

from fairtrial.auditing.rewrites.shapes import same_shape
from fairtrial.languages import trees

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_Edit = tuple[int, int, str]

_COMMENTS = {
    "python": "# {}",
    "elixir": "# {}",
    "javascript": "// {}",
    "css": "/* {} */",
    "html": "<!-- {} -->",
}
_BODIES = frozenset(
    {"module", "program", "source", "stylesheet", "block", "statement_block", "do_block", "body"}
)
_TEXTS = frozenset({"string", "template_string", "sigil", "charlist", "quoted_atom"})
_QUOTED = frozenset({"string", "string_value", "quoted_attribute_value"})
_OPERATIONS = frozenset(
    {
        *("binary_operator", "comparison_operator", "assignment", "augmented_assignment"),
        *("binary_expression", "assignment_expression", "augmented_assignment_expression"),
        "variable_declarator",
    }
)
_OPERATOR = re.compile(r"[-+*/%<>]=?|[=!]==?|=")
_PLAIN_STRING = re.compile(r"""(['"])[^'"\\\n]*\1""")


def reformatted(code: str, language: str, add_lines: bool = True) -> str:
    """With the other quotes, other spacing around operators, and arguments on their own line."""
    if language not in _COMMENTS:
        return code
    steps = [_other_spacing] + ([] if language == "elixir" else [_other_quotes])
    if add_lines or language == "css":
        steps.append(_one_line_rule if language == "css" else _arguments_apart)
    for step in steps:
        nodes = _outside_texts(trees.parse(code, language))
        code = _applied(code, language, (edit for node in nodes for edit in step(node, code)))
    return code


def commented(code: str, language: str) -> str:
    """With a comment above each statement, and one at the end."""
    if language not in _COMMENTS:
        return code
    remark = _COMMENTS[language].format
    edits = []
    for node in _outside_texts(trees.parse(code, language)):
        for child in node.children() if node.kind() in _BODIES else ():
            start = trees.span(child)[0]
            is_statement = child.is_named() and child.kind() not in ("comment", "hash_bang_line")
            lead = _lead(code, start)
            if is_statement and not lead.strip():
                edits.append((start, start, f"{remark('Next step.')}\n{lead}"))
    code = _applied(code, language, edits)
    ending = ("" if code.endswith("\n") else "\n") + remark("That is all.") + "\n"
    return _applied(code, language, [(len(code), len(code), ending)])


def _applied(code: str, language: str, edits: Iterable[_Edit]) -> str:
    new = trees.replaced(code, edits)
    return new if new != code and same_shape(code, new, language) else code


def _outside_texts(root: SgNode) -> Iterator[SgNode]:
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        if node.kind() not in _TEXTS:
            pending += node.children()


def _lead(code: str, position: int) -> str:
    """What stands before this position on its line."""
    return code[code.rfind("\n", 0, position) + 1 : position]


def _other_quotes(node: SgNode, code: str) -> Iterator[_Edit]:
    if node.kind() in _QUOTED and _PLAIN_STRING.fullmatch(text := node.text()):
        quote = "'" if text[0] == '"' else '"'
        yield *trees.span(node), quote + text[1:-1] + quote


def _other_spacing(node: SgNode, code: str) -> Iterator[_Edit]:
    children = node.children() if node.kind() in _OPERATIONS else []
    if len(children) != 3 or not _OPERATOR.fullmatch(operator := children[1].text()):
        return
    start, end = trees.span(children[0])[1], trees.span(children[2])[0]
    if code[start:end] == operator:
        yield start, end, f" {operator} "
    elif re.fullmatch(r"[\w)\]] \S+ [\w(\[]", code[start - 1 : end + 1]):
        yield start, end, operator


def _arguments_apart(node: SgNode, code: str) -> Iterator[_Edit]:
    """Only those of an outermost call, as a formatter would break a line that is too long."""
    kinds = ("argument_list", "arguments")
    if node.kind() not in kinds or not re.fullmatch(r"\(.+\)", node.text()):
        return
    if any(holder.kind() in kinds and "\n" not in holder.text() for holder in node.ancestors()):
        return
    start, end = trees.span(node)
    line = _lead(code, start)
    indent = line[: len(line) - len(line.lstrip())]
    yield start + 1, start + 1, f"\n{indent}    "
    yield end - 1, end - 1, f"\n{indent}"


def _one_line_rule(node: SgNode, code: str) -> Iterator[_Edit]:
    """A CSS block on one line, or spread out if it was on one."""
    children = node.children() if node.kind() == "block" else []
    gap = " " if "\n" in node.text() else "\n"
    for before, after in pairwise(children):
        yield trees.span(before)[1], trees.span(after)[0], gap
