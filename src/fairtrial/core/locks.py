"""Work that several threads may want at once is done by one of them."""

import threading
from collections.abc import Hashable
from contextlib import AbstractContextManager
from weakref import WeakValueDictionary


class KeyedLock:
    """A lock per key, kept only while someone holds or awaits it."""

    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._locks: WeakValueDictionary[Hashable, threading.RLock] = WeakValueDictionary()

    def __call__(self, key: Hashable) -> AbstractContextManager[object]:
        with self._guard:
            return self._locks.setdefault(key, threading.RLock())
