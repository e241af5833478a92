"""Asking a server again through passing faults, for every arm that sends a request."""

import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from fairtrial.arms.faults import Fault
from fairtrial.core.attempt import Attempt, Patience, Usage
from fairtrial.core.errors import Cancelled
from fairtrial.core.pacing import Flight, Lane

_LONGEST_WAIT = 300.0
_SHORTEST_WAIT_SHOWN = 1.0
_POLL_SECONDS = 0.1
_OVERLOADED = (503, 529)
_ADDED_UP = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")


class Retrier:
    """Safe to use from several threads. `advice` says what to do about a fault, if it knows."""

    def __init__(self, retries: int, advice: Callable[[Fault], str | None]) -> None:
        self._retries = retries
        self._advice = advice
        self._wait_shown_until = 0.0

    def ask(
        self,
        one_try: Callable[[Flight | None], tuple[Attempt, Fault | None]],
        whom: str,
        patience: Patience,
        cancelled: Callable[[], bool],
        lane: Lane | None = None,
    ) -> Attempt:
        """The last try's attempt, and so its seconds alone, with the usage of all."""
        log: list[str] = []
        paid: list[Usage] = []
        tries, attempt = 0, Attempt("")
        fault: Fault | None

        def impatient() -> str | None:
            if cancelled():
                raise Cancelled
            return patience.run_out()

        while True:
            with lane.flight(impatient) if lane else nullcontext() as flight:
                if lane and not flight:
                    detail = f"the wait for a busy server was ended by {patience.run_out()}"
                    attempt, fault = replace(attempt, usage=Usage()), Fault(detail)
                else:
                    attempt, fault = one_try(flight)
                excused = _told(lane, flight, attempt, fault) if lane and flight else None
            paid.append(attempt.usage)
            if fault:
                log.append(f"try {len(paid)}: {fault.detail}\n")
                tries += excused is None
                wait = fault.wait(tries) if excused is None else excused
                goes_on = fault.passing and tries <= self._retries and wait <= _LONGEST_WAIT
                remark = (
                    self._wait_out(fault, wait, whom, patience, cancelled)
                    if goes_on or excused is not None
                    else self._remark(fault, len(paid))
                )
                if remark is None:
                    continue
                detail = fault.detail + remark
                attempt = replace(attempt, failure=fault.outcome, detail=detail, fatal=fault.fatal)
            return replace(attempt, usage=_total(paid), stderr="".join(log))

    def _wait_out(
        self,
        fault: Fault,
        wait: float,
        whom: str,
        patience: Patience,
        cancelled: Callable[[], bool],
    ) -> str | None:
        """None once it is time for another try. If there is to be none, what to add to `detail`."""
        until = (now := time.monotonic()) + wait
        # Requests that wait side by side are told of once.
        if wait >= _SHORTEST_WAIT_SHOWN and now >= self._wait_shown_until:
            self._wait_shown_until = until
            seconds = fault.retry_after or wait
            why = f"HTTP {fault.status}" if fault.status else "no usable reply"
            patience.tell(f"waiting {seconds:.0f} s to ask {whom} again ({why})")
        while (left := until - time.monotonic()) > 0:
            if cancelled():
                raise Cancelled
            if limit := patience.run_out():
                return f"; the wait of {fault.retry_after or wait:.0f} s was ended by {limit}"
            time.sleep(min(left, _POLL_SECONDS))
        return None

    def _remark(self, fault: Fault, tries: int) -> str:
        if advice := self._advice(fault):
            return f"; {advice}"
        if fault.retry_after is not None and fault.retry_after > _LONGEST_WAIT:
            return f"; the server asks for a wait of {fault.retry_after:.0f} s"
        return f"; gave up after {tries} tries" if tries > 1 else ""


def _told(lane: Lane, flight: Flight, attempt: Attempt, fault: Fault | None) -> float | None:
    """Tell the lane how a try ended.

    Returns the seconds to wait if the fault came of sending too much, and so uses up no retry.
    """
    if fault is None:
        lane.answered(flight, attempt.seconds)
    elif fault.timed_out:
        return 0.0 if lane.timed_out(flight) else None
    elif fault.passing and fault.status in _OVERLOADED:
        lane.overloaded(flight)
    elif fault.passing and fault.status == 429 and (fault.retry_after or 0) <= _LONGEST_WAIT:
        asked = fault.retry_after is not None
        return lane.refused(flight, lambda waits: fault.wait(1 if asked else waits))
    return None


def _total(tries: Sequence[Usage]) -> Usage:
    """A try that broke off may have been billed too."""
    billed = [usage for usage in tries if usage.output_tokens is not None or usage.cost]
    if len(billed) < 2:
        return (billed or tries)[-1]
    sums: dict[str, Any] = {name: sum(getattr(u, name) or 0 for u in billed) for name in _ADDED_UP}
    costs = [usage.cost for usage in billed if usage.cost is not None]
    return replace(billed[-1], **sums, cost=sum(costs) if len(costs) == len(billed) else None)
