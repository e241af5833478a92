"""Where attempts are lost: in the arm's own stages, then up the ladder of checks."""

from collections import Counter
from collections.abc import Sequence

from fairtrial.core.outcome import Verdict
from fairtrial.core.run import Cell, Graded
from fairtrial.reporting.model import Counts, FunnelStep
from fairtrial.reporting.tallies import counts_of, grouped

LADDER = ("parses", "compiles", "tests")
_UNANSWERED = (Verdict.ABSTAINED, Verdict.FAILED)


def stages_lost_at(cells: Sequence[Cell]) -> list[str]:
    """The costliest first: an arm says where it stopped, not what order its stages come in."""
    lost = Counter(c.usage.stage for c in cells if c.usage.stage and c.verdict in _UNANSWERED)
    return sorted(lost, key=lambda stage: (-lost[stage], stage))


def by_stage(cells: Sequence[Cell]) -> dict[str, Counts]:
    staged = grouped((c for c in cells if c.usage.stage), lambda cell: str(cell.usage.stage))
    return {name: counts_of(c.verdict for c in own) for name, own in staged.items()}


def funnel(cells: Sequence[Cell], stages: Sequence[str]) -> list[FunnelStep]:
    """Each counted attempt is lost at one step or at none, so the last step leaves the correct."""
    lost: Counter[tuple[str, bool]] = Counter()
    kinds: set[str] = set()
    left = 0
    excluded, wrong = Verdict.EXCLUDED, Verdict.WRONG
    for cell in cells:
        if (graded := cell.graded) is None or (verdict := graded.outcome.verdict) is excluded:
            continue
        left += 1
        for grade in graded.grades:
            if grade.required:
                kinds.add(grade.type)
        if verdict in _UNANSWERED:
            lost[cell.usage.stage or "answered", bool(cell.usage.stage)] += 1
        elif verdict is wrong:
            lost[_first_failure(graded), False] += 1

    own = [(stage, True) for stage in stages if (stage, True) in lost]
    ours = ["answered", *(rung for rung in LADDER if rung in kinds), "correct"]
    steps = []
    for step in [*own, *((name, False) for name in ours)]:
        steps.append(FunnelStep(*step, entered=left, lost=lost[step], left=left - lost[step]))
        left -= lost[step]
    return steps


def _first_failure(graded: Graded) -> str:
    failed = {g.type for g in graded.grades if g.required and g.finding.passed is False}
    return next((rung for rung in LADDER if rung in failed), "correct")
