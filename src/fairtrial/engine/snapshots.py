"""The workspace as an attempt left it, written out as a folder."""

import re
import stat
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from fairtrial.answers.edits import Tree
from fairtrial.core.errors import FairtrialError
from fairtrial.core.files import File, Files, Workspace
from fairtrial.core.protocols import Sandbox
from fairtrial.core.task import Task
from fairtrial.engine.scenarios import left_by
from fairtrial.sandbox import open_sandbox
from fairtrial.sandbox.launcher import folders
from fairtrial.sandbox.translation import is_folder
from fairtrial.store import StoredAttempt
from fairtrial.suite.loader import Suite
from fairtrial.workspaces.workspaces import Workspaces

# What would have git run an arm's commands, were the user to call it in the new folder.
_LIVE = re.compile(
    r"(?:^|/)\.git(?:$|/(?:(?:modules|worktrees)/.+/)?"
    r"(?:config|config\.worktree|commondir|hooks|rebase-merge|sequencer)(?=/|$))",
    re.IGNORECASE,
)
_HARMLESS_SETTING = re.compile(
    r"\[(core|extensions|user)\]|\t(repositoryformatversion|filemode|objectformat|refstorage"
    r"|logallrefupdates|name|email) = [\w .@+-]+",
    re.IGNORECASE,
)


def write_snapshot(
    suite: Suite, task_id: str, attempts: Sequence[StoredAttempt], folder: Path
) -> None:
    """Write what the one attempt left on disk to a new folder."""
    if len(attempts) != 1:
        hint = "choose one by its step, --arm or --repeat"
        raise FairtrialError(f"'{task_id}' has {len(attempts)} attempts; {hint}")
    given = attempts[0].input
    task = next((task for task in suite.tasks if task.id == task_id), Task(task_id, given))
    # Only a `setup` can start a program here, so nothing else needs a working sandbox.
    builds = given.start.setup or given.start.repo
    with closing(open_sandbox("auto" if builds else "none", suite.private)) as sandbox:
        start = Workspaces(suite.store, sandbox).start(given.start)
        changes = left_by(replace(task, input=given), attempts[0].attempt, Tree.of(start, sandbox))
        # An image's other changes have absolute paths, which here would be this machine's.
        _write_all(start.with_changes(changes).without_image(), sandbox, folder)


def _write_all(workspace: Workspace, sandbox: Sandbox, folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise FairtrialError(f"{folder} is not empty; name a new folder")
        for path in sandbox.paths(workspace):
            if file := sandbox.read(workspace, path):
                given = _disarmed(path, file) if path in workspace.layer else {path: file}
                for name, each in given.items():
                    _write(folder.resolve() / name, each)
        for path, file in sorted(_folders(workspace).items(), reverse=True):
            if not _LIVE.search(path):
                _write(folder.resolve() / path, file)
    except OSError as error:
        raise FairtrialError(f"cannot write to {folder}: {error.strerror}") from error


def _disarmed(path: str, file: File) -> Files:
    """A hook or config goes under a name that git does not read."""
    live = _LIVE.search(path)
    if live is None:
        return {path: file}
    files = {f"{path[: live.end()]}.as-left{path[live.end() :]}": file}
    if live[0].endswith("/config") and live.end() == len(path):
        harmless = filter(_HARMLESS_SETTING.fullmatch, file.text.split("\n"))
        files[path] = File.of("".join(f"{line}\n" for line in harmless))
    return files


def _folders(workspace: Workspace) -> Files:
    """Those that writing the files may not bring about: empty ones, and those with a mode."""
    below = folders.listing(str(workspace.base)) if workspace.base else {}
    filled = {path.rpartition("/")[0] for path in below}
    found = {
        f"{path}/": File(b"", "folder", mode)
        for path, status in below.items()
        if stat.S_ISDIR(status.st_mode)
        and ((mode := folders.mode_of(status.st_mode)) is not None or path not in filled)
    }
    laid = {**found, **workspace.layer}
    return {path: file for path, file in laid.items() if file and is_folder(path, file)}


def _write(path: Path, file: File) -> None:
    if path.resolve() != path:
        raise FairtrialError(f"{path} lies behind a link, which is never followed")
    # `mkdir(parents=True)` calls itself for each level, and a path may have thousands.
    for parent in reversed(list(takewhile(lambda above: not above.is_dir(), path.parents))):
        parent.mkdir()
    if file.kind == "link":
        path.symlink_to(file.text)
        return
    if file.kind == "folder":
        path.mkdir(exist_ok=True)
    else:
        path.write_bytes(file.data)
    if file.mode is not None:
        path.chmod(file.mode & 0o777)  # never set-id
    elif file.kind == "executable":
        path.chmod(0o755)
