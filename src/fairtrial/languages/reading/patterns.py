"""Syntax-tree patterns, in which `$X` is one node and `$$$` any number."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from fairtrial.languages import trees
from fairtrial.languages.elixir import calls
from fairtrial.languages.reading import constants, tokens
from fairtrial.languages.reading.code import spellings

if TYPE_CHECKING:
    from ast_grep_py import SgNode

GRAMMARS = {
    **{name: name for name in ("python", "javascript", "elixir", "html", "css")},
    **dict.fromkeys(("heex", "eex"), "elixir"),
}
_VARIABLE = re.compile(r"\$\$\$[A-Z_0-9]*|\$[A-Z_][A-Z_0-9]*")
_STAND_IN = re.compile(r"meta(\d)_(\w*?)_var")
# Parts that only parse inside something else: (how the part starts, its context, its kind).
_CONTEXTS = {
    "css": [(r"[-\w$]+\s*:[^{]*$", "a { %s }", "declaration")],
    "python": [(r"except\b", "try:\n  pass\n%s", "except_clause")],
    "javascript": [
        (r"catch\b", "try {} %s", "catch_clause"),
        (r"[\w$]+:\s", "x = { %s }", "pair"),
    ],
    "elixir": [(r"\w+:\s", "[%s]", "pair")],
}


def fault(pattern: str, language: str) -> str | None:
    """Why this is no pattern in the language, if it is none."""
    if language not in GRAMMARS:
        return f"fairtrial has no syntax tree for {language}"
    grammar = GRAMMARS[language]
    rule = _rule(pattern, grammar)
    whole = _disguised(rule if isinstance(rule, str) else rule["context"])
    if tokens.unclosed(tokens.of_fragment(whole, grammar)):
        return "a bracket is never closed"
    if grammar not in ("html", "css") and trees.parse(whole, grammar).find(kind="ERROR"):
        return f"it is not whole {grammar} code"
    try:
        trees.parse("", grammar).find({"rule": {"pattern": rule}})
    except RuntimeError:
        return "it must be one expression or statement"
    return None


def find(code: str, pattern: str, language: str, respell: bool = True) -> SgNode | None:
    """The first match in any spelling of the code. `respell` rewrites the pattern's pipes too."""
    grammar = GRAMMARS[language]
    plain = _disguised(pattern)
    forms = [plain]
    if grammar == "elixir":
        forms.append(calls.parenthesised(calls.unpiped(plain) if respell else plain))
    if respell:
        known = constants.values(code, language)
        forms += [constants.put_into(each, known) for each in forms]
    written = dict.fromkeys(_revealed(_double_quoted(each, grammar)) for each in forms)
    rules = [_rule(each, grammar) for each in written if not fault(each, language)]
    for spelling in spellings(code, language):
        # As written, a piped call seems to have one argument too few.
        nested = grammar == "elixir" and "|>" not in pattern
        text = calls.unpiped(spelling) if nested else _double_quoted(spelling, grammar)
        root = trees.parse(text, grammar)
        for rule in rules:
            if found := root.find({"rule": {"pattern": rule}}):
                return found
    return None


def _rule(pattern: str, grammar: str) -> Any:
    pattern = pattern.strip()
    for start, context, kind in _CONTEXTS.get(grammar, []):
        if re.match(start, pattern):
            return {"context": context % pattern.removesuffix(";"), "selector": kind}
    return pattern.removesuffix(";")


def _disguised(pattern: str) -> str:
    """The pattern as code that a parser accepts."""
    return _VARIABLE.sub(lambda v: f"meta{v[0].count('$')}_{v[0].lstrip('$')}_var", pattern)


def _revealed(code: str) -> str:
    return _STAND_IN.sub(lambda each: "$" * int(each[1]) + each[2], code)


def _double_quoted(code: str, grammar: str) -> str:
    if grammar == "elixir":
        return code
    plain = [n for n in tokens.string_nodes(code, grammar) if re.fullmatch("'[^'\"]*'", n.text())]
    return trees.replaced(code, [(*trees.span(each), f'"{each.text()[1:-1]}"') for each in plain])
