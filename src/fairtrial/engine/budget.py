"""The limits of one command. Once one is reached, nothing new is dispatched."""

import threading
import time
from dataclasses import dataclass
from itertools import takewhile

from fairtrial.core.attempt import Attempt
from fairtrial.engine.reserves import Reserves
from fairtrial.suite.schema import LimitSettings


@dataclass(frozen=True, slots=True)
class Spending:
    """How far a budget has come, for a campaign that goes on in another process."""

    dispatched: int = 0
    spent: float = 0.0
    failures_in_a_row: int = 0
    reached: str | None = None


class Budget:
    def __init__(self, limits: LimitSettings) -> None:
        self._limits = limits
        self._began = time.monotonic()
        self._mutex = threading.Lock()
        self._dispatched = 0
        self._spent = 0.0
        self._unpriced: str | None = None
        self._failed: list[bool | None] = []
        """For each ticket, whether its cell failed; None while it is under way."""
        self._unused: set[int] = set()
        self.reserves = Reserves(lambda: (limits.max_cost or 0) - self._spent)
        self._reached: str | None = None
        self.stop_reason: str | None = None
        """Set once a limit has held work back, not merely been met by the last cell."""

    def spending(self) -> Spending:
        with self._mutex:
            reached = self._reached or self._limit_reached()
            in_a_row = self._failures(range(len(self._failed) - 1, -1, -1))
            return Spending(self._dispatched, self._spent, in_a_row, reached)

    def carry_on(self, earlier: Spending, seconds: float) -> None:
        """Count from a start that was so many seconds ago."""
        with self._mutex:
            self._began = time.monotonic() - seconds
            self._dispatched += earlier.dispatched
            self._spent += earlier.spent
            self._failed += [True] * earlier.failures_in_a_row
            self._reached = earlier.reached

    def admit(self) -> bool:
        with self._mutex:
            self._reached = self._reached or self._limit_reached()
            if self._reached:
                self.stop_reason = self.stop_reason or self._reached
                return False
            self._dispatched += 1
            return True

    @property
    def is_used_up(self) -> bool:
        """Whether `admit` would refuse, so that there is nothing to wait for."""
        with self._mutex:
            return bool(self._reached or self._limit_reached())

    @property
    def caps_cost(self) -> bool:
        return self._limits.max_cost is not None

    def bars_questions(self) -> str | None:
        """Why the writer or the judge may not be asked. The limits on cells do not hold it back."""
        with self._mutex:
            return self._unpriced or self._spent_up()

    def out_of_time(self) -> str | None:
        """For work that is waiting: names `max_duration` once it has passed, and stops the run."""
        with self._mutex:
            if reason := self._time_up():
                self._reached = self._reached or reason
                self.stop_reason = self.stop_reason or reason
            return reason and "max_duration"

    def spend(self, arm: str, attempt: Attempt, *, by_command: bool = False) -> None:
        """A command may have spent money however it ended, if it ran."""
        with self._mutex:
            self._spent += attempt.usage.cost or 0.0
            if attempt.fatal:
                self._reached = self.stop_reason = f"arm '{arm}' cannot go on: {attempt.detail}"
            owes_a_cost = attempt.failure is None or (by_command and attempt.seconds > 0)
            if owes_a_cost and attempt.usage.cost is None and self._limits.max_cost is not None:
                self._unpriced = (
                    f"max_cost cannot be kept, as arm '{arm}' reports no cost. A command gives one"
                    " in $FAIRTRIAL_USAGE_FILE, and a function returns it under `cost`; an http"
                    " arm names its path in `cost`"
                )
                self._reached = self._reached or self._unpriced

    def ticket(self) -> int:
        """A cell's place in the row that the breaker reads, which `count` must be given.

        The row is in the order of starting. Failures often come back sooner than answers, so in
        the order of ending a few among many cells in flight would stand side by side.
        """
        with self._mutex:
            self._failed.append(None)
            return len(self._failed) - 1

    def count(self, ticket: int, failed: bool | None) -> None:
        """`failed` is None if the cell was not dispatched after all."""
        with self._mutex:
            if failed is None:
                self._unused.add(ticket)
            self._failed[ticket] = failed
            if failed is False or self._reached:
                return
            before, after = range(ticket, -1, -1), range(ticket + 1, len(self._failed))
            in_a_row = self._failures(before) + self._failures(after)
            if in_a_row >= self._limits.consecutive_failures:
                self._reached = f"consecutive_failures: {in_a_row} cells in a row failed"

    def _failures(self, tickets: range) -> int:
        """How many of the first of these failed."""
        used = (self._failed[ticket] for ticket in tickets if ticket not in self._unused)
        return sum(1 for _ in takewhile(bool, used))

    def _limit_reached(self) -> str | None:
        limits = self._limits
        if limits.max_cells is not None and self._dispatched >= limits.max_cells:
            return f"max_cells: {self._dispatched} cells were dispatched"
        return self._spent_up()

    def _spent_up(self) -> str | None:
        limits = self._limits
        # Sums of cents fall just short in binary, which would let one more call through.
        if limits.max_cost is not None and self._spent >= limits.max_cost - 1e-9:
            return f"max_cost: ${self._spent:.2f} was spent of ${limits.max_cost:.2f}"
        return self._time_up()

    def _time_up(self) -> str | None:
        limits = self._limits
        if limits.max_duration and time.monotonic() - self._began >= limits.max_duration:
            return f"max_duration: {limits.max_duration:g} s have passed"
        return None
