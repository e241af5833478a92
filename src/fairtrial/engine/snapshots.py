"""The workspace as an attempt left it, written out as a folder."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from fairtrial.core.errors import FairtrialError
from fairtrial.core.files import File
from fairtrial.core.protocols import Sandbox
from fairtrial.core.task import Task
from fairtrial.grading.steps import left_by
from fairtrial.grading.workspaces import Workspaces
from fairtrial.store import StoredAttempt
from fairtrial.suite.loader import Suite


def write_snapshot(
    suite: Suite, task_id: str, attempts: Sequence[StoredAttempt], sandbox: Sandbox, folder: Path
) -> None:
    if len(attempts) != 1:
        hint = "choose one by its step, --arm or --repeat"
        raise FairtrialError(f"'{task_id}' has {len(attempts)} attempts; {hint}")
    given = attempts[0].input
    task = next((task for task in suite.tasks if task.id == task_id), Task(task_id, given))
    start = Workspaces(suite.store / "workspaces", sandbox).prepare(given.start)
    left = start.with_changes(left_by(replace(task, input=given), attempts[0].attempt))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise FairtrialError(f"{folder} is not empty; name a new folder")
        for path in sandbox.paths(left):
            if file := sandbox.read(left, path):
                _write(folder.resolve() / path, file)
    except OSError as error:
        raise FairtrialError(f"cannot write to {folder}: {error.strerror}") from error


def _write(path: Path, file: File) -> None:
    if path.resolve() != path:
        raise FairtrialError(f"{path} lies behind a link, which is never followed")
    path.parent.mkdir(parents=True, exist_ok=True)
    if file.kind == "link":
        path.symlink_to(file.text)
    else:
        path.write_bytes(file.data)
        if file.kind == "executable":
            path.chmod(0o755)
