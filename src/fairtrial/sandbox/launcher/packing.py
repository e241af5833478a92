"""A folder's files as one string of bytes, so that a later job can start with them."""

import os

from fairtrial.sandbox.launcher.folders import listing, read, read_all

PACKED = "**packed"
"""As a path to collect, it asks for the whole of a job's folder."""
_MOST_BYTES = 256 << 20
_MOST_FILES = 100_000


def collected(folder: str, path: str) -> bytes | None:
    """One of `Job.collect`."""
    if path == PACKED:
        return pack(folder)
    if path.endswith("/**"):
        entry = read_all(folder, path.removesuffix("/**"), _MOST_BYTES)
    else:
        entry = read(folder, path, unlock=True, most=_MOST_BYTES)
    return entry[0] if entry and entry[1] != "link" else None


def pack(root: str, only: list[str] | None = None) -> bytes:
    """If room runs out, the lightest top-level folders stay: an agent's own, and no cache."""
    sizes = {path: status.st_size for path, status in listing(root, most=_MOST_FILES).items()}
    if only is not None:
        starts = tuple(f"{path}/" for path in only)
        sizes = {path: size for path, size in sizes.items() if f"{path}/".startswith(starts)}
    weights: dict[str, int] = {}
    for path, size in sizes.items():
        top = path.partition("/")[0]
        weights[top] = weights.get(top, 0) + size
    parts, room = [], _MOST_BYTES
    for path in sorted(sizes, key=lambda path: (weights[path.partition("/")[0]], path)):
        if entry := read(root, path, most=room):
            data, kind, _ = entry
            parts += [b"%b\0%b\0%d\0" % (os.fsencode(path), kind.encode(), len(data)), data]
            room -= len(data)
    return b"".join(parts)


def unpack(packed: bytes) -> list[tuple[str, bytes, str]]:
    """Each file's path, content and kind."""
    files, at = [], 0
    while at < len(packed):
        fields = []
        for _ in range(3):
            end = packed.index(0, at)
            fields.append(packed[at:end])
            at = end + 1
        path, kind, size = fields
        files.append((os.fsdecode(path), packed[at : at + int(size)], kind.decode()))
        at += int(size)
    return files
