"""Whether an arm could copy the fix of a repo task from its prompt, workspace or git history."""

import re
from collections.abc import Sequence
from importlib.resources import files

from fairtrial.auditing.fixes import Edit
from fairtrial.core.audit import AuditFinding, Code
from fairtrial.core.files import File, decode, encode
from fairtrial.core.job import ASIDE, MIB, Job, Limits
from fairtrial.core.task import Task
from fairtrial.languages.runners import RepoFiles

_FEWEST_TOKENS = 12
"""Less than this may be an idiom. Such a fix is known only by its whole file."""
_MARK = "@@fairtrial-place@@"
_LIMITS = Limits(seconds=300, memory=None, disk=None, output=64 * MIB)
_FIXES = {
    "the prompt": "Take it out of the prompt.",
    "the workspace": "Remove that file, or keep `setup` from installing a release with the fix.",
    "the git history": (
        "Keep `setup` from fetching later commits. If an earlier commit holds the fix, start from"
        " a new repository without that history."
    ),
}


def repo_leaks(task: Task, edits: Sequence[Edit], repo: RepoFiles) -> list[AuditFinding] | None:
    """By the file to which the fix adds most. None if the search could not be finished."""
    edited = [(new_lines(edit), edit) for edit in edits if edit.after and edit.after.data.strip()]
    if not edited:
        return []
    lines, edit = max(edited, key=lambda pair: (bool(pair[1].language), _tokens(pair[0])))
    if _tokens(lines) < _FEWEST_TOKENS:
        lines = [_MARK]
    script = files("fairtrial.auditing").joinpath("repo_leaks.sh").read_text("utf-8")
    aside = {"lines": File(encode("\n".join(lines))), "fixed": File(encode("\n".join(edit.new)))}
    argv = ["/bin/sh", "-c", script, "sh", ASIDE, edit.path, _MARK]
    result = repo.sandbox.run(Job(argv, repo.workspace, aside=aside, limits=_LIMITS))
    if not result.ok:
        return None
    places: dict[str, str] = {}
    for found in [f"the prompt\n{task.input.prompt}", *decode(result.stdout).split(f"{_MARK} ")]:
        place, _, text = found.partition("\n")
        if place.startswith("whole "):
            place, text = f"the git history, in blob {place.split()[1]}", "\n".join(lines)
        if all(line in text for line in lines):
            places.setdefault(place.partition(",")[0], place)
    return [
        AuditFinding(
            task.id, None, Code.LEAKS_ANSWER, f"the fix of {edit.path} is visible in {place}", fix
        )
        for kind, fix in _FIXES.items()
        if (place := places.get(kind, ""))
    ]


def new_lines(edit: Edit) -> list[str]:
    """The longest first, and without comments, which a copy of the fix may word otherwise."""
    old, code = {line.strip() for line in edit.old}, "\n".join(edit.new)
    bare = edit.language.without_comments(code) if edit.language else code
    lines = dict.fromkeys(line.strip() for line in bare.split("\n"))
    written = "\n".join(edit.new[n] for n in edit.written)
    new = [line for line in lines if line and line not in old and line in written]
    return sorted(new, key=len, reverse=True)


def _tokens(lines: Sequence[str]) -> int:
    return sum(len(re.findall(r"\w+|\S", line)) for line in lines)
