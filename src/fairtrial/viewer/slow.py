"""Work that takes seconds. Another process does it, as a thread would slow every page."""

import gc
import pickle
import subprocess
import sys
from collections.abc import Callable, Hashable
from tempfile import TemporaryFile
from threading import Lock
from typing import Any, TypeVar

from fairtrial.core.errors import FairtrialError

T = TypeVar("T")
_MOST_KEPT = 20
_MOST_WORKING = 2


class _Process:
    def __init__(self, work: Callable[[], object]) -> None:
        self._output = TemporaryFile()  # noqa: SIM115
        with TemporaryFile() as given:
            pickle.dump(work, given)
            given.seek(0)
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=given,
                stdout=self._output,
                start_new_session=True,  # Ctrl-C is for the viewer, which then ends this.
            )

    @property
    def done(self) -> bool:
        return self._process.poll() is not None

    def result(self) -> object:
        """What the work returned, or the error that it ended with."""
        with self._output:
            if self._process.returncode:
                return FairtrialError("the figures could not be worked out; try `fairtrial report`")
            self._output.seek(0)
            return pickle.load(self._output)

    def end(self) -> None:
        self._process.kill()
        self._process.wait()
        self._output.close()


class Slow:
    """A result is kept until the store changes: even a label or a look may change it."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._kept: dict[Hashable, tuple[str, Any]] = {}
        self._working: dict[Hashable, tuple[str, _Process]] = {}

    def result(self, key: Hashable, work: Callable[[], T], revision: str, since: str) -> T | None:
        """None while it is being worked out. `work` must be one that can be pickled.

        A page that has waited `since` a revision takes that one's, or a store that is being
        written to would keep it waiting for ever.
        """
        with self._lock:
            self._collect()
            if key in self._kept and self._kept[key][0] in (revision, since):
                if isinstance(self._kept[key][1], FairtrialError):
                    raise self._kept.pop(key)[1]
                found: T = self._kept[key][1]
                return found
            if key not in self._working and len(self._working) < _MOST_WORKING:
                self._working[key] = (since or revision, _Process(work))
        return None

    def last(self, key: Hashable) -> Any:
        """Of whichever revision, or None."""
        found = self._kept.get(key, ("", None))[1]
        return None if isinstance(found, FairtrialError) else found

    def close(self) -> None:
        with self._lock:
            while self._working:
                self._working.popitem()[1][1].end()

    def _collect(self) -> None:
        for key in [key for key, (_, process) in self._working.items() if process.done]:
            revision, process = self._working.pop(key)
            self._kept.pop(key, None)
            self._kept[key] = (revision, process.result())
            if len(self._kept) > _MOST_KEPT:
                del self._kept[next(iter(self._kept))]


def _main() -> None:
    gc.disable()  # Cells live to the end, and searching them for cycles can double the time.
    try:
        found = pickle.load(sys.stdin.buffer)()
    except FairtrialError as error:
        found = FairtrialError(str(error))
    pickle.dump(found, sys.stdout.buffer)


if __name__ == "__main__":
    _main()
