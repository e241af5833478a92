"""From the store to the report object."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from fairtrial.core.audit import HELD_OUT
from fairtrial.core.outcome import Verdict
from fairtrial.core.rows import moved_rows, renumbered_cells, renumbered_run
from fairtrial.core.run import Cell, Notice, Run, Slot, pairs_of
from fairtrial.reporting.across_runs import (
    Evidence,
    change_notices,
    changed_tasks,
    gather,
    with_comparisons,
)
from fairtrial.reporting.arms import (
    index_tags,
    rank_arms,
    stages_lost_at,
    summarise_arm,
    telling_tags,
)
from fairtrial.reporting.by_skill import judge_skills
from fairtrial.reporting.clusters import cluster_failures, labeller
from fairtrial.reporting.comparisons import compare_arms, reaches
from fairtrial.reporting.coverage import coverage_notices, measure
from fairtrial.reporting.delta import Imported, compare_runs, previous_campaign, renamed_arms
from fairtrial.reporting.discrimination import (
    blunt_checks,
    saturation,
    summarise_proof,
    unanimous_tasks,
)
from fairtrial.reporting.evidence import blinded
from fairtrial.reporting.exposure import exposure_notices
from fairtrial.reporting.judge import judge_notices, summarise_judge
from fairtrial.reporting.labels import Labelled
from fairtrial.reporting.layout import table
from fairtrial.reporting.matrix import grids, tasks_by_arms
from fairtrial.reporting.model import Delta, Report, RunSummary
from fairtrial.reporting.notices import (
    package_notices,
    prompt_notices,
    substitute_notices,
    token_limit_notices,
)
from fairtrial.reporting.questions import role_notices, summarise_roles
from fairtrial.reporting.risk import share_risk
from fairtrial.reporting.skills import Past, skill_history, skill_notices, summarise_skills
from fairtrial.reporting.slices import Family, index_slices, slice_across, slice_own
from fairtrial.reporting.sound import summarise_sound
from fairtrial.reporting.statements import shared_ids, summarise_statements
from fairtrial.reporting.tallies import Bill, Tally, repriced, tallies
from fairtrial.reporting.time_limits import time_limit_notices
from fairtrial.reporting.triggers import count_triggers
from fairtrial.store import Store
from fairtrial.suite.prices import Prices


def build_report(
    store: Store,
    run: Run,
    against: Run | Imported | None = None,
    by: Sequence[str] = (),
    prices: Prices | None = None,
    *,
    asked: bool = False,
    show_holdout: bool = False,
) -> Report:
    """`by` names the tags to draw in full. `prices` replace the stored ones.

    `asked` says that the user chose `against`, so that gates read the lifts against it.
    The report has no words of a holdout attempt, unless the caller has recorded a look at them.
    """
    plan = run.plan
    tags = index_tags(plan, by)
    cells = store.cells(run)
    cells, repricing = repriced(cells, plan, prices) if prices else (cells, [])
    graded = [cell for cell in cells if cell.graded]
    by_arm = tallies(cells, plan)
    past = Past(store, run, by_arm)
    notices: list[Notice] = []
    label = labeller(cells, plan)
    stages = stages_lost_at(cells)
    measured = measure(by_arm, plan)
    notices += coverage_notices(measured)
    shared = shared_ids(graded)
    arms = {n: summarise_arm(by_arm[n], tags, stages, measured[n], shared) for n in plan.arms}
    delta, evidence = None, Evidence({}, [])
    if earlier := against or previous_campaign(store, run):
        since_then = _Since(store, run, by_arm, past, label)
        earlier, delta, evidence, told = since_then.compare(earlier, named=bool(against))
        delta = replace(delta, asked=asked)
        notices += told
    scored = isinstance(earlier, Run)
    across = {arm: sides for arm, sides in evidence.by_arm.items() if sides and asked}
    index = index_slices(plan)
    slices = Family(
        {pair: slice_own(*pair, by_arm, index) for pair in pairs_of(plan.arms)},
        {arm: slice_across(*sides, index, scored=scored) for arm, sides in across.items()},
    )
    risks = share_risk(by_arm, plan, across.values(), slices)
    comparisons, caveats = compare_arms(by_arm, plan, risks.own)
    notices = caveats + notices
    if delta:
        delta = with_comparisons(delta, evidence, risks.since, scored=scored)
        notices += change_notices(delta)
    comparisons, since = slices.add(comparisons, delta.comparisons if delta else (), risks.slices)
    labelled = Labelled(store, run, *([earlier] if asked and isinstance(earlier, Run) else []))
    arms = {name: replace(arm, corrected=labelled.rate(by_arm[name])) for name, arm in arms.items()}
    comparisons = [labelled.with_lift(p, by_arm[p.arm], by_arm[p.baseline]) for p in comparisons]
    since = [labelled.with_lift(p, *across[p.arm]) if p.arm in across else p for p in since]
    delta = delta and replace(delta, comparisons=since)
    notices += [*saturation(arms, plan), *blunt_checks(graded, shared), *repricing]
    notices += [*token_limit_notices(graded, plan), *package_notices(graded)]
    notices += time_limit_notices(graded)
    skill_use = summarise_skills(by_arm, plan)
    triggers = count_triggers(cells, plan)
    notices += skill_notices(skill_use, triggers, comparisons, by_arm)
    questions = store.questions(run)
    roles = summarise_roles(questions)
    notices += substitute_notices(by_arm, questions, plan)
    judge = summarise_judge(store, plan, labelled.summary(by_arm))
    notices += [*role_notices(roles), *judge_notices(judge), *_not_kept(store, run)]
    matrix = grids(by_arm, plan)
    shown = graded if show_holdout else blinded(graded, plan)
    return Report(
        run=summarise_run(run, cells),
        arms=arms,
        comparisons=comparisons,
        reach=reaches(by_arm, arms, plan),
        clusters=cluster_failures(shown, label, plan),
        delta=delta,
        warnings=[*exposure_notices(store, run), *_doubts(run, shown), *notices, *plan.notices],
        cells=shown,
        plan=plan,
        ranking=rank_arms(arms),
        funnel_stages=stages,
        tags=list(dict.fromkeys(by)) or telling_tags(tags),
        tags_chosen=bool(by),
        proof=summarise_proof(plan),
        sound_tasks=summarise_sound(by_arm, plan, risks.own, labelled),
        unanimous=unanimous_tasks(by_arm, plan),
        statements=summarise_statements(graded, plan),
        skill_use=skill_use,
        skills=judge_skills(cells, plan, comparisons, risks.skills),
        triggers=triggers,
        matrix=matrix,
        tasks_by_arms=tasks_by_arms(matrix, plan),
        roles=roles,
        judge=judge,
        skill_history=skill_history(store, run, past, comparisons),
    )


@dataclass(frozen=True, slots=True)
class _Since:
    """Sets a run beside an earlier one."""

    store: Store
    run: Run
    by_arm: Mapping[str, Tally]
    past: Past
    label: Callable[[Slot], str]

    def compare(
        self, earlier: Run | Imported, *, named: bool
    ) -> tuple[Run | Imported, Delta, Evidence, list[Notice]]:
        """The earlier run comes back with its rows numbered as this run's are."""
        if isinstance(earlier, Imported):
            was = tallies(earlier.cells, self.run.plan)
            delta = compare_runs(self.by_arm, earlier.name, was, {}, self.label)
            evidence, notices = gather(self.by_arm, was, delta, []), list(earlier.notices)
        else:
            earlier, delta, evidence = self._with_run(earlier, named=named)
            notices = list(prompt_notices(self.run, earlier))
        if named and not delta.arms:
            message = f"this run and '{earlier.name}' share no counted task under one arm's name"
            notices.append(Notice("nothing_to_compare", message))
        return earlier, delta, evidence, notices

    def _with_run(self, earlier: Run, *, named: bool) -> tuple[Run, Delta, Evidence]:
        plan = self.run.plan
        # Unasked, two names are two arms: `run --arm a` may have come before `run --arm b`.
        renamed = renamed_arms(plan, earlier.plan) if named else {}
        was: Mapping[str, Tally]
        if moved := moved_rows(plan.tasks, earlier.plan.tasks):
            earlier = renumbered_run(earlier, moved)
            was = tallies(renumbered_cells(self.store.cells(earlier), moved), earlier.plan)
        else:
            was = self.past.tallies(earlier)
        delta = compare_runs(self.by_arm, earlier.name, was, renamed, self.label)
        changed = changed_tasks(plan.tasks, earlier.plan.tasks)
        evidence = gather(self.by_arm, was, delta, changed)
        # Unless rows moved, `was` holds only outcomes: enough to tell that nothing was asked anew.
        if evidence.sides and not moved:
            whole = tallies(self.store.cells(earlier), earlier.plan)
            evidence = gather(self.by_arm, whole, delta, changed)
        return earlier, delta, evidence


def summarise_run(run: Run, cells: Sequence[Cell]) -> RunSummary:
    reused = sum(cell.reused for cell in cells)
    return RunSummary(
        name=run.name,
        status=run.status,
        stop_reason=run.stop_reason,
        sandbox=run.plan.sandbox,
        dispatched=sum(cell.attempt_id is not None for cell in cells) - reused,
        reused=reused,
        started=run.started,
        suite=run.plan.suite,
        regrade_of=run.plan.regrade_of,
        sample=run.plan.sample,
        spent=Bill(cells).new_spend(run.plan),
    )


def _not_kept(store: Store, run: Run) -> Iterator[Notice]:
    if found := store.not_kept(run):
        task, what = found[0]
        what = HELD_OUT if run.plan.tasks[task].split == "holdout" else what
        yield Notice(
            "not_kept",
            f"{len(found)} attempt(s) changed more than can be kept, and the checks saw only the"
            f" rest; not kept for {task}: {what}",
        )


_NOT_STOPPED = {
    "landlock": "which files and programs exist, or /dev/shm; code that sets out to can change "
    "your files' modes and, before Linux 7.1, reach your Unix sockets",
    "seatbelt": "which files exist, or the system's services; fairtrial is untested on macOS",
}


def _doubts(run: Run, cells: Sequence[Cell]) -> Iterator[Notice]:
    if run.plan.sandbox == "none":
        message = "no sandbox was used, so arms and answers could reach the checks and your files"
        yield Notice("no_sandbox", message)
    if left_open := _NOT_STOPPED.get(run.plan.sandbox):
        message = f"jobs were confined by {run.plan.sandbox}, which does not hide {left_open}"
        yield Notice("weaker_sandbox", message)
    if second_tries := sum(cell.second_try for cell in cells):
        message = f"{second_tries} cell(s) are second tries of failures, which flatters the rates"
        yield Notice("second_tries", message)
    tampered = [
        (cell.slot.task, grade.finding.tampering[0])
        for cell in cells
        for grade in (cell.graded.grades if cell.graded else ())
        if grade.finding.tampering
    ]
    if tampered:
        task, what = tampered[0]
        message = f"{len(tampered)} answer(s) tampered with the tests; {task}: {what}"
        yield Notice("tampering", message)


def history(store: Store) -> list[dict[str, Any]]:
    rows = []
    for run in store.runs():
        cells = store.cells(run)
        correct = sum(cell.verdict is Verdict.CORRECT for cell in cells)
        counts = {"cells": len(cells), "correct": correct}
        rows.append({"number": run.number, **asdict(summarise_run(run, cells)), **counts})
    return rows


def history_text(rows: list[dict[str, Any]]) -> str:
    columns = ["number", "name", "started", "status", "cells", "reused", "correct"]
    body = [[str(row[column]) for column in columns] for row in rows]
    return "\n".join(table([["#", *columns[1:]], *body], left=4))
