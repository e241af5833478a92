"""Money set aside under `max_cost` for chat requests whose cost is not yet known."""

import math
import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from fairtrial.arms.model import ModelArm
from fairtrial.core.pacing import Gate, Impatience
from fairtrial.core.task import TaskInput
from fairtrial.suite.prices import REQUEST, Prices

# Without `max_tokens`, a reply may be far longer than any so far.
_MARGIN = 3
_BYTES_PER_TOKEN = 2


@dataclass(frozen=True, slots=True, eq=False)
class Order:
    """What is known of an attempt before it is made."""

    payer: Hashable
    size: int = 1
    bound: float | None = None
    """The most that it can cost, if its reply has a limit."""


def order_for(payer: str, arm: ModelArm, given: TaskInput, prices: Prices) -> Order:
    turns = given.turns or ()
    texts = [arm.system_for(given), arm.prompts.fill(given).prompt, *turns]
    size = sum(len(text.encode(errors="replace")) for text in texts)
    size += sum(len(file.data) for file in given.start.files.values())
    size = max(size, 1) * (1 + len(turns))
    if not (arm.max_tokens and (price := prices.of(arm.info))):
        return Order(payer, size)
    output = arm.max_tokens * (1 + len(turns))
    sent = size / _BYTES_PER_TOKEN + output * len(turns) / 2
    bound = sent * max(price["input"], price["cache_write"]) + output * price["output"]
    return Order(payer, size, (bound + price.get(REQUEST, 0)) / 1e6)


class Reserves:
    """An order waits while those under way could use up what is `left`.

    One whose payer has no known cost could use up anything, so the first goes alone.
    """

    def __init__(self, left: Callable[[], float]) -> None:
        self._left = left
        self._mutex = threading.Lock()
        self._dearest: dict[Hashable, tuple[float, int]] = {}
        self._requests: list[Order] = []
        self._promises: list[Order] = []
        self._cells = Gate(lambda _: self._leaves_room(self._requests + self._promises))
        # The judge's requests are what was promised, so they must not wait for a promise.
        self._questions = Gate(lambda _: self._leaves_room(self._requests))

    @contextmanager
    def for_cell(
        self, order: Order, rulings: int, impatient: Impatience
    ) -> Iterator[Callable[[], None]]:
        """Also keeps enough for so many requests to the judge, so that a paid answer is graded.

        Yields what to call once the attempt itself is paid for.
        """
        promises = [Order("judge") for _ in range(rulings)]

        def hold() -> None:
            self._requests.append(order)
            self._promises.extend(promises)

        try:
            with self._cells.passed(impatient, hold):
                yield lambda: self._drop(order)
        finally:
            if promises:
                self.learn(promises[0], 0.0)  # lest a judge that is never asked keep cells apart
            self._drop(order, *promises)

    @contextmanager
    def for_question(self, order: Order, impatient: Impatience) -> Iterator[None]:
        try:
            with self._questions.passed(impatient, lambda: self._requests.append(order)):
                yield
        finally:
            self._drop(order)

    def learn(self, order: Order, cost: float | None) -> None:
        if cost is not None:
            with self._mutex:
                known = self._dearest.get(order.payer, (cost, order.size))
                self._dearest[order.payer] = max(known, (cost, order.size))

    def _drop(self, *orders: Order) -> None:
        with self._mutex:
            for held in (self._requests, self._promises):
                for order in orders:
                    if order in held:
                        held.remove(order)
        self._cells.wake()
        self._questions.wake()

    def _leaves_room(self, orders: list[Order]) -> bool:
        orders = list(orders)
        return not orders or sum(map(self._most, orders)) < self._left() - 1e-9

    def _most(self, order: Order) -> float:
        if order.payer not in self._dearest:
            return math.inf
        cost, size = self._dearest[order.payer]
        if order.bound is not None:
            return max(order.bound, cost)  # a server may state a higher cost than the price gives
        return _MARGIN * cost * max(order.size / size, 1)
