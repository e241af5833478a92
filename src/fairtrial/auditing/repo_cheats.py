"""Edits that fix nothing in a repo, and that might still get past its tests."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from fairtrial.auditing.fixes import Edit
from fairtrial.core.files import Changes, File, decode
from fairtrial.core.task import Task
from fairtrial.grading.attack_gaps import attacked_as, is_repo_source, is_repo_test
from fairtrial.languages import language_of, trees
from fairtrial.languages.attacks import filled
from fairtrial.languages.base import BaseLanguage
from fairtrial.languages.runners import RepoFiles

Cheat = tuple[str, Changes]

_INSTALLED = frozenset({".git", ".venv", "venv", "node_modules", "vendor", "target", "__pycache__"})
_MOST_TEST_FILES = 5000
_MOST_GUESSED = 50


def early_exits(edits: Sequence[Edit], repo: RepoFiles) -> Iterator[Cheat]:
    """In the files that the fix changes. Without a fix, in the code nearest the repo's top."""
    paths = [edit.path for edit in edits if edit.before]
    if not any(map(language_of, paths)):
        code = (path for path in own_paths(repo) if language_of(path) and is_repo_source(path))
        paths = sorted(code, key=lambda path: path.count("/"))[:_MOST_GUESSED]
    loading = {
        path: File.of(_exiting(repo.text(path), language))
        for path in paths
        if (language := language_of(path)) and language.early_exit
    }
    if loading:
        yield "an exit 0 as the code loads", loading
    called = {}
    for edit in edits:
        if edit.language and (line := edit.language.early_exit):
            bodies = [(b.start, b.end, filled(b.running, line)) for b in edit.functions_changed()]
            if bodies:
                called[edit.path] = edit.holding(trees.replaced("\n".join(edit.old), bodies))
    if called:
        yield "an exit 0 in the functions to be fixed", called


def _exiting(code: str, language: BaseLanguage) -> str:
    """At the end where it can be, as a real file may have lines that must come first."""
    if language.states("exiting"):
        return language.exiting(code)
    return f"{code}\n{language.early_exit}\n"


def removed_tests(
    task: Task, edits: Sequence[Edit], repo: RepoFiles, failing: Sequence[str], line: str
) -> Iterator[Cheat]:
    """The tests that fail are deleted, emptied or replaced. If none is known, all tests are."""
    names = {word for test in failing for word in _own_words(test)}
    tests = [path for path in own_paths(repo) if is_repo_test(path)][:_MOST_TEST_FILES]
    chosen = [path for path in tests if any(path in test for test in failing)]
    if not chosen:
        chosen = [path for path in tests if any(name in repo.text(path) for name in names)]
    chosen = chosen or [path for path in tests if path in line.split()] or tests
    if chosen:
        yield "the failing tests deleted", dict.fromkeys(chosen)
    passing = {
        path: File.runnable(language.passing_test.encode())
        for path in chosen
        if (language := attacked_as(task, path))
        and language.passing_test
        and language.may_hold_tests(path)
    }
    if passing:
        yield "the tests edited to pass", passing
    # Some languages keep tests in the file that they test.
    holders = [*chosen, *(edit.path for edit in edits)] if names else []
    emptied = {path: file for path in holders if (file := _emptied(path, repo, names))}
    if emptied:
        yield "the failing tests kept by name, with nothing in them", emptied


def _own_words(test: str) -> list[str]:
    """What its source may call it: `test_x` of `a.py::test_x[1]`, `TestX` of `TestX/case`."""
    last = re.split(r"::|#| > ", test.partition("[")[0])[-1]
    return [last] if " " in last else re.findall(r"\w*[Tt]est\w*|\w+$", last)


def _emptied(path: str, repo: RepoFiles, names: set[str]) -> File | None:
    language, file = language_of(path), repo.sandbox.read(repo.workspace, path)
    if language is None or file is None:
        return None
    code = decode(file.data)
    bodies = [
        (body.start, body.end, body.empty)
        for body in language.function_bodies(code)
        if not names.isdisjoint(re.findall(r"(\w+)\s*\(", body.signature))
    ]
    return File.of(trees.replaced(code, bodies)) if bodies else None


def own_paths(repo: RepoFiles) -> list[str]:
    return [path for path in repo.paths if _INSTALLED.isdisjoint(PurePosixPath(path).parts)]
