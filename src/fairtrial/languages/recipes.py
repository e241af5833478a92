"""How a repo is set up and tested, told from one commit's files. Nothing is run to tell it.

Each language's `ProjectKind.recipe` knows its own manifests. This module chooses among them.
"""

from __future__ import annotations

import json
import posixpath
import re
import shlex
import shutil
import subprocess
import tomllib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, Literal

from fairtrial.core.files import decode, matches
from fairtrial.languages import all_languages, language_of, project_kinds
from fairtrial.languages.base import BaseLanguage

Role = Literal["test", "code", "other"]
Read = Callable[[str], str | bytes | None]
"""A file's content, by its path from the top of the repo."""

_FOR_TESTS = re.compile(
    r"(^|/)(tests?|__(tests?|mocks|fixtures|snapshots)__|test[-_]?(data|fixtures|files|suite)s?)/"
    r"|^(specs?|testing|e2e|(unit|integration)[-_]?tests?)/|\.(snap|ambr|golden)$"
)
_MAYBE_FOR_TESTS = re.compile(r"(^|/)(fixtures?|snapshots?|goldens?)/")
_ASIDE = re.compile(
    r"^(\.(github|gitlab|circleci|ci|changeset|devcontainer|vscode|idea|husky|claude|cursor)"
    r"|docs?|documentation|website|_?examples?|bench(es|marks?)?"
    r"|changelog(\.d|s)?|changes|news(fragments)?)/",
    re.IGNORECASE,
)
_PROSE_OR_TOOLING = re.compile(
    r"(?i:(readme|change(s|log)|history|news|releases?|authors|contribut\w+|licen[sc]e|copying"
    r"|notice|codeowners)([-_.][\w-]+)?(\.txt)?)|.*\.(md|mdx|markdown|rst|adoc)"
    r"|\.(git\w+|editorconfig|mailmap|\w+ignore|flake8|coveragerc|(eslint|prettier).*|.*\.ya?ml)"
    r"|(appveyor|codecov|azure-pipelines|mkdocs)\.ya?ml|renovate\.json5?|Jenkinsfile"
    r"|(eslint|prettier)\.config\.\w+|tox\.ini|noxfile\.py"
)
_LOCK = re.compile(r".*[.-]lock(b|file|\.json|\.ya?ml)?|npm-shrinkwrap\.json|go(\.work)?\.sum")
_NOT_OURS = re.compile(r"(^|/)(vendor|node_modules|third[-_]party)/")
_DEEPEST_PROJECT = 2


@dataclass(frozen=True, slots=True)
class Need:
    """A program that must be on the machine."""

    program: str
    install: str
    """How to get it."""
    least: str = ""
    """The oldest version that the repo allows, such as `1.22`."""
    source: str = ""
    """The file that says so."""
    asks_version: Sequence[str] = ("--version",)

    def missing(self) -> str | None:
        if shutil.which(self.program):
            return None
        return f"`{self.program}` is not on PATH ({self.install})"

    def too_old(self) -> str | None:
        path = shutil.which(self.program)
        found = _version_of(path, tuple(self.asks_version)) if path and self.least else ""
        if found and version(found) < version(self.least):
            return (
                f"{self.source} asks for {self.program} {self.least} or newer,"
                f" and {path} is {found} (put a newer one first on PATH)"
            )
        return None


@dataclass(frozen=True, slots=True)
class Recipe:
    language: str
    setup: str
    """`sh` lines, run once with a network. Empty if there is nothing to install."""
    test: str
    """Run offline. It holds any build that the tests need, as that must see the answer's code."""
    needs: Sequence[Need] = ()

    def lacking(self) -> str | None:
        """A message for the user if a toolchain is missing, in which case nothing can run."""
        return _advice(need.missing() for need in self.needs)

    def outdated(self) -> str | None:
        """A message if one is older than the repo asks. It may do, so this explains a failure."""
        return _advice(need.too_old() for need in self.needs)


def _advice(faults: Iterable[str | None]) -> str | None:
    text = "; ".join(filter(None, faults))
    return f"{text}. To use other commands, give --setup and --test." if text else None


@dataclass(frozen=True)
class Tree:
    """The files of one project at one commit. A missing or broken file reads as an empty one."""

    paths: frozenset[str]
    read: Read
    touched: Sequence[str] = ()
    """The test files that matter. A recipe may leave out tests that are far from all of them."""

    def has(self, *paths: str) -> bool:
        return not self.paths.isdisjoint(paths)

    def matching(self, pattern: str) -> list[str]:
        return sorted(filter(re.compile(pattern).fullmatch, self.paths))

    def text(self, path: str) -> str:
        content = (self.read(path) if path in self.paths else None) or ""
        text = decode(content) if isinstance(content, bytes) else content
        return text.removeprefix("\ufeff").replace("\r\n", "\n")

    def data(self, path: str) -> dict[str, Any]:
        """A JSON or TOML file."""
        try:
            return table((json.loads if path.endswith(".json") else tomllib.loads)(self.text(path)))
        except (ValueError, RecursionError):
            return {}

    @cached_property
    def tests(self) -> list[str]:
        """The source files of its own tests."""
        sources = (path for path in self.paths if language_of(path) and not _NOT_OURS.search(path))
        return sorted(path for path in sources if role_of(path) == "test")

    def below(self, folder: str) -> Tree:
        def within(paths: Iterable[str]) -> list[str]:
            return [path[len(folder) + 1 :] for path in paths if path.startswith(f"{folder}/")]

        paths = frozenset(within(self.paths))
        return Tree(paths, lambda path: self.read(f"{folder}/{path}"), within(self.touched))


def table(data: object, *keys: str) -> dict[str, Any]:
    """The mapping under these keys, or an empty one if the manifest has something else there."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def version(text: str) -> tuple[int, ...]:
    """The first version in a text, in three parts."""
    found = re.search(r"\d{1,9}(\.\d{1,9})*", text)
    return (*map(int, found[0].split(".") if found else ()), 0, 0, 0)[:3]


def recipe_of(paths: Iterable[str], read: Read, touched: Sequence[str] = ()) -> Recipe | None:
    """None if no project is known. `touched` names a task's hidden test files, if there is a task.

    Among several projects, that with the most of `touched` is taken, then that with the most tests.
    """
    tree = Tree(frozenset(paths), read, touched)
    for folder, language in sorted(_projects(tree), key=lambda each: _rank(tree, *each)):
        if recipe := language.projects.recipe(tree.below(folder) if folder else tree):
            return _in_folder(recipe, folder) if folder else recipe
    return None


def _projects(tree: Tree) -> Iterator[tuple[str, BaseLanguage]]:
    """A folder within a project of the same language is taken for a part of that."""
    near = [path for path in tree.paths if path.count("/") <= _DEEPEST_PROJECT]
    for language in all_languages():
        if tests := language.projects.repo_tests:
            marks = (path for path in near if posixpath.basename(path) in tests.manifests)
            ours = (path for path in marks if not (_ASIDE.match(path) or _NOT_OURS.search(path)))
            folders = {posixpath.dirname(path) for path in ours if role_of(path) != "test"}
            for folder in sorted({""} if "" in folders else {"", *folders}):
                if not posixpath.dirname(folder) or posixpath.dirname(folder) not in folders:
                    yield folder, language


def _rank(tree: Tree, folder: str, language: BaseLanguage) -> tuple[int, ...]:
    kind = language.projects
    assert kind.repo_tests
    endings = (*language.extensions, *kind.also_tests)
    start = f"{folder}/" if folder else ""

    def count(paths: Iterable[str]) -> int:
        return sum(path.startswith(start) and path.endswith(endings) for path in paths)

    is_marked = tree.has(*(start + name for name in kind.repo_tests.manifests))
    sources = (path for path in tree.paths if not _NOT_OURS.search(path))
    weight = count(sources) // 2 if kind.tests_in_code else 0
    weight = max(weight, count(tree.tests))
    is_likely = is_marked and weight > 0
    return (-count(tree.touched), not is_likely, -weight, len(folder), kind.repo_tests.precedence)


def _in_folder(recipe: Recipe, folder: str) -> Recipe:
    enter = f"cd {shlex.quote(f'./{folder}')}"
    setup = f"{enter} || exit\n{recipe.setup}" if recipe.setup else ""
    return replace(recipe, setup=setup, test=f"{enter} && {recipe.test}")


@cache
def role_of(path: str) -> Role:
    """What a changed file is to a task: a hidden test, a part of the fix, or neither.

    Code may hold tests too, as Rust's does. That cannot be told from its path.
    """
    name = posixpath.basename(path)
    if _ASIDE.match(path) or _NOT_OURS.search(path):
        return "other"
    if _FOR_TESTS.search(path) or matches(path, _test_globs()):
        return "test"
    language = language_of(path)
    is_source = language is not None and not language.is_markup
    if _MAYBE_FOR_TESTS.search(path) and not (is_source and path.startswith(("src/", "lib/"))):
        return "test"
    if any(re.fullmatch(kind.test_names, name) for kind in project_kinds() if kind.test_names):
        return "test"
    is_prose = _PROSE_OR_TOOLING.fullmatch(name) and not (is_source and name.count(".") == 1)
    return "other" if is_prose or name == "noxfile.py" or _LOCK.fullmatch(name) else "code"


def dependency_files(paths: Iterable[str]) -> list[str]:
    """The files that decide what `setup` installs. Commits alike in these can share it."""
    patterns = [kind.dependency_files for kind in project_kinds() if kind.dependency_files]
    wanted = re.compile(f"(?:.*/)?(?:{'|'.join(patterns)})")
    return sorted(path for path in paths if wanted.fullmatch(path) and not _ASIDE.match(path))


@cache
def _test_globs() -> Collection[str]:
    runners = (runner for kind in project_kinds() for runner in kind.runners)
    return {glob for runner in runners for glob in runner.test_globs}


@cache
def _version_of(program: str, arguments: tuple[str, ...]) -> str:
    """Asked outside any repo, whose files could make the program fetch another toolchain."""
    try:
        said = subprocess.run([program, *arguments], capture_output=True, timeout=30, cwd="/")
    except (OSError, subprocess.TimeoutExpired):
        return ""
    found = re.search(r"\d+(\.\d+)+", decode(said.stdout))
    return found[0] if found else ""
