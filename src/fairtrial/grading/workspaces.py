"""Starting workspaces. One with a `setup` is built once and kept in the store."""

from pathlib import Path

from fairtrial.core.errors import FairtrialError
from fairtrial.core.files import Workspace, decode
from fairtrial.core.job import Job, Limits
from fairtrial.core.keys import key_of
from fairtrial.core.locks import KeyedLock
from fairtrial.core.protocols import Sandbox
from fairtrial.core.task import Start

_SETUP_LIMITS = Limits(seconds=1800, memory=None, disk=None, processes=4096, fair_clock=False)


class SetupFailed(FairtrialError):
    def __init__(self, detail: str, output: str = "") -> None:
        super().__init__(detail)
        self.output = output


class Workspaces:
    def __init__(self, folder: Path, sandbox: Sandbox) -> None:
        self._folder = folder
        self._sandbox = sandbox
        self._lock = KeyedLock()
        self._failures: dict[str, SetupFailed] = {}

    def prepare(self, start: Start) -> Workspace:
        """Raises SetupFailed. A failure is remembered for this run only."""
        if start.setup is None:
            return Workspace(start.files)
        key = key_of(start)
        built = self._folder / key
        with self._lock(key):
            if key not in self._failures and not built.is_dir():
                self._build(key, start.setup, Workspace(start.files), built)
        if key in self._failures:
            raise self._failures[key]
        return Workspace(base=built)

    def _build(self, key: str, setup: str, files: Workspace, built: Path) -> None:
        self._folder.mkdir(exist_ok=True)
        argv = ["/bin/sh", "-c", setup]
        result = self._sandbox.run(
            Job(argv, files, network=True, limits=_SETUP_LIMITS, keep_at=built)
        )
        if not result.ok:
            output = decode(result.stdout + result.stderr)
            last_line = output.strip().rpartition("\n")[2][:200]
            detail = f"setup {result.ending}: {last_line}".removesuffix(": ")
            self._failures[key] = SetupFailed(detail, output)
