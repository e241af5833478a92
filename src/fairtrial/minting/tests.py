"""Behavioural tests for tasks whose checks only read the answer's text."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Literal

from fairtrial.auditing.bench import RUNS_THE_ANSWER, Bench
from fairtrial.auditing.model import MutantTally
from fairtrial.checks.tests import Tests
from fairtrial.core.errors import InputError, Problem
from fairtrial.core.parallel import cores, for_each
from fairtrial.core.protocols import Asker, Sandbox
from fairtrial.core.stopping import Stopper
from fairtrial.core.task import Task
from fairtrial.engine.asking import ArmAsker, Means
from fairtrial.engine.budget import Budget
from fairtrial.engine.plan import select_tasks
from fairtrial.grading.grader import Grader
from fairtrial.grading.workspaces import SetupFailed
from fairtrial.minting.tests_admission import Ruling, rule_on
from fairtrial.minting.tests_drafting import DIALECTS, draft_in, prompt_for
from fairtrial.store import Store
from fairtrial.suite.loader import Suite

_DRAFTS = 2


@dataclass(frozen=True, slots=True, kw_only=True)
class DraftingOptions:
    tasks: Sequence[str] = ()
    kill: float = 0.8
    """The share of mutants that a draft must kill."""
    jobs: int | None = None
    sandbox: str = "auto"
    stopper: Stopper | None = None


@dataclass(frozen=True, slots=True)
class Drafted:
    task: str
    status: Literal["admitted", "refused", "skipped", "unanswered"]
    reasons: Sequence[str] = ()
    drafts: int = 0
    mutants: MutantTally = field(default_factory=MutantTally)
    files: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class MintedTests:
    tasks: Sequence[Drafted]
    model: str | None
    kill: float
    spent: float
    stopped: str | None

    @property
    def admitted(self) -> list[Drafted]:
        return [each for each in self.tasks if each.status == "admitted"]


def mint_tests(
    suite: Suite, store: Store, sandbox: Sandbox, options: DraftingOptions
) -> MintedTests:
    if suite.writer is None:
        cause = "the suite has no `writer` to draft tests; add one, such as writer: {model: NAME}"
        raise InputError(Problem(cause, suite.path.name, 1))
    if sandbox.name == "none":
        raise InputError(Problem("drafts and mutants run only in a sandbox; see fairtrial doctor"))
    tasks = select_tasks(suite, options.tasks)
    results = {t.id: Drafted(t.id, "skipped", [why]) for t in tasks if (why := _unfit(t))}
    wanted = [task for task in tasks if task.id not in results]
    grader, budget = Grader(store, sandbox), Budget(suite.limits)
    grader.toolbox.require(list(map(_with_tests, wanted)), grader.scaffolds.provides)
    means = Means.of(suite, store, sandbox, budget)
    writer, jobs = ArmAsker("writer", suite.writer, means), options.jobs or cores()

    def work(task: Task) -> None:
        results[task.id] = _draft(task, writer, Bench(grader, sandbox, pool), options.kill)

    with ThreadPoolExecutor(jobs) as pool:
        for_each(wanted, work, jobs, sandbox.close)
    held_back = any(each.status == "unanswered" for each in results.values())
    return MintedTests(
        [results[task.id] for task in tasks],
        suite.writer.info.model,
        options.kill,
        budget.spending().spent,
        budget.bars_questions() if held_back else None,
    )


def _unfit(task: Task) -> str | None:
    if any(c.required and c.type in (*RUNS_THE_ANSWER, "validation") for c in task.checks):
        return "a check already runs its answer"
    if task.split == "holdout":
        return "holdout tasks are never shown to the writer"
    if task.repo or task.scenario:
        return "it is part of a repo matrix or a scenario"
    if task.language not in DIALECTS or not task.answer_file:
        return "it needs an `answer_file` in Python, JavaScript or Elixir"
    return None if task.good else "it needs a `good` answer to prove tests against"


def _with_tests(task: Task) -> Task:
    """The task as it will be, so that a missing toolchain is found before anything is paid."""
    files = {DIALECTS[task.language or ""].test_file: ""}
    return replace(task, checks=[Tests(type="tests", files=files)])


def _draft(task: Task, writer: Asker, bench: Bench, kill: float) -> Drafted:
    try:
        changes = bench.submission(task, task.good[0]).changes
    except SetupFailed as error:
        return Drafted(task.id, "skipped", [str(error)])
    good = {path: file for path, file in changes.items() if file}
    if task.answer_file not in good:
        return Drafted(task.id, "skipped", [f"its good answer does not write {task.answer_file}"])
    dialect, draft, ruling = DIALECTS[task.language or ""], "", Ruling()
    for number in range(1, _DRAFTS + 1):
        answer = writer.ask(prompt_for(task, good, draft, list(map(_steady, ruling.refusals))))
        if answer.failure:
            why = [*ruling.refusals, f"the writer did not answer: {answer.detail}"]
            return Drafted(task.id, "unanswered", why, number - 1)
        written = answer.changes.get(dialect.test_file)
        draft = written.text if written else draft_in(answer.reply, dialect)
        ruling = rule_on(draft, task, good, bench, kill)
        if not ruling.refusals:
            files = {dialect.test_file: draft}
            return Drafted(task.id, "admitted", (), number, ruling.mutants, files)
    return Drafted(task.id, "refused", ruling.refusals, _DRAFTS, ruling.mutants)


def _steady(reason: str) -> str:
    """Short, and without addresses, which would make a rerun pay for a new question."""
    return re.sub(r"\b0x[0-9a-f]{6,}", "0x", reason)[:400]
