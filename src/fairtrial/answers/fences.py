"""The code blocks of a chat reply as models write them, and what the reply says about each."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import PurePosixPath

from fairtrial.languages import language_named, language_of

MARKDOWN_LABELS = frozenset({"markdown", "md", "mdx"})

_FENCE = re.compile(
    r"(?P<margin>[ \t>]*+(?:(?:[-*+]|\d++[.)])[ \t]++)?)(?P<mark>`{3,}+|~{3,}+)(?P<info>[^`]*+)"
)
_FENCE_AFTER_PROSE = re.compile(r"(?<!`)(?P<mark>`{3,}+)(?P<info>[\w+#-]*+)[ \t]*+$")
_ONE_LINE_BLOCK = re.compile(r"[ \t]*+`{3,}+(?P<code>[^`]++)`{3,}+[ \t]*+")
_WRAPPER = re.compile(
    r"(?P<lead>[^\n#`]*\n+)?(?P<fence>`{3,}|~{3,})(?P<label>markdown|md|text|)[ \t]*\n"
    r"(?P<text>.*)\n(?P=fence)[ \t]*(?P<rest>\n.*)?",
    re.DOTALL,
)
_OUTERMOST = re.compile(r"\A[^`]*?^(`{3,})\w*\n(.*)^\1", re.DOTALL | re.MULTILINE)
_MARK = re.compile(r"(?:`{3,}+|~{3,}+)\w*+")
_QUOTING = re.compile(r"""\\.|"{3}|'{3}|["'#]""")
_LABEL = re.compile(r"[{. ]*+([\w+#-]*+)")


@dataclass(frozen=True, slots=True)
class Block:
    code: str
    info: str = ""
    """What follows the opening fence."""
    lead: str = ""
    """The last line of prose before it."""
    closed: bool = True
    span: tuple[int, int] = (0, 0)
    """Where it stands in the text, with its fences."""
    inside: tuple[int, int] = (0, 0)
    """Where its code stands, as it was written."""
    margin: str = ""
    """What leads each line of its code, in a list or a quotation."""

    @property
    def label(self) -> str:
        return _label(self.info)


def plain_lines(reply: str) -> str:
    """The reply with plain line ends and no byte-order mark."""
    return reply.removeprefix("\ufeff").replace("\r\n", "\n")


def fenced_blocks(text: str) -> Iterator[Block]:
    """Every block that holds anything, in order."""
    return (block for block in all_blocks(text) if block.code)


def all_blocks(text: str) -> Iterator[Block]:
    """Every block in order, the empty ones too."""
    lines = text.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines[:-1]), len(text)]
    index, lead, mind_strings = 0, "", True
    while index < len(lines):
        line, start = lines[index], starts[index]
        index += 1
        if inline := _ONE_LINE_BLOCK.fullmatch(line):
            code = inline["code"].lstrip()
            label, _, rest = code.rstrip().partition(" ")
            label, code = (label, rest.lstrip()) if rest and language_named(label) else ("", code)
            span = (start, start + len(line))
            yield Block(tidy(code), label, lead, span=span, inside=span)
            lead = ""
        elif fence := _FENCE.fullmatch(line) or _fence_after_prose(line):
            margin = fence.groupdict().get("margin", "")
            end = _find_end(lines, index, fence, mind_strings)
            if end is None:  # a string is never closed; no later block searches that far again
                mind_strings = False
                end = _find_end(lines, index, fence, mind_strings)
            assert end is not None
            body, closed = lines[index:end], False
            code_start, code_end, stop = starts[index], starts[end], starts[end]
            index = end
            if end < len(lines) and not _opens(lines[end]):
                closed, index, stop = True, end + 1, stop + len(lines[end])
                if not _FENCE.fullmatch(lines[end]):
                    body.append(lines[end].rstrip().rstrip("`"))
                    code_end += len(body[-1])
            yield Block(
                tidy("\n".join(_without_margin(body, margin))),
                fence["info"].strip(),
                line[: fence.start()] or lead,
                closed,
                span=(start + fence.start("mark"), stop),
                inside=(code_start, code_end),
                margin=re.sub(r"[^\t>]", " ", margin),
            )
            lead = ""
        elif line.strip():
            lead = line


def has_fence(text: str) -> bool:
    """Whether the mark of a fence stands anywhere in it, even where it opens no block."""
    return "```" in text or "~~~" in text


def is_fence(line: str) -> bool:
    """Whether the line only opens or closes a block."""
    return bool(_FENCE.fullmatch(line))


def without_blocks(text: str, filler: str = "") -> str:
    """The prose, with `filler` in place of each block and its fences."""
    return _spliced(text, [(block.span, filler) for block in all_blocks(text)])


def without_fences(text: str) -> str:
    """The text less each fence and its label, wherever they stand. The code stays."""
    return _MARK.sub("", text)


def outermost_block(text: str) -> str:
    """All between the first fence and the last one like it, blocks included; or ""."""
    return found[2] if (found := _OUTERMOST.match(text)) else ""


def rewrite_blocks(text: str, rewrite: Callable[[Block], str]) -> str:
    """The text with other code in its blocks. One whose code is the same stays as it is written."""
    edits = []
    for block in fenced_blocks(text):
        if (code := rewrite(block)) != block.code:
            lines = code.removesuffix("\n").split("\n") if code else []
            code = "".join(f"{block.margin}{line}\n" for line in lines)
            on_one_line = block.inside == block.span
            edits.append((block.inside, f"```{block.info}\n{code}```" if on_one_line else code))
    return _spliced(text, edits)


def wrapped_document(text: str) -> tuple[Block, str] | None:
    """A block that may hold a whole document, whose own fences do not end it, and what follows."""
    found = _WRAPPER.fullmatch(text)
    if found is None:
        return None
    block = Block(found["text"], found["label"], (found["lead"] or "").strip())
    return block, (found["rest"] or "").strip()


def _spliced(text: str, edits: Sequence[tuple[tuple[int, int], str]]) -> str:
    parts, position = [], 0
    for (start, end), new in edits:
        parts += [text[position:start], new]
        position = end
    return "".join([*parts, text[position:]])


def tidy(code: str) -> str:
    """The code without blank lines around it, ending in a newline; empty if it is all blank."""
    first = len(code) - len(code.lstrip())
    return code[code.rfind("\n", 0, first) + 1 :].rstrip() + "\n" if code.strip() else ""


def line_set(code: str) -> set[str]:
    """Its lines that are not blank, stripped."""
    return set(map(str.strip, code.split("\n"))) - {""}


def open_string(line: str, quote: str) -> str:
    """The triple quote that is open after this line, given the one open before it, or ""."""
    for token in _QUOTING.findall(line):
        if quote:
            quote = "" if token.startswith(quote) else quote
        elif token == "#":
            break
        elif token[0] != "\\":
            quote = token
    return quote if len(quote) == 3 else ""


def _label(info: str) -> str:
    found = _LABEL.match(info.strip())
    return found[1].lower() if found else ""


def _fence_after_prose(line: str) -> re.Match[str] | None:
    found = _FENCE_AFTER_PROSE.search(line) if line.count("```") == 1 else None
    return (
        found if found and (found["info"] or line[: found.start()].rstrip()[-1:] == ":") else None
    )


def _opens(line: str) -> bool:
    fence = _FENCE.fullmatch(line)
    return bool(fence and fence["info"][:1].strip())


def _find_end(
    lines: Sequence[str], start: int, opener: re.Match[str], mind_strings: bool
) -> int | None:
    """The line that closes the block or opens the next one. None if it ends inside a string."""
    mark, margin = opener["mark"], len(opener.groupdict().get("margin", ""))
    markdown = _label(opener["info"]) in MARKDOWN_LABELS
    quote, nested = "", 0
    for index in range(start, len(lines)):
        line = lines[index]
        fence = None if quote else _FENCE.fullmatch(line)
        if fence and fence["mark"].startswith(mark) and "*" not in fence["margin"]:
            if _opens(line) and (markdown or len(fence["margin"]) > margin):
                nested += 1
            elif nested:
                nested -= 1
            else:
                return index
        elif not markdown:
            quote = open_string(line, quote) if mind_strings else ""
            if not quote and _closes_after_code(line, mark):
                return index
    return None if quote else len(lines)


def _closes_after_code(line: str, mark: str) -> bool:
    bare = line.strip()
    in_comment = bare.startswith(("#", "//", "*"))
    return mark[0] == "`" and bare.endswith(mark) and bare.count("```") == 1 and not in_comment


def _without_margin(lines: list[str], margin: str) -> list[str]:
    """The lines less the indentation or quote marks of the list or quotation that holds them."""
    if ">" in margin:
        marks = re.compile(rf"(?:[ \t]*+>){{0,{margin.count('>')}}} ?")
        lines = [line[found.end() :] if (found := marks.match(line)) else line for line in lines]
        margin = margin.rpartition(">")[2][1:]
    first = next((line for line in lines if line.strip()), "")
    width = min(len(margin), len(first) - len(first.lstrip()))
    return [line[:width].lstrip() + line[width:] for line in lines]


_SHELL = frozenset({"sh", "bash", "zsh", "shell", "powershell", "ps1", "cmd", "bat"})
_OUTPUT = frozenset({"console", "terminal", "shell-session", "output", "stdout", "log", "diff"})
_PLAIN = frozenset({"text", "txt", "plaintext", "plain"})
_ALIKE = (
    _SHELL,
    _PLAIN,
    {"md", "markdown"},
    {"yml", "yaml"},
    {"rb", "ruby"},
    {"c", "h", "cpp", "hpp"},
    {"ini", "cfg", "conf"},
    *({each} for each in ("csv", "json", "rst", "sql", "toml", "xml")),
)
_BARE_NAMES = frozenset({"Makefile", "Dockerfile", "Gemfile", "LICENSE", ".gitignore", ".env"})

_PATH = r"(?P<path>[\w./\\@~+-]++)"
_FILE = r"(?:(?:file(?:[ _]?name|[ _]?path)?|path)[*_ ]*+:?[*_]*+ ++)?"
_IN_INFO = re.compile(rf"(?:^|[ :=])[\"']?{_PATH}")
_IN_HEADING = re.compile(
    rf"[ #>*-]*+(?:\d++[.)] ++)?[*`]*+{_FILE}[*`]*+{_PATH}[*`: ]*+(?:\([^()]*+\)[*: ]*+)?", re.I
)
_IN_COMMENT = re.compile(rf" *+(?:#|//|--|/\*|<!--) *+{_FILE}{_PATH} *+(?:\*/|-->)? *+", re.I)
_IN_SENTENCE = re.compile(rf"(?:`|\*\*){_PATH}(?:`|\*\*)")
_ABOUT_USE = re.compile(r"\b(?:use|using|usage|call|run|import|tests?|example|output)\b", re.I)
_ABOUT_OUTPUT = re.compile(r"\b(?:outputs?|prints?|results?|returns|usage|run it)\W*+$", re.I)
_COMMAND = re.compile(r"\s*+(?:\$ |>>> |Traceback |(?:pip3?|npm|python3?|node|mix|pytest) [\w-])")
_LONGEST_LINE = 250  # characters, which also keeps a path within what file systems take


def is_transcript(block: Block) -> bool:
    """Whether it shows commands or their output."""
    if block.label in _SHELL | _OUTPUT:
        return True
    if block.label and block.label not in _PLAIN:
        return block.code.lstrip().startswith(">>> ")
    return bool(_COMMAND.match(block.code) or _ABOUT_OUTPUT.search(block.lead[-_LONGEST_LINE:]))


def label_fits(block: Block, path: str) -> bool:
    """Whether the block is labelled as the kind of text that this file holds."""
    language = language_of(path)
    if language and block.label in language.fence_labels:
        return True
    kind = _kind(path)
    return block.label == kind or any(kind in each and block.label in each for each in _ALIKE)


def named_path(block: Block, known: Collection[str]) -> str | None:
    """The path that the reply gives the block. It may lie outside the workspace."""
    info, lead, first_line = (
        text if len(text.encode("utf-8", "replace")) <= _LONGEST_LINE else ""
        for text in (block.info, block.lead.strip(), block.code.partition("\n")[0])
    )
    if in_info := _paths(list(_IN_INFO.finditer(info)), known):
        return in_info[0]
    for path in _paths([_IN_COMMENT.fullmatch(first_line), _IN_HEADING.fullmatch(lead)], known):
        if label_fits(block, path) or not is_transcript(block):
            return path
    # "Put this in `util.py`:" names the block, and "Use `util.py` so:" does not.
    mentioned = _paths(list(_IN_SENTENCE.finditer(lead)), known)
    about_use = _ABOUT_USE.search(_IN_SENTENCE.sub("", lead))
    if len(mentioned) == 1 and not about_use and label_fits(block, mentioned[0]):
        return mentioned[0]
    return None


def _paths(matches: list[re.Match[str] | None], known: Collection[str]) -> list[str]:
    """Those that are paths, and not dotted names such as `math.sqrt`."""
    found = (PurePosixPath(each["path"].replace("\\", "/")) for each in matches if each)
    return [str(path) for path in found if str(path) in known or _names_a_file(path)]


def _names_a_file(path: PurePosixPath) -> bool:
    if not path.suffix or path.name.lower() == "node.js":
        return path.name in _BARE_NAMES
    kind = _kind(str(path))
    return len(path.parts) > 1 or any(kind in each for each in _ALIKE) or bool(language_of(path))


def _kind(path: str) -> str:
    parsed = PurePosixPath(path)
    return (parsed.suffix[1:] or parsed.name).lower()
