"""What a job changed in its workspace."""

import os
import stat

from fairtrial.sandbox.launcher.folders import Listing, kind_of, listing, read
from fairtrial.sandbox.launcher.messages import Entry, LaunchResult, Layer
from fairtrial.sandbox.launcher.traces import folders_since, git_files, in_git

MOST_BYTES = 256 << 20
_WEIGHED_DEPTH = 8
_INSTALLED = (
    *("node_modules", ".venv", "venv", ".tox", "vendor", "deps", ".gradle", ".cache"),
    *("target", "build", "_build", "dist", ".next"),
)
_PYTEST_OWN = (".gitignore", "CACHEDIR.TAG", "README.md")
_PYTEST_VALUES = ("v/cache/lastfailed", "v/cache/nodeids", "v/cache/stepwise")


def snapshot(workspace: str, unseen: set[str] | None = None) -> Listing:
    """Files, links and folders, less caches and what a repo's setup installed under `.git`."""
    if os.path.islink(workspace):
        return {}
    found = listing(workspace, unlock=True, skip=".git/fairtrial", unseen=unseen)
    return {path: status for path, status in found.items() if is_tracked(path, status)}


def is_tracked(path: str, status: os.stat_result) -> bool:
    return stat.S_ISDIR(status.st_mode) or bool(kind_of(status.st_mode) and not _is_cache(path))


def _is_cache(path: str) -> bool:
    """Only what Python and pytest write unasked, so that their folders hide nothing else."""
    if "/__pycache__/" in f"/{path}" and path.rstrip(".0123456789").endswith(".pyc"):
        return True
    return f"/{path}".partition("/.pytest_cache/")[2] in _PYTEST_OWN + _PYTEST_VALUES


def report_changes(
    report: LaunchResult, before: Listing, workspace: str, layer: Layer, base: str | None
) -> bool:
    """Fill in all that differs from the snapshot, and tell whether it can be graded."""
    unseen = set[str]()
    after = snapshot(workspace, unseen)
    return report_differences(report, before, after, unseen, workspace, layer, base)


def report_differences(
    report: LaunchResult,
    before: Listing,
    after: Listing,
    unseen: set[str],
    workspace: str,
    layer: Layer,
    base: str | None,
) -> bool:
    report.traces, report.deeds = folders_since(before, after)
    report.unseen = sorted(filter(None, unseen))
    for folder in report.unseen:  # It only seems empty, and its path may be too long to lay.
        report.traces.pop(folder, None)
        report.deeds.pop(folder, None)
    (old, old_git), (new, new_git) = _files(before), _files(after)
    git, whole = git_files(_touched(old_git, new_git, layer), after, workspace, layer, base)
    report.traces |= dict.fromkeys(old_git.keys() - new_git.keys()) | git
    report.unseen += [] if whole else [".git/"]
    report.changes, report.not_kept, gradable = _changes(old, new, workspace, layer, base)
    return gradable


def _files(everything: Listing) -> tuple[Listing, Listing]:
    """Those outside the top-level `.git`, and those in it."""
    parts: tuple[Listing, Listing] = {}, {}
    for path, status in everything.items():
        if kind_of(status.st_mode):
            parts[in_git(path)][path] = status
    return parts


def _touched(before: Listing, after: Listing, layer: Layer) -> list[str]:
    return [
        path
        for path, status in after.items()
        # The layer was written just now, perhaps within the same tick of the file system's clock.
        if path not in before or path in layer or _stamp(before[path]) != _stamp(status)
    ]


def _changes(
    before: Listing, after: Listing, workspace: str, layer: Layer, base: str | None
) -> tuple[Layer, dict[str, int], bool]:
    """The changes; the sizes of files left out at the cap; and whether the rest can be graded.

    It cannot if an edit to one of the project's own files is left out, as the old text would be.
    """
    changes: Layer = dict.fromkeys(before.keys() - after.keys())
    sizes = {path: after[path].st_size for path in _touched(before, after, layer)}
    fits = sum(sizes.values()) <= MOST_BYTES
    room, left_out = MOST_BYTES, dict[str, int]()
    for group in [list(sizes)] if fits else _by_worth(sizes, before, layer):
        if group[:1] and group[0] not in before and sum(map(sizes.__getitem__, group)) > room:
            left_out |= {path: sizes[path] for path in group}
            continue
        for path in group:
            original = layer.get(path)
            if original is None and base and path in before:
                original = read(base, path, most=sizes[path])
            most = max(room, len(original[0]) if original else 0)
            entry = read(workspace, path, unlock=True, most=most)
            if entry and original and _is_same(original, entry, before.get(path), after[path]):
                continue
            if sizes[path] > room:
                left_out[path] = sizes[path]
            elif entry is not None:
                changes[path] = entry
                room -= sizes[path]
    lost_edit = any(p in layer or (p in before and not package_of(p)) for p in left_out)
    return dict(sorted(changes.items())), dict(sorted(left_out.items())), not lost_edit


def _is_same(old: Entry, new: Entry, before: os.stat_result | None, after: os.stat_result) -> bool:
    """A file checked out under a umask of 002, and then restored by git, is as it was."""
    rewritten = before is not None and before.st_mtime_ns != after.st_mtime_ns
    return new == old or (rewritten and old[2] in (0o664, 0o775) and new == (*old[:2], None))


def package_of(path: str) -> str | None:
    """The installed package or build product that holds the file, such as `node_modules/react`."""
    names = path.split("/")
    for folders in (("site-packages",), _INSTALLED):
        for depth, name in enumerate(names[:-1]):
            if name in folders:
                return "/".join(names[: depth + 2 + names[depth + 1].startswith("@")])
    return None


def _by_worth(sizes: dict[str, int], before: Listing, layer: Layer) -> list[list[str]]:
    """Groups that are kept whole or not at all: single files, and each new package.

    The project's files come before a heavy installation, edits before new files, and light folders
    before heavy ones, so that a cache of many small files cannot crowd out a source file.
    """
    weights: dict[str, int] = {}
    groups: dict[tuple[bool, bool, str], list[str]] = {}
    for path, size in sizes.items():
        for folder in _leading_to(path):
            weights[folder] = weights.get(folder, 0) + size
    for path in sizes:
        package, new = None if path in layer else package_of(path), path not in before
        # A light `build` or `vendor` may well be written by hand.
        bulk = bool(package) and weights[path.partition("/")[0]] > MOST_BYTES // 2
        groups.setdefault((bulk, new, (new and package) or path), []).append(path)
    ranked = sorted(groups, key=lambda g: (g[:2], [weights[at] for at in _leading_to(g[2])], g[2]))
    return [groups[group] for group in ranked]


def _leading_to(path: str) -> list[str]:
    """Its first few folders, outermost first, and then the path itself if it is no deeper."""
    names = path.split("/", _WEIGHED_DEPTH)[:_WEIGHED_DEPTH]
    return ["/".join(names[: depth + 1]) for depth in range(len(names))]


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    return status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns
