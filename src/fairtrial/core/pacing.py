"""How many requests a server is sent at once, learnt from how it answers."""

import threading
import time
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from fairtrial.core.threads import KeyedLock

MOST_AT_ONCE = 64
_FEW = 4
_POLL_SECONDS = 0.1
# A server that has refused all requests for so long, or after so many waits, is taken to be down.
_LONGEST_REFUSAL, _MOST_WAITS = 90.0, 20
# A reply that takes this many times as long as the first, and over a second, has probably queued.
_QUEUED_FACTOR, _QUEUED_SECONDS = 4, 1.0

Impatience = Callable[[], object]
"""Asked while a thread waits. It ends the wait by returning something true, or by raising."""


class Gate:
    """Lets threads in, in the order of their coming, while `has_room` for those inside."""

    def __init__(self, has_room: Callable[[int], bool]) -> None:
        self._has_room = has_room
        self._mutex = threading.Lock()
        self._waiting: deque[threading.Event] = deque()
        self._inside = 0

    @contextmanager
    def passed(
        self, impatient: Impatience, on_entry: Callable[[], None] = lambda: None
    ) -> Iterator[bool]:
        """Yields False if the wait was given up. `on_entry` runs before the next is let in."""
        entered = self._enter(impatient, on_entry)
        try:
            yield entered
        finally:
            with self._mutex:
                self._inside -= entered
            self.wake()

    def wake(self) -> None:
        """There may be room now."""
        with self._mutex:
            if self._waiting:
                self._waiting[0].set()

    def _enter(self, impatient: Impatience, on_entry: Callable[[], None]) -> bool:
        turn = threading.Event()
        with self._mutex:
            self._waiting.append(turn)
        try:
            while True:
                with self._mutex:
                    turn.clear()
                    if self._waiting[0] is turn and self._has_room(self._inside):
                        self._inside += 1
                        on_entry()
                        return True
                if impatient():
                    return False
                turn.wait(_POLL_SECONDS)
        finally:
            with self._mutex:
                self._waiting.remove(turn)
            self.wake()


@dataclass(frozen=True, slots=True)
class Endpoint:
    address: str
    may_queue: bool = False
    """It is no provider's own service, and so may answer one request at a time."""
    is_local: bool = False
    """It is on the user's machine or network."""


@dataclass(slots=True, eq=False)
class Flight:
    """One request that has been sent."""

    cuts: int
    """How often its lane had been narrowed by then."""
    behind: bool = False
    """An older request was still unanswered at the server's last reply."""
    moves: int = 0
    """How often its queue, if it is in one, has moved on."""


class Lane:
    """All of a command's requests to one server. Safe to use from several threads.

    The limit doubles with each round of replies. A refusal halves it, and from then on it grows by
    one, or by an eighth, with each round.
    """

    def __init__(self, endpoint: Endpoint, first: int, most: int) -> None:
        self._endpoint = endpoint
        self._limit, self._most = float(first), most
        self._mutex = threading.Lock()
        self._flights: list[Flight] = []
        self._cuts = 0
        self._paused_until = 0.0
        self._waits = 0
        self._refusing_since: float | None = None
        self._first_seconds: float | None = None
        self._places, self._sending = Gate(self._has_room), Gate(self._has_room)
        self._writing = KeyedLock()
        self._written: set[Hashable] = set()

    def place(self, impatient: Impatience) -> AbstractContextManager[bool]:
        """Held for a whole attempt, and taken before the limits admit it: what waits here is not
        yet dispatched, so a limit can still hold it back."""
        return self._places.passed(impatient)

    @contextmanager
    def flight(self, impatient: Impatience) -> Iterator[Flight | None]:
        """Held for one try. None if the wait was given up."""
        with self._sending.passed(impatient) as entered:
            with self._mutex:
                flight = Flight(self._cuts, behind=bool(self._flights))
                self._flights.append(flight)
            try:
                yield flight if entered else None
            finally:
                with self._mutex:
                    self._flights.remove(flight)

    @contextmanager
    def after_the_first(self, prefix: Hashable) -> Iterator[None]:
        """A provider's cache serves only requests that are sent after one has filled it."""
        with self._writing(prefix):
            if prefix not in self._written:
                self._written.add(prefix)
                yield
                return
        yield

    def answered(self, flight: Flight, seconds: float) -> None:
        with self._mutex:
            self._waits, self._refusing_since = 0, None
            self._first_seconds = first = self._first_seconds or seconds
            slow = seconds > max(first * _QUEUED_FACTOR, _QUEUED_SECONDS)
            if flight.cuts == self._cuts and not (slow and self._endpoint.may_queue):
                more = max(1 / self._limit, 1 / 8) if self._cuts else 1
                self._limit = min(self._limit + more, self._most)
            if self._endpoint.may_queue:
                for place, other in enumerate(f for f in self._flights if f is not flight):
                    other.behind, other.moves = place > 0, other.moves + 1

    def refused(self, flight: Flight, wait: Callable[[int], float]) -> float | None:
        """Pause everyone for `wait(n)` seconds, at the nth such wait in a row.

        Returns those seconds, or None once the refusals have gone on for too long.
        """
        with self._mutex:
            now = time.monotonic()
            self._waits += self._narrow(flight, min(self._limit, len(self._flights)) / 2)
            self._refusing_since = self._refusing_since or now
            seconds = wait(max(self._waits, 1))
            self._paused_until = max(self._paused_until, now + seconds)
            hopeless = self._waits > _MOST_WAITS or now - self._refusing_since > _LONGEST_REFUSAL
            return None if hopeless else seconds

    def overloaded(self, flight: Flight) -> None:
        with self._mutex:
            self._narrow(flight, self._limit / 2)

    def timed_out(self, flight: Flight) -> bool:
        """Whether it may only have waited behind another request, and is to be sent again."""
        if not (self._endpoint.is_local and flight.behind):
            return False
        with self._mutex:
            self._narrow(flight, 1)
        return True

    def _narrow(self, flight: Flight, limit: float) -> bool:
        """Requests that were sent together narrow the lane once."""
        if flight.cuts != self._cuts:
            return False
        self._limit, self._cuts = max(limit, 1), self._cuts + 1
        return True

    def _has_room(self, inside: int) -> bool:
        return inside < int(self._limit) and time.monotonic() >= self._paused_until


class Lanes:
    """A lane for each server. Each starts at `jobs` requests at once, or else slowly."""

    def __init__(self, jobs: int | None = None) -> None:
        self._limits = (jobs or _FEW, jobs or MOST_AT_ONCE)
        self._mutex = threading.Lock()
        self._lanes: dict[str, Lane] = {}

    def to(self, endpoint: Endpoint) -> Lane:
        with self._mutex:
            if endpoint.address not in self._lanes:
                self._lanes[endpoint.address] = Lane(endpoint, *self._limits)
            return self._lanes[endpoint.address]
