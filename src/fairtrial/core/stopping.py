"""Ends work from another thread, as Ctrl-C does from the main one."""

import threading
from collections.abc import Callable

from fairtrial.core.errors import Cancelled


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
