"""The keys that every check takes."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from pydantic import NonNegativeFloat

from fairtrial.core.grade import Finding
from fairtrial.core.protocols import Case, Tool
from fairtrial.core.task import Task
from fairtrial.suite.settings import Settings, WorkspacePath


class BaseCheck(Settings):
    """A check is its own settings: subclasses add fields and `run`."""

    version: ClassVar[int] = 1
    """Raised when the same answer could get another finding, so that stored grades go stale."""
    gate: ClassVar[bool] = False
    reads_good: ClassVar[bool] = False
    reads_transcript: ClassVar[bool] = False
    asks_judge: ClassVar[bool] = False

    type: str
    id: str = ""
    weight: NonNegativeFloat = 1.0
    required: bool = True
    file: WorkspacePath | None = None

    def identity(self) -> object:
        # How much a finding counts does not change the finding.
        counting = ("id", "weight", "required")
        return self.version, {name: value for name, value in self if name not in counting}

    def sources(self) -> Sequence[Path]:
        return [value for _, value in self if isinstance(value, Path)]

    def misfit(self, task: Task) -> str | None:
        return None

    def tools(self, task: Task) -> Sequence[Tool]:
        return ()

    def run(self, case: Case) -> Finding:
        raise NotImplementedError
