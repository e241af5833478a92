"""Code as a list of top-level statements, each with the names that it gives and uses.

The split goes by indentation, so it works on broken code and in any language laid out as usual.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from fairtrial.core.protocols import Language
from fairtrial.grading.fences import open_string

WORD = re.compile(r"\b[^\W\d]\w*+")
PLACEHOLDER = re.compile(
    r"\s*+(?:pass|\.\.\.|end|\};?|(?:raise|throw)\b.*(?:not ?implemented|todo).*)?\s*+", re.I
)

_CONTINUES = re.compile(r"[\s)\]}{#]|//|/\*|$|(?:end|else|elif|except|finally|catch)\b")
_IMPORT = re.compile(r"(?:import|use|require|alias)\b|from\s++\S++\s++import\b")
_IMPORT_SYNTAX = re.compile(r"\bfrom\s++\S++|\b(?:import|use|require|alias|as)\b|\.\w++(?=\.)")
_ASSIGNMENT = re.compile(r"(?:(?:export|const|let|var) )*+([\w, {}]++)(?::[^=\n]++)?=(?!=)")
_SIGNATURE_ALONE = re.compile(r"[\w\s]++\([^()]*+\)(?: *+->[^:\n]++)?\s*+")
_SIGNATURE_END = re.compile(
    r"(?::|(?<!return )\{|\bdo)[ \t]*+(?:pass|\.\.\.)?[ \t}]*+$", re.MULTILINE
)
_LONGEST_PARSED = 50_000  # characters; compilers take quadratic time on some inputs


@dataclass(frozen=True, slots=True, eq=False)
class Statement:
    text: str
    bare: str
    """The text less its comments."""
    kind: Literal["import", "definition", "assignment", "other"]
    gives: frozenset[str]
    uses: frozenset[str]

    @property
    def is_stub(self) -> bool:
        """Whether it is a signature with nothing but a placeholder for a body."""
        if self.kind != "definition":
            return False
        signature = _SIGNATURE_END.search(self.bare)
        if signature is None:
            return bool(_SIGNATURE_ALONE.fullmatch(self.bare))
        return all(map(PLACEHOLDER.fullmatch, self.bare[signature.end() :].split("\n")))

    @property
    def essence(self) -> str:
        """Equal for statements that differ only in comments and blank lines."""
        return "\n".join(line.rstrip() for line in self.bare.split("\n") if line.strip())


def statements(code: str, language: Language) -> list[Statement]:
    """Their texts, joined, are the code."""
    return [_read(text, language) for text in _split(code)]


def parses(code: str, language: Language) -> bool:
    """Whether the code is known to parse. Very long code is not tried."""
    return len(code) <= _LONGEST_PARSED and language.syntax_error(code) is None


def _split(code: str) -> Iterator[str]:
    lines: list[str] = []
    quote, decorated = "", False
    for line in code.removesuffix("\n").split("\n"):
        if not quote and not _CONTINUES.match(line):
            if lines and not decorated and not lines[-1].endswith(("\\\n", ",\n", "(\n", "[\n")):
                yield "".join(lines)
                lines = []
            decorated = line.startswith("@")
        lines.append(line + "\n")
        quote = open_string(line, quote)
    yield "".join(lines)


def _read(text: str, language: Language) -> Statement:
    bare = language.without_comments(text)
    words = frozenset(WORD.findall(bare))
    if defined := language.definitions(text):
        return Statement(text, bare, "definition", frozenset(defined), words)
    guarded = bare.lstrip().removeprefix("try:").lstrip()
    if _IMPORT.match(guarded):
        names = frozenset(WORD.findall(_IMPORT_SYNTAX.sub(" ", guarded)))
        return Statement(text, bare, "import", names, frozenset())
    if assigned := _ASSIGNMENT.match(bare):
        return Statement(text, bare, "assignment", frozenset(WORD.findall(assigned[1])), words)
    return Statement(text, bare, "other", frozenset(), words)
