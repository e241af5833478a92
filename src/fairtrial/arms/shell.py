"""Find the words of a shell line that may name a program or a file to read.

Not a parser: the line is run by `sh` and only looked over here. What it does not follow, such as
a name built from a variable, it passes over.
"""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath

SHELLS = frozenset({"sh", "bash", "dash", "zsh", "ksh"})

_LEADS_A_COMMAND = frozenset(
    shlex.split("! { if then elif else while until do time exec env nohup command")
)
BUILT_IN = _LEADS_A_COMMAND | frozenset(
    shlex.split(
        ". : [ [[ } alias break case cd continue done echo esac eval exit export false fi for "
        "function getopts hash kill local printf pwd read readonly return set shift source test "
        "times trap true type ulimit umask unset wait"
    )
)
_PRINTS = frozenset({"echo", "printf"})
_WRITES_ALL = frozenset({"tee", "touch", "rm", "mkdir", "truncate"})
_WRITES_LAST = frozenset({"cp", "mv", "ln", "install"})

_TOKEN = re.compile(
    r"""
      (?P<skip> [ \t]+ | \\\n | \#[^\n]* )
    | (?P<heredoc> <<-?[ \t]* ['"\\]? (?P<mark>[\w.-]+) ['"]? )
    | (?P<redirect> \d* (?: >>|>\||>&|<&|<>|>|< ) )
    | (?P<end> [;&|()`\n] )
    | (?P<word> (?: '[^']*' | "(?:\\.|\$\([^()]*\)|[^"\\])*+" | \\. | [^\s;&|()<>`'"\\] )+ )
    """,
    re.VERBOSE | re.DOTALL,
)
_QUOTED = re.compile(r"""'[^']*'|\\.|"((?:\\.|\$\([^()]*\)|[^"\\])*+)\"""", re.DOTALL)
_SUBSTITUTION = re.compile(r"\\.|\$\(([^()]*)\)|`([^`]*)`")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    """Without its quotes."""
    start: int
    end: int
    is_program: bool = False


def words_read(line: str) -> list[Word]:
    """In order, less any name that the line writes to: that one belongs to the workspace."""
    read: list[Word] = []
    written: set[PurePath] = set()
    for words, inputs, outputs in _commands(line, 0, len(line)):
        while words and (words[0].text in _LEADS_A_COMMAND or _ASSIGNMENT.match(words[0].text)):
            del words[0]
        if words:
            first, *arguments = words
            read.append(Word(first.text, first.start, first.end, is_program=True))
            read += [] if first.text in _PRINTS else arguments
            texts = [word.text for word in words]
            outputs += [words[index] for index in written_arguments(texts)]
        read += inputs
        written.update(PurePath(word.text) for word in outputs)
    kept = (word for word in read if PurePath(word.text) not in written)
    return sorted(kept, key=lambda word: word.start)


def written_arguments(argv: Sequence[str]) -> range:
    """The positions of the arguments that a well-known program writes to."""
    program = PurePath(argv[0]).name
    if program in _WRITES_ALL:
        return range(1, len(argv))
    return range(max(1, len(argv) - 1), len(argv)) if program in _WRITES_LAST else range(0)


_Command = tuple[list[Word], list[Word], list[Word]]
"""The words of one simple command, the files after its `<`, and those after its `>`."""


def _commands(line: str, position: int, end: int) -> Iterator[_Command]:
    command: _Command = ([], [], [])
    target = command[0]
    marks: list[str] = []
    while token := _TOKEN.match(line, position, end):
        position = token.end()
        if token["word"]:
            target.append(Word(_unquoted(token[0]), *token.span()))
            target = command[0]
            yield from _substituted(line, token)
        elif token["redirect"]:
            target = command[2] if ">" in token[0] else command[1]
        elif token["heredoc"]:
            marks.append(token["mark"])
        elif token["end"]:
            yield command
            command = ([], [], [])
            target = command[0]
            while marks and token[0] == "\n":
                closing = re.compile(rf"^\t*{re.escape(marks.pop(0))}$", re.MULTILINE)
                position = found.end() if (found := closing.search(line, position, end)) else end
    yield command


def _substituted(line: str, word: re.Match[str]) -> Iterator[_Command]:
    """The commands inside a word's double quotes, as in "$(cat rules.md)"."""
    for quoted in _QUOTED.finditer(line, *word.span()):
        if quoted[1]:
            for inner in _SUBSTITUTION.finditer(line, *quoted.span(1)):
                if inner.lastindex:
                    yield from _commands(line, *inner.span(inner.lastindex))


def _unquoted(word: str) -> str:
    try:
        return "".join(shlex.split(word))
    except ValueError:
        return word
