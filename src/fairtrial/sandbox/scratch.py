"""The folders on the real disk in which jobs write."""

import errno
import fcntl
import os
import stat
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fairtrial.core.errors import SandboxError
from fairtrial.sandbox.launcher import folders

FOLDERS = ("workspace", "home", "aside", "tmp", "shm")
GRACE_SECONDS = 10
"""A new folder is spared for this long, since its job may not have locked it yet."""


def scratch_root() -> Path:
    root = Path(tempfile.gettempdir()).resolve() / f"fairtrial-{os.getuid()}"
    root.mkdir(mode=0o700, exist_ok=True)
    status = root.lstat()
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.getuid():
        raise SandboxError(f"{root} is not a folder of yours; remove it, or set TMPDIR")
    return root


@contextmanager
def job_folder() -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix="", dir=scratch_root()))
    with _locked(folder):
        try:
            for name in FOLDERS:
                (folder / name).mkdir()
            yield folder
        finally:
            with suppress(OSError):
                folders.remove(str(folder))


def sweep() -> None:
    """Remove what killed runs left behind."""
    for folder in scratch_root().iterdir():
        with suppress(OSError):
            if time.time() - folder.lstat().st_mtime > GRACE_SECONDS:
                with _locked(folder):
                    folders.remove(str(folder))


def keep(workspace: Path, target: Path) -> None:
    """Move the workspace to `target`, all at once. If another job got there first, that stands."""
    if workspace.is_symlink():
        raise SandboxError("the job replaced its workspace with a link")
    for path, status in folders.listing(str(workspace), unlock=True).items():
        if stat.S_ISREG(status.st_mode) and status.st_mode & 0o6400 != 0o400:
            (workspace / path).chmod(status.st_mode & 0o777 | 0o400)  # Readable, never set-id.
    workspace.chmod(0o755)
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        _rename(workspace, target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".keep-") as staging:
            staged = Path(staging, "workspace")
            staged.mkdir()
            folders.copy(str(workspace), str(staged))
            _rename(staged, target)


def _rename(source: Path, target: Path) -> None:
    try:
        source.rename(target)
    except OSError as error:
        if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
            raise


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)
