"""A commit as hidden tests and a good patch, and the filters that need no test to be run."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from fairtrial.checks.hidden_tests import may_hold_tests, split_inline_tests
from fairtrial.core.files import File
from fairtrial.core.job import MIB
from fairtrial.languages.recipes import role_of
from fairtrial.minting.commits.history import SUBMODULE, Commit, Entry, History
from fairtrial.minting.commits.model import Cause, Dropped
from fairtrial.workspaces.patches import as_patch

MOST_FILES = 100
MOST_CODE_LINES = 1000
MOST_PATCH_BYTES = MIB
_MOST_BYTES_READ = 32 * MIB
_REVERT = re.compile(r"\A(?:Revert|Reapply) \"|\Arevert(?:\(.*?\))?!?:|^This reverts commit", re.M)


@dataclass(frozen=True, slots=True)
class Split:
    commit: Commit
    test_patch: str
    good_patch: str


def split(commit: Commit, history: History, reverted: Collection[str]) -> Split:
    """Raises Dropped."""
    if not commit.parents:
        raise Dropped(Cause.NO_PARENT)
    changes = history.changes(commit)
    roles = {path: role_of(path) for path in changes}
    if "code" not in roles.values():
        raise Dropped(Cause.NO_CODE)
    _refuse_bulk(changes, history, has_tests="test" in roles.values())
    file = cache(history.file)
    tests: dict[str, File | None] = {}
    good: dict[str, File | None] = {}
    inline = {
        path: parts
        for path, (old, new) in changes.items()
        if roles[path] == "code" and may_hold_tests(path)
        if (parts := split_inline_tests(file(old), file(new)))
    }
    if not (inline or any(new and roles[path] == "test" for path, (_, new) in changes.items())):
        raise Dropped(Cause.NO_TESTS)
    for path, (old, new) in changes.items():
        if path in inline:
            tests[path], fixed = inline[path]
            good |= {path: fixed} if fixed != file(old) else {}
        else:
            (tests if roles[path] == "test" else good)[path] = file(new)
    if not (code := [path for path in good if roles[path] == "code"]):
        raise Dropped(Cause.NO_CODE)
    _refuse_reverts(history.brought_by(commit), reverted)
    changed = history.lines_changed(commit)
    if (lines := sum(changed.get(path, 0) for path in code)) > MOST_CODE_LINES:
        raise Dropped(Cause.TOO_LARGE, f"it changes {lines:,} lines of code")
    test_patch, good_patch = (
        as_patch(part, lambda path: file(changes[path][0]), sha256=len(commit.id) == 64)
        for part in (tests, good)
    )
    if (size := len(test_patch) + len(good_patch)) > MOST_PATCH_BYTES:
        raise Dropped(Cause.TOO_LARGE, f"its diff is {size / MIB:.1f} MB")
    return Split(commit, test_patch, good_patch)


def _refuse_bulk(
    changes: Mapping[str, tuple[Entry | None, Entry | None]], history: History, *, has_tests: bool
) -> None:
    """Before any file is read."""
    entries = [entry for pair in changes.values() for entry in pair if entry]
    if any(entry.mode == SUBMODULE for entry in entries):
        raise Dropped(Cause.SUBMODULE if has_tests else Cause.NO_TESTS)
    if len(changes) > MOST_FILES:
        raise Dropped(Cause.TOO_LARGE, f"it changes {len(changes):,} files")
    if (size := history.size(entries)) > _MOST_BYTES_READ:
        raise Dropped(Cause.TOO_LARGE, f"its files hold {size // MIB:,} MB")


def _refuse_reverts(brought: Sequence[Commit], reverted: Collection[str]) -> None:
    """A revert's answer lies in the history that the arm gets. What was undone was no fix."""
    own, *branch = brought
    if _REVERT.search(own.message) or (branch and all(_REVERT.search(c.message) for c in branch)):
        raise Dropped(Cause.REVERT, "it undoes an earlier commit")
    if own.id in reverted or (branch and all(each.id in reverted for each in branch)):
        raise Dropped(Cause.REVERT, "a later commit undoes it")
