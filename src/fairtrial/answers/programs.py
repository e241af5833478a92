"""A program that reads standard input, from a reply that spreads it over blocks or adds examples.

Of a function's reply we want the definition without the code that calls it. Here that code is the
answer.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath

from fairtrial.answers.fences import Block, is_transcript, line_set
from fairtrial.answers.statements import Statement, needed_by, parses, statements
from fairtrial.core.task import Task
from fairtrial.languages.base import BaseLanguage

_ASKS_FOR_PROGRAM = re.compile(
    r"\bstdin\b|\bstandard input\b|^\W*+input(?: format)?\W*+$", re.I | re.M
)
_STARTS_PROGRAM = re.compile(r"\b(?:subprocess|runpy|child_process|System\.(?:cmd|shell))\b")
_BLOCKS_READ = 24
"""The last ones. Each is weighed against all before it."""

Parts = Sequence[Statement]


def wants_program(task: Task, language: BaseLanguage, starting_text: str) -> bool:
    """Whether the answer will be run, rather than imported."""
    harnesses = [check.harness() for check in task.checks]
    if any(harness.inputs for harness in harnesses):
        return True
    if task.entry_points or any(harness.statements for harness in harnesses):
        return False
    path = PurePosixPath(task.answer_file or "")
    name, stem = re.escape(path.name), re.escape(path.stem)
    tests = "\n".join(file.text for harness in harnesses for file in harness.files.values())
    if _STARTS_PROGRAM.search(tests) and path.name in tests:
        return True
    fed = re.compile(rf"\|[^|;&\n]*\b{name}|\b{name}\s*+<")
    if any(fed.search(harness.command) for harness in harnesses):
        return True
    is_imported = re.search(rf"\b(?:import|from|require)\b\W++{stem}\b", tests)
    if is_imported or not _ASKS_FOR_PROGRAM.search(task.input.prompt):
        return False
    return not language.definitions(starting_text)


def program_in(blocks: Sequence[Block], language: BaseLanguage, starting_text: str) -> str | None:
    """The last that reads its input and prints. None if the blocks make no such program."""
    ours = [
        block
        for block in blocks[-_BLOCKS_READ:]
        if (not block.label or block.label in language.fence_labels) and not is_transcript(block)
    ]
    if len(ours) < 2:
        return None
    drafts: list[Parts] = []
    for block in ours:
        lines = line_set(block.code)
        is_excerpt = any(
            lines <= (own := line_set(_text(draft))) and 2 * len(lines) <= len(own)
            for draft in drafts
        )
        is_staged = language.layout.fakes_input.search(language.without_comments(block.code))
        # A sample of input or output may parse as code. A labelled block is kept even if broken.
        is_code = (block.label and block.closed) or parses(block.code, language)
        if is_code and not (is_excerpt or is_staged or block.code[0].isspace()):
            parts = statements(block.code, language)
            if any(part.gives or "(" in part.bare or "." in part.bare for part in parts):
                drafts.append(parts)
    given = statements(starting_text, language)
    needs_input = any(map(_reads, drafts))
    driven = None
    for at in reversed(range(len(drafts))):
        whole = _completed(drafts, at, given)
        live = _live(whole)
        if _prints(live) and (_reads(live) or not needs_input):
            if _reads(drafts[at]) or not needs_input:
                return _text(whole)
            # It only calls on other blocks, so it is an example if one of those runs by itself.
            driven = driven or whole
    return _text(driven) if driven else None


def _completed(drafts: Sequence[Parts], at: int, given: Parts) -> Parts:
    """One draft, with the steps that lead up to it, later corrections, and all that it lacks."""
    later = [part for draft in drafts[at + 1 :] for part in draft]
    fixes = {
        part.gives: part
        for draft in drafts[at + 1 :]
        if all(each.kind in ("definition", "import") or not each.bare.strip() for each in draft)
        for part in draft
        if part.kind == "definition" and not part.is_stub
    }
    body = list(drafts[at])
    before = [part for draft in drafts[:at] for part in draft]
    if needed_by(body, before, (), ()):
        while at and not _prints(_live(drafts[at - 1])) and not _clash(drafts[at - 1], body):
            at -= 1
            body = [*drafts[at], *body]
    body = [fixes.get(part.gives, part) if part.kind == "definition" else part for part in body]
    earlier = [*given, *(part for draft in drafts[:at] for part in draft)]
    needed = needed_by(body, earlier, later, ())
    added = [part for part in (*earlier, *later) if part in needed]
    added.sort(key=lambda part: part.kind != "import")
    top = next((n for n, part in enumerate(body) if part.gives and part.kind != "import"), 0)
    top = min(top, next((n for n, part in enumerate(body) if part.kind == "other"), top))
    return [*body[:top], *added, *body[top:]]


def _clash(earlier: Parts, body: Parts) -> bool:
    """Whether the body does again what the earlier draft did, which so is no step towards it."""
    defined = {name for part in body if part.kind == "definition" for name in part.gives}
    essences = {part.essence for part in body if part.kind != "import"} - {""}
    return any(part.gives & defined or part.essence in essences for part in earlier)


def _live(parts: Parts) -> list[Statement]:
    """What runs: all but the definitions that nothing calls."""
    definitions: dict[str, list[Statement]] = defaultdict(list)
    live = []
    for part in parts:
        if part.kind != "definition":
            live.append(part)
        else:
            for name in part.gives:
                definitions[name.rpartition(".")[2]].append(part)
    seen = set(live)
    for part in live:
        for name in part.uses:
            called = [each for each in definitions.pop(name, ()) if each not in seen]
            seen.update(called)
            live.extend(called)
    return live


def _reads(parts: Parts) -> bool:
    return any(
        part.kind != "import" and part.layout.reads_input.search(part.bare) for part in parts
    )


def _prints(parts: Parts) -> bool:
    return any(part.layout.prints.search(part.bare) for part in parts)


def _text(parts: Parts) -> str:
    return "".join(part.text for part in parts).rstrip() + "\n"
