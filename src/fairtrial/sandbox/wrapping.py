"""The base of a sandbox that changes or watches the jobs of another."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairtrial.core.files import File, Workspace
from fairtrial.core.protocols import Sandbox


@dataclass(frozen=True, slots=True)
class WrappingSandbox:
    """A subclass adds `run`."""

    inner: Sandbox

    @property
    def name(self) -> str:
        return self.inner.name

    @property
    def closed(self) -> bool:
        return self.inner.closed

    def read(self, workspace: Workspace, path: str) -> File | None:
        return self.inner.read(workspace, path)

    def paths(self, workspace: Workspace) -> Sequence[str]:
        return self.inner.paths(workspace)

    def close(self) -> None:
        self.inner.close()
