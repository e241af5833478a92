"""What a job changed in an image. Only its overlay's upper folder is walked, never the image."""

import os
import stat

from fairtrial.sandbox.launcher.changes import MOST_BYTES, is_tracked, report_differences
from fairtrial.sandbox.launcher.folders import Listing, kind_of, listing, mode_of, read
from fairtrial.sandbox.launcher.image_files import Owner
from fairtrial.sandbox.launcher.image_order import BEFORE, ImageResult

_SPARE = ("/.cache/", "/.npm/", "/var/cache/", "/var/lib/apt/lists/", "/var/log/")
"""The last to be kept, if there is not room for all."""


def report_image_changes(
    report: ImageResult, upper: str, workspace: str, untracked: list[str], usual: Owner
) -> None:
    """Those in the workspace as for any job. The rest go to the traces, by absolute path."""
    unseen = set[str]()
    before, after = _touched(upper, untracked, unseen)
    prefix = workspace.rstrip("/") + "/"
    old, new = (_in_workspace(found, prefix) for found in (before, after))
    too_deep = {f"/{path}" for path in unseen}
    within = {path.removeprefix(prefix) for path in too_deep if path.startswith(prefix)}
    # An edit that was not kept is no obstacle, as the first grading is then done in place.
    report_differences(report, old, new, within, upper + workspace, {}, BEFORE + workspace)
    report.not_kept |= dict.fromkeys(too_deep, 0)
    _add_owners(report, old, new, upper + workspace, usual)
    outside = [
        {p: s for p, s in found.items() if not p.startswith(prefix)} for found in (before, after)
    ]
    _add_outside(report, outside[0], outside[1], upper)
    report.not_kept |= {
        path.removeprefix(prefix) if path.startswith(prefix) else path: 0
        for path, status in after.items()
        if stat.S_ISFIFO(status.st_mode) and not path.startswith("/tmp/")
    }
    _add_stamps(report, after, prefix, usual)


def _touched(upper: str, untracked: list[str], unseen: set[str]) -> tuple[Listing, Listing]:
    """By absolute path: what was there of all that the job touched, and what is there now."""
    before: Listing = {}
    after: Listing = {}
    were_folders = {""}
    named = set(untracked)
    outermost = [path for path in named if named.isdisjoint(_folders_of(path))]
    spared = tuple(f"{path}/" for path in outermost)
    for name, status in listing(upper, unseen=unseen).items():
        path = f"/{name}"
        if f"{path}/".startswith(spared):
            continue
        if not stat.S_ISCHR(status.st_mode):  # which marks a deletion
            after[path] = status
        if path.rpartition("/")[0] not in were_folders or not os.path.lexists(BEFORE + path):
            continue
        before[path] = os.lstat(BEFORE + path)
        if not stat.S_ISDIR(before[path].st_mode):
            continue
        if stat.S_ISDIR(status.st_mode) and not _is_made_anew(upper + path):
            were_folders.add(path)
        else:
            before |= {f"{path}/{rest}": old for rest, old in listing(BEFORE + path).items()}
    holders = after.keys() & {folder for path in outermost for folder in _folders_of(path)}
    for folder in sorted(holders - before.keys(), reverse=True):
        if not any(path.startswith(f"{folder}/") for path in after):
            del after[folder]  # It was made only for what is no change.
    return {p: s for p, s in before.items() if not f"{p}/".startswith(spared)}, after


def _folders_of(path: str) -> list[str]:
    return [path[:at] for at, character in enumerate(path) if character == "/" and at]


def _is_made_anew(folder: str) -> bool:
    try:
        return os.getxattr(folder, "user.overlay.opaque", follow_symlinks=False) == b"y"
    except OSError:
        return False


def _in_workspace(found: Listing, prefix: str) -> Listing:
    inside = {p.removeprefix(prefix): s for p, s in found.items() if p.startswith(prefix)}
    return {path: status for path, status in inside.items() if is_tracked(path, status)}


def _owner(status: os.stat_result) -> Owner:
    return status.st_uid, status.st_gid


def _add_owners(report: ImageResult, old: Listing, new: Listing, folder: str, usual: Owner) -> None:
    """What differs in the workspace by its owner alone."""
    room = _room(report)
    for path, status in new.items():
        known = path in report.changes or path in report.traces or path in report.not_kept
        if known or _owner(status) == (_owner(old[path]) if path in old else usual):
            continue
        if stat.S_ISDIR(status.st_mode):
            report.traces[f"{path}/"] = b"", "folder", mode_of(status.st_mode)
        elif entry := read(folder, path, most=room):
            report.changes[path] = entry
            room -= len(entry[0])
        else:
            report.not_kept[path] = status.st_size


def _room(report: ImageResult) -> int:
    return MOST_BYTES - sum(len(entry[0]) for entry in report.changes.values() if entry)


def _add_outside(report: ImageResult, before: Listing, after: Listing, upper: str) -> None:
    for path, status in before.items():
        is_folder = stat.S_ISDIR(status.st_mode)
        if path not in after or is_folder != stat.S_ISDIR(after[path].st_mode):
            report.traces[path + "/" * is_folder] = None
    room = _room(report)
    for path in sorted(after, key=lambda p: (any(s in p for s in _SPARE), after[p].st_size, p)):
        status, old = after[path], before.get(path)
        alike = old is not None and (old.st_mode, _owner(old)) == (status.st_mode, _owner(status))
        if stat.S_ISDIR(status.st_mode) and not alike:
            report.traces[f"{path}/"] = b"", "folder", mode_of(status.st_mode)
        if not kind_of(status.st_mode) or (
            old and alike and _is_unwritten(upper, path, old, status)
        ):
            continue
        if entry := read(upper, path[1:], most=room):
            report.traces[path] = entry
            room -= len(entry[0])
        else:
            report.not_kept[path] = status.st_size


def _is_unwritten(upper: str, path: str, old: os.stat_result, new: os.stat_result) -> bool:
    """A file is copied up once it is opened for writing."""
    if (old.st_size, old.st_mtime_ns) != (new.st_size, new.st_mtime_ns):
        return False
    entry = read(upper, path[1:], most=MOST_BYTES)
    return entry is not None and entry == read(BEFORE, path[1:])


def _add_stamps(report: ImageResult, after: Listing, prefix: str, usual: Owner) -> None:
    first_names: dict[int, str] = {}
    for path, entry in sorted((report.traces | report.changes).items()):  # as they will be laid
        place = os.path.join(prefix, path).rstrip("/")
        if entry and (status := after.get(place)):
            owner = None if _owner(status) == usual else _owner(status)
            time = None if entry[1] == "folder" else status.st_mtime_ns
            first = first_names.setdefault(status.st_ino, place)
            report.stamps[path] = owner, time, None if first == place else first
