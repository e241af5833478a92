"""The imports, constants and helpers that an answer takes from the code around it."""

import re
from collections.abc import Collection, Iterator, Sequence

from fairtrial.grading.statements import WORD, Statement

_LOCALS = re.compile(
    r"\b(?:def|defp|function) \w*+ ?\(([^()]*+)|\b(?:for|lambda|as) ([\w, ]{1,80}?)(?: in |:)"
    r"|\b(\w++) ?=(?!=)"
)


def needed_by(
    body: Sequence[Statement],
    earlier: Sequence[Statement],
    later: Sequence[Statement],
    wanted: Collection[str],
) -> set[Statement]:
    """The statements that give the names which the body uses, or should define, and lacks."""
    defined = {name for part in body if not part.is_stub for name in part.gives}
    defined |= {name for part in body for name in part.gives if name not in wanted}
    sources = _sources(earlier, later, frozenset(wanted))
    present = {part.essence for part in body}
    needed = {part for part in earlier if _imports_all(part) and part.essence not in present}
    queue = [*wanted, *_free_names(body, sources)]
    while queue:
        name = queue.pop()
        if name not in defined and name in sources:
            defined.add(name)
            fresh = [part for part in sources[name] if part not in needed]
            needed.update(fresh)
            queue += _free_names(fresh, sources)
    return needed


def _imports_all(part: Statement) -> bool:
    return part.kind == "import" and part.bare.rstrip().endswith("import *")


def _sources(
    earlier: Sequence[Statement], later: Sequence[Statement], wanted: frozenset[str]
) -> dict[str, list[Statement]]:
    """For each name, the statements that last gave it its value."""
    sources: dict[str, list[Statement]] = {}
    # What follows the answer is mostly examples, so a value from before it is preferred.
    ordered = [
        *(part for part in later if part.kind in ("import", "assignment")),
        *earlier,
        *(part for part in later if part.kind == "definition"),
    ]
    for part in ordered:
        if part.kind != "definition" and (part.uses | part.gives) & wanted:
            continue  # an example of use
        for name in part.gives:
            if name not in sources or not part.is_stub:
                sources[name] = [part]
        if part.kind == "other" and not part.uses & {"print", "assert", "console"}:
            for name in part.uses:
                if name in sources and sources[name][0].kind == "assignment":
                    sources[name].append(part)  # such as a loop that fills a table
    return sources


def _free_names(parts: Sequence[Statement], sources: dict[str, list[Statement]]) -> Iterator[str]:
    """The names they use, less their own variables that only share a name with another's."""
    for part in parts:
        own = set(WORD.findall(" ".join(map(" ".join, _LOCALS.findall(_unannotated(part))))))
        for name in part.uses:
            if name in sources and not (name in own and sources[name][0].kind == "assignment"):
                yield name


def _unannotated(part: Statement) -> str:
    """The code less annotations and default values, whose names come from outside."""
    return re.sub(r"(?<=\w)(: ?| ?= ?)[\w.]++", r"\1", part.bare)
