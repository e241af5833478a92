"""The steps of a scenario, for one arm and repeat, are a chain: each waits for the one before."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from fairtrial.core.attempt import Attempt
from fairtrial.core.keys import key_of
from fairtrial.core.outcome import Outcome, Verdict
from fairtrial.engine.orders import Order, attempt_key
from fairtrial.grading.steps import following
from fairtrial.store import Store

Answers = Mapping[str | None, Attempt]


def chains(orders: Sequence[Order]) -> list[list[Order]]:
    """An ordinary task's order is a chain of one."""
    found: dict[object, list[Order]] = {}
    for order in orders:
        task, slot = order.task, order.slot
        chain = (task.repo, task.scenario, slot.arm, slot.repeat) if task.scenario else slot
        found.setdefault(chain, []).append(order)
    return list(found.values())


def continued(order: Order, answers: Answers, store: Store) -> Order:
    """The order with its real input and key. A stored attempt stands only if it had that input."""
    if order.arm is None or not order.task.earlier:
        return order
    task = following(order.task, answers)
    stored = order.stored
    if stored is not None and key_of(store.attempt(stored).input) != key_of(task.input):
        stored = None
    key = attempt_key(task, order.arm, order.slot.repeat)
    return replace(order, task=task, key=key, stored=stored)


def with_stored(orders: Sequence[Order], store: Store, after: int) -> list[Order]:
    """Each with the attempt that it may reuse. A chain has none past its first gap.

    Attempts up to the id `after` are too old to reuse.
    """
    found = {o.slot: o for chain in chains(orders) for o in _stored(chain, store, after)}
    return [found.get(order.slot) or replace(order, fresh=after > 0) for order in orders]


def _stored(chain: Sequence[Order], store: Store, after: int) -> Iterator[Order]:
    answers: dict[str | None, Attempt] = {}
    for order in (order for order in chain if order.arm):
        key = continued(order, answers, store).key
        number = store.reusable_attempt(key)
        if number is None or number <= after:
            yield replace(order, key=key, fresh=number is not None)
            return
        yield replace(order, key=key, stored=number)
        if order is not chain[-1]:
            answers[order.task.step] = store.attempt(number).attempt


def cut_short(order: Order, answers: Answers) -> Attempt | None:
    """After a step that was not the arm's fault, the later ones would not be a fair test."""
    for step, attempt in answers.items():
        if attempt.failure and attempt.failure.verdict is Verdict.EXCLUDED:
            detail = f"not dispatched, as step '{step}' ended in {attempt.failure}"
            return Attempt(order.task.input.prompt, failure=Outcome.SETUP_FAILURE, detail=detail)
    return None
