"""What a language says of its projects: how they are built and tested, and its Exercism track."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar

from fairtrial.core.files import Files
from fairtrial.core.protocols import Tool

if TYPE_CHECKING:
    from pydantic import BaseModel

    from fairtrial.languages.recipes import Recipe, Tree
    from fairtrial.languages.runners import TestRunner

_Model = TypeVar("_Model", bound="BaseModel")


@dataclass(frozen=True, slots=True)
class Project:
    """How one scaffold is built."""

    tool: Tool
    """Its version is part of the key of what was built."""
    install: str
    """The `setup` of a scaffold that has none."""
    installed: Sequence[str] = ()
    """The folders that hold its dependencies, which are not the answer's to change."""
    build: str = ""
    """Runs after any `setup`, so that each answer starts from a warm and sound project."""
    env: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Packages:
    """The well-known packages. No other counts, as a model may import what exists nowhere."""

    missing: str
    """A pattern for the error. Its one group holds the name that was imported."""
    known: str
    """The packages that are imported by their own names, parted by spaces."""
    scaffold: str
    """The scaffold that adds a package, which `%s` stands for."""
    renamed: Mapping[str, str] = field(default_factory=dict)
    """The other packages, by the name that is imported."""

    def lacking(self, output: str) -> Iterator[tuple[str, str]]:
        """Each package that the output says is missing, and its scaffold."""
        for name in dict.fromkeys(re.findall(self.missing, output)):
            if name in self.renamed or name in self.known.split():
                package = self.renamed.get(name, name)
                yield package, self.scaffold % package


@dataclass(frozen=True, slots=True)
class RepoTests:
    """How `validation` runs a repo's own tests when the suite gives no command."""

    manifests: Sequence[str]
    """The files that mark such a repo."""
    line: str
    program: str | None = None
    """What the line needs installed."""
    offline: Mapping[str, str] = field(default_factory=dict)
    """The variables that keep its package manager off the network."""
    precedence: int = 0
    """Where a repo has the marks of several languages, the lowest decides."""
    warm: str = ""
    """`sh` lines that build the tests once, offline, so that each answer starts from that."""


class ProjectKind:
    """The projects of one language. With these defaults, a scaffold needs its own `setup`."""

    packages: Packages | None = None
    """For the warning that an answer or its tests need one that the grader lacks."""
    repo_tests: RepoTests | None = None
    dialect: Dialect | None = None
    track: Track | None = None
    marks: Collection[str] = ()
    """The files by which a folder outside a scaffold is known for a dependency of it."""
    manifest: str | None = None
    """A pattern for the names of the files that may point to such a folder."""
    caches: Collection[str] = ()
    """The names of folders that its tools make again."""
    programs: Collection[str] = ()
    """The machine's programs that build it."""
    program_folders: Sequence[str] = ()
    """Where its dependencies put their programs, from the project's root."""
    never_compiled: Collection[str] = ()
    """The extensions of the files in which no build would notice a syntax error."""
    installs_with_pip = False
    """Whether a repo's Makefile or script is likely to call pip."""
    dependency_files: str | None = None
    """A pattern for the ends of the paths of the files that decide what a repo installs."""
    test_names: str | None = None
    """A pattern for the names of test files, beyond those that its runners know."""
    tests_in_code = False
    """Whether its source files often hold their own tests."""
    also_tests: Sequence[str] = ()
    """The extensions of other languages whose tests its projects run."""

    def recipe(self, tree: Tree) -> Recipe | None:
        """How a repo with these files is set up and tested. None if it is no such project."""
        return None

    @property
    def runners(self) -> Sequence[TestRunner]:
        """The programs from which `validation` can read a result for each of a repo's tests."""
        return ()

    def project_in(self, files: Files) -> Project | None:
        """None if the files are no such project. Raises FairtrialError for a broken manifest."""
        return None

    def is_built(self, path: Path) -> bool:
        """Whether a package manager or a compiler made it, and so `setup` will make it again."""
        return path.name in self.caches

    def packages_in(self, built: Path) -> Sequence[str]:
        """The folders, beyond `Project.installed`, where `setup` turns out to have put packages."""
        return ()

    def environment(self, env: Mapping[str, str], packages: Sequence[str]) -> Mapping[str, str]:
        """The variables of a built scaffold's jobs, given those so far and `packages_in`."""
        return {**(self.repo_tests.offline if self.repo_tests else {}), **env}


@dataclass(frozen=True, slots=True)
class Dialect:
    """How `mint` asks for a test file, and tells an honest one."""

    framework: str
    test_file: str
    how: str
    """How the tests reach the answer, whose `$path` and `$module` are filled in."""
    mark: str
    """Text that tells a block of tests from other code."""
    crash: str
    """A line that fails as soon as its file is loaded."""
    reads: str = "open"
    """A pattern for the functions that read a file."""
    introspects: str | None = None
    """A pattern for the names that give the source text of loaded code."""


class TrackFiles(Protocol):
    """Reads a track's files, and refuses a bad one with its name and line."""

    def read_object(self, path: Path, model: type[_Model]) -> _Model: ...

    def text_within(self, folder: Path, name: str) -> str: ...


@dataclass(frozen=True, slots=True)
class Track:
    """A language's track on Exercism."""

    switches: Sequence[tuple[str, str]] = ()
    """Patterns for what skips a test, each with its replacement, which keeps lines in place."""
    tooling: Collection[str] = ()
    """Files and folders that belong to the scaffold or to a linter, not to the task."""
    test_support: str | None = None
    """A pattern for the files outside `test/` that only tests use."""
    scaffold: Callable[[Path, Mapping[str, str], TrackFiles], dict[str, object] | None] | None = (
        None
    )
    """The `scaffold` of an exercise with these tests."""

    def switched_on(self, tests: str) -> str:
        for pattern, replacement in self.switches:
            tests = re.sub(pattern, replacement, tests, flags=re.MULTILINE)
        return tests
