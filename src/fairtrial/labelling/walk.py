"""The blind sample for a page, which asks for one attempt at a time and may be open twice.

Every request names its attempt by the sample's code, never by its place, since the order of a run
that is still going changes. Nothing that is returned names an arm or holds a ruling of the judge.
"""

import threading
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace

from fairtrial.arms.environment import users_secrets
from fairtrial.core.label import Label, Labels
from fairtrial.core.text import both_ends
from fairtrial.labelling.blind import Part, asked_of, blind_parts, blind_task
from fairtrial.labelling.naming import refusal
from fairtrial.labelling.sample import Drawn, LabelSample, origin_of
from fairtrial.reporting.exposure import record_look
from fairtrial.reporting.label_words import agreement
from fairtrial.reporting.labels import Labelled
from fairtrial.reporting.layout import printable
from fairtrial.reporting.tallies import tallies
from fairtrial.store import Store, StoredAttempt

_MOST_CHARACTERS = 200_000
_MOST_SAMPLES = 2


@dataclass(frozen=True, slots=True)
class Walk:
    """What a page holds from its start."""

    codes: Sequence[str]
    done: Sequence[bool]
    drawable: int
    sampled: bool
    """False while the run is going. It stays so for this walk, even if the run ends meanwhile."""
    warning: str | None


@dataclass(frozen=True, slots=True)
class Question:
    statement: str | None
    """None for the whole attempt, which comes last."""
    passed: bool | None
    note: str


@dataclass(frozen=True, slots=True)
class Shown:
    code: str
    task: str
    parts: Sequence[tuple[str, str, bool]]
    """Each one's title and text, and whether it is a file to download."""
    asked: Sequence[str]
    questions: Sequence[Question]


@dataclass(frozen=True, slots=True)
class Ruling:
    code: str
    question: int | None
    """The place of a statement among the attempt's. None for the whole attempt."""
    passed: bool
    note: str
    replaces: bool | None
    """The label that the page knew of."""
    walk_drawable: int | None
    """The walk's `drawable`, if it is sampled."""


@dataclass(frozen=True, slots=True)
class Answered:
    stored: bool
    """False if another page gave another label meanwhile, which `now` then has."""
    now: Question


class Walks:
    """Keeps the last samples between requests, as drawing one reads every cell of its run."""

    def __init__(self) -> None:
        self._kept: dict[tuple[int, int], LabelSample] = {}
        self._lock = threading.RLock()

    def start(self, store: Store, number: int, seed: int, size: int, *, statements: bool) -> Walk:
        run = store.run_numbered(number)
        with self._lock:
            kept = self._kept.get((run.number, seed))
            # Only a complete run is sure to have no more attempts.
            if kept and not (run.status == "complete" and kept.run == run):
                del self._kept[run.number, seed]
            sample = self._sample(store, run.number, seed)
            left = {drawn.code for drawn, _ in sample.left(size, statements=statements)}
        codes = [drawn.code for drawn in sample.first(size)]
        done = [code not in left for code in codes]
        return Walk(codes, done, len(sample.order), bool(sample.draws), sample.warning)

    def show(self, store: Store, code: str, *, statements: bool, sampled: bool) -> Shown:
        sample, drawn = self._find(store, code)
        sample.draws = sample.draws if sampled else ()
        stored, known = self._seen(sample, drawn), store.labels(sample.run)
        about = [*(grade.label for grade in drawn.statements if statements), None]
        return Shown(
            code,
            _fitted(blind_task(stored)),
            [
                (printable(p.title), _fitted(p.text), bool(p.name))
                for p in blind_parts(drawn, stored)
            ],
            list(map(_fitted, asked_of(drawn))),
            [_question(sample, known, drawn, statement) for statement in about],
        )

    def file(self, store: Store, code: str, number: int) -> Part:
        sample, drawn = self._find(store, code)
        parts = blind_parts(drawn, self._seen(sample, drawn))
        if not (0 <= number < len(parts) and parts[number].name):
            raise refusal("the attempt has no such file")
        return parts[number]

    def rule(self, store: Store, ruling: Ruling) -> Answered:
        """A request that is sent twice is stored once."""
        sample, drawn = self._find(store, ruling.code)
        if ruling.walk_drawable != len(sample.order):
            sample.draws = ()
        statement = None
        if ruling.question is not None:
            if not 0 <= ruling.question < len(drawn.statements):
                raise refusal("the attempt has no such statement")
            statement = drawn.statements[ruling.question].label
        label = replace(sample.label(drawn, ruling.passed, statement), note=ruling.note)
        with self._lock:
            known = store.labels(sample.run)
            now = _question(sample, known, drawn, statement)
            if now.passed not in (None, ruling.replaces, ruling.passed):
                return Answered(False, now)
            old = known.get((drawn.attempt, statement))
            if now.passed is not None and now.passed != ruling.replaces and old:
                label = replace(label, note=label.note or old.note)  # the other page's
            if not (old and _adds_nothing(label, old, store)):
                store.add_labels([label])
            return Answered(True, _question(sample, store.labels(sample.run), drawn, statement))

    def agreement(self, store: Store, code: str) -> str | None:
        """In the report's words, over all the labels of the run that drew this code."""
        sample, _ = self._find(store, code)
        run = sample.run
        cells = store.cells(run, attempts={attempt for attempt, _ in store.labels(run)})
        summary = Labelled(store, run).summary(tallies(cells, run.plan))
        return agreement(summary) if summary else None

    def _seen(self, sample: LabelSample, drawn: Drawn) -> StoredAttempt:
        record_look(sample.store, sample.run, [drawn.cell.slot.task], "label")
        sample.store.masker.learn(users_secrets())  # for runs that did not know them
        stored = sample.store.attempt(drawn.attempt)
        return replace(stored, attempt=sample.store.masker.masked(stored.attempt))

    def _find(self, store: Store, code: str) -> tuple[LabelSample, Drawn]:
        if (origin := origin_of(code)) is None:
            raise refusal("that is no code of a sample")
        sample = self._sample(store, *origin)
        if (drawn := sample.coded(code)) is None:
            raise refusal("the sample no longer has this attempt; load the page again")
        return sample, drawn

    def _sample(self, store: Store, run: int, seed: int) -> LabelSample:
        """A copy, which reads and writes through this request's store."""
        with self._lock:
            kept = self._kept.pop((run, seed), None)
            kept = kept or LabelSample(store, store.run_numbered(run), seed)
            self._kept = dict([*self._kept.items(), ((run, seed), kept)][-_MOST_SAMPLES:])
        sample = copy(kept)
        sample.store = store
        return sample


def _question(sample: LabelSample, known: Labels, drawn: Drawn, statement: str | None) -> Question:
    """A label that does not count was given with the arm in sight, so it is hidden too."""
    label, words = known.get((drawn.attempt, statement)), statement and printable(statement)
    if label is None or not sample.counts(label):
        return Question(words, None, "")
    return Question(words, label.passed, printable(label.note))


def _adds_nothing(label: Label, old: Label, store: Store) -> bool:
    same = (label.passed, store.masker.masked(label.note)) == (old.passed, old.note)
    return same and set(label.draws) <= set(old.draws)


def _fitted(text: str) -> str:
    return printable(both_ends(text, _MOST_CHARACTERS))
