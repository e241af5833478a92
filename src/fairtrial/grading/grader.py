"""The one path from an attempt to its outcome, for first grading and regrading alike."""

from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager, nullcontext
from copy import copy
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from fairtrial.answers.edits import Tree
from fairtrial.core.attempt import CUT_REPLY, Attempt
from fairtrial.core.errors import SandboxError, StoreError
from fairtrial.core.files import Workspace
from fairtrial.core.grade import Finding, Grade, Submission
from fairtrial.core.keys import key_of
from fairtrial.core.outcome import Outcome
from fairtrial.core.protocols import Asker, Case, Check, Forewarns
from fairtrial.core.run import Graded
from fairtrial.core.stay import Stay
from fairtrial.core.task import Start, Task
from fairtrial.core.threads import KeyedLock
from fairtrial.core.transcript import SkillUse, Transcript
from fairtrial.core.triggers import Trigger
from fairtrial.grading.code_keys import grading_code, performing_code
from fairtrial.grading.submission import (
    doubted,
    excused,
    is_incomplete,
    lost_with_container,
    on_this_machine,
    submit,
    why_no_progress,
    with_stand_ins,
    without_container,
)
from fairtrial.grading.turns import attempt_like, graded_parts, worst_of
from fairtrial.grading.walls import misled, unless_walled
from fairtrial.store import Store
from fairtrial.workspaces.scaffolds import Built
from fairtrial.workspaces.scripts import performed
from fairtrial.workspaces.starting import SetupFailed
from fairtrial.workspaces.workspaces import Workspaces

if TYPE_CHECKING:
    from fairtrial.checks.repo_baseline import Baseline

_ONLY_TRIGGERS = (
    "every required check of this step is a statement about loading a skill, which counts under"
    " triggers; add one on the answer, or use `skill_loaded`"
)
_ENDED_AT_CHOICE = (
    "the agent was stopped at its choice of a skill, as the task then had no other check;"
    " `fairtrial run` asks again"
)
_SECRET_LOST = (
    "not run, as the answer or its task held a secret that is no longer set; set it as it was and"
    " regrade, or use `fairtrial run --fresh`"
)


class Grader:
    """Findings are kept by content, so equal answers to a task are checked once."""

    def __init__(self, store: Store, workspaces: Workspaces, *, fresh: bool = False) -> None:
        self._store = store
        self._workspaces = workspaces
        self._sandbox = workspaces.sandbox
        self._fresh = fresh
        self._forgets = False
        self._asker: Asker | None = None
        self._judging: Callable[[], AbstractContextManager[object]] = nullcontext
        self._lock = KeyedLock()
        self._unstored: dict[str, object] = {}
        self._renewed: set[str] = set()
        # By identity, as hashing test files for each cell is slow. Holding the check keeps its
        # identity its own.
        self._check_keys: dict[int, tuple[Check, str]] = {}

    @property
    def confined(self) -> bool:
        return self._sandbox.name != "none"

    def forgetful(self) -> "Grader":
        """One that shares all else, and neither reuses nor keeps findings."""
        twin = copy(self)
        twin._forgets = True
        return twin

    def judged_by(
        self,
        judge: Asker | None,
        meanwhile: Callable[[], AbstractContextManager[object]] = nullcontext,
    ) -> "Grader":
        """One that shares all else, and whose judged checks ask this judge within `meanwhile`."""
        twin = copy(self)
        twin._asker, twin._judging = judge, meanwhile
        return twin

    def tree(self, start: Start) -> Tree:
        """The files of a start, whose `setup` is run only if one of them is asked for."""

        @cache
        def built() -> Tree:
            try:
                return Tree.of(self._workspaces.start(start), self._sandbox)
            except SetupFailed:  # The step's own cell says so.
                return Tree.known(start)

        return Tree(lambda path: built().read(path), lambda: built().paths())

    def grade(self, task: Task, attempt: Attempt, stay: Stay | None = None) -> Graded:
        """Checks see the attempt as it was written, with its secrets put back.

        `stay` is the one during which the attempt was made, if that was just now.
        """
        masker = self._store.masker
        if read := masker.placeholders_in(
            [attempt.reply, attempt.changes, attempt.transcript, attempt.traces]
        ):
            masker.recover(list(read), [task.input.prompt, *(c.identity() for c in task.checks)])
            attempt = masker.restored(attempt)
        try:
            talks = attempt.failure is None and (attempt.turns or task.check_turns)
            with stay or Stay() as stay:
                graded = (self._judge_turns if talks else self._judge)(task, attempt, stay)
        except SandboxError as error:  # such as a full disk, while a tool is asked for its version
            graded = Graded(Outcome.GRADER_ERROR, detail=str(error))
        graded = replace(graded, detail=masker.shown(graded.detail))
        if (seen := attempt.transcript) is None:
            return graded
        return replace(graded, skills=SkillUse(seen.skills_offered, seen.skills_loaded))

    def baseline(self, task: Task) -> "Baseline | None":
        """Each test's result on the task's start and on its good answer, and those required.

        None if the task has no validation. Raises SetupFailed if its start cannot be built.
        """
        from fairtrial.checks.repo_baseline import HasBaseline

        for check in task.checks:
            if isinstance(check, HasBaseline):
                return check.baseline(self._untouched(check, task))
        return None

    def forewarnings(self, task: Task) -> list[tuple[str, str]]:
        """What its checks find on its start. If that cannot be had, its cells will say so."""
        checks = [c for c in task.checks if c.validates_repo and isinstance(c, Forewarns)]
        try:
            if checks:
                self._workspaces.for_arm(task)
            found = [each for c in checks for each in c.forewarnings(self._untouched(c, task))]
        except (SetupFailed, SandboxError):
            return []
        return [(code, self._store.masker.shown(message)) for code, message in found]

    def _untouched(self, check: Check, task: Task) -> Case:
        built = self._workspaces.scaffold(task)
        start = self._workspaces.on_scaffold(self._workspaces.start(task.input.start), built)
        case = Case(task, Submission("", start=start), self._workspaces.sandbox_for(task))
        return self._equipped(check, _as_seen_by(check, case, built, ()))

    def _equipped(self, check: Check, case: Case) -> Case:
        """With the good answers and the store's keeping, for a check that needs them."""
        case = _with_good(case) if check.reads_good else case
        if not (check.validates_repo or case.submission.start.image):
            return case
        task, base, masker = case.task, case.submission.start.base, self._store.masker
        start = (masker.masked(task.input.start), base and base.name, self._scaffold_key(task))
        means = (grading_code(check), self._workspaces.tool_versions(check, task))
        scope = key_of(start, means, self._sandbox.name)

        def kept(name: str, make: Callable[[], tuple[object, bool]]) -> Any:
            key = f"kept:{key_of(scope, name)}"
            with self._lock(key):
                if key in self._unstored:
                    return self._unstored[key]
                is_stale = self._fresh and key not in self._renewed
                if not is_stale and (known := self._store.memo(key)) is not None:
                    return masker.restored(known)
                value, lasts = make()
                if lasts:
                    self._store.keep_memo(key, masker.shown(value))
                    self._renewed.add(key)
                else:
                    self._unstored[key] = value
                return value

        return replace(case, kept=kept)

    def _judge_turns(self, task: Task, attempt: Attempt, stay: Stay) -> Graded:
        def judge(part: Task, seen: Attempt) -> Graded:
            is_last = len(seen.turns or ()) == len(attempt.turns or ())
            with Stay() as none:
                return self._judge(part, seen, stay if is_last else none)

        whole, *turns = parts = list(graded_parts(task, attempt, judge))
        if not turns:
            return whole
        grades = [grade for part in (*turns, whole) for grade in part.grades]
        if any(grade.required for grade in grades):
            parts = [part for part in parts if part.detail != _ONLY_TRIGGERS] or parts
        worst = worst_of(parts)
        return Graded(worst.outcome, _score(grades), worst.detail, whole.answer, grades)

    def _judge(self, task: Task, attempt: Attempt, stay: Stay) -> Graded:
        if attempt.failure is not None:
            return Graded(attempt.failure, detail=attempt.detail)
        if attempt.ended_at_choice and not (task.trigger and task.trigger.ends_early):
            return Graded(Outcome.GRADER_ERROR, detail=_ENDED_AT_CHOICE)
        if attempt.own_system is not None and not attempt.turns:  # the answer is to what was sent
            task = replace(task, input=replace(task.input, prompt=attempt.prompt))
        try:
            start = self._workspaces.start(task.input.start)
            built = self._workspaces.scaffold(task)
            project = self._workspaces.on_scaffold(start, built)
        except SetupFailed as error:
            return Graded(Outcome.SETUP_FAILURE, detail=str(error))
        is_scripted = bool(attempt.script)
        attempt = self.performed(task, attempt, start.during(stay))
        submission = submit(task, attempt, start, self._sandbox)
        if stay.container:
            stay.grading, submission = True, replace(submission, stay=stay)
        grades: Sequence[Grade] = ()
        left_more = start.image and lost_with_container(attempt)
        if detail := None if left_more else why_no_progress(task, submission):
            outcome = Outcome.NO_PROGRESS
        else:
            if task.check_turns:
                own = [c for c in task.checks if task.check_turns.get(c.id) == task.turn]
                task = replace(task, checks=own)
            # Masked, so that its findings are found again when a secret is no longer known.
            given, *answer = self._store.masker.masked(
                [task.input, submission.reply, submission.changes]
            )
            subject = key_of(
                (task.id, given, task.language, task.answer_file),
                answer,
                *([built.key] if built else ()),
                *task.answer_files,
                *([attempt.not_kept] if attempt.not_kept else ()),
                *([self._store.masker.masked(attempt.traces)] if attempt.traces else ()),
                # Equal files and command lines do not make two containers equal.
                *([attempt.seconds] if left_more else ()),
                *(["incomplete"] if is_incomplete(attempt) else ()),
                *([start.base.name] if task.repo and start.base else ()),
            )
            if built:
                submission = built.without_protected(replace(submission, start=project))
            case = Case(task, submission, self._workspaces.sandbox_for(task), judge=self._asker)
            case = replace(case, system=attempt.own_system or "")
            case = replace(case, solved=partial(self._solved, task, start))
            # `compiles` goes last, since a run of the tests may have compiled the answer already.
            order = sorted(enumerate(task.checks), key=lambda pair: pair[1].proves == "compiles")
            lost = [path for path in attempt.not_kept or () if not path.startswith("/")]
            found = {
                n: self._grade(c, _as_seen_by(c, case, built, lost), subject, attempt)
                for n, c in order
            }
            grades = [found[n] for n in sorted(found)]
            outcome, detail = _outcome(grades, only_trigger=task.only_trigger)
            grades = [replace(g, required=False) if g.finding.trigger else g for g in grades]
            if submission.unapplied:
                outcome, detail = Outcome.PARTIAL, submission.unapplied
        if task.trigger and task.trigger.only:
            outcome, detail = _by_choice(task.trigger, attempt.transcript) or (outcome, detail)
            return Graded(outcome, float(outcome is Outcome.SUCCESS), detail, grades=grades)
        if attempt.cut_off and outcome in (Outcome.NO_PROGRESS, Outcome.PARTIAL):
            outcome, detail = Outcome.CONTEXT_LIMIT, CUT_REPLY
        if is_scripted and attempt.detail and outcome is not Outcome.SUCCESS:
            detail = f"{detail}; {attempt.detail}"
        fell_short = outcome in (Outcome.NO_PROGRESS, Outcome.PARTIAL)
        if fell_short and (cause := misled(task, self._sandbox)):
            outcome, detail = Outcome.GRADER_ERROR, cause
        score = _score(grades) if task.checks else float(outcome is Outcome.SUCCESS)
        return Graded(outcome, score, detail, submission.answer, grades)

    def performed(self, task: Task, attempt: Attempt, start: Workspace) -> Attempt:
        """What an answer's script leaves is kept, unless it failed or part of it is a process."""
        if attempt.script is None:
            return attempt
        store = self._store
        given = store.masker.masked([task.input, attempt.script, attempt.changes, attempt.reply])
        key = f"script:{key_of(given, start.image, performing_code())}"
        with self._lock(key):
            is_stale = self._fresh and key not in self._renewed
            if not is_stale and (number := store.reusable_attempt(key)) is not None:
                kept = store.masker.restored(store.attempt_alone(number))
                return replace(kept, transcript=attempt.transcript)
            done = performed(task, attempt, start, self._sandbox)
            if done.exit_code == 0 and not lost_with_container(done):
                store.add_attempt(key, task.input, done)
                self._renewed.add(key)
            return done

    def _solved(self, task: Task, start: Workspace) -> Submission | None:
        if not task.good:
            return None
        attempt = self.performed(task, attempt_like(task, task.good[0]), start)
        return submit(task, attempt, start, self._sandbox)

    def identity(self, task: Task) -> object:
        """All but the answer that could change a verdict on this task."""
        try:
            scaffold = self._scaffold_key(task)
        except SetupFailed:
            scaffold = "unbuilt"
        checks = [(c.id, c.required, self._check_key(c, task)) for c in task.checks]
        checks += [(name, True, f"turn {n}") for name, n in task.check_turns.items()]
        answer = (task.language, task.answer_file, task.answer_files, task.entry_points, task.reply)
        return scaffold, task.id, task.input, task.expects, answer, checks

    def _grade(
        self, check: Check, case: Case, subject: str, attempt: Attempt | None = None
    ) -> Grade:
        masker = self._store.masker
        if self._forgets:
            finding = masker.shown(_run(check, self._equipped(check, case)))
            return self._counted(check, finding)
        key = key_of(subject, self._check_key(check, case.task))
        if check.reads_good:
            key = key_of(key, case.task.good)
        if check.reads_transcript or check.asks_judge:
            key = key_of(key, masker.masked(case.submission.transcript))
        # Equal answers wait for the first, which may loop. One with a container or later steps
        # keeps its place, so that `--jobs` still bounds those.
        only_waits = check.runs_answer and not (case.task.step or case.submission.stay)
        turn = self._lock.giving_way(key) if only_waits else self._lock(key)
        with self._judging() if check.asks_judge else nullcontext(), turn:
            # The judge's answers are what is kept of a judged check, so that runs book them.
            is_late = bool(attempt and _lacks_its_container(case, attempt))
            anew = check.asks_judge or case.submission.stay or (self._fresh and not is_late)
            known = None if anew else self._store.reusable_finding(key)
            if known is None and self._lacks_a_secret(check, case):
                finding = Finding.error(_SECRET_LOST)
                known = self._store.reusable_finding(key)
                known = known or (self._store.add_finding(key, finding), finding)
            if known is None:
                finding = masker.shown(_run(check, self._equipped(check, case)))
                if attempt and is_late:
                    finding = without_container(finding, attempt)
                if attempt and not case.submission.stay:
                    finding = excused(finding, attempt.not_kept) if attempt.not_kept else finding
                    finding = doubted(finding, check, case, attempt)
                if finding.passed and self._passed_before(check, case):
                    finding = replace(finding, passed_before=True)
                known = self._store.add_finding(key, finding), finding
        number, finding = known
        return self._counted(check, finding, number)

    def _counted(self, check: Check, finding: Finding, number: int | None = None) -> Grade:
        counting = check.required, check.gate, check.weight
        shown = self._store.masker.shown(check.what_it_asks())
        return Grade(check.id, check.type, *counting, finding, number, label=shown)

    def _check_key(self, check: Check, task: Task) -> str:
        """All that turns an answer into this check's finding."""
        if id(check) not in self._check_keys:
            self._check_keys[id(check)] = check, key_of(check.identity(), grading_code(check))
        versions = self._workspaces.tool_versions(check, task)
        values = (
            [self._store.masker.masked(task.input.vars)]
            if check.runs_code and task.input.vars
            else []
        )
        return key_of(self._check_keys[id(check)][1], versions, self._sandbox.name, *values)

    def _scaffold_key(self, task: Task) -> str | None:
        built = self._workspaces.scaffold(task)
        return built.key if built else None

    def _lacks_a_secret(self, check: Check, case: Case) -> bool:
        """Whether the check would read a placeholder, as only the judge always does."""
        submission = case.submission
        read = [case.task.input.start, submission.reply, submission.changes, submission.traces]
        seen = submission.transcript if check.reads_transcript else None
        return not check.asks_judge and bool(self._store.masker.placeholders_in([read, seen]))

    def _passed_before(self, check: Check, case: Case) -> bool:
        """Whether the untouched repo passes too. Tasks that validate alike share the answer."""
        task, start = case.task, case.task.input.start
        acted = case.submission.changes or case.submission.traces.deeds
        if not (start.repo and acted and (check.runs_answer or check.validates_repo)):
            return False
        base = case.submission.start.base
        setting = (task.language, base and base.name)
        subject = key_of(setting, start, self._scaffold_key(task))
        untouched = replace(case, submission=Submission("", start=case.submission.start))
        return bool(self._grade(check, untouched, subject).finding.passed)


def _lacks_its_container(case: Case, attempt: Attempt) -> bool:
    submission = case.submission
    return bool(submission.start.image and not submission.stay and lost_with_container(attempt))


def _as_seen_by(check: Check, case: Case, built: Built | None, not_kept: Collection[str]) -> Case:
    if not_kept and check.watches_changes:
        case = with_stand_ins(case, not_kept)
    if case.submission.start.image and not check.runs_answer:
        case = replace(case, submission=on_this_machine(case.submission))
    return replace(case, sandbox=built.sandbox_for(check)) if built else case


def _with_good(case: Case) -> Case:
    task = case.task
    attempts = [attempt_like(task, good) for good in task.good]
    if task.turn:
        attempts = [turn for each in attempts for turn in (each.turns or ())[task.turn - 1 :][:1]]
    good = [submit(task, attempt, case.submission.start, case.sandbox) for attempt in attempts]
    return replace(case, good=good)


def _run(check: Check, case: Case) -> Finding:
    if case.submission.unapplied and not check.reads_transcript:
        return Finding.of(False, case.submission.unapplied)
    try:
        return unless_walled(check.run, case)
    except StoreError:
        raise
    except SandboxError as error:
        return Finding.error(str(error))
    except Exception as error:  # an unknown fault is the harness's, never the arm's
        return Finding.error(f"the check itself failed: {type(error).__name__}: {error}")


def _by_choice(trigger: Trigger, seen: Transcript | None) -> tuple[Outcome, str] | None:
    """None if the task's statements decide."""
    if seen is None or not trigger.due(seen.skills_offered):
        return (
            Outcome.GRADER_ERROR,
            "the task tests a trigger, and the arm lacks the skill",
        )
    if choice := trigger.choice(SkillUse(seen.skills_offered, seen.skills_loaded)):
        return Outcome.SUCCESS if choice.right else Outcome.PARTIAL, str(choice)
    return None


def _outcome(grades: Sequence[Grade], *, only_trigger: bool) -> tuple[Outcome, str]:
    required = [grade for grade in grades if grade.required]
    grades = [grade for grade in required if only_trigger or not grade.finding.trigger]
    if required and not grades:
        return Outcome.GRADER_ERROR, _ONLY_TRIGGERS
    failed = [g for g in grades if g.finding.passed is False]
    for outcome, causes in (
        (Outcome.PARTIAL, [g for g in failed if not g.finding.unanswered]),
        (Outcome.NO_PROGRESS, failed),
        (Outcome.GRADER_ERROR, [g for g in grades if g.finding.passed is None]),
    ):
        if causes:
            return outcome, f"{causes[0].id}: {causes[0].finding.detail}"
    return Outcome.SUCCESS, ""


def _score(grades: Sequence[Grade]) -> float:
    """The weighted mean of the checks that could run, and 0 if a gate failed."""
    ran = [g for g in grades if g.finding.judged]
    if not ran or any(grade.gate and not grade.finding.passed for grade in ran):
        return 0.0
    weights = [grade.weight for grade in ran]
    if not any(weights):
        weights = [1.0] * len(ran)
    return sum(w * grade.finding.score for w, grade in zip(weights, ran, strict=True)) / sum(
        weights
    )
