"""All that one cell waits for and holds, from before its dispatch until it is graded.

It takes them in this order, so that no two cells wait for each other: its arm's window, money,
a place at the server, a core. It gives up the core while it waits for a chat judge.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Self

from fairtrial.arms.model import ModelArm
from fairtrial.core.errors import Cancelled
from fairtrial.core.outcome import Outcome
from fairtrial.core.protocols import Arm
from fairtrial.engine.asking import DispatchContext
from fairtrial.engine.cells import PlannedCell
from fairtrial.engine.crowd import Crowd, NoCrowd, computes, prepares
from fairtrial.engine.reserves import Order, order_for


class Passage:
    def __init__(
        self,
        planned: PlannedCell,
        crowd: Crowd | NoCrowd,
        means: DispatchContext,
        judge: Arm | None,
    ) -> None:
        self.seat = crowd.seat()
        self._planned = planned
        self._crowd = crowd
        self._means = means
        self._judge = judge
        self._ticket: int | None = None
        self._order: Order | None = None
        self._until_paid, self._until_graded = ExitStack(), ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._count(None)
        self._until_paid.close()
        self.seat.leave()
        self._until_graded.close()

    def admit(self) -> bool:
        """Waits for its turn, and then asks the limits, which may have been reached meanwhile."""
        budget, arm = self._means.budget, self._planned.arm
        self._ticket = budget.ticket()
        self._until_graded.enter_context(self._crowd.window(self._planned))
        if not isinstance(arm, ModelArm):
            self.seat.take()
            return budget.admit()
        if budget.caps_cost:
            self._reserve(arm)
        if lanes := self._means.patience.lanes:
            self._until_paid.enter_context(lanes.to(arm.endpoint).place(self._impatient))
        return budget.admit()

    @contextmanager
    def preparing(self) -> Iterator[None]:
        """While its workspace is made."""
        if prepares(self._planned.task):
            self.seat.take()
        try:
            yield
        finally:
            if isinstance(self._planned.arm, ModelArm):
                self.seat.leave()

    def paid(self, cost: float | None) -> None:
        if self._order:
            self._means.budget.reserves.learn(self._order, cost)
        self._until_paid.close()

    def before_grading(self) -> None:
        if isinstance(self._crowd, Crowd) and computes(self._planned.task, self._judge):
            self.seat.take()

    def graded(self, outcome: Outcome) -> None:
        failed = outcome.feeds_breaker(in_repo=self._planned.task.repo is not None)
        if self._ticket is not None and not failed:
            self._crowd.went_well(self._planned.slot)
        self._count(failed)

    def _count(self, failed: bool | None) -> None:
        ticket, self._ticket = self._ticket, None
        if ticket is not None:
            self._means.budget.count(ticket, failed)

    def _reserve(self, arm: ModelArm) -> None:
        task, means = self._planned.task, self._means
        self._order = order_for(f"arm {self._planned.slot.arm}", arm, task.input, means.prices)
        rulings = {name for check in task.checks for name in check.judge_requests()}
        held = means.budget.reserves.for_cell(
            self._order, len(rulings) if self._judge else 0, self._impatient
        )
        self._until_paid.callback(self._until_graded.enter_context(held))

    def _impatient(self) -> bool:
        if self._means.sandbox.closed:
            raise Cancelled
        return self._means.budget.is_used_up
