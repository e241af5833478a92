"""Where the marks of each plot go. Places are percentages, so a plot fits any width."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import ceil, floor, log10

from fairtrial.core.outcome import Verdict
from fairtrial.reporting.claims import Claim, shown_claims
from fairtrial.reporting.model import ArmSummary, Counts, Grid, Report, Square

KINDS = (*map(str, Verdict), "missing")
_TICKS = 4


@dataclass(frozen=True, slots=True)
class Axis:
    ticks: Sequence[float]

    def at(self, value: float) -> str:
        return f"{self._share(value):.2%}"

    def down(self, value: float) -> str:
        """The place on an upright axis, from its top."""
        return f"{1 - self._share(value):.2%}"

    def _share(self, value: float) -> float:
        return (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])


RATES = Axis((0, 0.25, 0.5, 0.75, 1))


def axis_over(values: Iterable[float]) -> Axis:
    """Round ticks that span these values and zero."""
    ends = [0.0, *values]
    low, high = min(ends), max(ends)
    if low == high:
        return RATES
    rough = (high - low) / _TICKS
    unit = 10.0 ** floor(log10(rough))
    step = unit * next((n for n in (1, 2, 5) if n * unit >= rough), 10)
    return Axis([n * step for n in range(floor(low / step), ceil(high / step) + 1)])


@dataclass(frozen=True, slots=True)
class Segment:
    kind: str
    count: int
    start: str
    width: str


def segments(counts: Counts) -> Iterator[Segment]:
    if isinstance(counts, ArmSummary):
        counts = replace(counts, missing=counts.measured.missing)
    total, before = counts.attempts + counts.missing, 0
    for kind in KINDS:
        if count := getattr(counts, kind):
            yield Segment(kind, count, RATES.at(before / total), RATES.at(count / total))
            before += count


def lift_axis(report: Report) -> Axis:
    return claims_axis(c for pair in report.comparisons for c in shown_claims(pair, report.plan))


def claims_axis(claims: Iterable[Claim]) -> Axis:
    """With room on both sides of zero, so that the reader sees which side an interval is on."""
    ends = [end for claim in claims for end in (*claim.answer.interval, claim.answer.lift)]
    return axis_over([-0.01, 0.01, *ends])


@dataclass(frozen=True, slots=True)
class Priced:
    name: str
    cost: float
    arm: ArmSummary


def priced_arms(report: Report) -> list[Priced]:
    """Cheapest first. An arm of unknown cost is left out, never drawn as free."""
    found = [
        Priced(name, arm.cost_per_attempt, arm)
        for name, arm in report.arms.items()
        if arm.cost_per_attempt is not None and arm.correct_rate is not None
    ]
    return sorted(found, key=lambda p: p.cost) if any(p.cost for p in found) else []


def tag_values(report: Report, tag: str) -> list[str]:
    """Worst first, in the arms on trial."""
    arms = sorted(report.arms, key=lambda name: report.plan.arms[name].baseline)
    return list(dict.fromkeys(v for name in arms for v in report.arms[name].by_tag.get(tag, ())))


@dataclass(frozen=True, slots=True)
class Tile:
    task: str
    kind: str
    words: str
    square: Square


def tiles(report: Report, grid: Grid) -> Callable[[str, str], Tile | None]:
    """Finds the tile of a repo and a task, if the task runs there."""
    ids = {(info.repo, info.name or task): task for task, info in report.plan.tasks.items()}
    found = {(s.repo, s.task): Tile(ids[s.repo, s.task], *_reading(s), s) for s in grid.squares}
    return lambda repo, task: found.get((repo, task))


def tile(task: str, square: Square | None) -> Tile | None:
    return Tile(task, *_reading(square), square) if square else None


def _reading(square: Square) -> tuple[str, str]:
    outcomes = square.outcomes
    if not outcomes:
        return "missing", "not run"
    verdicts = [outcome.verdict for outcome in outcomes]
    kind = next((v for v in KINDS[1:] if v in verdicts), "correct")
    if len(set(outcomes)) > 1:
        return kind, f"{verdicts.count(Verdict.CORRECT)} of {len(outcomes)} correct"
    word = kind if kind in ("correct", "wrong") else outcomes[0].replace("_", " ")
    return kind, f"{word} ×{len(outcomes)}" if len(outcomes) > 1 else word
