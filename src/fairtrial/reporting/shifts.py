"""How verdicts moved, task by task, between two runs or two arms."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from fairtrial.core.outcome import Verdict
from fairtrial.reporting.layout import amount
from fairtrial.reporting.model import Shift, Standing

_Tries = tuple[Verdict, ...]
Verdicts = Mapping[str, _Tries]
"""Those of each task's counted attempts, sorted."""

_CORRECT, _WRONG = Verdict.CORRECT, Verdict.WRONG
_ABSTAINED, _FAILED = Verdict.ABSTAINED, Verdict.FAILED
MOVES = (
    (_WRONG, _CORRECT),
    (_ABSTAINED, _CORRECT),
    (_WRONG, _ABSTAINED),
    (_FAILED, _CORRECT),
    (_WRONG, _FAILED),
    (_FAILED, _ABSTAINED),
)
"""Each stands for its reverse too."""


def move_name(was: Verdict, now: Verdict) -> str:
    return f"{was}_to_{now}"


def shift_between(earlier: Verdicts, later: Verdicts) -> Shift:
    """Over the tasks that both sides have a counted attempt on."""
    patterns = Counter((earlier[task], tries) for task, tries in later.items() if task in earlier)
    flows: dict[tuple[Verdict, Verdict], float] = defaultdict(float)
    for (old, new), tasks in patterns.items():
        for was, now, share in _flows(old, new):
            flows[was, now] += tasks * share
    before, after = _standing(flows, side=0), _standing(flows, side=1)
    moves = {
        move_name(*way): _tidy(flows[way]) for move in MOVES for way in (move, (move[1], move[0]))
    }
    withheld = _tidy(flows[_WRONG, _ABSTAINED] + flows[_WRONG, _FAILED])
    return Shift(patterns.total(), before, after, moves, _note(before, after, withheld))


def _flows(old: _Tries, new: _Tries) -> Iterator[tuple[Verdict, Verdict, float]]:
    """Repeats have no order, so only the change in each verdict's share of the task moves.

    What the shrinking verdicts lose is divided among the growing ones in proportion.
    """
    was = {verdict: old.count(verdict) / len(old) for verdict in Verdict}
    now = {verdict: new.count(verdict) / len(new) for verdict in Verdict}
    gains = {verdict: now[verdict] - was[verdict] for verdict in Verdict}
    moved = sum(gain for gain in gains.values() if gain > 0)
    for source in Verdict:
        yield source, source, min(was[source], now[source])
        for target in Verdict:
            if gains[source] < 0 < gains[target]:
                yield source, target, -gains[source] * gains[target] / moved


def _standing(flows: Mapping[tuple[Verdict, Verdict], float], side: int) -> Standing:
    correct, wrong = (
        sum(share for way, share in flows.items() if way[side] is verdict)
        for verdict in (_CORRECT, _WRONG)
    )
    return Standing(_tidy(correct + wrong), _tidy(correct), _tidy(wrong))


def _tidy(tasks: float) -> float:
    """A whole number where it is one, as it always is without repeats."""
    rounded = round(float(tasks), 9)
    return int(rounded) if rounded.is_integer() else rounded


def _note(before: Standing, after: Standing, withheld: float) -> str | None:
    if not withheld and after.answered >= before.answered:
        return None
    gain = after.correct - before.correct
    change = f"{'rose' if gain > 0 else 'fell'} by {amount(abs(gain))}" if gain else "did not rise"
    cause = (
        f"{amount(withheld)} went from wrong to no answer, which solves nothing. "
        if withheld
        else ""
    )
    return f"Answering less is not capability. {cause}The number correct {change}."
