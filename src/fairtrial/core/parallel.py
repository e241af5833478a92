"""Work spread over threads, in a way that Ctrl-C can stop."""

import os
import threading
import time
from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")

_GRACE_SECONDS = 2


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

    def serve() -> None:
        try:
            while not over.is_set():
                with mutex:
                    item = next(pending)
                work(item)
        except StopIteration:
            pass
        except BaseException as error:
            errors.append(error)
            over.set()
        finally:
            finished.release()

    threads = [threading.Thread(target=serve, daemon=True) for _ in range(jobs)]
    try:
        for thread in threads:
            thread.start()
        for _ in threads:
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
