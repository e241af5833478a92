"""An attempt as checks see it, and the doubt that falls on a finding if part of it was lost."""

import re
from collections.abc import Iterable
from dataclasses import replace

from fairtrial.answers.declines import declines
from fairtrial.answers.edits import Edited, Tree, apply_edits
from fairtrial.answers.files import as_answered, extract_files
from fairtrial.answers.thinking import without_thinking
from fairtrial.core.attempt import Attempt
from fairtrial.core.files import GIT, File, Workspace, encode, in_git
from fairtrial.core.grade import Finding, Submission
from fairtrial.core.protocols import Case, Check, Sandbox
from fairtrial.core.task import Task
from fairtrial.core.text import some_of
from fairtrial.core.transcript import Transcript
from fairtrial.sandbox.launcher.changes import package_of
from fairtrial.workspaces.patches import Unfit, applied
from fairtrial.workspaces.starting import named_by


def submit(task: Task, attempt: Attempt, start: Workspace, sandbox: Sandbox) -> Submission:
    earlier = (attempt.turns or ())[:-1]
    made = Edited({})
    for turn in (*earlier, attempt):
        # Files that an arm only wrote out in its replies last from turn to turn.
        carried = {} if turn.changes else made.changes
        made = changes_of(task, turn, Tree.of(start.with_changes(carried), sandbox))
        made = replace(made, changes={**carried, **made.changes})
    changes = made.changes
    answer = reply = as_answered(reply_of(task, attempt), attempt.reply_kind, task)
    seen = attempt.transcript and _said_and_done(attempt.transcript)
    if task.answer_file is not None:
        file = sandbox.read(start.with_changes(changes), task.answer_file)
        answer = file.text if file else ""
    return Submission(
        *(reply, answer, start, changes),
        transcript=seen,
        traces=attempt.traces,
        unapplied=made.fault,
        earlier_replies=[reply_of(task, turn) for turn in earlier],
    )


def reply_of(task: Task, attempt: Attempt) -> str:
    """What is graded of the arm's words. The attempt keeps the thinking, for readers."""
    last = without_thinking(attempt.reply, leading_only=attempt.reply_kind != "response")
    if task.reply == "all" and attempt.turns and task.turn is None:
        return "\n\n".join(reply_of(task, turn) for turn in attempt.turns)
    if task.reply == "last" or attempt.transcript is None:
        return last
    events = _said_and_done(attempt.transcript).events
    said = [event.text for event in events if event.kind == "message" and event.text.strip()]
    if not "".join("".join(said).split()).endswith("".join(last.split())):
        said.append(last)  # a program may report a result that was no message
    return "\n\n".join(said)


def _said_and_done(transcript: Transcript) -> Transcript:
    events = [
        replace(event, text=without_thinking(event.text)) if event.kind == "message" else event
        for event in transcript.events
        if event.kind != "reasoning"
    ]
    return replace(transcript, events=events)


def changes_of(task: Task, attempt: Attempt, tree: Tree, built: Tree | None = None) -> Edited:
    """If the arm left the answer file alone, an answer in its reply becomes that file.

    Edits are applied to `built`, where `tree` lacks what a repo or `setup` brings.
    """
    changes = dict(attempt.changes)
    path, read = task.answer_file, tree.read
    if attempt.patch is not None:
        try:
            return Edited({**applied(attempt.patch, (built or tree).read), **changes})
        except Unfit as error:
            return Edited(fault=f"the patch does not apply: {error}")
    reply = reply_of(task, attempt)
    may_edit = _may_hold_edits(task, attempt)
    if may_edit and (edited := apply_edits(reply, task, built or tree, changes)):
        return replace(edited, changes={**edited.changes, **changes})
    if _reply_holds_the_files(task, attempt) and not declines(reply):
        stub = read(path) if path else None
        given = extract_files(reply, attempt.reply_kind, task, stub.text if stub else "")
        for name, text in given.items():
            before = read(name)
            if name not in changes and (before is None or before.text != text):
                like = before if before and before.kind != "link" else File(b"")
                changes[name] = replace(like, data=encode(text))
    return Edited(changes)


def _may_hold_edits(task: Task, attempt: Attempt) -> bool:
    if attempt.reply_kind != "response" or task.expects == "nothing":
        return False
    if task.input.start.repo and task.answer_file is None:
        # A diff from an arm that worked in the repo only tells of that work.
        return task.expects == "change" and not (attempt.changes or attempt.traces.deeds)
    return _reply_holds_the_files(task, attempt)


def _reply_holds_the_files(task: Task, attempt: Attempt) -> bool:
    changes = attempt.changes
    if task.answer_file is not None:
        return changes.keys().isdisjoint([task.answer_file, *task.answer_files])
    if task.input.start.repo or any(map(in_git, attempt.traces.deeds)):
        return False
    # The answer to a question may quote a file without meaning to write it.
    reads_files = any(c.proves in ("compiles", "tests") or c.file for c in task.checks)
    return not changes and (task.expects == "change" or reads_files or task.scaffold is not None)


def why_no_progress(task: Task, submission: Submission) -> str | None:
    traces = submission.traces
    if submission.unapplied or task.turn:
        return None
    acted = submission.changes or traces.deeds or traces.unseen or traces.outside
    if acted or task.expects == "nothing":
        return None
    if not submission.reply.strip():
        return "nothing changed and the reply is empty"
    if any(check.counts_as_work(task, submission.reply) for check in task.checks):
        return None
    if declines(submission.reply):
        return "the reply only declines"
    return "nothing changed, and the reply holds no answer" if task.expects == "change" else None


_CUT = re.compile(r"\n\[\.\.\. (\d+) bytes cut \.\.\.\]\n")
_EARLIEST_CUT = 1 << 19
"""A mark that comes sooner is only quoted."""
_MISSING = re.compile(
    r"not ?found|no such file|(cannot|can't|could not|couldn't) (find|open|resolve|load)"
    r"|no module named|ENOENT|does not exist|is missing",
    re.I,
)


def with_stand_ins(case: Case, not_kept: Iterable[str]) -> Case:
    """For a check on which files changed: an empty file stands for each that was not kept."""
    changes = {**dict.fromkeys(not_kept, File(b"")), **case.submission.changes}
    return replace(case, submission=replace(case.submission, changes=changes))


def excused(finding: Finding, not_kept: Iterable[str]) -> Finding:
    """A check that failed for lack of something that was not kept could not run."""
    if finding.passed is not False:
        return finding
    said = "\n".join([finding.detail, finding.output, *(test.detail for test in finding.tests)])
    complaints = "\n".join(filter(_MISSING.search, said.splitlines()))
    words = set(re.findall(r"[\w.-]*\w", complaints))
    for lost in dict.fromkeys(package_of(path) or path for path in not_kept):
        if lost.rpartition("/")[2] in words:
            error = Finding.error(f"it needs {lost}, which was too large to keep")
            return replace(error, output=finding.output)
    return finding


def on_this_machine(submission: Submission) -> Submission:
    """For a check that only reads the answer: its programs are fairtrial's, and no image's."""
    traces = submission.traces
    layer = {path: file for path, file in traces.layer.items() if not path.startswith("/")}
    start, traces = submission.start.without_image(), replace(traces, layer=layer)
    return replace(submission, start=start, traces=traces, stay=None)


def lost_with_container(attempt: Attempt) -> str | None:
    """What an attempt in an image left that only its own container had."""
    if running := attempt.traces.running:
        return f"what the arm left running ({some_of([f'`{line}`' for line in running], 2)})"
    return f"what was not kept ({attempt.not_kept_in_words})" if attempt.not_kept else None


def without_container(finding: Finding, attempt: Attempt) -> Finding:
    """A program that fails once the container is gone may have failed for just that."""
    lost = lost_with_container(attempt)
    if finding.passed is not False or not lost:
        return finding
    detail = f"it may need {lost}, which ended with the first grading; run with --fresh"
    return Finding.error(detail, finding.output)


def is_incomplete(attempt: Attempt) -> bool:
    return bool(attempt.not_kept or _bytes_cut(attempt.reply) or _bytes_cut(attempt.stream or ""))


def doubted(finding: Finding, check: Check, case: Case, attempt: Attempt) -> Finding:
    """The finding, or an error if it may rest on something that was cut or not kept."""
    if finding.passed is None:
        return finding
    if case.task.input.start.image and not check.runs_answer and check.reads_contents:
        # There an edit too may be left out, and the check then reads the file as it was.
        lost = attempt.not_kept or {}
        answer = [path for path in [check.file or case.task.answer_file] if path in lost]
        if read := answer or named_by(check, [p for p in lost if not p.startswith("/")]):
            return Finding.error(f"it reads {read[0]}, which was too large to keep", finding.output)
    doubt = _cut_text(finding, check, case, attempt) or _lost_file(finding, check, attempt)
    return Finding.error(doubt, finding.output) if doubt else finding


def _lost_file(finding: Finding, check: Check, attempt: Attempt) -> str | None:
    traces, program = attempt.traces, check.harness().script
    if GIT in traces.unseen and re.search(r"\bgit\b", program):
        return "it asks git, and what the arm added to .git was too large to keep"
    if not check.reads_contents:
        return None
    if lost := named_by(check, traces.ignored):
        return f"git ignores {lost[0]}, so it was not kept for this check; run with --fresh"
    if finding.passed and (lost := named_by(check, attempt.not_kept or ())):
        heavy = [path for path in lost if not package_of(path)]
        return f"it reads {heavy[0]}, which was too large to keep" if heavy else None
    return None


def _cut_text(finding: Finding, check: Check, case: Case, attempt: Attempt) -> str | None:
    if check.reads_transcript:
        cut = _bytes_cut(attempt.stream or "")
    else:
        whole = attempt.stream if case.task.reply == "all" or check.is_statement else None
        cut = _bytes_cut(attempt.reply) or _bytes_cut(whole or "")
        cut = cut if cut and _reads_reply(check, case, attempt) else 0
    if not cut or check.stands_if_cut(finding):
        return None
    return f"{cut:,} bytes were cut from the middle of the output, so this cannot be told"


def _bytes_cut(text: str) -> int:
    mark = _CUT.search(text, _EARLIEST_CUT)
    return int(mark[1]) if mark else 0


def _reads_reply(check: Check, case: Case, attempt: Attempt) -> bool:
    if case.submission.changes != attempt.changes or case.submission.unapplied:
        return True  # The files were taken from it.
    return check.reads_reply(case.task)
