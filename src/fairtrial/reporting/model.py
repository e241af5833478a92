"""The report object. Its field names are the keys of the JSON report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from fairtrial.core.audit import AuditFinding
from fairtrial.core.outcome import Outcome
from fairtrial.core.run import Cell, Metric, Notice, Plan, Sample, Scope, SkillChange, Status
from fairtrial.reporting.coverage import Coverage
from fairtrial.reporting.judge import JudgeSummary
from fairtrial.reporting.latency import Latency
from fairtrial.reporting.questions import RoleSummary
from fairtrial.reporting.skill_run import SkillRun
from fairtrial.reporting.statements import Statement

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
    spent: float | None
    """The cost of the attempts that this run dispatched."""
    sample: Sample | None = None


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
class TagCounts(Counts):
    correct_rate: float | None
    interval: Interval | None
    tasks: int


@dataclass(frozen=True, slots=True)
class CheckCounts:
    passed: int
    ran: int
    score: float | None


@dataclass(frozen=True, slots=True)
class FunnelStep:
    step: str
    own: bool
    """Whether it is a `stage` that the arm named, not a step of grading."""
    entered: int
    lost: int
    left: int


@dataclass(frozen=True, slots=True)
class Tokens:
    """Sums over the attempts that give them. `input` leaves out the cached ones."""

    input: int | None
    output: int | None
    cache_read: int | None
    cache_write: int | None


@dataclass(frozen=True, slots=True)
class Sometimes:
    """A task that an arm passes in some of its counted attempts only."""

    task: str
    correct: int
    counted: int


@dataclass(frozen=True, slots=True)
class ClassFigures:
    precision: float
    """0 for a class that was never given."""
    recall: float
    f1: float
    support: int
    given: int
    """With `support`, the attempts that gave the class and those that should have."""


@dataclass(frozen=True, slots=True)
class Classes:
    macro_f1: float
    interval: Interval
    by_class: Mapping[str, ClassFigures]
    confusion: Mapping[str, Mapping[str, int]]
    """Attempts, by the class expected and then the class given."""
    held_out: int
    """The attempts at holdout tasks, which count in `macro_f1` only."""


@dataclass(frozen=True, slots=True)
class CorrectedRate:
    """The rate without the judge's bias, as this many randomly drawn labels measure it."""

    rate: float
    interval: Interval
    labels: int


@dataclass(frozen=True, slots=True)
class ArmSummary(Counts):
    """A rate is None when no attempt counts towards it, and a cost when any is unknown."""

    correct_rate: float | None
    correct_rate_all: float | None
    interval: Interval | None
    score: float | None
    pass_at: Mapping[str, float]
    cost: float | None
    cost_per_correct: float | None
    spent: float | None
    known_cost: float
    unpriced: int
    """The attempts whose cost is unknown, and so is not in `known_cost`."""
    tokens: Tokens
    latency: Latency | None
    outcomes: Mapping[str, int]
    by_check: Mapping[str, CheckCounts]
    by_tag: Mapping[str, Mapping[str, TagCounts]]
    tasks: int
    groups: int
    score_interval: Interval | None
    by_check_type: Mapping[str, CheckCounts]
    by_stage: Mapping[str, Counts]
    funnel: Sequence[FunnelStep]
    measured: Coverage
    pass_all: Mapping[str, float]
    pass_all_interval: Mapping[str, Interval]
    sometimes: Sequence[Sometimes]
    identical_repeats: bool
    """It has repeats, and all those of a task gave one answer."""
    classes: Classes | None
    fields: Mapping[str, float]
    corrected: CorrectedRate | None = None
    cost_per_attempt: float | None = None
    """Over the attempts that ran. One that never started and cost nothing would thin it."""


@dataclass(frozen=True, slots=True)
class Rank:
    rank: int | None
    """Equal scores share a rank. None for an arm with no score."""
    arm: str
    score: float | None
    interval: Interval | None


@dataclass(frozen=True, slots=True)
class Standing:
    """One side of a shift, in tasks."""

    answered: float
    correct: float
    wrong: float


@dataclass(frozen=True, slots=True)
class Shift:
    """How verdicts moved between two sets of attempts. A task weighs 1, whatever its repeats."""

    tasks: int
    before: Standing
    after: Standing
    moves: Mapping[str, float]
    """By names such as `wrong_to_correct`."""
    note: str | None


@dataclass(frozen=True, slots=True)
class Lift:
    lift: float
    interval: Interval
    verdict: str


@dataclass(frozen=True, slots=True)
class ScoreLift(Lift):
    these_tasks: Lift


@dataclass(frozen=True, slots=True)
class CorrectedLift(Lift):
    """The lift in correct rate without the judge's bias."""

    these_tasks: Lift
    bias: float
    """How far the judge overstates the lift."""
    bias_interval: Interval
    labels: int

    def answer(self, scope: Scope) -> Lift:
        return self.these_tasks if scope == "these-tasks" else self


@dataclass(frozen=True, slots=True)
class Slice(Lift):
    """A comparison on the tasks of one class, or with one value of a tag.

    Its verdicts allow for all the report's slices. Each interval is a 95% one on its own.
    """

    tasks: int
    correct_rate: float
    baseline_rate: float
    these_tasks: Lift
    score: ScoreLift
    whole: bool = False
    """It holds every task compared, so its answers are those of the whole."""

    @property
    def falls(self) -> bool:
        return "hurts" in (self.these_tasks.verdict, self.score.these_tasks.verdict)


@dataclass(frozen=True, slots=True)
class WayOn:
    """An addition that would likely settle a comparison in `scope`."""

    add: str
    """`repeats` or `tasks`."""
    count: int
    scope: Scope
    attempts: int
    cost: float | None


@dataclass(frozen=True, slots=True)
class Comparison:
    """Its own `lift`, `interval` and `verdict` are of the rate correct, on tasks like these."""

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
    alpha: float
    """Its share of the 5% risk of a false verdict; `interval` is as much wider."""
    more_tasks: int | None
    """About how many more would decide it."""
    shift: Shift
    these_tasks: Lift
    score: ScoreLift
    ways_on: Sequence[WayOn] = ()
    """If the leading answer is undecided, the cheaper first."""
    sequential: bool = False
    """Whether the interval and verdict are those of `--until decided`'s test."""
    by_tag: Mapping[str, Mapping[str, Slice]] = field(default_factory=dict)
    """By tag, or `class`, and value, the worst first."""
    corrected: CorrectedLift | None = None
    moved_by_labels: float = 0.0
    """The change in the lift when each label, drawn or chosen, replaces the ruling it is on."""

    def answer(self, scope: Scope, metric: Metric) -> Lift:
        by_metric = self.score if metric == "score" else self
        if scope == "these-tasks":
            return by_metric.these_tasks
        return Lift(by_metric.lift, by_metric.interval, by_metric.verdict)


@dataclass(frozen=True, slots=True)
class SkillSummary:
    """In attempts that are not excluded. `load_rate` is a mean over tasks."""

    counted: int
    offered: int
    loaded: int
    load_rate: float | None
    interval: Interval | None
    by_skill: Mapping[str, int]
    correct_when_loaded: int
    correct_when_not_loaded: int


@dataclass(frozen=True, slots=True)
class WrongTrigger:
    task: str
    should: bool
    wrong: int
    attempts: int
    loaded: Mapping[str, int]
    """The skills that were loaded in the wrong attempts."""


@dataclass(frozen=True, slots=True)
class Triggers:
    """Counts are of attempts, and rates are means over tasks."""

    should: int = 0
    loaded_when_should: int = 0
    should_not: int = 0
    loaded_when_should_not: int = 0
    rate_when_should: float | None = None
    interval_when_should: Interval | None = None
    rate_when_should_not: float | None = None
    interval_when_should_not: Interval | None = None
    loaded_instead: Mapping[str, int] = field(default_factory=dict)
    """The other skills that were loaded where the right one was not."""
    wrong: Sequence[WrongTrigger] = ()
    unknown: int = 0
    """Planned attempts that are missing, or that broke off before a choice."""
    by_skill: Mapping[str, "Triggers"] = field(default_factory=dict)
    """Of the tasks that name their skill."""
    cost: float | None = None
    """Of the attempts at tasks that test only a trigger."""


@dataclass(frozen=True, slots=True)
class SkillResult:
    """One of a repo's skills, on its own evals."""

    verdict: str
    """That of its first comparison, or else `untested`, `unmeasured` or `deleted`."""
    tasks: int
    change: SkillChange | None
    path: str
    comparisons: Sequence[Comparison]
    """That with its old self comes first."""
    measured: Mapping[str, Coverage]
    triggers: Triggers | None
    use: SkillSummary | None
    size: int | None
    extra_tokens: int | None


@dataclass(frozen=True, slots=True)
class Reach:
    """An arm of a cheaper model against the baseline of a dearer one."""

    arm: str
    target: str
    tasks: int
    difference: float
    interval: Interval
    margin: float
    verdict: str
    cost_per_attempt: float | None
    target_cost_per_attempt: float | None
    cost_ratio: float | None


@dataclass(frozen=True, slots=True)
class Square:
    """One task in one repo, with an outcome for each repeat that has run."""

    repo: str
    task: str
    outcomes: Sequence[Outcome]
    second_try: bool
    passed_before: bool
    tampered: bool = False


@dataclass(frozen=True, slots=True)
class GridLine:
    """A row, a column or the whole of a grid, in cells. `counted` leaves out the excluded."""

    name: str
    passed: int
    counted: int
    excluded: int
    rate: float | None


@dataclass(frozen=True, slots=True)
class Grid:
    """One arm's repo matrix. `repos` and `tasks` come worst first."""

    total: GridLine
    squares: Sequence[Square]
    repos: Sequence[GridLine]
    tasks: Sequence[GridLine]


@dataclass(frozen=True, slots=True)
class TaskRow:
    """One task in one repo, with a square for each arm."""

    task: str
    arms: Mapping[str, Square]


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
    arms: Mapping[str, Shift]
    renamed: Mapping[str, str]
    """An arm's name in the earlier run, where it differs."""
    asked: bool = False
    """Whether the user named that run. Only then do gates read the comparisons."""
    comparisons: Sequence[Comparison] = ()
    """Each arm against itself there, on the unchanged tasks that it was asked anew."""
    changed_tasks: Sequence[str] = ()
    blind: Sequence[Notice] = ()
    """For each comparison that could never show harm, the warning that a gate gives."""


@dataclass(frozen=True, slots=True)
class ProofSummary:
    proven: int
    unproven: int
    faulty: int
    unproven_tasks: Sequence[str]
    faulty_tasks: Sequence[str]
    faults: Sequence[AuditFinding]
    not_attacked: Mapping[str, Sequence[str]]
    """Proven tasks, each with the kinds of cheat or mutant that an audit cannot try on it."""


@dataclass(frozen=True, slots=True)
class SoundArm:
    correct_rate: float | None
    interval: Interval | None
    measured: Coverage
    corrected: CorrectedRate | None = None


@dataclass(frozen=True, slots=True)
class SoundTasks:
    """The figures without the tasks that doing nothing passes or whose good answer fails."""

    left_out: Sequence[str]
    arms: Mapping[str, SoundArm]
    comparisons: Sequence[Comparison]


@dataclass(frozen=True, slots=True)
class Unanimous:
    """The tasks that every arm passes, and that every arm fails, on all counted attempts."""

    passed: Sequence[str]
    failed: Sequence[str]


@dataclass(frozen=True, slots=True)
class Report:
    run: RunSummary
    arms: Mapping[str, ArmSummary]
    comparisons: Sequence[Comparison]
    reach: Sequence[Reach]
    clusters: Sequence[Cluster]
    delta: Delta | None
    warnings: Sequence[Notice]
    cells: Sequence[Cell]
    """Those that have a graded attempt."""
    plan: Plan
    ranking: Sequence[Rank]
    funnel_stages: Sequence[str]
    """The stages at which any arm gave up, in the order of every funnel."""
    tags: Sequence[str]
    """The tags to draw, the most telling first."""
    tags_chosen: bool
    """Whether the user asked for them, and so wants every row."""
    proof: ProofSummary
    sound_tasks: SoundTasks | None
    """None if every task is sound."""
    unanimous: Unanimous
    statements: Sequence[Statement]
    skill_use: Mapping[str, SkillSummary]
    triggers: Mapping[str, Triggers]
    matrix: Mapping[str, Grid]
    """By arm; empty for a suite without repos."""
    tasks_by_arms: Sequence[TaskRow] = field(default=(), kw_only=True)
    """Drawn in place of the grids, where repos do not share their tasks. The weakest is first."""
    roles: Mapping[str, RoleSummary]
    """The arms that were asked something but are not on trial."""
    judge: JudgeSummary | None
    skill_history: Mapping[str, Sequence[SkillRun]]
    """By arm, oldest first."""

    skills: Mapping[str, SkillResult] = field(default_factory=dict, kw_only=True)

    @property
    def had_nothing_to_run(self) -> bool:
        """Of a repo's skills, none that was chosen has evals, or none has changed."""
        return self.plan.skills is not None and not self.plan.tasks

    @property
    def graded_anything(self) -> bool:
        return any(arm.attempts > arm.excluded for arm in self.arms.values())

    def enough_counted(self, *arms: str) -> bool:
        return all(self.arms[arm].measured.enough for arm in arms)

    def qualified(self, figure: str, *arms: str) -> str:
        """A rate or verdict of these arms, as it may be shown."""
        return figure if self.enough_counted(*arms) else f"{figure} (too few counted)"
