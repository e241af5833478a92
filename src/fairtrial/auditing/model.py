"""What a caller may choose about an audit, and what comes of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from fairtrial.core.audit import Agreement, AuditFinding, Code
from fairtrial.core.threads import Stopper

Standing = Literal["proven", "unproven", "faulty", "not_run"]

DIFF_ARROW = "  ->  "
"""Stands between a line and its mutant."""


@dataclass(frozen=True, slots=True, kw_only=True)
class AuditOptions:
    tasks: Sequence[str] = ()
    """Ids or globs."""
    jobs: int | None = None
    """Answers graded at once. Default: the number of cores."""
    fresh: bool = False
    mutants: int | None = None
    """The most mutants to try on a task; 0 for none. The default depends on its language."""
    sandbox: str = "auto"
    engine: str | None = None
    """Either "local" or "dask". Default: "dask" if there is a scheduler."""
    scheduler: str | None = None
    """The address of a Dask scheduler. Without one, "dask" starts a cluster on loopback."""
    stopper: Stopper | None = None
    show_holdout: bool = False
    """Give the findings of holdout tasks in full, which counts as seeing those tasks."""


@dataclass(frozen=True, slots=True)
class MutantTally:
    killed: int = 0
    survived: int = 0
    untried: int = 0
    """Left out by the cap."""


@dataclass(frozen=True, slots=True)
class TaskAudit:
    findings: Sequence[AuditFinding] = ()
    mutants: MutantTally = field(default_factory=MutantTally)
    probes: int = 0
    """How many answers were graded."""
    not_run: str | None = None
    """Why its checks could not be tried, if so."""
    reused: bool = False
    judge: Agreement | None = None
    unasked: Sequence[str] = ()
    """The judged checks that were not run, as the suite sets no judge."""
    not_attacked: Sequence[str] = ()
    """The kinds of cheat or mutant that could not be tried on it."""

    @property
    def standing(self) -> Standing:
        if any(finding.severity == "fault" for finding in self.findings):
            return "faulty"
        if self.not_run:
            return "not_run"
        if self.unasked or (self.judge and not self.judge.proves):
            return "unproven"
        doubts = (Code.UNPROVEN, Code.WRONG_EXAMPLE, Code.EXIT_STATUS_ONLY)
        return "unproven" if any(f.code in doubts for f in self.findings) else "proven"


@dataclass(frozen=True, slots=True)
class Audit:
    suite: str
    sandbox: str
    tasks: Mapping[str, TaskAudit]
    notes: Sequence[str] = ()
    """What was left out, and why."""
    judge_spent: float = 0.0

    @property
    def findings(self) -> list[AuditFinding]:
        """Faults first, then by code, then in the suite's order."""
        found = (finding for task in self.tasks.values() for finding in task.findings)
        return sorted(found, key=lambda finding: list(Code).index(finding.code))

    @property
    def faults(self) -> list[AuditFinding]:
        return [finding for finding in self.findings if finding.severity == "fault"]

    @property
    def passed(self) -> bool:
        """No fault was found, and every task's checks could be tried."""
        return not self.faults and not any(task.not_run for task in self.tasks.values())

    @property
    def mutants(self) -> MutantTally:
        each = [task.mutants for task in self.tasks.values()]
        return MutantTally(
            sum(tally.killed for tally in each),
            sum(tally.survived for tally in each),
            sum(tally.untried for tally in each),
        )

    @property
    def judge(self) -> Agreement:
        return Agreement.total(task.judge for task in self.tasks.values() if task.judge)

    def count(self, standing: Standing) -> int:
        return sum(task.standing == standing for task in self.tasks.values())

    @property
    def not_attacked(self) -> list[str]:
        """Those of the proven tasks on which some kind of cheat or mutant could not be tried."""
        return [n for n, t in self.tasks.items() if t.standing == "proven" and t.not_attacked]


class AuditWatcher:
    """Hears of an audit as it goes, one call at a time. This one ignores it all."""

    def building(self, what: str) -> None:
        """Work on an image begins."""

    def began(self, tasks: int, stored: int) -> None: ...

    def finished(self, task: str, result: TaskAudit) -> None:
        """Called for each task that was not stored."""
