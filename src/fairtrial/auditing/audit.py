"""Audits many tasks at once, and keeps each one's result by key."""

import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from typing import Any

from fairtrial.auditing.examination import examine
from fairtrial.auditing.judging import JudgeAudit
from fairtrial.auditing.model import Audit, AuditOptions, AuditWatcher, MutantTally, TaskAudit
from fairtrial.auditing.probes import Bench
from fairtrial.auditing.skill_wording import SkillWording
from fairtrial.core.audit import HELD_OUT, held_out
from fairtrial.core.errors import InputError, Problem
from fairtrial.core.keys import key_of
from fairtrial.core.protocols import Sandbox
from fairtrial.core.run import Plan, Run
from fairtrial.core.task import Task
from fairtrial.core.threads import for_each
from fairtrial.engine.asking import is_judged
from fairtrial.engine.plan import describe, select_tasks
from fairtrial.engine.scenarios import after_good_steps
from fairtrial.grading.attack_gaps import attack_gaps, kinds_in
from fairtrial.grading.grader import Grader
from fairtrial.grading.proof import keep_faults, task_key
from fairtrial.reporting.layout import counted
from fairtrial.sandbox import capacity, enough_to_fill
from fairtrial.store import Store
from fairtrial.store.codec import get_audit_finding
from fairtrial.suite.loader import Suite
from fairtrial.workspaces.workspaces import Workspaces


def audit_suite(
    suite: Suite, store: Store, sandbox: Sandbox, options: AuditOptions, watcher: AuditWatcher
) -> Audit:
    workspaces = Workspaces(store.folder, sandbox, watcher.building)
    grader = Grader(store, workspaces, fresh=options.fresh)
    chosen = select_tasks(suite, options.tasks)
    checked = [task for task in chosen if not task.only_trigger]
    if chosen and not checked:
        raise InputError(Problem("every task tests only a trigger, so there is no check to audit"))
    tasks = list(after_good_steps(workspaces.with_images(checked), grader.tree))
    workspaces.require_tools(tasks)
    keys = {task.id: task_key(task, grader) for task in tasks}
    memos = {name: key_of("audit", options.mutants, key) for name, key in keys.items()}
    stored = {} if options.fresh else {name: store.memo(key) for name, key in memos.items()}
    results = {name: _restored(memo) for name, memo in stored.items() if memo}
    watcher.began(len(tasks), len(results))
    jobs = options.jobs or enough_to_fill(sandbox)
    mutex = threading.Lock()

    def work(task: Task) -> None:
        result = examine(task, bench, options.mutants)
        # What kept a check from running may be mended without any change to the suite.
        if not result.not_run:
            keep_faults(store, keys[task.id], result.findings)
            store.keep_memo(memos[task.id], asdict(result))
        with mutex:
            results[task.id] = result
            watcher.finished(task.id, _blinded(result) if task.split == "holdout" else result)

    def abort() -> None:
        pool.shutdown(wait=False, cancel_futures=True)
        sandbox.close()

    with ThreadPoolExecutor(jobs) as pool:
        bench = Bench(grader, workspaces, pool)
        for_each([task for task in tasks if task.id not in results], work, jobs, abort)
    judging = JudgeAudit(suite, store, sandbox, grader, fresh=options.fresh)

    def judge(task: Task) -> None:
        results[task.id] = judging.added_to(results[task.id], task)

    for_each(
        list(filter(is_judged, tasks)), judge, options.jobs or capacity(sandbox), sandbox.close
    )
    wording = SkillWording(suite)
    ordered = {task.id: _completed(results[task.id], task, bench, wording) for task in tasks}
    held = [task for task in tasks if task.split == "holdout"]
    if options.show_holdout:
        seen = {t.id: describe(t) for t in held if ordered[t.id].findings or ordered[t.id].not_run}
        no_run = Run(0, "", "", "complete", None, Plan(suite.name, sandbox.name, {}, seen))
        store.expose(no_run, seen, "shown", "audit --show-holdout")
    else:
        ordered |= {task.id: _blinded(ordered[task.id]) for task in held}
    notes = list(_notes(ordered, options, bench))
    return Audit(suite.name, sandbox.name, ordered, notes, judging.spent)


def _blinded(result: TaskAudit) -> TaskAudit:
    not_run = result.not_run and f"{HELD_OUT}; `fairtrial audit --show-holdout` says why"
    return replace(result, findings=list(map(held_out, result.findings)), not_run=not_run)


def _restored(memo: Mapping[str, Any]) -> TaskAudit:
    findings = [get_audit_finding(found) for found in memo["findings"]]
    tally, spared = MutantTally(**memo["mutants"]), memo["not_attacked"]
    return TaskAudit(findings, tally, memo["probes"], reused=True, not_attacked=spared)


def _completed(result: TaskAudit, task: Task, bench: Bench, wording: SkillWording) -> TaskAudit:
    """With the findings that are never stored, as they depend on more than the task."""
    gaps = attack_gaps(task, confined=bench.confined)
    findings = [*result.findings, *wording.findings(task), *(gap.finding(task) for gap in gaps)]
    return replace(result, findings=findings, not_attacked=kinds_in(gaps, result.not_attacked))


def _notes(results: Mapping[str, TaskAudit], options: AuditOptions, bench: Bench) -> Iterator[str]:
    if not bench.confined:
        yield "without a sandbox, no mutant was tried, nor any cheat on a task that runs code"
    elif options.mutants == 0:
        yield "no mutant was tried, as asked"
    if untried := [task.mutants.untried for task in results.values() if task.mutants.untried]:
        yield (
            f"the cap left out {counted(sum(untried), 'mutant')} in"
            f" {counted(len(untried), 'task')}; raise it with --mutants N"
        )
