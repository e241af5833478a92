"""A look at a holdout task, after which it is no longer blind."""

from dataclasses import dataclass
from typing import Literal

ExposureKind = Literal["shown", "reported", "scored"]
"""Its attempts were shown; a report gave its checks' details; its score was used."""


@dataclass(frozen=True, slots=True)
class Exposure:
    task: str
    prompt: str | None
    """The digest of its prompt then. A task that was rewritten since is a fresh one."""
    kind: ExposureKind
    why: str
    """The command that looked."""
    run: int
    made: str
