"""One source file from a reply's code, be that in blocks, bare amid prose, or typed at a prompt."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from textwrap import dedent, indent

from fairtrial.answers.fences import Block, is_transcript, line_set, open_string, tidy
from fairtrial.answers.statements import WORD, Statement, needed_by, parses, statements
from fairtrial.core.task import Task
from fairtrial.languages.base import BaseLanguage

# Both take the pattern of the language's keywords.
_PROSE = r"""(?x)
      \*\* | [-*]\ ++[^{]*+$ | \d++[.)]\  | `\w | ---++$ | ~~~ | ```
    | [^\Wa-z\d_] [\w'’]*+ (?! \ *+[-+*|]?= | [(\[] | \.\w | [:,][^=]{1,80}= | \ *+\{ )
    | (?!(?:%s)\b) [a-z'’]++,?\ [a-z'’]++ (?: ,?\ [a-z`]++ [^{]*+$ | [:.!]$ )
"""
_CODE = r"(?m)^\s?[ \t]*+(?:%s)\b|\w[(\[]|[={]|<\w"
_INLINE = re.compile(r"`([^`\n]++)`")
_TAGGED = re.compile(r"^(?:<(?:pre><)?(?:code|answer|solution)>|\[(?:PYTHON|CODE)\])", re.MULTILINE)
_TAG_END = re.compile(
    r"(?:</(?:code|answer|solution)>(?:</pre>)?|\[/(?:PYTHON|CODE)\])[ \t]*+$", re.MULTILINE
)


def unfenced_blocks(text: str, language: BaseLanguage) -> list[Block]:
    """The stretches of code in a text that has no fence around them."""
    if _TAGGED.search(text) and not parses(text, language):
        # Some models mark their code with tags. A rule in their place is read as prose.
        text = _TAG_END.sub("\n---", _TAGGED.sub("---\n", text))
    lines = text.split("\n")
    prose, code = _prose_lines(lines, language), re.compile(_CODE % language.layout.keywords)
    code_at = [index for index, line in enumerate(lines) if line.strip() and not prose[index]]
    whole = tidy("\n".join(lines[code_at[0] : code_at[-1] + 1])) if code_at else ""
    if code.search(whole) and parses(whole, language):
        return [Block(whole)]

    blocks, lead = [], ""
    for is_prose, run in groupby(range(len(lines)), prose.__getitem__):
        stretch = tidy("\n".join(lines[index] for index in run))
        if is_prose:
            lead = stretch
            spans = _INLINE.findall(stretch)
            blocks += [Block(span + "\n") for span in spans if language.definitions(span)]
        elif code.search(stretch):
            blocks.append(Block(stretch, lead=lead))
    return blocks


def begins_as_code(text: str, language: BaseLanguage) -> bool:
    """Whether it is code from its first line on, such as the rest of a function."""
    lines = tidy(text).split("\n")
    prose = _prose_lines(lines, language)
    has_code = re.search(_CODE % language.layout.keywords, text) or text[:1].isspace()
    return bool(has_code) and not prose[0] and (not any(prose) or parses(text, language))


def without_trailing_prose(block: Block, language: BaseLanguage) -> Block:
    """The block less the explanation that a missing closing fence left inside it."""
    if block.closed or parses(block.code, language):
        return block
    lines = block.code.split("\n")
    code = tidy("\n".join(lines[: [*_prose_lines(lines, language), True].index(True)]))
    return replace(block, code=code) if code and parses(code, language) else block


def typed_code(session: str) -> str:
    """What was typed at the prompts of an interactive session."""
    lines = (line.lstrip() for line in session.split("\n"))
    return tidy("\n".join(line[4:] for line in lines if line[:4] in (">>> ", "... ", "...")))


def _prose_lines(lines: list[str], language: BaseLanguage) -> list[bool]:
    prose = re.compile(_PROSE % language.layout.keywords)
    flags, quote = [], ""
    for line in lines:
        flags.append(not quote and bool(prose.match(line)))
        if not flags[-1]:
            quote = open_string(line, quote)
    return flags


_SCAFFOLDING = re.compile(r"_?(?:test|Test|example|demo|main$|check$)|.*Tests?$")
_CODE_IN_PROMPT = re.compile(r"`(\w++)|\b(\w++)\(")
_BODIES_TRIED = 8


@dataclass(frozen=True, slots=True, eq=False)
class _Draft:
    """A block, read as code."""

    block: Block
    parts: Sequence[Statement]
    written: frozenset[str]
    """What it defines with a body that is neither a placeholder nor the starting file's."""

    @property
    def code(self) -> str:
        return "".join(part.text for part in self.parts)


class Assembler:
    """Finds the final answer to one task among blocks, and adds what it needs from the others."""

    def __init__(self, task: Task, language: BaseLanguage, starting_text: str) -> None:
        self._task = task
        self._language = language
        self._starting_text = starting_text
        self._given = statements(starting_text, language)
        self._given_essences = {part.essence for part in self._given}

    def definition(self, blocks: Sequence[Block]) -> str | None:
        """The answer, if the blocks define any of the names that the task asks for."""
        drafts = [self._read(block) for block in _without_members(blocks)]
        return self._assemble(drafts, self._wanted(drafts))

    def best_guess(self, blocks: Sequence[Block]) -> str | None:
        """The answer when they define none: a function's body, other names, or a script."""
        blocks = self._likeliest(list(_without_members(blocks)))
        for block in reversed(blocks[-_BODIES_TRIED:]):
            if continued := self._continue_with(block.code):
                return continued
        drafts = [self._read(block) for block in blocks]
        for draft in reversed(drafts):
            if names := {name for name in draft.written if not _SCAFFOLDING.match(name)}:
                return self._assemble(drafts, names)
        if not drafts:
            return None
        final = final_block(blocks)
        return self._complete(drafts, next(d for d in drafts if d.block is final), set())

    def _likeliest(self, blocks: Sequence[Block]) -> list[Block]:
        """Those that are surely this language; failing that, the least doubtful others."""
        code = [block for block in blocks if not is_transcript(block)]
        ours = [
            block
            for block in code
            if block.label in self._language.fence_labels
            or (not block.label and self._read(block).written)
        ]
        unlabelled = [block for block in code if not block.label]
        return ours or unlabelled or code or [b for b in blocks if self._read(b).written]

    def _read(self, block: Block) -> _Draft:
        code = typed_code(block.code) if block.code.lstrip().startswith(">>> ") else block.code
        parts = statements(dedent(code) if code[:1].isspace() else code, self._language)
        fresh = (
            part
            for part in parts
            if part.kind == "definition"
            and not part.is_stub
            and part.essence not in self._given_essences
        )
        return _Draft(block, parts, frozenset(name for part in fresh for name in part.gives))

    def _wanted(self, drafts: Sequence[_Draft]) -> set[str]:
        if named := self._task.entry_points or self._language.definitions(self._starting_text):
            return set(named)
        prompt = self._task.input.prompt
        written = {name for draft in drafts for name in draft.written}
        as_code = {quoted or called for quoted, called in _CODE_IN_PROMPT.findall(prompt)}
        as_words = {word for word in WORD.findall(prompt) if not _SCAFFOLDING.match(word)}
        return written & as_code or written & as_words

    def _assemble(self, drafts: Sequence[_Draft], wanted: set[str]) -> str | None:
        tries = [draft for draft in drafts if draft.written & wanted]
        if len(tries) > 1 and not tries[-1].block.closed and not self._parses(tries[-1].code):
            tries.pop()  # the reply was cut off while it said the answer again
        if not tries:
            return None
        main = max(reversed(tries), key=lambda draft: len(draft.written & wanted))
        return self._complete(drafts, main, wanted)

    def _complete(self, drafts: Sequence[_Draft], main: _Draft, wanted: set[str]) -> str:
        """The main draft, with later corrections made and what it lacks brought in."""
        at = drafts.index(main)
        fixes = {
            part.gives: part
            for draft in drafts[at + 1 :]
            if draft.written and self._corrects(draft, wanted)
            for part in draft.parts
            if part.kind == "definition" and part.gives <= draft.written
        }
        body = [fixes.pop(p.gives, p) if p.kind == "definition" else p for p in main.parts]
        earlier = [*self._given, *(part for draft in drafts[:at] for part in draft.parts)]
        later = [part for draft in drafts[at + 1 :] for part in draft.parts]
        written = {name for draft in drafts for name in draft.written}
        needed = needed_by(body, earlier, later, wanted & written)

        top = next((i for i, part in enumerate(body) if not _is_preamble(part)), len(body))
        added = [part for part in (*earlier, *later) if part in needed]
        added.sort(key=lambda part: part.kind != "import")
        # A wanted name that comes later may build on the main draft, as a subclass does.
        after = {part for part in later if part in needed and part.gives & wanted}
        ordered = [*body[:top], *(part for part in added if part not in after), *body[top:]]
        ordered += [part for part in added if part in after]
        return "".join(part.text for part in ordered).rstrip() + "\n"

    def _corrects(self, draft: _Draft, wanted: set[str]) -> bool:
        """Whether it revises the answer, and is not a test with stand-ins for parts of it."""
        tests = not draft.written & wanted and any(part.uses & wanted for part in draft.parts)
        return not tests and self._parses(draft.code)

    def _continue_with(self, body: str) -> str | None:
        """The starting text with this as the body of its last function, if that is what it is."""
        if not self._language.definitions(self._starting_text) or self._parses(body):
            return None
        head, _, last = self._starting_text.rstrip().rpartition("\n")
        placeholder = self._language.layout.placeholder.fullmatch(last)
        margin = last[: len(last) - len(last.lstrip())] or "    "
        start = f"{head}\n" if placeholder and last[0].isspace() else f"{head}\n{last}\n"
        indented = body[0].isspace()
        # Trimming a reply takes the indentation from its first line alone.
        for shifted in (indent(dedent(body), margin), body if indented else margin + body):
            if self._parses(start + shifted):
                return start + shifted
        return start + body if indented else None

    def _parses(self, code: str) -> bool:
        return parses(code, self._language)


def final_block(blocks: Sequence[Block]) -> Block:
    """The last block that is not a short excerpt of the one that it explains."""
    final, lines = blocks[0], line_set(blocks[0].code)
    for block in blocks[1:]:
        own = line_set(block.code)
        if not (own <= lines and 2 * len(own) <= len(lines)):
            final, lines = block, own
    return final


def _without_members(blocks: Sequence[Block]) -> Iterator[Block]:
    """The blocks less those that only quote the inside of an earlier one, such as a method."""
    inner: set[str] = set()
    for block in blocks:
        if not line_set(block.code) <= inner:
            yield block
            if not block.code[0].isspace():
                inner.update(line.strip() for line in block.code.split("\n") if line[:1].isspace())


def _is_preamble(part: Statement) -> bool:
    return part.kind == "import" or not part.bare.strip()
