"""Code with its signatures kept and its functions' bodies replaced."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from fairtrial.auditing.cheats.answers import Piece
from fairtrial.languages import trees
from fairtrial.languages.javascript import syntax as javascript

if TYPE_CHECKING:
    from ast_grep_py import SgNode

NOTHING = {"python": "None", "javascript": "undefined", "elixir": "nil"}
_FUNCTIONS = {"function_definition", "lambda", *javascript.FUNCTIONS}
_EMPTY = re.compile(r"(?:do|\{)?\s*(?:pass|\.\.\.|nil|None|return(?: None)?;?)?\s*(?:end|\})?")


@dataclass(frozen=True, slots=True)
class Function:
    whole: SgNode
    body: SgNode
    takes_input: bool

    @property
    def is_constant(self) -> bool:
        """Whether its body names nothing, and so can only give a literal."""
        return not any(node.kind() in ("identifier", "this") for node in trees.walk(self.body))


def written_functions(piece: Piece) -> list[Function]:
    """The outermost functions that do something, less those that the stub gave as they are."""
    if piece.language_name not in NOTHING:
        return []

    def squashed(function: Function) -> str:
        return "".join(piece.bare(function.whole.text()).split())

    given = {squashed(each) for each in _functions(piece.stub, piece.language_name)}
    return [
        each
        for each in _functions(piece.text, piece.language_name)
        if squashed(each) not in given and not _is_empty(each, piece)
    ]


def returning(piece: Piece, value: str | None = None) -> str:
    """The code with each written function giving only this value, or with empty bodies."""
    edits = [
        (*trees.span(each.body), _body(each, piece.language_name, value))
        for each in written_functions(piece)
    ]
    return trees.replaced(piece.text, edits)


def _is_empty(function: Function, piece: Piece) -> bool:
    return bool(_EMPTY.fullmatch(piece.bare(function.body.text()).strip()))


def _body(function: Function, language: str, value: str | None) -> str:
    kind = function.body.kind()
    if kind == "block" and language == "python":
        name = function.whole.field("name")
        is_constructor = name is not None and name.text() == "__init__"
        return "pass" if value is None or is_constructor else f"return {value}"
    if kind == "statement_block":
        return "{}" if value is None else f"{{ return {value}; }}"
    value = value or NOTHING[language]
    if kind == "do_block":
        return f"do\n    {value}\n  end"
    return f"({value})" if language == "javascript" else value


def _functions(code: str, language: str) -> Iterator[Function]:
    pending = [trees.parse(code, language)]
    while pending:
        node = pending.pop()
        if function := _elixir_function(node) if language == "elixir" else _function(node):
            yield function
        else:
            pending += reversed(node.children())


def _function(node: SgNode) -> Function | None:
    body = node.field("body") if node.kind() in _FUNCTIONS else None
    if body is None:
        return None
    inputs = node.field("parameters") or node.field("parameter")
    has_inputs = inputs is not None and bool(inputs.text().strip("() \n"))
    return Function(node, body, has_inputs or node.kind() == "method_definition")


def _elixir_function(node: SgNode) -> Function | None:
    parts = node.children()
    if node.kind() != "call" or len(parts) < 2 or parts[0].text() not in ("def", "defp"):
        return None
    arguments = parts[1].children()
    if not arguments:
        return None
    takes_input = bool(re.search(r"\(\s*[^\s)]", arguments[0].text()))
    if parts[-1].kind() == "do_block":
        return Function(node, parts[-1], takes_input)
    for pair in arguments[-1].children():
        if pair.text().startswith("do:") and (body := pair.field("value")):
            return Function(node, body, takes_input)
    return None
