"""Work that may take longer than a page should: it goes on apart, and its result is kept."""

from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from threading import Lock, Thread
from typing import Generic, TypeVar

T = TypeVar("T")
_WAIT_SECONDS = 0.4
_MOST_KEPT = 8


@dataclass(slots=True)
class _Job(Generic[T]):
    state: object
    future: Future[T] = field(default_factory=Future)
    shown: bool = False

    def run(self, work: Callable[[], T]) -> None:
        try:
            self.future.set_result(work())
        except Exception as error:
            self.future.set_exception(error)


class Slow(Generic[T]):
    def __init__(self) -> None:
        self._jobs: dict[Hashable, _Job[T]] = {}
        self._lock = Lock()

    def result(self, key: Hashable, state: object, work: Callable[[], T]) -> T | None:
        """None until it is ready. Each result is given once even if `state` has moved on since,
        or a page that waits on a live run would wait for ever."""
        with self._lock:
            job = self._jobs.pop(key, None)
            if job is None or (job.shown and (job.state != state or job.future.exception())):
                job = _Job(state)
                Thread(target=job.run, args=(work,), daemon=True).start()
            self._jobs = dict([*self._jobs.items(), (key, job)][-_MOST_KEPT:])
        if not wait([job.future], _WAIT_SECONDS).done:
            return None
        job.shown = True
        return job.future.result()

    def last(self, key: Hashable) -> T | None:
        job = self._jobs.get(key)
        return job.future.result() if job and job.shown and not job.future.exception() else None
