"""An arm's MCP servers: one script starts each for any agent, and keeps what it answered."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Literal

from pydantic import Field, model_validator

from fairtrial.arms.agents.adapter import json_lines
from fairtrial.arms.environment import Environment, Variables
from fairtrial.arms.named_paths import is_the_machines, option_in
from fairtrial.arms.privacy import Privacy
from fairtrial.core.errors import InputError, Problem
from fairtrial.core.files import File, Files, decode
from fairtrial.core.job import HOME
from fairtrial.core.keys import key_of
from fairtrial.suite.plugins import DEPENDENCIES, Bundle, Word, bundle_of
from fairtrial.suite.settings import Place, Settings

_FOLDER = ".mcp"
_NAMES_A_PATH = re.compile(r"(file|path|dir|directory|config|project)$", re.IGNORECASE)
_ERROR = re.compile(r"^[\w.]*(?:Error|Exception)\b.*", re.MULTILINE)
_PROJECT_MARKS = ("package.json", "pyproject.toml")
_PROGRAMS = (".py", ".js", ".mjs", ".cjs", ".ts", ".mts", ".rb", ".sh")


class McpServer(Settings):
    command: Word = Field(min_length=1, description="A program on PATH, or the path of one.")
    args: tuple[Word, ...] = Field((), description="Its arguments, with ${VAR}.")
    env: Variables = Field({}, description="Names to pass through, or values with ${VAR}.")
    rev: str | None = Field(None, min_length=1, description="Take its files from a git revision.")
    type: Literal["stdio"] = Field("stdio", description="As in a .mcp.json.")

    @model_validator(mode="before")
    @classmethod
    def _is_local(cls, written: object) -> object:
        if isinstance(written, dict) and ("url" in written or "httpUrl" in written):
            raise ValueError("a server is started by `command`; for a URL, start a bridge to it")
        return written


class Server:
    """The files that it names are copied to HOME, so that they can be those of any revision."""

    def __init__(self, name: str, settings: McpServer, place: Place) -> None:
        self.name, self._rev, self._place = name, settings.rev, place
        self._bundles: dict[Path, Bundle] = {}
        self.installed: list[Path] = []
        """Paths that it needs where they are."""
        self.absent: list[Path] = []
        """Paths that it names, and that git does not have at its revision."""
        variables = Environment(settings.env)
        words = [settings.command, *settings.args]
        given = [_expanded(flag, word) for flag, word in pairwise(["", *words])]
        self.secrets = variables.secrets.union(*(each.secrets for each in given))
        lacking = [obstacle for each in (variables, *given) for obstacle in each.obstacles]
        self.obstacles = [f"mcp: {name}: {each.removeprefix('env: ')}" for each in lacking]
        texts = [text for each in given for text in each.values.values()]
        line = [self._command(texts[0])]
        line += [self._word(flag, text) for flag, text in pairwise(texts)]
        exports = [
            f"export {key}={self._word(key, text) if variables.public[key] else shlex.quote(text)}"
            for key, text in variables.values.items()
        ]
        log = f'"$here"/{name}'
        self._script = "\n".join(
            ['here="${0%/*}"', *exports, f"{' '.join(line)} 2>> {log}.err | tee -a {log}.out", ""]
        )
        told = [*variables.warnings, *(w for b in self._bundles.values() for w in b.warnings)]
        self.warnings = [f"mcp: {name}: {warning}" for warning in told]
        self.public = [
            *(text for each in given for text in each.public.values()),
            *(f"\0{key}={text}" for key, text in sorted(variables.public.items())),
        ]
        self.version = key_of([bundle.files for bundle in self._bundles.values()])
        self._links = dict(self._dependencies())
        self.installed += self._links.values()

    @property
    def argv(self) -> list[str]:
        """It holds no `$`, which each agent would expand in a way of its own."""
        return ["sh", "-c", f"exec sh ~/{_FOLDER}/{self.name}.sh"]

    @property
    def home(self) -> Files:
        files = {f"{_FOLDER}/{self.name}.sh": File.of(self._script)}
        for root, bundle in self._bundles.items():
            files |= bundle.at(f"{_FOLDER}/{self._copy_of(root)}")
        for name, target in self._links.items():
            files[f"{_FOLDER}/{self._copy_of(name)}"] = File(os.fsencode(target), "link")
        return files

    @property
    def logs(self) -> list[str]:
        return [f"{HOME}/{_FOLDER}/{self.name}.{stream}" for stream in ("out", "err")]

    def fault(self, collected: Mapping[str, bytes]) -> str | None:
        """Why it was of no use to the agent, if it never answered."""
        answers, errors = (decode(collected.get(path, b"")) for path in self.logs)
        results = (answer.get("result") for answer in json_lines(answers))
        if any(isinstance(result, dict) and result for result in results):
            return None
        if self.logs[0] not in collected:
            return f"the agent never started the MCP server '{self.name}'; look at the arm's args"
        lines = [line.strip() for line in errors.splitlines() if line.strip()]
        said = (_ERROR.findall(errors) or lines or ["it gave no answer"])[-1][:300]
        said = re.sub(rf"[^\s'\"]*/{_FOLDER}/{self.name}\.(files|sh: (line )?\d+: )", "", said)
        return f"the MCP server '{self.name}' could not start: {said}"

    def tools(self, collected: Mapping[str, bytes]) -> list[str]:
        """Those that it listed."""
        results = (line.get("result") for line in json_lines(decode(collected[self.logs[0]])))
        lists = (result.get("tools") for result in results if isinstance(result, dict))
        tools = (tool for each in lists if isinstance(each, list) for tool in each)
        return [str(tool.get("name")) for tool in tools if isinstance(tool, dict)]

    def _copy_of(self, path: Path) -> str:
        return f"{self.name}.files{path}"

    def _command(self, text: str) -> str:
        if "/" not in text:
            return shlex.quote(text)
        path = self._place.find(text)
        if path.parent.name == "bin" and not path.is_relative_to(self._place.folder):
            if path.exists() and not is_the_machines(path):
                self.installed.append(_installation_of(path) or path)
            return shlex.quote(str(path))
        return self._word("", text)

    def _word(self, flag: str, text: str) -> str:
        """For the shell. A path beside the suite becomes that of its copy."""
        option = option_in(text)
        name = text.removeprefix(option)
        is_path = re.search(r"[/.]", name) or _NAMES_A_PATH.search(option[:-1] or flag)
        if not is_path or set(name) <= set("./"):
            return shlex.quote(text)
        path = self._place.find(name)
        inside = path.is_relative_to(self._place.folder)
        if not inside and (is_the_machines(path) or not os.path.exists(path)):
            return shlex.quote(text)
        if (installation := _installation_of(path)) and os.path.exists(path):
            self.installed.append(installation)
            return shlex.quote(f"{option}{path}")
        if not self._take(path):
            return shlex.quote(text)
        return f'{option}"$here"/{shlex.quote(self._copy_of(path))}'

    def _take(self, path: Path) -> bool:
        if not os.path.exists(path) and not (self._rev and self._was(path)):
            return False
        if Privacy(self._place.private).hides(path):
            raise InputError(Problem(f"mcp: {self.name}: no arm may see '{path.name}'"))
        root = _project_of(path, self._place.folder)
        if not (bundle := self._bundles.get(root) or bundle_of(root, self._rev, self._place)):
            self.absent += [path] * os.path.exists(path)
            return False
        if path.is_file() and root != path and str(path.relative_to(root)) not in bundle.files:
            self.absent.append(path)
        self._bundles[root] = bundle
        return True

    def _was(self, path: Path) -> bool:
        return bundle_of(path, self._rev, self._place) is not None

    def _dependencies(self) -> Iterator[tuple[Path, Path]]:
        """Node also looks in the folders above a script."""
        for root, bundle in self._bundles.items():
            above = (up / "node_modules" for up in root.parents if not is_the_machines(up))
            for folder in (*bundle.dependencies().values(), *filter(Path.is_dir, above)):
                yield folder, folder


def _expanded(flag: str, word: str) -> Environment:
    """Under the name of its flag, so that the value of --api-key is known for a secret."""
    option = option_in(word)
    name = option or (flag if flag.startswith("-") and "=" not in flag else "")
    name = re.sub(r"\W", "_", name.strip("-=")).upper() if option or word[:1] != "-" else ""
    given = Environment({name or "args": word.removeprefix(option)})
    for texts in (given.values, given.public):
        texts[name or "args"] = option + texts[name or "args"]
    return given


def _installation_of(path: Path) -> Path | None:
    return next(
        (
            folder
            for folder in reversed(path.parents)
            if folder.name in DEPENDENCIES or os.path.isfile(folder / "pyvenv.cfg")
        ),
        None,
    )


def _project_of(path: Path, suite_folder: Path) -> Path:
    """A script needs the modules beside it, but the suite's own folder is never given whole."""
    if path.suffix not in _PROGRAMS:
        return path
    apart = [up for up in path.parents if not suite_folder.is_relative_to(up)]
    apart = [up for up in apart if up.is_relative_to(suite_folder) or not is_the_machines(up)]
    marked = (up for up in apart if any(os.path.isfile(up / mark) for mark in _PROJECT_MARKS))
    return next(marked, apart[0] if apart else path)
