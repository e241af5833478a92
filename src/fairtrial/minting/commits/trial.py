"""What the suite's two arms compare: the repo's instructions for agents, against none."""

import os
import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

from fairtrial.arms.agents import adapter_for
from fairtrial.arms.agents.installed import Installed
from fairtrial.arms.agents.project_files import INSTRUCTION_FILES, instructions_of
from fairtrial.core.errors import InputError, Problem, suggestion
from fairtrial.core.files import File, saved_text, stays_inside
from fairtrial.core.text import some_of
from fairtrial.languages.recipes import role_of
from fairtrial.minting.commits.history import History, Source
from fairtrial.sandbox.git import git
from fairtrial.suite.reading import read_file

AGENTS = ("claude-code", "codex", "opencode", "gemini")
_NAMES = {posixpath.basename(path) for path in INSTRUCTION_FILES}
_IMPORT = re.compile(r"(?<!\S)@([\w./-]+\.(?:md|mdc|markdown|txt))\b")
# Today's would tell an arm of the very changes that it is asked to make.
_TELLS_THE_FUTURE = re.compile(r"(?i)readme|change|history|news|release|requirements|constraints")
_MOST_LINKS = 8


@dataclass(slots=True)
class Trial:
    agent: str
    model: str | None
    files: dict[str, bytes]
    """What one arm gets and the other does not."""
    is_starter: bool = False
    warnings: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        what = some_of(list(self.files), 3)
        if self.is_starter:
            what = f"a starter {what}, as the repo has none; put your own text in it"
        return f"{self.agent}{f' ({self.model})' * bool(self.model)} with and without {what}"


def instruction_paths(paths: Collection[str]) -> list[str]:
    """Those that some agent reads unasked, at the top or in a folder. The top ones come first."""
    found = (
        path
        for path in paths
        if posixpath.basename(path) in _NAMES or re.fullmatch(r"\.claude/rules/.+\.md", path)
        if path.isprintable() and not {"node_modules", "vendor"} & set(path.split("/"))
    )
    return sorted(found, key=lambda path: (path.count("/"), path))


def check_agent(agent: str | None) -> None:
    if agent not in (None, *AGENTS):
        raise InputError(Problem(f"--agent: no agent '{agent}'; {suggestion(str(agent), AGENTS)}"))


def trial_of(today: "Today", test: str, agent: str | None, model: str | None) -> Trial:
    warnings: list[str] = []
    files = dict(_instructions(today, warnings))
    installed = {name: Installed(adapter_for(name).program) for name in AGENTS}
    reads = {name: not files.keys().isdisjoint(instructions_of(name)) for name in AGENTS}
    agent = agent or min(AGENTS, key=lambda name: (not installed[name].path, not reads[name]))
    if not installed[agent].path:
        program = adapter_for(agent).program.name
        warnings.append(f"'{program}' is not on PATH; install it before the run")
    own, is_starter = instructions_of(agent)[0], not files
    if is_starter:
        files[own] = (
            f"Before you finish, run the tests and mend what fails:\n\n    {test}\n".encode()
        )
    elif not reads[agent]:
        for path, data in list(files.items()):  # under the name that this agent looks for
            if posixpath.basename(path) in _NAMES:
                folder = posixpath.dirname(path).removesuffix(".claude")
                files.setdefault(posixpath.join(folder, own), data)
    return Trial(agent, model or installed[agent].default_model(), files, is_starter, warnings)


class Today:
    """The repo's files as they are now: in its work tree if it has one, else at its head."""

    def __init__(self, source: Source, history: History, apart: Collection[str]) -> None:
        self._folder, self._history = source.folder, history
        self._tree = history.tree(history.head)
        paths = list(self._tree)
        if self._folder:
            listed = git(self._folder, "ls-files", "-z", "-co", "--exclude-standard").split("\0")
            # Many keep these out of git. A `.local` one is a person's, and not the repo's.
            paths = [*listed, *(path for path in INSTRUCTION_FILES if ".local." not in path)]
        self.paths = {path for path in paths if path and not path.startswith(tuple(apart))}

    def file(self, path: str) -> File | None:
        if self._folder is None:
            return self._history.file(self._tree.get(path))
        there = self._folder / path
        if there.is_symlink():
            return File(os.fsencode(os.readlink(there)), "link")
        is_inside = there.resolve().is_relative_to(self._folder.resolve())
        return read_file(there) if is_inside and there.is_file() else None

    def followed(self, path: str) -> File | None:
        """Through links, but never out of the repo."""
        for _ in range(_MOST_LINKS):
            file = self.file(path) if stays_inside(path) and not path.startswith(".git/") else None
            if file is None or file.kind != "link":
                return file
            path = posixpath.normpath(posixpath.join(posixpath.dirname(path), file.text))
        return None


def _instructions(today: Today, warnings: list[str]) -> Iterator[tuple[str, bytes]]:
    """With the pages that they import, since an old commit may lack those too."""
    pending = [path for path in instruction_paths(today.paths) if not _is_test_data(path)]
    seen = set(pending)
    for path in pending:
        if (file := today.followed(path)) is None:
            if today.file(path):
                warnings.append(f"{path} is left out, as it links to no file of the repo")
            continue
        if not (text := saved_text(file.data).text).strip():
            continue
        yield path, text.encode()
        for name in _IMPORT.findall(text):
            page = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
            is_new = page in today.paths and page not in seen
            if is_new and not _TELLS_THE_FUTURE.match(posixpath.basename(page)):
                seen.add(page)
                pending.append(page)


def _is_test_data(path: str) -> bool:
    """A `tests/CLAUDE.md` is meant for agents, and one deeper down is some test's fixture."""
    return path.count("/") > 1 and not path.startswith(".claude/") and role_of(path) == "test"


def arms_of(trial: Trial, old: Collection[str], folder: str) -> Mapping[str, object]:
    """`old` are the instruction files of the tasks' own commits, which neither arm is to see."""
    stale = (path for path in instruction_paths({*old, *trial.files}) if not _is_test_data(path))
    none = dict.fromkeys(stale)
    agent = {"agent": trial.agent} | ({"model": trial.model} if trial.model else {})
    given = {path: {"path": f"{folder}/{path}"} for path in trial.files}
    return {
        "without": {**agent, "baseline": True, "files": none},
        "with": {**agent, "files": none | given},
    }
