"""A command as the user wrote it, with the programs and files that it names."""

import os
import re
import shlex
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePath

from fairtrial.arms.named_paths import option_in
from fairtrial.arms.privacy import Privacy
from fairtrial.arms.watch import fingerprint
from fairtrial.core.files import Image
from fairtrial.sandbox.lending import SHELLS, has_program, lend
from fairtrial.sandbox.tools import mounts_for
from fairtrial.suite.settings import Place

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


PROMPT = "{prompt}"
_SHELL_SCRIPT = re.compile(rb"#![^\n]*\b(ba|da|z|k)?sh\b")
_INTERPRETER = re.compile(r"python[\d.]*|node(js)?")
_ONLY_OPTIONS = re.compile(r"(\s+-[\w=-]+)*\s*")
_NOT_FILES = ("/dev/", "/proc/", "/sys/")


@dataclass(frozen=True, slots=True)
class _Mention:
    """A file, and where the command names it."""

    name: str
    path: Path
    mounts: Sequence[Path]
    """The file and, for an installed program, what it runs on."""
    index: int
    """Of the argument."""
    option: str
    """What comes before the name, such as "--config="."""
    span: tuple[int, int] | None
    """Within an argument that is a shell line."""
    is_program: bool = False

    @property
    def place(self) -> tuple[int, int]:
        return self.index, self.span[0] if self.span else 0

    def put(self, argv: list[str], words: Sequence[str]) -> None:
        if self.span:
            line, (start, end) = argv[self.index], self.span
            argv[self.index] = line[:start] + self.option + shlex.join(words) + line[end:]
        else:
            argv[self.index : self.index + 1] = [self.option + words[0], *words[1:]]


class CommandLine:
    def __init__(
        self, command: str | Sequence[str], place: Place, privacy: Privacy, search_path: str | None
    ) -> None:
        self.argv = ["sh", "-c", command] if isinstance(command, str) else list(command)
        self.warnings: list[str] = []
        self.obstacles: list[str] = []
        self.fingerprints: dict[str, str] = {}
        """Of each program and file, by the name that the command gives it."""
        self.programs: list[str] = []
        """Those that it names and PATH has."""
        self._place, self._privacy, self._search_path = place, privacy, search_path
        self._mentions: list[_Mention] = []
        self._on_path: list[_Mention] = []
        self.missing: list[str] = []
        """Those of the obstacles that are a program which an image may have."""
        self._script = _script_index(self.argv)
        self._program: Path | None = None
        if not isinstance(command, str):
            self._read_arguments()
        if self._script is not None:
            self._read_script(self._script)
        self._warn_of_stray_prompts()

    @property
    def through_shell(self) -> bool:
        """Whether the exit status is a shell's."""
        if PurePath(self.argv[0]).name in SHELLS:
            return True
        if self._program is None:
            return False
        with self._program.open("rb") as stream:
            return bool(_SHELL_SCRIPT.match(stream.read(200)))

    def resolve(
        self, prompt: str, in_workspace: Callable[[str], bool]
    ) -> tuple[list[str], list[Path]]:
        """The arguments to run, and the files that they need to see."""
        argv = self._with_prompt(prompt)
        mentions = [mention for mention in self._mentions if not in_workspace(mention.name)]
        for mention in reversed(mentions):  # from the end, so that earlier spans stay true
            mention.put(argv, [str(mention.path)])
        return argv, [part for mention in mentions for part in mention.mounts]

    def resolve_in(
        self, image: Image, prompt: str, in_workspace: Callable[[str], bool]
    ) -> tuple[list[str], list[Path], dict[str, Path]]:
        """As `resolve`, and what is lent: what the image lacks, and what runs the arm's files."""

        def is_the_tasks(name: str) -> bool:
            return has_program(image, name) if name.startswith("/") else in_workspace(name)

        files = [mention for mention in self._mentions if not is_the_tasks(mention.name)]
        programs = [
            program
            for program in self._on_path
            if not has_program(image, program.name) or any(self._runs(program, f) for f in files)
        ]
        argv, lent = self._with_prompt(prompt), dict[str, Path]()
        for each in sorted([*files, *programs], key=lambda mention: mention.place, reverse=True):
            words: Sequence[str] = [str(each.path)]
            if each.is_program:
                at = str(each.path) if each in files else None
                loan = lend(each.path, self._search_path, self._privacy.visible_parts, at=at)
                words, lent = loan.argv, lent | dict(loan.lent)
            each.put(argv, words)
        return argv, [mention.path for mention in files], dict(sorted(lent.items()))

    def _runs(self, program: _Mention, file: _Mention) -> bool:
        """As in `python3 -u agent.py`, where the script needs this machine's packages."""
        if program.span and file.span:
            between = self.argv[program.index][program.span[1] : file.span[0]]
        else:
            between = " ".join(["", *self.argv[program.index + 1 : file.index]])
        is_next = program.place < file.place and _ONLY_OPTIONS.fullmatch(between)
        return bool(is_next and _INTERPRETER.fullmatch(program.name))

    def _with_prompt(self, prompt: str) -> list[str]:
        argv = list(self.argv)
        for index in self._prompt_arguments():
            argv[index] = argv[index].removesuffix(PROMPT) + prompt
        return argv

    def _read_arguments(self) -> None:
        self._program = self._find_program(self.argv[0], 0, None)
        if self._program is None:
            self._report_missing(self.argv[0])
        skipped = {self._script, *written_arguments(self.argv), *self._prompt_arguments()}
        for index, argument in enumerate(self.argv):
            if index and index not in skipped:
                self._find_file(argument, index, None)

    def _read_script(self, index: int) -> None:
        line = self.argv[index]
        for word in words_read(line):
            span = (word.start, word.end)
            if not word.is_program:
                self._find_file(word.text, index, span)
            elif word.text not in BUILT_IN and not self._find_program(word.text, index, span):
                # Later ones may be made or defined by the line, and "./x" may be the task's.
                certain = re.fullmatch(r"[\w.+-]+|/[\w./+-]+", word.text) and word.start == 0
                if certain and "||" not in line and not line[word.end :].lstrip().startswith("("):
                    self._report_missing(word.text)

    def _find_program(self, name: str, index: int, span: tuple[int, int] | None) -> Path | None:
        if "/" not in name and (found := shutil.which(name, path=self._search_path)):
            self.fingerprints[name] = fingerprint(Path(found))
            self.programs.append(name)
            self._on_path.append(_Mention(name, Path(found).absolute(), (), index, "", span, True))
            return Path(found)
        if span and "/" not in name:
            return None
        if path := self._find_file(name, index, span):
            self._mentions[-1] = replace(self._mentions[-1], is_program=True)
        if path and not os.access(path, os.X_OK):
            self.obstacles.append(f"'{name}' is not executable; run chmod +x {path}")
        return path

    def _find_file(self, text: str, index: int, span: tuple[int, int] | None) -> Path | None:
        option = option_in(text)
        name = text.removeprefix(option)
        if not name or "\n" in name:
            return None
        path = Path(os.path.abspath(self._place.folder / os.path.expanduser(name)))
        if str(path).startswith(_NOT_FILES) or not os.path.isfile(path):
            return None
        if self._privacy.hides(path):
            self.warnings.append(f"command: no arm may see '{name}'; it is not made visible")
            return None
        self.fingerprints[name] = fingerprint(path)
        needs = mounts_for(path) if os.access(path, os.X_OK) else [path]
        mounts = [part for need in needs for part in self._privacy.visible_parts(need)]
        self._mentions.append(_Mention(name, path, mounts, index, option, span))
        return path

    def _report_missing(self, name: str) -> None:
        where = f"at {self._place.find(name)}" if "/" in name else "on PATH or beside the suite"
        self.obstacles.append(f"the program '{name}' is not {where}; install it or mend the path")
        if "/" not in name or name.startswith("/"):
            self.missing.append(self.obstacles[-1])

    def _prompt_arguments(self) -> list[int]:
        return [
            index
            for index, argument in enumerate(self.argv)
            if index not in (0, self._script) and argument == option_in(argument) + PROMPT
        ]

    def _warn_of_stray_prompts(self) -> None:
        filled = self._prompt_arguments()
        for index, argument in enumerate(self.argv):
            is_code = index != self._script and self.argv[index - 1] in ("-c", "-e")
            if PROMPT in argument and index not in filled and not is_code:
                self.warnings.append(
                    f"command: {PROMPT} is filled in only as a whole argument of a list; "
                    'in a shell line, write "$(cat "$FAIRTRIAL_PROMPT_FILE")"'
                )


def _script_index(argv: Sequence[str]) -> int | None:
    """Which argument is a shell line, as in [bash, -ec, LINE]."""
    if PurePath(argv[0]).name in SHELLS:
        for index, argument in enumerate(argv[:-1]):
            if re.fullmatch(r"-[a-z]*c[a-z]*", argument):
                return index + 1
    return None
