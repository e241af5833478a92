"""Small changes to a good answer, each of which its tests ought to notice."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass

from fairtrial.auditing.mutants import bytecode, edits, elixir, javascript, python
from fairtrial.languages import trees


@dataclass(frozen=True, slots=True)
class Mutant:
    code: str
    line: int
    before: str
    """The changed line as it was, less its indentation."""
    after: str
    """The same line in `code`; empty if all of it was taken out."""


@dataclass(frozen=True, slots=True)
class _Mutator:
    is_exempt: Callable[[edits.Node], bool]
    edits_of: Callable[[edits.Node], Iterator[edits.Edit]]
    meaning: Callable[[str], Hashable | None] = str
    """Equal only for codes that behave alike; None for code that does not compile."""


_MUTATORS = {
    "python": _Mutator(python.is_exempt, python.edits_of, bytecode.meaning),
    "javascript": _Mutator(javascript.is_exempt, javascript.edits_of),
    "elixir": _Mutator(elixir.is_exempt, elixir.edits_of),
}


def mutants(code: str, language: str) -> list[Mutant]:
    """Distinct mutants in the order of the code. Nothing is run; some may not compile."""
    mutator = _MUTATORS.get(language)
    if mutator is None or (original := mutator.meaning(code)) is None:
        return []
    seen, found = {original, None}, []
    for start, end, text in sorted(_edits(code, language, mutator)):
        if "\n" in code[start:end] + text:
            continue
        changed = code[:start] + text + code[end:]
        if (meaning := mutator.meaning(changed)) not in seen:
            seen.add(meaning)
            line = code.count("\n", 0, start) + 1
            found.append(Mutant(changed, line, _line_at(code, start), _line_at(changed, start)))
    return found


def _edits(code: str, language: str, mutator: _Mutator) -> Iterator[edits.Edit]:
    pending = [trees.parse(code, language)]
    while pending:
        node = pending.pop()
        if node.is_named() and node.kind() != "ERROR" and not mutator.is_exempt(node):
            yield from mutator.edits_of(node)
            pending += node.children()


def _line_at(code: str, position: int) -> str:
    return code[code.rfind("\n", 0, position) + 1 :].partition("\n")[0].strip()
