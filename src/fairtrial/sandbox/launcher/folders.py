"""Reading and writing folders whose content is not trusted. No link is ever followed.

Nothing else runs in a folder while it is laid out or read back, so a check holds until its use.
"""

import os
import stat

from fairtrial.sandbox.launcher.messages import Entry, Layer

Listing = dict[str, os.stat_result]


def listing(root: str, *, unlock: bool = False, skip: str = "", most: int | None = None) -> Listing:
    """All below `root` by relative path, parents first. What cannot be read is left out.

    `unlock` makes closed folders readable, `skip` is one path to leave out with its content, and
    the walk ends early once it has `most` entries.
    """
    found: Listing = {}
    pending = [""]
    while pending and (most is None or len(found) < most):
        folder = pending.pop()
        try:
            if unlock:
                _unlock(f"{root}/{folder}", stat.S_IRUSR | stat.S_IXUSR)
            entries = list(os.scandir(f"{root}/{folder}"))
        except OSError:
            continue
        for entry in entries:
            path = folder + entry.name
            if path == skip:
                continue
            try:
                found[path] = entry.stat(follow_symlinks=False)
            except OSError:
                continue
            if stat.S_ISDIR(found[path].st_mode):
                pending.append(path + "/")
    return found


def kind_of(mode: int) -> str | None:
    """None for folders, pipes, sockets and devices."""
    if stat.S_ISREG(mode):
        return "executable" if mode & stat.S_IXUSR else "file"
    return "link" if stat.S_ISLNK(mode) else None


def read(root: str, path: str, *, unlock: bool = False, most: int | None = None) -> Entry | None:
    """The file or link at `path`; None if there is none, or it is longer than `most`."""
    try:
        for name in path.split("/"):
            if unlock:
                _unlock(root, stat.S_IXUSR)
            if not _is_folder(root):
                return None
            root = f"{root}/{name}"
        status = os.lstat(root)
        kind = kind_of(status.st_mode)
        if kind is None:
            return None
        if kind == "link":
            return os.readlink(os.fsencode(root)), kind
        if most is not None and status.st_size > most:
            return None
        if unlock:
            _unlock(root, stat.S_IRUSR)
        with open(root, "rb") as file:
            return file.read(), kind
    except OSError:
        return None


def read_all(root: str, folder: str, most: int) -> Entry | None:
    """The regular files below `folder`, joined by name, as many as fit in `most` bytes."""
    parts = []
    for path in sorted(listing(f"{root}/{folder}", most=10_000)):
        entry = read(root, f"{folder}/{path}", most=most)
        if entry and entry[1] != "link":
            parts.append(entry[0])
            most -= len(entry[0])
    return (b"\n".join(parts), "file") if parts else None


def lay(root: str, layer: Layer) -> None:
    """Write the layer. Of a file `a` and a file `a/b`, the deeper one stays."""
    for path, entry in layer.items():
        if entry is None:
            _delete(root, path)
    for path, entry in sorted(layer.items()):
        if entry is not None:
            _write(root, path, *entry)


def copy(source: str, target: str) -> None:
    """Copy files, links and folders into `target`, with their modes and times."""
    for path, status in listing(source).items():
        old, new = f"{source}/{path}", f"{target}/{path}"
        if stat.S_ISDIR(status.st_mode):
            os.mkdir(new, status.st_mode & 0o777 | 0o700)
        elif stat.S_ISLNK(status.st_mode):
            os.symlink(os.readlink(old), new)
        elif stat.S_ISREG(status.st_mode):
            with open(old, "rb", buffering=0) as reader, open(new, "xb") as writer:
                while block := reader.read(min(status.st_size, 1 << 20)):
                    writer.write(block)
            os.chmod(new, status.st_mode & 0o777)
            os.utime(new, ns=(status.st_atime_ns, status.st_mtime_ns))


def remove(path: str) -> None:
    """Remove whatever is there, however deep and whatever its permissions."""
    if not _is_folder(path):
        if os.path.lexists(path):
            os.unlink(path)
        return
    pending, emptied = [path], []
    while pending:
        folder = pending.pop()
        emptied.append(folder)
        _unlock(folder, stat.S_IRWXU)
        for entry in list(os.scandir(folder)):
            if not entry.is_dir(follow_symlinks=False):
                os.unlink(entry.path)
            elif len(entry.path) - len(path) < 512:
                pending.append(entry.path)
            else:  # Lift it, before its paths grow too long to be named.
                pending.append(f"{path}/{os.urandom(8).hex()}")
                _unlock(entry.path, stat.S_IRWXU)
                os.rename(entry.path, pending[-1])
    for folder in reversed(emptied):
        os.rmdir(folder)


def _write(root: str, path: str, data: bytes, kind: str) -> None:
    *parents, name = path.split("/")
    for parent in parents:
        root = f"{root}/{parent}"
        if _is_folder(root):
            _unlock(root, stat.S_IRWXU)
        else:
            remove(root)
            os.mkdir(root)
    target = f"{root}/{name}"
    remove(target)
    if kind == "link":
        os.symlink(data, target)
        return
    with open(target, "xb") as file:
        file.write(data)
    os.chmod(target, 0o755 if kind == "executable" else 0o644)


def _delete(root: str, path: str) -> None:
    """Delete the path and, as git does, the folders that this leaves empty."""
    names = path.split("/")
    parents = ["/".join([root, *names[:depth]]) for depth in range(1, len(names))]
    if not all(map(_is_folder, parents)) or not os.path.lexists(f"{root}/{path}"):
        return
    for parent in parents:
        _unlock(parent, stat.S_IRWXU)
    remove(f"{root}/{path}")
    while parents and not os.listdir(parents[-1]):
        os.rmdir(parents.pop())


def _is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def _unlock(path: str, needed: int) -> None:
    mode = os.lstat(path).st_mode
    if mode & needed != needed and not stat.S_ISLNK(mode):
        os.chmod(path, stat.S_IMODE(mode) | needed)
