"""A judge's rulings beside people's labels: how often they agree, and the figures corrected."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from math import fsum

from fairtrial import stats
from fairtrial.checks import traits_of
from fairtrial.core.grade import Grade
from fairtrial.core.label import Label, Labels
from fairtrial.core.outcome import Verdict
from fairtrial.core.run import Cell, Run
from fairtrial.reporting.comparisons import reached
from fairtrial.reporting.judge import ArmLabels, LabelSummary
from fairtrial.reporting.model import Comparison, CorrectedLift, CorrectedRate, Lift
from fairtrial.reporting.tallies import Tally, by_group
from fairtrial.stats.corrected import Ruled, corrected_lift, corrected_rate, correction, kappa
from fairtrial.stats.intervals import effective_count
from fairtrial.store import Store


class Labelled:
    """The labels on the attempts of these runs."""

    def __init__(self, store: Store, *runs: Run) -> None:
        self._store = store
        self._labels: Labels = {}
        for run in runs:
            self._labels |= store.labels(run)
        self._attempts = {attempt for attempt, _ in self._labels}

    @cached_property
    def _frames(self) -> list[set[int | None]]:
        """A sample speaks only for the attempts that it could have drawn, which a later run may
        have added to."""
        drawn_in = {draw.run for label in self._labels.values() for draw in label.draws}
        return [
            {cell.attempt_id for cell in _drawable(self._store.cells(run))}
            for run in (self._store.runs() if drawn_in else ())
            if run.number in drawn_in
        ]

    def summary(self, by_arm: Mapping[str, Tally]) -> LabelSummary | None:
        if not self._labels:
            return None
        rulings = {name: dict(self._rulings(arm)) for name, arm in by_arm.items()}
        every = {label: ruling for own in rulings.values() for label, ruling in own.items()}
        if not every:
            return None
        pairs = [(ruling, label.passed) for label, ruling in every.items()]
        return LabelSummary(
            **_counts(every),
            agreement=sum(ruling == passed for ruling, passed in pairs) / len(pairs),
            kappa=kappa(pairs),
            by_arm={
                name: ArmLabels(
                    **_counts(own), moved=self._moved(by_arm[name], by_arm[name].shares)
                )
                for name, own in rulings.items()
            },
        )

    def rate(self, arm: Tally) -> CorrectedRate | None:
        if not self._labels or (judged := arm.rate[0]) is None:
            return None
        ruled = self._ruled(arm, arm.shares)
        if not ruled or not (by := correction(ruled)):
            return None
        found = corrected_rate(judged, by, _groups(arm, arm.shares))
        return CorrectedRate(found.value, (found.low, found.high), _drawn(ruled))

    def with_lift(self, pair: Comparison, own: Tally, theirs: Tally) -> Comparison:
        if not self._labels or not pair.tasks:
            return pair
        if pair.sequential:
            _, own, theirs = reached(pair.arm, own, pair.baseline, theirs)
        tasks = own.shares.keys() & theirs.shares.keys()
        pair = replace(pair, moved_by_labels=self._moved(own, tasks) - self._moved(theirs, tasks))
        sides = [self._ruled(side, tasks) for side in (own, theirs)]
        ours, others = (correction(side, pair.alpha) for side in sides)
        if not (ours and others and any(sides)):
            return pair
        by = ours - others

        def corrected(judged: Lift, units: float) -> Lift:
            estimate = stats.Estimate(judged.lift, *judged.interval)
            found = corrected_lift(estimate, by, units, pair.alpha)
            return Lift(found.value, (found.low, found.high), stats.verdict(found))

        like = corrected(pair.answer("like-these", "correct"), _groups(own, tasks))
        attempts = min(sum(len(side.verdicts[task]) for task in tasks) for side in (own, theirs))
        found = CorrectedLift(
            like.lift,
            like.interval,
            like.verdict,
            these_tasks=corrected(pair.these_tasks, attempts),
            bias=0.0 - by.shift,
            bias_interval=(-by.shift - by.above, by.below - by.shift),
            labels=sum(map(_drawn, sides)),
        )
        return replace(pair, corrected=found)

    def _rulings(self, arm: Tally) -> Iterator[tuple[Label, bool]]:
        """Each label, with what the run ruled on the same thing."""
        for cell in arm.cells:
            if cell.attempt_id not in self._attempts or not _counted(cell):
                continue
            if whole := self._label(cell, None):
                yield whole, cell.verdict is Verdict.CORRECT
            for grade in _grades(cell):
                if grade.finding.judged and (label := self._label(cell, grade.label)):
                    yield label, bool(grade.finding.passed)

    def _label(self, cell: Cell, statement: str | None) -> Label | None:
        return self._labels.get((cell.attempt_id or 0, statement))

    def _verdict(self, cell: Cell) -> bool:
        """Whether the attempt is correct, with each label in place of the ruling it is on."""
        if whole := self._label(cell, None):
            return whole.passed
        required = [(g, self._label(cell, g.label)) for g in _grades(cell) if g.required]
        if not any(label for _, label in required):
            return cell.verdict is Verdict.CORRECT
        return all(label.passed if label else g.finding.passed for g, label in required)

    def _covering(self, cell: Cell) -> list[Label]:
        """Labels that leave the judge no say in the attempt's verdict, if it has such."""
        if cell.attempt_id not in self._attempts:
            return []
        if whole := self._label(cell, None):
            return [whole]
        each = [self._label(cell, g.label) for g in _grades(cell) if g.required and _by_judge(g)]
        return list(filter(None, each)) if all(each) else []

    def _moved(self, arm: Tally, tasks: Collection[str]) -> float:
        return fsum(
            weight * (self._verdict(cell) - (cell.verdict is Verdict.CORRECT))
            for cell, weight in _weighted(arm, tasks)
            if cell.attempt_id in self._attempts
        )

    def _ruled(self, arm: Tally, tasks: Collection[str]) -> list[Ruled]:
        """The judged attempts. One that serves several repeats is drawn once, for them all."""
        cells: dict[int | None, Cell] = {}
        weights: dict[int | None, float] = defaultdict(float)
        drawable = {cell.attempt_id for cell in _drawable(arm.cells)}
        for cell, weight in _weighted(arm, tasks):
            if cell.attempt_id in drawable:
                cells[cell.attempt_id] = cell
                weights[cell.attempt_id] += weight
        covering = {attempt: self._covering(cell) for attempt, cell in cells.items()}
        # Where every attempt has a label, nobody chose among them.
        census = all(covering.values())
        ruled = []
        for attempt, cell in cells.items():
            labels = covering[attempt]
            drawn = census or (labels and all(label.sampled for label in labels))
            pool = None if census else tuple(attempt in frame for frame in self._frames)
            label = self._verdict(cell) if drawn else None
            ruled.append(Ruled(weights[attempt], cell.verdict is Verdict.CORRECT, label, pool))
        return ruled


def _counts(rulings: Mapping[Label, bool]) -> dict[str, int]:
    return {
        "count": len(rulings),
        "sampled": sum(label.sampled for label in rulings),
        "false_pass": sum(ruling and not label.passed for label, ruling in rulings.items()),
        "false_fail": sum(label.passed and not ruling for label, ruling in rulings.items()),
    }


def _weighted(arm: Tally, tasks: Collection[str]) -> Iterator[tuple[Cell, float]]:
    """Each counted cell, with its share of the mean over these tasks."""
    for cell in arm.cells:
        if cell.slot.task in tasks and _counted(cell):
            yield cell, 1 / (len(tasks) * len(arm.verdicts[cell.slot.task]))


def _groups(arm: Tally, tasks: Collection[str]) -> float:
    return effective_count(list(map(len, by_group(dict.fromkeys(tasks, 0.0), arm.plan))))


def _drawn(ruled: Sequence[Ruled]) -> int:
    return sum(each.label is not None for each in ruled)


def _counted(cell: Cell) -> bool:
    return cell.verdict not in (None, Verdict.EXCLUDED)


def _grades(cell: Cell) -> Sequence[Grade]:
    return cell.graded.grades if cell.graded else ()


def _by_judge(grade: Grade) -> bool:
    return grade.finding.judged and traits_of(grade.type).asks_judge


def _drawable(cells: Sequence[Cell]) -> list[Cell]:
    """Those that a sample draws from: the judged, or the checked where none is."""
    checked = [cell for cell in cells if _grades(cell)]
    return [c for c in checked if any(traits_of(g.type).asks_judge for g in _grades(c))] or checked
