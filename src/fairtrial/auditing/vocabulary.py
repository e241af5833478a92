"""The names that a file defines and uses, and the texts that it spells out, in any language.

It goes by the words that grammars share in their kinds and fields, so it knows no one language.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from fairtrial.languages import foreign, language_of, trees

if TYPE_CHECKING:
    from ast_grep_py import SgNode

Role = Literal["defined", "field", "parameter", "local", "key", "member", "imported", "plain"]
"""The first four bind a name. A key is `name=` in a call, or `name:` in a literal."""

HOLE = "\0"
"""In a text, where a value is filled in."""

_NAME = re.compile(r"[^\W\d]\w*")
_NAME_KIND = re.compile(r"identifier|^(alias|constant|name|atom|keyword|word|\w+_symbol)$")
_STRING_KIND = re.compile(r"(^|_)string(_literal)?$|^(regex|sigil|text_block|heredoc_body)$")
_FILLED_KIND = re.compile(r"interpolation|substitution|expansion")
_JOINING_KIND = re.compile(r"binary|concatenat|additive|parenthesized")
_IMPORT_KIND = re.compile(r"^(import|use_declaration|using_|preproc_include)")
_KEY_KIND = re.compile(r"^(keyword_argument|pair|keyed_element|(shorthand_)?field_initializer)$")
_USING_KIND = re.compile(r"invocation|call|scoped|qualified|generic|access|_expression$|annotation")
_BINDING_KIND = re.compile(r"assignment|declar|^for_|range_clause|_spec$|^match_arm|let_|def")
_WRAPPING_KIND = re.compile(r"_pattern$|^(pattern_list|expression_list|literal_element)$")
_FIELD_KIND = re.compile(r"field|property|method|enum|variant")
_FUNCTION_KIND = re.compile(r"function|method|lambda|closure|func_literal|constructor")
_DEFINER = re.compile(r"\bdef(?:p|macro|module|guard|delegate)? (?:[\w.]*\.)?\Z")
_LOADING = re.compile(r"\b(?:require\w*|import\w*|from) ?\(?\Z")
_QUOTES = re.compile(r"""\A[~@$\w]*#*("{3}|'{3}|["'`/])(.*)\1[#a-z]*\Z""", re.DOTALL)
_QUOTED = re.compile(r""""((?:[^"\\\n]|\\.)*+)"|(?<!\w)'((?:[^'\\\n]|\\.)*+)'""")
_PLACEHOLDER = re.compile(
    r"%(?:\(\w+\)|\[\d\]|\d\$)?[-+#0]*[\d*]*(?:\.[\d*]+)?l{0,2}[a-zA-Z]|\{[^{}\s]*\}|\{\{.*?\}\}"
)
_ESCAPE = re.compile(r"\\(?:u\{?(?P<point>[0-9a-fA-F]{4})\}?|x[0-9a-fA-F]{2}|(?P<letter>\w))")
_LONGEST = 1_000_000  # characters; beyond it a file is generated, and is read line by line


@dataclass(frozen=True, slots=True)
class Name:
    text: str
    role: Role
    line: int
    """Counted from 0."""


@dataclass(frozen=True, slots=True)
class Text:
    """A string, or several that one expression joins."""

    text: str
    lines: range
    after: str = ""
    """The code just before it, such as `match=`."""
    imported: bool = False


@dataclass(frozen=True, slots=True)
class Vocabulary:
    names: list[Name]
    texts: list[Text]


def grammar_for(path: str) -> str | None:
    language = language_of(path)
    if not trees.have_parser() or (language and language.is_markup):
        return None
    return (language and language.grammar) or foreign.grammar_of(path)


def vocabulary_of(path: str, code: str) -> Vocabulary:
    """Comments and docstrings are left out. A file that is not code has only texts."""
    grammar = grammar_for(path)
    if grammar in (None, "sql") or len(code) > _LONGEST:
        return Vocabulary([], list(_texts_by_line(code)))
    found = Vocabulary([], [])
    pending = [trees.parse(code, str(grammar))]
    while pending:
        node = pending.pop()
        kind = node.kind()
        if "comment" in kind or not node.is_named():
            continue
        if _is_string(node):
            found.texts.extend(_text_from(node, code))
            pending += (part for part in node.children() if _FILLED_KIND.search(part.kind()))
        elif not node.is_leaf():
            pending += reversed(node.children())
        elif _NAME_KIND.search(kind):
            role, line = _role(node, code), node.range().start.line
            found.names.extend(Name(name, role, line) for name in _NAME.findall(node.text()))
    return found


def _texts_by_line(code: str) -> Iterator[Text]:
    for number, line in enumerate(code.split("\n")):
        quoted = [found[1] or found[2] or "" for found in _QUOTED.finditer(line)]
        for text in [*quoted, *re.split(r"<[^<>]*>|^\s*[\w.-]+\s*[:=]\s", line)]:
            if text.strip() and not (quoted and _QUOTED.search(text) and text not in quoted):
                yield Text(_with_holes(text), range(number, number + 1))


def _is_string(node: SgNode) -> bool:
    return bool(_STRING_KIND.search(node.kind())) and not _JOINING_KIND.search(node.kind())


def _text_from(string: SgNode, code: str) -> Iterator[Text]:
    whole = string
    while (parent := whole.parent()) and _joins(parent):
        whole = parent
    holder = whole.parent()
    if holder and holder.kind() == "expression_statement":
        return  # It documents.
    first = next(filter(_is_string, _operands(whole)))
    if trees.span(first) == trees.span(string):
        text = "".join(_content(part) if _is_string(part) else HOLE for part in _operands(whole))
        where = whole.range()
        lines = range(where.start.line, where.end.line + 1)
        after = _before(whole, code).rstrip()
        yield Text(text, lines, after, _is_imported(whole) or bool(_LOADING.search(after)))


def _before(node: SgNode, code: str) -> str:
    start = node.range().start.index
    return code[max(0, start - 80) : start]


def _is_imported(node: SgNode) -> bool:
    return any(_IMPORT_KIND.match(each.kind()) for each in node.ancestors())


def _joins(node: SgNode) -> bool:
    marks = {part.text() for part in node.children() if not part.is_named()}
    return bool(_JOINING_KIND.search(node.kind())) and marks <= {"+", "<>", ".", "..", "(", ")"}


def _operands(whole: SgNode) -> Iterator[SgNode]:
    pending = [whole]
    while pending:
        if _joins(node := pending.pop()):
            pending += reversed(trees.parts(node))
        else:
            yield node


def _content(string: SgNode) -> str:
    text = string.text()
    for part in string.children():
        if _FILLED_KIND.search(part.kind()):
            text = text.replace(part.text(), HOLE, 1)
    return _with_holes(found[2] if (found := _QUOTES.match(text)) else text)


def _with_holes(text: str) -> str:
    def unescaped(found: re.Match[str]) -> str:
        if found["point"]:
            return chr(int(found["point"], 16))
        return " " if found["letter"] in ("n", "t", "r", "s") else HOLE

    return _PLACEHOLDER.sub(HOLE, _ESCAPE.sub(unescaped, text))


def _role(node: SgNode, code: str) -> Role:
    before, above = _before(node, code), node.ancestors()
    if not above:
        return "plain"
    if _is_imported(node):
        return "local" if _fills(above[0], node, "alias") else "imported"
    if _DEFINER.search(before):
        return "defined"
    if before.endswith((".", "::", "->")) and not before.endswith(".."):
        assigned = len(above) > 1 and "assignment" in above[1].kind()
        return "field" if assigned and _fills(above[1], above[0], "left") else "member"
    if node.kind().startswith("shorthand_property") or node.kind() == "keyword":
        return "member" if node.kind().endswith("pattern") else "key"
    if above[0].kind() == "token_tree":  # A macro's arguments have no tree.
        return "key" if re.match(r":(?!:)", code[node.range().end.index :][:2]) else "plain"
    while len(above) > 1 and _WRAPPING_KIND.search(above[0].kind()):
        node, *above = above
    return _role_within(node, above)


def _role_within(node: SgNode, above: list[SgNode]) -> Role:
    parent, kind = above[0], above[0].kind()
    if _KEY_KIND.match(kind):
        return "key" if trees.span(trees.parts(parent)[0]) == trees.span(node) else "plain"
    if "parameter" in kind:
        typed = _fills(parent, node, "type", "value", "default_value") or "type_" in node.kind()
        return "plain" if typed else "parameter"
    named = _fills(parent, node, "name", "alias", "declarator", "property")
    named = named and not _USING_KIND.search(kind)
    assigned = _fills(parent, node, "left", "pattern") and _BINDING_KIND.search(kind)
    if not (named or assigned or kind == "enum_body"):
        return "plain"
    if any(each.kind() == "impl_item" and each.field("trait") for each in above):
        return "local"  # The trait chose the name.
    if _FIELD_KIND.search(kind):
        return "field"
    inside = (e for e in above[1:] if _FUNCTION_KIND.search(e.kind()) and e.field("body"))
    own = kind.endswith("declarator") and _FUNCTION_KIND.search(kind)
    return "local" if not own and next(inside, None) else "defined"


def _fills(parent: SgNode, node: SgNode, *fields: str) -> bool:
    filling = (each for field in fields for each in parent.field_children(field))
    return trees.span(node) in map(trees.span, filling)
