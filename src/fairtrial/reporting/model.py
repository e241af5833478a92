"""The report object. Its field names are the keys of the JSON report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from fairtrial.core.run import Cell, Notice, Plan, Status

Interval = tuple[float, float]


@dataclass(frozen=True, slots=True)
class RunSummary:
    name: str
    status: Status
    stop_reason: str | None
    sandbox: str
    dispatched: int
    reused: int
    started: str
    suite: str
    regrade_of: str | None


@dataclass(frozen=True, slots=True)
class Counts:
    attempts: int
    answered: int
    correct: int
    wrong: int
    abstained: int
    failed: int
    excluded: int
    missing: int


@dataclass(frozen=True, slots=True)
class CheckCounts:
    passed: int
    ran: int
    score: float | None


@dataclass(frozen=True, slots=True)
class ArmSummary(Counts):
    """A rate is None when no attempt counts towards it, and a cost when any is unknown."""

    correct_rate: float | None
    correct_rate_all: float | None
    interval: Interval | None
    score: float | None
    pass_at: Mapping[str, float]
    cost: float | None
    outcomes: Mapping[str, int]
    by_check: Mapping[str, CheckCounts]
    by_tag: Mapping[str, Mapping[str, Counts]]
    tasks: int
    groups: int


@dataclass(frozen=True, slots=True)
class Comparison:
    arm: str
    baseline: str
    tasks: int
    lift: float
    interval: Interval
    verdict: str
    left_out: int
    groups: int
    better: Sequence[str]
    worse: Sequence[str]


@dataclass(frozen=True, slots=True)
class Cluster:
    outcome: str
    signature: str
    cells: Sequence[str]


@dataclass(frozen=True, slots=True)
class Delta:
    against: str
    fixed: Sequence[str]
    regressed: Sequence[str]


@dataclass(frozen=True, slots=True)
class Report:
    run: RunSummary
    arms: Mapping[str, ArmSummary]
    comparisons: Sequence[Comparison]
    clusters: Sequence[Cluster]
    delta: Delta | None
    warnings: Sequence[Notice]
    cells: Sequence[Cell]
    """Those that have a graded attempt."""
    plan: Plan

    @property
    def graded_anything(self) -> bool:
        return any(arm.attempts > arm.excluded for arm in self.arms.values())
