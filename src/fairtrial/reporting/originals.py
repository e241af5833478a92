"""The starting side of an attempt's changes, and the two sides as a patch."""

from dataclasses import replace
from pathlib import Path

from fairtrial.answers.edits import Tree, apply_edits
from fairtrial.answers.thinking import without_thinking
from fairtrial.core.files import File, stays_inside
from fairtrial.core.keys import key_of
from fairtrial.core.task import Start, Task
from fairtrial.sandbox.launcher import folders
from fairtrial.sandbox.translation import file_of
from fairtrial.store import Store, StoredAttempt
from fairtrial.workspaces.clones import Clones
from fairtrial.workspaces.images import PRUNED, image_of
from fairtrial.workspaces.patches import as_patch


def patch_of(store: Store, stored: StoredAttempt) -> str | None:
    """None outside a repo, and if the store no longer has the clone."""
    attempt, start = stored.attempt, store.masker.restored(stored.input.start)
    if start.repo is None:
        return None
    if attempt.patch is not None:
        return attempt.patch
    Clones(store.folder / "repos").restore(start.repo)

    def read(path: str) -> File | None:
        file = original(store.folder, start, path)
        return file and store.masker.masked(store.shown(file))

    commit, changes = str(start.repo.commit), attempt.changes
    tree = Tree(read, lambda: [*folders.listing(str(store.folder / "repos" / commit))])
    try:
        if not (changes or attempt.traces.deeds or attempt.failure):  # a chat model only replies
            task = Task("", stored.input, expects="change")
            edited = apply_edits(without_thinking(attempt.reply), task, tree)
            changes = edited.changes if edited else {}
        return as_patch(changes, read, sha256=len(commit) == 64)
    except OSError:
        return None


def original(store: Path, start: Start, path: str) -> File | None:
    """In a repo it is the commit's file, so the diff also holds what `setup` did to that file."""
    if start.later and path in start.later:
        return start.later[path]
    if start.image and (start.setup is not None or path not in start.files):
        base = image_of(str(start.image.digest).removeprefix("sha256:")).folder
        if not (base.is_dir() or base.with_name(PRUNED).exists()):
            return None
    elif start.repo is None and start.setup is not None:
        base = store / "workspaces" / key_of(replace(start, later=None))
    elif start.repo is None or path in start.files:
        return start.files.get(path)
    else:
        Clones(store / "repos").restore(start.repo)
        base = store / "repos" / str(start.repo.commit)
    if not stays_inside(path):
        return None
    return file_of(folders.read(str(base.resolve(strict=True)), path))
