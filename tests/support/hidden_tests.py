"""Repo tasks with hidden tests, held in memory."""

from fairtrial.checks.validation import Validation
from fairtrial.core.files import File, Workspace
from fairtrial.core.task import Example, Task, TaskInput
from fairtrial.languages.runners import RepoFiles
from fairtrial.sandbox import open_sandbox
from fairtrial.workspaces.patches import as_patch


def _files(texts):
    return {path: File.of(text) for path, text in texts.items()}


def patch_of(start, changes):
    return as_patch(_files(changes), _files(start).get)


def task_in(start, fix, tests, prompt):
    """The task, and the repo at its start."""
    check = Validation(id="validation", type="validation", test_patch=patch_of(start, tests))
    task = Task("t", TaskInput(prompt), [check], good=[Example(files=_files(fix))])
    return task, RepoFiles(open_sandbox("none"), Workspace(_files(start)))
