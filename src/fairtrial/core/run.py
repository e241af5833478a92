"""A run: which attempt and which grades stand for each task, arm and repeat."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from fairtrial.core.attempt import ArmInfo, Usage
from fairtrial.core.audit import AuditFinding, ProofState
from fairtrial.core.grade import Grade
from fairtrial.core.outcome import Outcome, Verdict
from fairtrial.core.transcript import SkillUse
from fairtrial.core.triggers import Trigger

Status = Literal["running", "complete", "stopped", "interrupted"]
Scope = Literal["like-these", "these-tasks"]
"""A claim about tasks like the suite's, or about exactly these, where repeats are the evidence."""
Metric = Literal["correct", "score"]
SkillChange = Literal["edited", "new", "deleted", "evals", "arm"]
"""Since a revision. `evals`: only those changed. `arm`: something else that an arm is given did."""


class Slot(NamedTuple):
    """A cell's place in the matrix."""

    task: str
    arm: str
    repeat: int


@dataclass(frozen=True, slots=True)
class Notice:
    """A warning, with a code that scripts can match."""

    code: str
    message: str


@dataclass(frozen=True, slots=True)
class TaskInfo:
    group: str
    split: str = "dev"
    tags: Mapping[str, Sequence[str]] = field(default_factory=dict)
    proof: ProofState = "unproven"
    repo: str | None = None
    name: str | None = None
    """In a repo matrix, the task's own id; the cell's is `repo:name`."""
    prompt: str | None = field(default=None, kw_only=True)
    """A digest of the prompt as it is written, before any step's reply is put in."""
    given: str | None = field(default=None, kw_only=True)
    checks: str | None = field(default=None, kw_only=True)
    """Digests of its whole input and of its checks. Runs of earlier releases have neither."""
    row: str | None = field(default=None, kw_only=True)
    """The task's `row`, by which a later run knows it under another number."""
    vars: Mapping[str, str] | None = field(default=None, kw_only=True)
    """A digest of each of its `vars` that an arm reads."""
    step_arm: str | None = field(default=None, kw_only=True)
    """The arm that takes this step, whichever is on trial."""
    unchecked: bool = field(default=False, kw_only=True)
    """It is a step with no checks, so any answer to it is correct."""
    not_attacked: Sequence[str] = field(default_factory=list, kw_only=True)
    """The kinds of cheat or mutant that an audit cannot try on it."""
    label_class: str | None = field(default=None, kw_only=True)
    """The class that it expects, where answers are drawn from a set."""
    fields: tuple[str, ...] | None = field(default=None, kw_only=True)
    """The parts of its answer that are scored one by one."""
    trigger: Trigger | None = field(default=None, kw_only=True)

    @property
    def only_trigger(self) -> bool:
        return bool(self.trigger and self.trigger.only)


@dataclass(frozen=True, slots=True)
class SkillInfo:
    """One of a repo's skills."""

    tasks: Sequence[str] = ()
    """Those of the run that are its evals. With none, it is untested."""
    size: int | None = None
    """Of its SKILL.md, in tokens of four bytes."""
    change: SkillChange | None = None
    path: str = ""


@dataclass(frozen=True, slots=True)
class Sequential:
    """What a run that stops once decided has fixed before it sees any result."""

    seed: int
    unrecorded: Mapping[str, Sequence[str]]
    """The tasks for which a replayed arm has no line, and which so can never be paired."""
    scope: Scope = "like-these"
    metric: Metric = "correct"
    """With `scope`, what it stops by, whichever answer a later report leads with."""


@dataclass(frozen=True, slots=True)
class Sample:
    """How a run's tasks were drawn from more."""

    size: int
    """As it was asked for. Groups are drawn whole, so the run may have more tasks."""
    seed: int
    drawn_from: int


@dataclass(frozen=True, slots=True)
class Plan:
    """What a report must know of the suite, as it was when the run began."""

    suite: str
    sandbox: str
    arms: Mapping[str, ArmInfo]
    tasks: Mapping[str, TaskInfo]
    notices: Sequence[Notice] = ()
    regrade_of: str | None = None
    faults: Sequence[AuditFinding] = ()
    sequential: Sequential | None = None
    agreement_keys: Mapping[str, str] = field(default_factory=dict, kw_only=True)
    """For each judged task, where the audit keeps its measure of this run's judge."""
    bead: str | None = None
    """The parent of the tickets for its failure clusters."""
    note: str | None = field(default=None, kw_only=True)
    """The user's words on this run, for the ledger."""
    roles: Mapping[str, ArmInfo] = field(default_factory=dict, kw_only=True)
    """The judge and the writer, if the suite has them."""
    source_number: int | None = field(default=None, kw_only=True)
    """Of the run named by `regrade_of`, as an unfinished run hands on its name."""
    scope: Scope = field(default="like-these", kw_only=True)
    metric: Metric = field(default="correct", kw_only=True)
    """With `scope`, which of a comparison's four answers leads and decides."""
    sample: Sample | None = field(default=None, kw_only=True)
    skills: Mapping[str, SkillInfo] | None = field(default=None, kw_only=True)
    """None unless the suite's globs name skills. Empty if `--since` found none changed."""
    only_tasks: Sequence[str] = field(default_factory=list, kw_only=True)
    only_skills: Sequence[str] = field(default_factory=list, kw_only=True)
    """With `only_tasks`, the globs that narrowed the run, so that advice does not widen it."""
    reuses_after: int = 0
    """Of a fresh run and its resumptions: the last attempt that was made before they began."""


@dataclass(frozen=True, slots=True)
class Run:
    number: int
    name: str
    started: str
    status: Status
    stop_reason: str | None
    plan: Plan


@dataclass(frozen=True, slots=True)
class Graded:
    """The result of grading one attempt."""

    outcome: Outcome
    score: float = 0.0
    detail: str = ""
    answer: str = ""
    grades: Sequence[Grade] = ()
    skills: SkillUse | None = None
    """None for an attempt without a transcript."""


@dataclass(frozen=True, slots=True)
class Cell:
    """A slot and what the run pinned to it. The rest is empty while it has no attempt."""

    slot: Slot
    attempt_id: int | None = None
    reused: bool = False
    second_try: bool = False
    graded: Graded | None = None
    usage: Usage = field(default_factory=Usage)
    seconds: float = 0.0
    analysis: str | None = None
    """Why it ended so, in the words of the writer or of the agent that drives the campaign."""
    exit_code: int | None = None
    files_changed: int | None = None

    @property
    def verdict(self) -> Verdict | None:
        return self.graded.outcome.verdict if self.graded else None


@dataclass(frozen=True, slots=True)
class RoleCall:
    """One that a run put to an arm that is not on trial, such as the writer."""

    role: str
    usage: Usage
    reused: bool
    failure: str | None


def pairs_of(arms: Mapping[str, ArmInfo]) -> list[tuple[str, str]]:
    """Each comparison of a run: an arm, and one that it is measured against."""
    return [
        (name, rival)
        for name, info in arms.items()
        for rival in ([baseline_of(name, arms)] if info.against is None else info.against)
        if rival is not None and rival in arms
    ]


def baseline_of(name: str, arms: Mapping[str, ArmInfo]) -> str | None:
    """The only baseline, or else the one with this arm's model."""
    arm = arms[name]
    baselines = [other for other, info in arms.items() if info.baseline]
    if len(baselines) > 1:
        baselines = [other for other in baselines if arms[other].model == arm.model]
    if len(baselines) > 1:
        baselines = [other for other in baselines if arms[other].kind == arm.kind]
    if len(baselines) > 1:
        baselines = [other for other in baselines if arms[other].agent == arm.agent]
    return baselines[0] if baselines and not arm.baseline else None


ExposureKind = Literal["shown", "reported", "scored"]
"""Its attempts were shown; a JSON report of an earlier release gave details; its score was used."""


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


@dataclass(frozen=True, slots=True)
class CellForecast:
    task: str
    arm: str
    repeat: int
    action: Literal["dispatch", "reuse", "missing"]
    estimated_cost: float | None


@dataclass(frozen=True, slots=True)
class Totals:
    dispatch: int
    reuse: int
    missing: int
    estimated_cost: float | None
    """None if that of any cell is unknown."""


@dataclass(frozen=True, slots=True)
class ComparisonForecast:
    arm: str
    baseline: str
    scope: Scope
    tasks: int
    repeats: int
    """Of the arm that has fewer; their harmonic mean, if tasks differ."""
    smallest_lift: float | None
    """The least that gets a verdict four times in five. None if no result could give one."""
    shortfall: str | None
    """If so, why, and what to add."""
    smallest_lift_on_these: float | None


@dataclass(frozen=True, slots=True)
class JudgeForecast:
    requests: int
    estimated_cost: float | None
    assumed: bool = False
    """The cost rests on assumed lengths, as the judge has not been paid yet."""


@dataclass(frozen=True, slots=True)
class Forecast(Totals):
    arms: Mapping[str, Totals]
    warnings: Sequence[Notice]
    cells: Sequence[CellForecast]
    comparisons: Sequence[ComparisonForecast] = ()
    judge: JudgeForecast | None = None
    """Its cost is part of `estimated_cost`."""
