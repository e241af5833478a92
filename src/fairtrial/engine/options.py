"""What a caller may choose about a run, and how it is told of progress."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairtrial.core.outcome import Outcome
from fairtrial.core.run import Metric, Scope, Slot
from fairtrial.core.threads import Stopper


@dataclass(frozen=True, slots=True, kw_only=True)
class RunOptions:
    name: str | None = None
    jobs: int | None = None
    """Cells in flight at once. Default: the number of cores, and up to 64 that wait on a chat
    server."""
    arms: Sequence[str] = ()
    tasks: Sequence[str] = ()
    """Ids or globs."""
    skills: Sequence[str] = ()
    """Names or globs. Only these skills' evals are run."""
    sample: int | None = None
    """Run only a seeded sample of this many of the tasks."""
    since: str | None = None
    """A git revision. Each arm with a skill is also compared with itself as it was then."""
    fresh: bool = False
    retry_failed: bool = False
    """Keep the last run's correct cells and give each of the others a second try."""
    proven: bool = False
    """Leave out the tasks that doing nothing passes, or whose good answer fails."""
    gated: bool = False
    """A gate will read the run, so a command with a network and no `version` is asked again."""
    sandbox: str = "auto"
    engine: str | None = None
    """Either "local" or "dask". Default: "dask" if there is a scheduler."""
    scheduler: str | None = None
    """The address of a Dask scheduler. Without one, "dask" starts a cluster on loopback."""
    stopper: Stopper | None = None
    """Lets another thread end the run, which then raises Cancelled."""
    scope: Scope | None = None
    metric: Metric | None = None
    """In place of the suite's."""
    until_decided: bool = False
    """Stop each comparison once an anytime-valid test says helps or hurts."""
    seed: int | None = None
    """Of the `sample`, and of the order in which `until_decided` takes the tasks. Default: 0."""
    bead: str | None = None
    """File a ticket for each failure cluster under this parent."""
    note: str | None = None
    """Shown beside the run in the ledger."""


class Watcher:
    """Hears of a run as it goes, one call at a time. This one ignores it all."""

    def warned(self, message: str) -> None: ...

    def building(self, what: str) -> None:
        """Work on an image begins."""

    def proving(self, tasks: int) -> None: ...

    def began(self, cells: int, stored: int) -> None: ...

    def finished(self, slot: Slot, outcome: Outcome) -> None: ...
