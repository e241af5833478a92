"""Questions for an arm that is not on trial: the suite's judge or its writer."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Self

from fairtrial.answers.thinking import without_thinking
from fairtrial.arms.model import ModelArm
from fairtrial.core.attempt import Attempt, Patience, Request
from fairtrial.core.audit import Agreement
from fairtrial.core.errors import Cancelled, FairtrialError
from fairtrial.core.files import Workspace
from fairtrial.core.keys import key_of
from fairtrial.core.outcome import Outcome
from fairtrial.core.pacing import MOST_AT_ONCE, Lanes
from fairtrial.core.prompts import filled
from fairtrial.core.protocols import Arm, Asker, JointAnswer, Sandbox
from fairtrial.core.run import Graded, Notice, Plan, Run
from fairtrial.core.task import Task, TaskInput
from fairtrial.core.text import both_ends
from fairtrial.core.threads import KeyedLock
from fairtrial.engine.budget import Budget
from fairtrial.engine.cells import identity_of
from fairtrial.engine.reserves import Order, order_for
from fairtrial.engine.reuse import answers_after, keep, stored_answer
from fairtrial.engine.secrets import secrets_of
from fairtrial.grading.code_keys import auditing_code, grading_code
from fairtrial.store import Store, StoredAttempt
from fairtrial.suite.loader import Suite
from fairtrial.suite.prices import Prices

_DEFAULT_SECONDS = 600.0
# In a question to the judge, all before this is the same for every answer.
_BEFORE_THE_DATA = "The data is the JSON object below."
# Without it, a judge would credit an answer that leaks a key with having hidden it.
_ON_PLACEHOLDERS = (
    "\n\nEach [masked:...] above was put in afterwards. The original text gave a real secret there,"
    " such as a key or a password, in full. Equal placeholders stand for equal secrets."
)
_ON_IMAGES = (
    "\n\nThe answer's images are attached, in the order of their numbers. They too are material to"
    " judge. A verdict that rests on what one shows needs no evidence. If a verdict depends on an"
    ' image that you cannot see, give "unseen" as that verdict.'
)


@dataclass(frozen=True, slots=True)
class DispatchContext:
    """What an asker shares with the arms of its command."""

    store: Store
    sandbox: Sandbox
    budget: Budget
    prices: Prices
    patience: Patience

    @classmethod
    def of(cls, suite: Suite, store: Store, sandbox: Sandbox, budget: Budget | None = None) -> Self:
        """With the suite's prices and limits, and the secrets of all its arms masked."""
        store.masker.learn(secrets_of(suite))
        budget = budget or Budget(suite.limits)
        patience = Patience(run_out=budget.out_of_time, lanes=Lanes(MOST_AT_ONCE))
        return cls(store, sandbox, budget, Prices(suite.prices), patience)


@dataclass(slots=True)
class ArmAsker:
    """An Asker. What it costs is booked to `run`, if there is one, under `role`."""

    role: str
    arm: Arm
    means: DispatchContext
    run: Run | None = None
    fresh: bool = False
    """Take no answer that was stored before."""
    _reuses_after: int = field(default=0, init=False)
    _images: Sequence[bytes] = field(default=(), init=False)
    _shares_instructions: bool | None = field(default=None, init=False)
    _fatal: list[str] = field(default_factory=list, init=False)  # a list, which twins share
    _same_key: KeyedLock = field(default_factory=KeyedLock, init=False)

    def __post_init__(self) -> None:
        self._reuses_after = answers_after(self.arm, self.means.store, fresh=self.fresh)

    @property
    def takes_several(self) -> bool:
        return takes_several(self.arm)

    @property
    def takes_images(self) -> bool:
        return self.arm.info.kind == "model"

    def with_images(self, images: Sequence[bytes]) -> Self:
        twin = copy(self)
        twin._images = tuple(images)
        return twin

    def asked_often(self, *, same_instructions: bool) -> Self:
        """One that shares all else, and has the provider cache what its questions repeat."""
        twin = copy(self)
        twin._shares_instructions = same_instructions
        return twin

    def ask(self, prompt: str, *, repeat: int = 0) -> Attempt:
        store = self.means.store
        given, key = self._keyed(prompt, repeat)
        with self._same_key(key):
            stored = stored_answer(store, key, self._reuses_after)
            reused = stored is not None
            stored = stored or keep(store, key, given, self._answer(given, repeat))
        return self._booked(stored, reused=reused)

    def ask_together(
        self, prompts: Sequence[str], joined: Callable[[Sequence[int]], str]
    ) -> Sequence[JointAnswer | None]:
        store, after = self.means.store, self._reuses_after
        keys = [self._keyed(prompt)[1] for prompt in prompts]
        answers: list[JointAnswer | None] = [None] * len(keys)
        replies: dict[str, Attempt] = {}
        new = []
        with self._same_key(key_of(keys)):
            for index, key in enumerate(keys):
                request, number, count = store.memo(f"asked with:{key}") or ("", 0, 0)
                if request not in replies and (stored := stored_answer(store, request, after)):
                    replies[request] = self._booked(stored, reused=True)
                if request in replies:
                    answers[index] = JointAnswer(replies[request], number, count)
                elif stored_answer(store, key, after) is None:
                    new.append(index)
            if len(new) > 1:
                prompt = joined(new)
                request = self._keyed(prompt)[1]
                for number, index in enumerate(new, 1):
                    store.keep_memo(f"asked with:{keys[index]}", [request, number, len(new)])
                if (reply := self.ask(prompt)).failure:
                    reply = self.ask(prompt)
                for number, index in enumerate(new, 1):
                    answers[index] = JointAnswer(reply, number, len(new))
        return answers

    def _keyed(self, prompt: str, repeat: int = 0) -> tuple[TaskInput, str]:
        masker = self.means.store.masker
        prompt = masker.shown(prompt) + (_ON_IMAGES if self._images else "")
        given = TaskInput(prompt + _ON_PLACEHOLDERS if masker.placeholders_in(prompt) else prompt)
        identity = identity_of(self.arm, self.role, repeat)
        if (filled := self.arm.filled(given)) is not None:
            identity = [identity, {"filled": filled}]
        return given, key_of("asked", given, identity, repeat, *self._images)

    def _booked(self, stored: StoredAttempt, *, reused: bool) -> Attempt:
        store = self.means.store
        if self.run:
            failure = stored.attempt.detail if stored.attempt.failure else None
            store.book_question(self.run, self.role, stored.id, failure, reused=reused)
        # The judge's quotations are looked for in the answer as it was written.
        return store.masker.restored(stored.attempt) if self.role == "judge" else stored.attempt

    def _answer(self, given: TaskInput, repeat: int) -> Attempt:
        with self._its_turn(given) as order:
            attempt = self._paid_for(given, repeat)
            self.means.budget.reserves.learn(order, attempt.usage.cost)
        return attempt

    @contextmanager
    def _its_turn(self, given: TaskInput) -> Iterator[Order]:
        """Waits until the money and the server have room for a chat request."""
        arm, means, order = self.arm, self.means, Order(self.role)

        def impatient() -> object:
            if means.sandbox.closed:
                raise Cancelled
            return self._fatal or means.budget.bars_questions()

        with ExitStack() as held:
            if isinstance(arm, ModelArm) and means.budget.caps_cost:
                order = order_for(self.role, arm, given, means.prices)
                held.enter_context(means.budget.reserves.for_question(order, impatient))
            if isinstance(arm, ModelArm) and means.patience.lanes:
                held.enter_context(means.patience.lanes.to(arm.endpoint).place(impatient))
            yield order

    def _shared(self, prompt: str) -> str | None:
        """As in a Request."""
        if self._shares_instructions is None or not isinstance(self.arm, ModelArm):
            return None
        if (system := self.arm.prompts.templates.get("system")) and system.names:
            return None
        instructions, found, _ = prompt.partition(_BEFORE_THE_DATA)
        return instructions if found and self._shares_instructions else ""

    def _paid_for(self, given: TaskInput, repeat: int) -> Attempt:
        means = self.means
        if refusal := self._refusal():
            return Attempt(given.prompt, failure=Outcome.SETUP_FAILURE, detail=refusal)
        attempt = self._dispatch(given, repeat)
        means.store.masker.learn(self.arm.secrets)
        attempt = replace(attempt, detail=means.store.masker.shown(attempt.detail))
        attempt = replace(attempt, usage=means.prices.charge_arm(attempt.usage, self.arm.info))
        if attempt.fatal:
            self._fatal[:] = [attempt.detail]
        # A run can do without its writer, but would pay for cells that no judge can grade.
        booked = replace(attempt, fatal=attempt.fatal and self.role == "judge")
        means.budget.spend(self.role, booked, by_command=self.arm.info.states_its_cost)
        if attempt.failure is None and not (attempt.reply.strip() or attempt.changes):
            return replace(attempt, failure=Outcome.TOOL_FAILURE, detail="its reply was empty")
        return attempt

    def _refusal(self) -> str | None:
        info, budget = self.arm.info, self.means.budget
        if self.arm.recorded is not None:
            return None
        if budget.caps_cost and not info.states_its_cost and not self.means.prices.of(info):
            return f"max_cost is set, but no price is known for {info.model}; add it to `prices`"
        return "; ".join(self._fatal or self.arm.obstacles()) or budget.bars_questions()

    def _dispatch(self, given: TaskInput, repeat: int) -> Attempt:
        timeout = float(self.arm.timeout or _DEFAULT_SECONDS)
        request = Request(
            self.role,
            given,
            Workspace(),
            repeat,
            timeout,
            patience=self.means.patience,
            images=self._images,
            shared=self._shared(given.prompt),
        )
        try:
            return self.arm.dispatch(request, self.means.sandbox)
        except Exception as error:  # an unknown fault is the harness's, never the arm's
            known = isinstance(error, FairtrialError)
            detail = str(error) if known else f"fairtrial failed: {error!r}"
            return Attempt(given.prompt, failure=Outcome.SETUP_FAILURE, detail=detail)


def takes_several(judge: Arm) -> bool:
    """A program of the user's was written for one question a request."""
    return judge.info.kind in ("model", "agent")


def is_judged(task: Task) -> bool:
    return any(check.asks_judge for check in task.checks)


def agreement_key(task: Task, judge: Arm) -> str:
    """Where the audit keeps its measure of this judge, on the task as the suite writes it."""
    checks = [(c.id, c.identity(), grading_code(c)) for c in task.checks if c.asks_judge]
    known = (task.id, task.input, task.good, task.bad)
    return "agreement:" + key_of(known, checks, identity_of(judge, "judge", 0), auditing_code())


def with_judge(plan: Plan, suite: Suite, store: Store) -> Plan:
    """A judged task is proven only once the audit has found its judge right."""
    judged = [task for task in suite.tasks if task.id in plan.tasks and is_judged(task)]
    keys = {task.id: agreement_key(task, suite.judge) for task in judged} if suite.judge else {}
    tasks, notices = dict(plan.tasks), list(plan.notices)
    for name in (task.id for task in judged if tasks[task.id].proof == "proven"):
        kept = store.memo(keys[name]) if keys else None
        if not (kept and Agreement(**kept).proves):
            tasks[name] = replace(tasks[name], proof="unproven")
    if judged and suite.judge is None:
        message = (
            f"the judged checks of {len(judged)} task(s), such as '{judged[0].id}', are not run, as"
            " the suite sets no `judge`; set one, and `fairtrial regrade` grades these attempts"
        )
        notices.append(Notice("no_judge", message))
    elif judged and suite.judge and (obstacles := suite.judge.obstacles()):
        notices.append(Notice("no_judge", f"the judge cannot be asked: {'; '.join(obstacles)}"))
    roles = {"judge": suite.judge, "writer": suite.writer}
    infos = {role: arm.info for role, arm in roles.items() if arm}
    return replace(plan, tasks=tasks, notices=notices, agreement_keys=keys, roles=infos)


_LONGEST_TEXT = 4000
_MOST_FILES = 50
_FILES_QUOTED = 4


def analyse(writer: Asker, cell: str, attempt: Attempt, graded: Graded) -> str | None:
    """None if the writer gave none, of which the report warns."""
    # As JSON strings, nothing that the agent wrote can end the quotation.
    record = json.dumps(_record(cell, attempt, graded), indent=1)
    answer = writer.ask(filled(__file__, "analysis_prompt.txt", record=record))
    return None if answer.failure else without_thinking(answer.reply).strip() or None


def _record(cell: str, attempt: Attempt, graded: Graded) -> dict[str, object]:
    changes = sorted(attempt.changes.items())
    return {
        "cell": cell,
        "task": _ends(attempt.prompt),
        "outcome": graded.outcome,
        "detail": _ends(graded.detail),
        "exit_code": attempt.exit_code,
        "signal": attempt.signal,
        "reply": _ends(attempt.reply),
        "stderr": _ends(attempt.stderr),
        "files_changed": len(changes),
        "paths": [path for path, _ in changes[:_MOST_FILES]],
        "new_contents": {path: file and _ends(file.text) for path, file in changes[:_FILES_QUOTED]},
        "checks": [
            {"id": grade.id, "passed": grade.finding.passed, "output": _ends(grade.finding.output)}
            for grade in graded.grades
        ],
    }


def _ends(text: str) -> str:
    return both_ends(text, _LONGEST_TEXT)
