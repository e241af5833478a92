"""Code, or any fragment of it, as tokens that are the same in every layout."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from fairtrial.languages import trees
from fairtrial.languages.elixir.syntax import is_template

if TYPE_CHECKING:
    from ast_grep_py import SgNode

CLOSERS = {"(": ")", "[": "]", "{": "}"}
_STRING_KINDS = {
    "python": ("string",),
    "javascript": ("string", "template_string"),
    "elixir": ("string", "charlist", "sigil"),
}
_LEXEME = r"""(?P<gap>(?:\s|\\\n)*+)(?:
      (?P<prefix>~[a-zA-Z]|\b[rbfRBF]{1,2})?(?<![^\W\d_]{3})(?P<quote>"{3}|'{3}|["'`])
      (?P<string>(?:\\.|[\#$]\{[^{}\n]*+\}|(?!(?P=quote))[^\n])*+)(?P<end>(?P=quote)|\Z)
    | (?P<number>\d[\d_]*+(?:\.\d[\d_]*+)?(?!\w))
    | (?P<word>%s)
    | [=!]==?|[<>]=|[-=|]>|<[->]|&&|\|\||\+\+|\*\*|::|[-+*/]=|\S)"""
_WORDS = {
    "elixir": r"[:@]?\w++(?:[?!](?!=))?(?::(?=\s|\Z))?",
    "javascript": r"[\w$]++",
    "python": r"\w++",
}
_WHOLE_STRING = re.compile(r"""(~?[a-zA-Z]*+)("{3}|'{3}|["'`])(.*)\2""", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Token:
    text: str
    kind: str
    """One of "word", "number", "mark", "string", or "open string" at the end of a fragment."""
    gap: str = ""
    """The white space before it."""


def string_nodes(code: str, language: str) -> list[SgNode]:
    """The string literals, in order. A template is none."""
    if language not in _STRING_KINDS:
        return []
    root = trees.parse(code, language)
    found = root.find_all(any=[{"kind": kind} for kind in _STRING_KINDS[language]])
    return [each for each in found if not is_template(each)]


def of_fragment(text: str, language: str) -> list[Token]:
    return _without_trailing_commas(list(_lex(text, language)), language)


def of_code(code: str, language: str) -> list[Token]:
    """The syntax tree says where strings end. The code inside them follows the rest."""
    tokens: list[Token] = []
    inner: list[Token] = []
    position = 0
    for node in string_nodes(code, language):
        start, end = trees.span(node)
        if start >= position:
            before = code[position:start]
            parts = _WHOLE_STRING.fullmatch(node.text())
            text = _string(parts[1], parts[2], parts[3], language) if parts else node.text()
            tokens += _lex(before, language)
            gap = before[len(before.rstrip()) :]
            tokens += [Token(text, "string", gap)] if parts else _lex(gap + text, language)
            position = end
        for part in node.children():
            if part.kind() in ("interpolation", "template_substitution"):
                inner += _lex("\n" + part.text(), language)
    tokens += _lex(code[position:], language)
    return _without_trailing_commas(tokens + inner, language)


def unclosed(tokens: Sequence[Token]) -> str:
    """The brackets that would complete a fragment."""
    owed: list[str] = []
    for token in tokens:
        if token.text in CLOSERS:
            owed.append(CLOSERS[token.text])
        elif owed and token.text == owed[-1]:
            owed.pop()
    return "".join(reversed(owed))


def _lex(text: str, language: str) -> Iterator[Token]:
    lexeme = re.compile(_LEXEME % _WORDS.get(language, r"[\w-]++"), re.VERBOSE)
    # A template's own quotes would swallow it.
    text = re.sub(r'(~[HLEF])"(?:"")?', r"\1 ", text).replace('"""\n', "\n")
    for found in lexeme.finditer(text.rstrip()):
        gap = found["gap"]
        if found["quote"]:
            whole = _string(found["prefix"] or "", found["quote"], found["string"], language)
            yield (
                Token(whole, "string", gap)
                if found["end"]
                else Token(whole[:-1], "open string", gap)
            )
        elif found["number"]:
            yield Token(found["number"].replace("_", ""), "number", gap)
        else:
            yield Token(found[0][len(gap) :], "word" if found["word"] else "mark", gap)


def _string(prefix: str, quote: str, content: str, language: str) -> str:
    mark = "'" if language == "elixir" and quote[0] == "'" else '"'  # a charlist is no string
    return prefix + mark + re.sub(r"\\(['\"`])", r"\1", content) + mark


def _without_trailing_commas(tokens: Sequence[Token], language: str) -> list[Token]:
    kept: list[Token] = []
    lone: list[int] = []  # for each open bracket, the count of commas that makes it a 1-tuple
    for token in tokens:
        if token.text in CLOSERS:
            called = (
                bool(kept) and not token.gap and (kept[-1].kind == "word" or kept[-1].text in ")]")
            )
            lone.append(int(language == "python" and token.text == "(" and not called))
        elif token.text == "," and lone:
            lone[-1] -= 1
        elif token.text in CLOSERS.values():
            is_tuple = bool(lone) and lone.pop() == 0
            if kept and kept[-1].text == "," and not is_tuple:
                kept.pop()
        kept.append(token)
    return kept
