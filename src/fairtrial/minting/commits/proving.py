"""The proof of a commit's task: some test fails before and passes after, each time."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass

from fairtrial.checks.repo_baseline import Baseline, unsteady
from fairtrial.checks.repo_runs import CommandRun
from fairtrial.core.outcome import Outcome
from fairtrial.core.task import Task
from fairtrial.core.text import some_of
from fairtrial.grading.grader import Grader
from fairtrial.grading.proof import keep_faults, known_faults, prove, task_key
from fairtrial.minting.commits.model import Cause, Dropped
from fairtrial.store import Store
from fairtrial.workspaces.starting import SetupFailed

_TRIES = 2
_MORE_TRIES = 5
"""Where tests are seen to waver, or cost next to nothing."""
_CHEAP_SECONDS = 0.75
_OF_THE_MACHINE = (Cause.SETUP_FAILED, Cause.CANNOT_RUN)


@dataclass(frozen=True, slots=True)
class Required:
    fail_to_pass: Sequence[str]
    pass_to_pass: Sequence[str] | None
    """None if they are all that pass before and after, which the grader finds by itself."""
    flaky: Sequence[str]
    runs: int


def required_tests(task: Task, grader: Grader, store: Store) -> Required:
    """Raises Dropped. The store keeps the answer, unless the machine may be to blame."""
    key = f"commit:{task_key(task, grader)}"
    if (known := store.memo(key)) is None:
        try:
            known = asdict(_required(task, grader))
        except Dropped as drop:
            if drop.cause in _OF_THE_MACHINE:
                raise
            known = {"cause": drop.cause, "detail": drop.detail}
        store.keep_memo(key, store.masker.shown(known))
    if "cause" in known:
        raise Dropped(Cause(known["cause"]), known["detail"])
    return Required(**store.masker.restored(known))


def confirm(task: Task, grader: Grader, store: Store) -> None:
    """The finished task, put to the proof that a run would make, and kept for that run."""
    key = task_key(task, grader)
    if known_faults(store, key) == []:
        return
    proof = prove(task, grader)
    if proof.not_run:
        raise Dropped(Cause.CANNOT_RUN, proof.not_run[0])
    if proof.findings:
        raise Dropped(Cause.MISGRADED, proof.findings[0].detail)
    if proof.good[0].outcome is not Outcome.SUCCESS:
        raise Dropped(Cause.MISGRADED, proof.good[0].detail)
    keep_faults(store, key, ())


def _required(task: Task, grader: Grader) -> Required:
    try:
        baseline = grader.baseline(task)
    except SetupFailed as error:
        raise Dropped(Cause.SETUP_FAILED, str(error)) from None
    assert baseline is not None
    turning = _turning(baseline)
    before, after = baseline.tried(_TRIES)
    is_cheap = max(run.cpu_seconds for run in (*before, *after)) < _CHEAP_SECONDS
    if is_cheap or unsteady(before) or unsteady(after):
        before, after = baseline.tried(_MORE_TRIES)
    flaky = unsteady(before) | unsteady(after)
    if not (steady := [name for name in turning if name not in flaky]):
        raise Dropped(Cause.FLAKY, some_of(turning, 3))
    staying = None
    if flaky:
        runners, seen = baseline.runners(), {n for run in (*before, *after) for n in run.tests}
        aliases = {name: after[0].aliases(name, runners) for name in seen}
        staying = compacted([name for name in baseline.pass_to_pass if name not in flaky], aliases)
    return Required(steady, staying, sorted(flaky), len(before) + len(after))


def compacted(names: Sequence[str], aliases: Mapping[str, Collection[str]]) -> list[str]:
    """One name for all the cases of a test, where each is listed. `aliases` has every test."""
    meant: dict[str, set[str]] = {}
    for name, own in aliases.items():
        for alias in own:
            meant.setdefault(alias, set()).add(name)
    listed = set(names)
    whole = {a for a, tests in meant.items() if len(tests) > 1 and tests <= listed} - aliases.keys()
    shortest = (
        min((a for a in aliases[name] if a in whole and name.startswith(a)), key=len, default=name)
        for name in names
    )
    return list(dict.fromkeys(shortest))


def _turning(baseline: Baseline) -> list[str]:
    """By one run of each side, and of the first alone if that settles it."""
    before = baseline.before
    if before.unpatched:
        raise Dropped(Cause.MISGRADED, before.unpatched)
    if before.ok and before.having("passed") and not before.having("failed"):
        raise Dropped(Cause.PASSES_BEFORE)
    if (after := baseline.after) is None:
        raise Dropped(Cause.MISGRADED, "its own patch does not apply after the setup")
    if baseline.lacking:
        raise Dropped(Cause.CANNOT_RUN, baseline.lacking)
    if not after.having("passed"):
        unread = after.ok or not (after.runners or before.ok == after.ok)
        raise Dropped(Cause.NO_RESULTS if unread else Cause.CANNOT_RUN, _first_failure(after))
    turning = [
        name
        for name in baseline.fail_to_pass
        if after.status(name) == "passed" and before.status(name) not in ("passed", "skipped")
    ]
    if not turning:
        if after.ok and not after.having("failed"):
            raise Dropped(Cause.PASSES_BEFORE)
        raise Dropped(Cause.FAILS_AFTER, _first_failure(after))
    return turning


def _first_failure(run: CommandRun) -> str:
    failed = (f"{name}: {run.tests[name].detail}" for name in run.having("failed"))
    return next(failed, run.ending)
