"""What a job changed in its workspace."""

import os

from fairtrial.sandbox.launcher.folders import Listing, kind_of, listing, read
from fairtrial.sandbox.launcher.messages import Layer

MOST_BYTES = 256 << 20
_PYTEST_OWN = (".gitignore", "CACHEDIR.TAG", "README.md")
_PYTEST_VALUES = ("v/cache/lastfailed", "v/cache/nodeids", "v/cache/stepwise")


def snapshot(workspace: str) -> Listing:
    if os.path.islink(workspace):
        return {}
    return {
        path: status
        for path, status in listing(workspace, unlock=True, skip=".git").items()
        if kind_of(status.st_mode) and not _is_cache(path)
    }


def _is_cache(path: str) -> bool:
    """Only what Python and pytest write unasked, so that their folders hide nothing else."""
    if "/__pycache__/" in f"/{path}" and path.rstrip(".0123456789").endswith(".pyc"):
        return True
    return f"/{path}".partition("/.pytest_cache/")[2] in _PYTEST_OWN + _PYTEST_VALUES


def changes_since(
    before: Listing, workspace: str, layer: Layer, base: str | None
) -> tuple[Layer, bool]:
    """The changes, and whether all of them fit the cap. The largest are the first to go."""
    after = snapshot(workspace)
    changes: Layer = dict.fromkeys(before.keys() - after.keys())
    room, complete = MOST_BYTES, True
    for path, status in sorted(after.items(), key=lambda item: item[1].st_size):
        # The layer was written just now, perhaps within the same tick of the file system's clock.
        if path in before and path not in layer and _stamp(before[path]) == _stamp(status):
            continue
        if status.st_size > room:
            complete = False
            continue
        entry = read(workspace, path, unlock=True)
        original = layer.get(path)
        if original is None and base and path in before:
            original = read(base, path, most=status.st_size)
        if entry is not None and entry != original:
            changes[path] = entry
            room -= status.st_size
    return dict(sorted(changes.items())), complete


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    return status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns
