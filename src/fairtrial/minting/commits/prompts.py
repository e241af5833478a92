"""The prompt of a task made from a commit: the writer's request, or else the commit's message."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

from fairtrial.answers.declines import declines
from fairtrial.answers.thinking import without_thinking
from fairtrial.auditing.fixes import Edit, edits_of
from fairtrial.auditing.repo_leaks import new_lines
from fairtrial.auditing.underspecified import Need, listed, needs_of, untold
from fairtrial.auditing.vocabulary import vocabulary_of
from fairtrial.core.prompts import filled
from fairtrial.core.protocols import Asker
from fairtrial.core.task import Task
from fairtrial.core.text import both_ends
from fairtrial.languages.runners import RepoFiles
from fairtrial.minting.commits.messages import cleaned
from fairtrial.workspaces.patches import applied, as_patch

_LONGEST_DIFF, _LONGEST_MESSAGE = 24_000, 4000
_FEWEST_TOKENS = 6
"""A shorter line of code may be an idiom."""


@dataclass(frozen=True, slots=True)
class Prompt:
    text: str
    source: Literal["writer", "message"]
    missing: Sequence[Need]
    """What the hidden tests need and it does not tell. With any, the task is underspecified."""
    note: str | None = None
    """Why the writer's request was not taken."""


def prompt_for(task: Task, repo: RepoFiles, writer: Asker | None = None) -> Prompt:
    """`task` has `message_of` its commit as its prompt, and `repo` is its start."""
    message, needs = task.input.prompt, needs_of(task, repo)
    if writer is None:
        return Prompt(message, "message", untold(needs, message))
    read = partial(repo.sandbox.read, repo.workspace)
    changes = {**applied(task.good[0].patch or "", read), **task.good[0].files}
    edits = edits_of(changes, repo)
    question = first = filled(
        __file__,
        "request_prompt.txt",
        message=both_ends(message, _LONGEST_MESSAGE),
        fix=both_ends(as_patch(changes, read), _LONGEST_DIFF),
        tests=both_ends("".join(check.harness().patch for check in task.checks), _LONGEST_DIFF),
        needs="\n".join(f"- {need}" for need in needs) or "(none was found)",
    )
    for _ in range(2):
        answer = writer.ask(question)
        if answer.failure:
            fault = f"gave no reply ({answer.detail})"
            break
        request = cleaned(without_thinking(answer.reply))
        if not (fault := _fault_of(request, needs, edits, task)):
            return Prompt(request, "writer", [])
        question = first + filled(__file__, "request_retry.txt", request=request, fault=fault)
    note = f"the writer {fault}, so the commit's message is the prompt"
    return Prompt(message, "message", untold(needs, message), note)


def _fault_of(request: str, needs: Sequence[Need], edits: Sequence[Edit], task: Task) -> str:
    if not request or declines(request):
        return "wrote no request"
    faults = []
    if quoted := _quoted(request, edits, task):
        faults.append(f"quoted the fix (`{quoted[0]}`)")
    if missing := untold(needs, request):
        faults.append(f"left out {listed(missing)}")
    return " and ".join(faults)


def _quoted(request: str, edits: Sequence[Edit], task: Task) -> list[str]:
    """The lines of the fix in it. A signature, a message or a call that tests make is no secret."""
    said = _packed(request)
    tests = _packed("".join(check.harness().patch for check in task.checks))
    found = []
    for edit in edits:
        code = "\n".join(edit.new)
        names = vocabulary_of(edit.path, code).names
        heads = {edit.new[n.line].strip() for n in names if n.role in ("defined", "parameter")}
        for line in new_lines(edit):
            packed = _packed(line).rstrip(";,:{")
            if packed in said and packed not in tests and line not in heads and _is_logic(line):
                found.append(line)
    return found


def _packed(text: str) -> str:
    return "".join(text.split()).replace("'", '"')


def _is_logic(line: str) -> bool:
    return len(re.findall(r'"[^"]*"|\w+|\S', line)) >= _FEWEST_TOKENS
