"""Attempts that a person has labelled, as known answers for the judge."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from fairtrial.core.audit import HELD_OUT
from fairtrial.core.grade import Grade
from fairtrial.core.label import Label
from fairtrial.core.task import Task, TaskInput
from fairtrial.grading.grader import Grader
from fairtrial.store import Store


@dataclass(frozen=True, slots=True)
class Known:
    passes: bool
    name: str
    grade: Grade
    """Today's ruling on it."""


class LabelledAttempts:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._by_task: dict[str, dict[int, list[Label]]] = defaultdict(dict)
        for run in store.runs():
            by_attempt: dict[int | None, list[Label]] = defaultdict(list)
            for label in store.labels(run).values():
                by_attempt[label.attempt].append(label)
            for cell in store.outcomes(run) if by_attempt else ():
                if own := by_attempt.get(cell.attempt_id):
                    self._by_task[cell.slot.task][own[0].attempt] = own

    def known_answers(self, task: Task, judged: Grader) -> Iterator[Known]:
        """A label on an answer to another wording of the task says nothing of this one."""
        asked = _asked(self._store.masker.masked(task.input))
        judges = {check.id for check in task.checks if check.asks_judge}
        for number, labels in self._by_task.get(task.id, {}).items():
            if _asked((stored := self._store.attempt(number)).input) != asked:
                continue
            grades = judged.grade(task, stored.attempt).grades
            for label in labels:
                if grade := _deciding(label, grades, judges):
                    if task.split == "holdout" and grade.finding.passed is not None:
                        grade = replace(grade, finding=replace(grade.finding, detail=HELD_OUT))
                    name = f"attempt {number}, labelled {'pass' if label.passed else 'fail'}"
                    yield Known(label.passed, name, grade)


def _asked(given: TaskInput) -> object:
    values = {} if given.prompt else {name: str(value) for name, value in given.vars.items()}
    return given.prompt, dict(given.start.files), values


def _deciding(label: Label, grades: Sequence[Grade], judges: set[str]) -> Grade | None:
    """None if the judge has no say in what was labelled."""
    own = [grade for grade in grades if grade.id in judges and grade.finding.applies]
    if label.statement is not None:
        own = [grade for grade in own if grade.label == label.statement]
    elif label.passed or all(g.finding.passed for g in grades if g.required and g not in own):
        own = [grade for grade in own if grade.required]
    else:
        return None  # Another check fails it, so the judge may be right to pass it.
    return min(own, key=lambda g: (False, None, True).index(g.finding.passed), default=None)
