"""`command`: a program exits 0 in a copy of the final workspace."""

import ast
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Annotated, ClassVar

from pydantic import Field, PlainValidator, ValidationInfo

from fairtrial.checks.base import BaseCheck
from fairtrial.checks.last_words import last_words
from fairtrial.core.audit import Code
from fairtrial.core.files import File, Files, decode, encode
from fairtrial.core.grade import Finding
from fairtrial.core.job import ASIDE, Job, JobResult, Limits
from fairtrial.core.keys import UNKEYED
from fairtrial.core.protocols import Case, Harness, Tool
from fairtrial.core.task import Task
from fairtrial.languages.python.launch import python_commands
from fairtrial.languages.results import evidence, one_line
from fairtrial.suite.reading import note_read, shown
from fairtrial.suite.settings import Duration, WorkspacePath, place_of


def read_script(name: str, roots: Sequence[Path]) -> Files:
    """The file and all that it imports from `roots`, each by its path below the first that has it.

    Raises ValueError if one cannot be read or parsed.
    """
    files: dict[str, File] = {}
    pending = [name]
    while pending:
        name = pending.pop()
        path = next((root / name for root in roots if (root / name).is_file()), None)
        if path is None or name in files:
            continue
        note_read(path)
        try:
            runs = path.stat().st_mode & 0o100
            files[name] = File(path.read_bytes(), "executable" if runs else "file")
        except OSError as error:
            raise ValueError(f"{shown(path)} cannot be read: {error.strerror}") from None
        if name.endswith(".py"):
            pending += _imported_paths(parse(files[name], path), PurePosixPath(name).parent.parts)
    return dict(sorted(files.items()))


def parse(file: File, path: Path) -> ast.Module:
    try:
        return ast.parse(file.data, str(path))
    except SyntaxError as error:
        raise ValueError(f"{shown(path)}:{error.lineno or 1}: {error.msg}") from None


def _imported_paths(tree: ast.Module, package: tuple[str, ...]) -> Iterator[str]:
    modules = [package]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            modules += (tuple(alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else ()
            base += tuple(node.module.split(".")) if node.module else ()
            modules += ((*base, alias.name) for alias in node.names)
    for parts in modules:
        for depth in range(1, len(parts) + 1):
            stem = "/".join(parts[:depth])
            yield from (f"{stem}.py", f"{stem}/__init__.py")


_PYTHON_COMMANDS = ("python", "python3", "pytest")
_WITH_OUR_PYTHON = 'PATH="$FAIRTRIAL_REPO_PATH$1:$PATH"; shift; exec "$@"'
_SHELL_WORDS = re.compile(
    r"[!:\[]|cd|echo|exec|exit|export|false|printf|pwd|read|set|test|trap|true|ulimit|umask|unset|wait"
)
# With any of these in a line, only running it tells which programs it needs.
_SHELL_LOGIC = re.compile(
    r"[\n`(){}#]|\|\||<<|PATH|(^|[\s;&])(\.|source|eval|alias|if|for|while|until|case|command|type)\s"
)
# To these commands a copied file looks changed, until git has looked at it once.
_TRUSTS_INDEX = re.compile(r"\bdiff-(index|files)\b")
_REFRESHED = 'git update-index -q --refresh > /dev/null 2>&1; exec "$@"'
_SCRIPT = re.compile(r"[\w./-]+\.(?:py|sh|js|mjs|exs|rb)\b")
_NOT_FOUND = re.compile(r"([^\s:'‘]+)['’]?: (?:(?:command )?not found|No such file|Permission d)")


@dataclass(frozen=True, slots=True)
class CommandLine:
    written: str | tuple[str, ...]
    beside: dict[str, Files] = field(default_factory=dict)
    """By each word that names a file beside the suite: that file and the modules it imports."""
    origins: Sequence[Path] = field(default=(), metadata=UNKEYED)

    @property
    def typed(self) -> str:
        return self.written if isinstance(self.written, str) else " ".join(self.written)

    @property
    def text(self) -> str:
        """The line, and the scripts that it brings."""
        scripts = (file.text for each in self.beside.values() for file in each.values())
        return " ".join([self.typed, *scripts])


def _command_line(written: object, info: ValidationInfo) -> CommandLine:
    words = written if isinstance(written, list | tuple) else [written]
    if not words or not all(isinstance(word, str | int | float) for word in words):
        raise ValueError("write a shell line, or a list of a program and its arguments")
    words = tuple(map(str, words))
    if not words[0].strip() or any("\0" in word for word in words):
        raise ValueError("the command is empty or holds a NUL")
    is_list = isinstance(written, list | tuple)
    beside = {}
    for word in words if is_list else _SCRIPT.findall(words[0]):
        path = place_of(info).find(word)
        is_program = word == words[0] and os.path.isabs(word) and not _SCRIPT.fullmatch(word)
        if os.path.isfile(path) and not is_program:
            beside[word] = read_script(path.name, [path.parent]) if is_list else {}
    if not is_list:
        return CommandLine(words[0], beside)
    return CommandLine(words, beside, [place_of(info).find(word) for word in beside])


WrittenCommand = Annotated[
    CommandLine, PlainValidator(_command_line, json_schema_input_type=str | list[str])
]


class Command(BaseCheck):
    runs_answer: ClassVar[bool] = True

    line: WrittenCommand = Field(alias="run")
    files: dict[WorkspacePath, str] = Field(default_factory=dict)
    timeout: Duration = 60

    def sources(self) -> Sequence[Path]:
        return self.line.origins

    def misfit(self, task: Task) -> str | None:
        start = task.input.start
        if not isinstance(self.line.written, str) or start.setup or start.image:
            return None
        for word in self.line.beside:
            path = PurePosixPath(word)
            provided = str(path) in {*start.files, *self.files, task.answer_file}
            if not (provided or path.is_absolute() or path.name in task.input.prompt):
                return (
                    f"a shell line runs in the workspace, and {word} is beside the suite; "
                    "write `run` as a list to use that file"
                )
        return None

    def tools(self, task: Task) -> Sequence[Tool]:
        if task.input.start.image or ((repo := task.input.start.repo) and repo.setup):
            return ()  # It may bring them.
        programs = dict.fromkeys(filter(self._is_installed_program, self._programs()))
        return [Tool(name, f"install {name}, or mend the check's `run`") for name in programs]

    def run(self, case: Case) -> Finding:
        result = case.sandbox.run(self.job(case))
        said = last_words(result)
        detail = one_line(f"the command {result.ending}" + (f": {said}" if said else ""))
        # In an image, to install a program may be the very task.
        is_ours = not case.task.input.start.image or self.line.origins
        if is_ours and (missing := self.missing_program(result)):
            finding = Finding.error(f"the command needs {missing}, which cannot be run here")
        else:
            finding = Finding.of(result.ok, detail)
        return replace(finding, output=evidence(result), cpu_seconds=result.cpu_seconds)

    def harness(self) -> Harness:
        files = {path: File.of(text) for path, text in self.files.items()}
        script = " ".join([self.line.text, *self.files.values()])
        return Harness(files, command=self.line.typed, script=script)

    def reads_reply(self, task: Task) -> bool:
        return "FAIRTRIAL_REPLY_FILE" in self.harness().script

    def advice(self, code: Code) -> str | None:
        if code is Code.BRITTLE:
            return None
        return "an exit status is easy to fake: use a `tests` check, or compare the exact output"

    def job(self, case: Case) -> Job:
        in_image = case.task.input.start.image is not None
        aside = {"reply": File.of(case.submission.reply), **({} if in_image else python_commands())}
        written = self.line.written
        argv = ["/bin/sh", "-c", written] if isinstance(written, str) else list(written)
        for index, word in enumerate(argv):
            if word in self.line.beside and word not in (case.task.answer_file, *self.files):
                aside |= {f"{index}/{name}": file for name, file in self.line.beside[word].items()}
                argv[index] = f"{ASIDE}/{index}/{PurePosixPath(word).name}"
        if _TRUSTS_INDEX.search(self.line.text):
            argv = ["/bin/sh", "-c", _REFRESHED, "sh", *argv]
        laid_over = {name: File.runnable(encode(text)) for name, text in self.files.items()}
        return Job(
            argv if in_image else ["/bin/sh", "-c", _WITH_OUR_PYTHON, "sh", f"{ASIDE}/bin", *argv],
            case.submission.workspace.with_changes(laid_over),
            env={
                "FAIRTRIAL_REPLY_FILE": f"{ASIDE}/reply",
                "FAIRTRIAL_TASK": case.task.id,
                "PYTHONHASHSEED": "0",
                "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            },
            aside=aside,
            limits=Limits(seconds=self.timeout),
        )

    def _programs(self) -> list[str]:
        """The programs that the command is sure to start."""
        written = self.line.written
        if not isinstance(written, str):
            return [written[0]]
        if _SHELL_LOGIC.search(written.strip()):
            return []
        lexer = shlex.shlex(written, punctuation_chars=True)
        lexer.whitespace_split = True
        programs, starts = [], True
        try:
            for word in lexer:
                if starts and not re.match(r"\w+=", word):
                    programs.append(word)
                    starts = False
                starts = starts or word in ("&&", "|", ";")
        except ValueError:
            return []
        return [word for word in programs if not _SHELL_WORDS.fullmatch(word)]

    def _is_installed_program(self, word: str) -> bool:
        """Whether the machine has to provide it, and not the answer, the suite or fairtrial."""
        plain = re.fullmatch(r"[A-Za-z_][\w.+-]*|/[\w./+-]+", word)
        return bool(plain) and word not in _PYTHON_COMMANDS and word not in self.line.beside

    def missing_program(self, result: JobResult) -> str | None:
        """A program that the check itself calls and that could not be started."""
        if result.exit_code not in (126, 127):
            return None
        written = self.line.written
        own_words = set(re.findall(r"[\w./+-]+", self.harness().script))
        first_is_beside = not isinstance(written, str) and written[0] in self.line.beside
        for name in _NOT_FOUND.findall(decode(result.stderr)):
            if name in own_words and self._is_installed_program(name):
                return str(name)
            if first_is_beside and name.endswith(f"/0/{PurePosixPath(written[0]).name}"):
                return written[0]
        return None
