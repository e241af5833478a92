"""Code that a reply gives without a fence: bare, amid prose, or typed into a session."""

import re
from dataclasses import replace
from itertools import groupby

from fairtrial.core.protocols import Language
from fairtrial.grading.fences import Block, open_string, tidy
from fairtrial.grading.statements import parses

_KEYWORD = (
    r"(?:import|from|def\w*|class|async|await|for|while|if|elif|with|assert|return|raise|del"
    r"|function|const|let|var|export|use|alias|require|type|except)\b"
)
_PROSE = re.compile(
    rf"""
      \*\* | [-*]\ ++[^{{]*+$ | \d++[.)]\  | `\w | ---++$ | ~~~ | ```
    | [^\Wa-z\d_] [\w'’]*+ (?! \ *+[-+*|]?= | [(\[] | \.\w | [:,][^=]{{1,80}}= | \ *+\{{ )
    | (?!{_KEYWORD}) [a-z'’]++,?\ [a-z'’]++ (?: ,?\ [a-z`]++ [^{{]*+$ | [:.!]$ )
    """,
    re.VERBOSE,
)
_CODE = re.compile(rf"^\s?[ \t]*+{_KEYWORD}|\w[(\[]|[={{]|<\w", re.MULTILINE)
_INLINE = re.compile(r"`([^`\n]++)`")
_TAGGED = re.compile(r"^(?:<(?:pre><)?(?:code|answer|solution)>|\[(?:PYTHON|CODE)\])", re.MULTILINE)
_TAG_END = re.compile(
    r"(?:</(?:code|answer|solution)>(?:</pre>)?|\[/(?:PYTHON|CODE)\])[ \t]*+$", re.MULTILINE
)


def unfenced_blocks(text: str, language: Language) -> list[Block]:
    """The stretches of code in a text that has no fence around them."""
    if _TAGGED.search(text) and not parses(text, language):
        # Some models mark their code with tags. A rule in their place is read as prose.
        text = _TAG_END.sub("\n---", _TAGGED.sub("---\n", text))
    lines = text.split("\n")
    prose = _prose_lines(lines)
    code_at = [index for index, line in enumerate(lines) if line.strip() and not prose[index]]
    whole = tidy("\n".join(lines[code_at[0] : code_at[-1] + 1])) if code_at else ""
    if _CODE.search(whole) and parses(whole, language):
        return [Block(whole)]

    blocks, lead = [], ""
    for is_prose, run in groupby(range(len(lines)), prose.__getitem__):
        stretch = tidy("\n".join(lines[index] for index in run))
        if is_prose:
            lead = stretch
            spans = _INLINE.findall(stretch)
            blocks += [Block(span + "\n") for span in spans if language.definitions(span)]
        elif _CODE.search(stretch):
            blocks.append(Block(stretch, lead=lead))
    return blocks


def without_trailing_prose(block: Block, language: Language) -> Block:
    """The block less the explanation that a missing closing fence left inside it."""
    if block.closed or parses(block.code, language):
        return block
    lines = block.code.split("\n")
    code = tidy("\n".join(lines[: [*_prose_lines(lines), True].index(True)]))
    return replace(block, code=code) if code and parses(code, language) else block


def typed_code(session: str) -> str:
    """What was typed at the prompts of an interactive session."""
    lines = (line.lstrip() for line in session.split("\n"))
    return tidy("\n".join(line[4:] for line in lines if line[:4] in (">>> ", "... ", "...")))


def _prose_lines(lines: list[str]) -> list[bool]:
    flags, quote = [], ""
    for line in lines:
        flags.append(not quote and bool(_PROSE.match(line)))
        if not flags[-1]:
            quote = open_string(line, quote)
    return flags
