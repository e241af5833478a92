"""The files of an image as its jobs have them: users, links that stay inside, and layers."""

import os
import stat

from fairtrial.sandbox.launcher.folders import read, remove
from fairtrial.sandbox.launcher.image_order import Stamp
from fairtrial.sandbox.launcher.messages import Entry, Layer

Owner = tuple[int, int]
_MOST_TABLE_BYTES = 16 << 20


class Inside:
    """While it is entered, `root` is `/`, so that no link leads out. Nothing can be imported."""

    def __init__(self, root: str) -> None:
        self._root = root

    def __enter__(self) -> None:
        self._outside = os.open("/", os.O_RDONLY)
        os.chroot(self._root)
        os.chdir("/")

    def __exit__(self, *_: object) -> None:
        os.fchdir(self._outside)
        os.chroot(".")
        os.close(self._outside)


class User:
    """Looked up as Docker does: a number needs no entry, and a name does. Call it `Inside`."""

    def __init__(self, written: str) -> None:
        name, _, group = written.partition(":")
        name = name or "0"
        users, groups = _table("/etc/passwd", 6), _table("/etc/group", 4)
        row = next((row for row in users if name == row[2 if name.isdigit() else 0]), None)
        if row is None and not (name.isdigit() or name == "root"):
            raise ValueError(f"the image has no user '{name}'")
        self.uid = int(row[2]) if row else 0 if name == "root" else int(name)
        self.gid = int(row[3]) if row and row[3].isdigit() else 0
        self.home = row[5] if row and row[5] else "/" if self.uid else "/root"
        self.groups = [int(g[2]) for g in groups if row and row[0] in g[3].split(",")]
        if group:
            number = group if group.isdigit() else {g[0]: g[2] for g in groups}.get(group)
            if number is None:
                raise ValueError(f"the image has no group '{group}'")
            self.gid, self.groups = int(number), []
        self.owner = self.uid, self.gid


def _table(path: str, width: int) -> list[list[str]]:
    entry = read("/.", os.path.realpath(path)[1:], most=_MOST_TABLE_BYTES)
    rows = (line.split(":") for line in os.fsdecode(entry[0] if entry else b"").splitlines())
    return [row for row in rows if len(row) >= width and row[2].isdigit()]


def is_below(path: str, folder: str) -> bool:
    """Or is that folder."""
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


def but_for_last(path: str) -> str:
    """With the links among its folders resolved."""
    folder, name = os.path.split(os.path.normpath(path))
    return os.path.join(os.path.realpath(folder), name)


def make_folder(path: str, owner: Owner = (0, 0)) -> None:
    """With those above it, in place of any file or link."""
    so_far = ""
    for name in filter(None, path.split("/")):
        so_far += f"/{name}"
        if os.path.islink(so_far) or not os.path.isdir(so_far):
            remove(so_far)
            os.mkdir(so_far)
            os.chown(so_far, *owner)


def lay_at(folder: str, layer: Layer, owner: Owner, stamps: dict[str, Stamp]) -> None:
    """Write the layer, whose relative paths start at `folder`. Call it `Inside`."""
    places = {path: os.path.join(folder, path).rstrip("/") or "/" for path in sorted(layer)}
    for path, place in places.items():
        if layer[path] is None and place != "/":
            remove(place)
    written: dict[str, Entry] = {}
    for path, place in places.items():
        if (entry := layer[path]) is None:
            continue
        own, time, twin = stamps.get(path, (None, None, None))
        parent = os.path.dirname(place)
        if not os.path.isdir(parent):
            make_folder(_as_far_as_it_leads(parent), owner)
        other = twin if twin and written.get(twin) == entry else None
        _write(place, entry, own or owner, other)
        written[place] = entry
        if time is not None:
            os.utime(place, ns=(time, time), follow_symlinks=False)


def _as_far_as_it_leads(path: str) -> str:
    """With the links resolved that lead to a folder."""
    if os.path.isdir(path):
        return os.path.realpath(path)
    return os.path.join(_as_far_as_it_leads(os.path.dirname(path)), os.path.basename(path))


def _write(place: str, entry: Entry, owner: Owner, twin: str | None) -> None:
    data, kind, mode = entry
    if kind != "folder":
        remove(place)
    elif os.path.islink(place) or not os.path.isdir(place):
        remove(place)
        os.mkdir(place)
    if twin:
        os.link(twin, place, follow_symlinks=False)
    elif kind == "link":
        os.symlink(data, place)
    elif kind != "folder":
        with open(place, "xb") as file:
            file.write(data)
    os.lchown(place, *owner)
    if kind != "link":  # After the owner, a change of which clears set-id bits.
        os.chmod(place, mode if mode is not None else 0o644 if kind == "file" else 0o755)


def as_they_are(folder: str, paths: list[str]) -> tuple[Layer, dict[str, Stamp]]:
    """The layer that would put these files back. Call it `Inside`."""
    layer: Layer = {}
    stamps: dict[str, Stamp] = {}
    for path in paths:
        place = but_for_last(os.path.join(folder, path))
        if not os.path.lexists(place):
            layer[path] = None
        elif not stat.S_ISDIR((status := os.lstat(place)).st_mode):
            layer[path] = read("/.", place[1:])
            stamps[path] = (status.st_uid, status.st_gid), status.st_mtime_ns, None
    return layer, stamps
