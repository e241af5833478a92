"""Work spread over threads: shared once, timed fairly, and stopped by Ctrl-C or by a caller."""

import os
import threading
import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import islice
from typing import TypeVar
from weakref import WeakValueDictionary

from fairtrial.core.errors import Cancelled

T = TypeVar("T")

_GRACE_SECONDS = 2
_BRIEF_WAIT, _MOST_THREADS = 0.2, 256
_own = threading.local()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def for_each(
    items: Iterable[T], work: Callable[[T], object], jobs: int, abort: Callable[[], None]
) -> None:
    """Take the items in order. On any error or an interrupt, call `abort` and raise it.

    The threads are daemons, unlike those of an executor, so a stuck request cannot delay the exit.
    """
    pending = iter(items)
    mutex = threading.Lock()
    errors: list[BaseException] = []
    over = threading.Event()
    finished = threading.Semaphore(0)

    threads: list[threading.Thread] = []

    def start() -> None:
        threads.append(thread := threading.Thread(target=serve, daemon=True))
        thread.start()

    def serve() -> None:
        _own.start_another = start
        try:
            while _own.start_another and not over.is_set():
                with mutex:
                    taken = list(islice(pending, 1))
                if not taken:
                    return
                work(taken[0])
        except BaseException as error:
            errors.append(error)
            over.set()
        finally:
            finished.release()

    try:
        for _ in range(jobs):
            start()
        for _ in threads:  # which may grow
            finished.acquire()
            if errors:
                raise errors[0]
    except BaseException:
        over.set()
        abort()
        deadline = time.monotonic() + _GRACE_SECONDS
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join(max(0.0, deadline - time.monotonic()))
        raise


class KeyedLock:
    """A lock per key, kept only while someone holds or awaits it."""

    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._locks: WeakValueDictionary[Hashable, threading.RLock] = WeakValueDictionary()

    def __call__(self, key: Hashable) -> AbstractContextManager[object]:
        return self._lock(key)

    @contextmanager
    def giving_way(self, key: Hashable) -> Iterator[None]:
        """A thread of `for_each` that waits long leaves the later items to a new thread."""
        lock = self._lock(key)
        if not lock.acquire(timeout=_BRIEF_WAIT):
            start_another = getattr(_own, "start_another", None)
            if start_another and threading.active_count() < _MOST_THREADS:
                start_another()
                _own.start_another = None
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def _lock(self, key: Hashable) -> "threading.RLock":
        with self._guard:
            return self._locks.setdefault(key, threading.RLock())


class Stopper:
    def __init__(self) -> None:
        self._mutex = threading.Lock()
        self._stopped = False
        self._actions: list[Callable[[], None]] = []

    def on_stop(self, action: Callable[[], None]) -> None:
        """Raises Cancelled if it is too late for that."""
        with self._mutex:
            self.check()
            self._actions.append(action)

    def check(self) -> None:
        if self._stopped:
            raise Cancelled

    def stop(self) -> None:
        with self._mutex:
            self._stopped = True
            actions, self._actions = self._actions, []
        for action in actions:
            action()


LONGEST_GAP = 1.0
"""A longer silence between two readings of a stopwatch is a pause."""


class Stopwatch:
    """Counts the seconds for which this process ran. Read it several times a second.

    It notices a pause by the gap between two readings, so it needs no signal or thread, and
    covers Ctrl-Z, SIGSTOP, a frozen container and a sleeping machine alike.
    """

    def __init__(self) -> None:
        self._steady, self._calendar = time.monotonic(), time.time()
        self._counted = 0.0
        self.paused = 0.0
        """The seconds left out so far. A connection may not have survived them."""

    def seconds(self) -> float:
        steady, calendar = time.monotonic(), time.time()
        # The steady clock stops while the machine sleeps, and the calendar does not.
        gap = max(steady - self._steady, calendar - self._calendar)
        if gap > LONGEST_GAP:
            self.paused += gap
        else:
            self._counted += steady - self._steady
        self._steady, self._calendar = steady, calendar
        return self._counted
