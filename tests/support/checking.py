"""Builds a check as a suite file would, and runs it on an answer."""

from pathlib import Path

from fairtrial.checks import CHECKS
from fairtrial.core.files import File, Workspace
from fairtrial.core.grade import Submission
from fairtrial.core.protocols import Case
from fairtrial.core.task import Task, TaskInput
from fairtrial.suite.settings import Place


def check(kind, folder=Path("/nonexistent"), /, **settings):
    return CHECKS.get(kind).model_validate({"type": kind, **settings}, context=Place(folder))


def task(**fields):
    return Task("the-task", TaskInput("the prompt"), **fields)


def case(sandbox, reply="", changes=None, start=None, **fields):
    """`changes` and `start` hold text by path; None is a deleted file."""
    changes = changes or {}
    answer = changes.get(fields.get("answer_file")) or reply
    submission = Submission(reply, answer, Workspace(_files(start or {})), _files(changes))
    return Case(task(**fields), submission, sandbox)


def _files(texts):
    return {path: None if text is None else File.of(text) for path, text in texts.items()}
