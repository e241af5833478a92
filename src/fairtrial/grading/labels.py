"""What a reply says about a code block: which file it is, or that it is no file at all."""

import re
from collections.abc import Collection
from pathlib import PurePosixPath

from fairtrial.grading.fences import Block
from fairtrial.languages import language_of

_SHELL = frozenset({"sh", "bash", "zsh", "shell", "powershell", "ps1", "cmd", "bat"})
_OUTPUT = frozenset({"console", "terminal", "shell-session", "output", "stdout", "log", "diff"})
_PLAIN = frozenset({"text", "txt", "plaintext", "plain"})
_ALIKE = (
    _SHELL,
    _PLAIN,
    {"md", "markdown"},
    {"yml", "yaml"},
    {"js", "mjs", "cjs", "jsx", "javascript"},
    {"ts", "tsx", "typescript"},
    {"ex", "exs", "elixir"},
    {"htm", "html"},
    {"rs", "rust"},
    {"rb", "ruby"},
    {"c", "h", "cpp", "hpp"},
    {"ini", "cfg", "conf"},
    *({each} for each in ("css", "csv", "go", "java", "json", "rst", "sql", "toml", "xml")),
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
