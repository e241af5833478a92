"""The one event loop of all chat requests, since a client is bound to the first that it uses."""

import asyncio
import os
import threading
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")

_lock = threading.Lock()
_MOST_BLOCKED = 1024


def completed(work: Coroutine[Any, Any, T]) -> T:
    """Its result. For any thread but the loop's own."""
    with _lock:
        loop = _loop_of(os.getpid())  # a fork does not inherit the thread
    future = asyncio.run_coroutine_threadsafe(work, loop)
    try:
        return future.result()
    finally:
        future.cancel()


@cache
def _loop_of(_process: int) -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    # AWS's SDK holds a thread for each request, which must not run out of time waiting for one.
    loop.set_default_executor(ThreadPoolExecutor(_MOST_BLOCKED))
    threading.Thread(target=loop.run_forever, name="chat", daemon=True).start()
    return loop
