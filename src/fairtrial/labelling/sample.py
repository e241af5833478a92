"""A run's judged attempts in a seeded random order, of which any start is a random sample."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace

from fairtrial.checks import traits_of
from fairtrial.core.grade import Grade
from fairtrial.core.keys import key_of
from fairtrial.core.label import Draw, Label
from fairtrial.core.run import Cell, Run
from fairtrial.labelling.naming import refusal
from fairtrial.store import Store

USUAL_SIZE = 100
_CODE = re.compile(r"r(\d{1,15})-s(\d{1,30})-[0-9a-f]{12}")


@dataclass(frozen=True, slots=True)
class Drawn:
    code: str
    """Names the run, the seed and the attempt, and tells nothing of the arm."""
    attempt: int
    cell: Cell

    @property
    def grades(self) -> Sequence[Grade]:
        return self.cell.graded.grades if self.cell.graded else ()

    @property
    def judged(self) -> list[Grade]:
        """Less any statement on the loading of a skill, which a blind reader cannot see."""
        return [g for g in self.grades if traits_of(g.type).asks_judge and not g.finding.trigger]

    @property
    def statements(self) -> list[Grade]:
        """Those that a label can be put on, each once."""
        return list({grade.label: grade for grade in self.judged if grade.label}.values())


class LabelSample:
    def __init__(self, store: Store, run: Run, seed: int) -> None:
        if seed < 0:
            raise refusal(f"a seed is 0 or more, not {seed}")
        self.store, self.run = store, run
        checked = store.checked_attempts(run, lambda kind: traits_of(kind).asks_judge)
        drawable = [each for each in checked if each.wanted] or checked
        self._prefix = f"r{run.number}-s{seed}-"
        # By key, so that an attempt keeps its place in every run and store that has it.
        self.order = sorted((key_of("label", seed, c.key), c.attempt, c.task) for c in drawable)
        """Each attempt's place, its id and its task."""
        if not self.order:
            raise refusal(f"run '{run.name}' has no checked attempt to label")
        # The attempts that end first are no random sample of a run.
        self.draws = () if run.status == "running" else (Draw(run.number, seed, len(self.order)),)

    def first(self, size: int) -> list[Drawn]:
        return [self._drawn(*each) for each in self.order[:size]]

    def coded(self, code: str) -> Drawn | None:
        start = code.removeprefix(self._prefix)
        at = bisect_left(self.order, (start,))
        found = (self._drawn(*each) for each in self.order[at : at + 1])
        return next((drawn for drawn in found if drawn.code == code), None)

    def _drawn(self, place: str, attempt: int, task: str) -> Drawn:
        cells = self.store.cells(self.run, task, attempts=[attempt])
        graded = [cell for cell in cells if cell.graded]
        if not graded:
            raise refusal(f"run '{self.run.name}' has changed since its sample was drawn")
        return Drawn(self._prefix + place[:12], attempt, graded[-1])

    @property
    def warning(self) -> str | None:
        if self.draws:
            return None
        return (
            f"run '{self.run.name}' is still going, so these labels will not count as a random"
            " sample; wait for it, or name a finished run with --run"
        )

    def label(self, drawn: Drawn, passed: bool, statement: str | None = None) -> Label:
        return Label(drawn.attempt, passed, statement, self.draws)

    def counts(self, label: Label) -> bool:
        """A label on a chosen attempt does not spare it a blind one, if that would be sampled."""
        return label.sampled or not self.draws

    def left(self, size: int, *, statements: bool) -> list[tuple[Drawn, list[Grade | None]]]:
        """Of the first `size`: each that lacks a label, and on what. None is the whole attempt.

        A label from another sample was given blind too, so it is entered in this one unasked.
        """
        if size < 1:
            raise refusal(f"a sample has 1 attempt or more, not {size}")
        known, left, entered = self.store.labels(self.run), [], []
        for drawn in self.first(size):
            lacking = []
            for grade in [*(drawn.statements if statements else ()), None]:
                label = known.get((drawn.attempt, grade.label if grade else None))
                if label is None or not self.counts(label):
                    lacking.append(grade)
                elif not set(self.draws) <= set(label.draws):
                    entered.append(replace(label, draws=self.draws))
            if lacking:
                left.append((drawn, lacking))
        if entered:
            self.store.add_labels(entered)
        return left


def origin_of(code: str) -> tuple[int, int] | None:
    """The run's number and the seed in a `Drawn.code`."""
    found = _CODE.fullmatch(code)
    return (int(found[1]), int(found[2])) if found else None
