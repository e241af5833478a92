"""A run's attempts a page at a time: filtered, searched and opened.

Of a holdout task a list gives, and a search reads, only the name, the tags and the outcome.
"""

import re
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

from fairtrial.arms.environment import users_secrets
from fairtrial.core.attempt import Attempt
from fairtrial.core.files import Files
from fairtrial.core.masking import texts_in
from fairtrial.core.outcome import Outcome, Verdict
from fairtrial.core.run import Cell, Graded, Run, Slot
from fairtrial.reporting.arms import shown_tags
from fairtrial.reporting.attempts import attempt_json
from fairtrial.reporting.exposure import record_look
from fairtrial.reporting.html.explorer import Section, sections_of
from fairtrial.reporting.layout import clip, printable
from fairtrial.reporting.progress import Progress, progress_of
from fairtrial.store import Store, StoredAttempt
from fairtrial.store.listing import AnyOf
from fairtrial.store.listing import Listed as Listed

PAGE = 50
MOST_PRINTED = 10_000
_MOST_WORDS = 5
"""More are a sentence, which only an attempt holds."""
_SEARCH_SECONDS = 0.25
_SEARCH_BATCH = 4000
_AROUND = 60
_OUR_SUBJECT = re.compile(r"\bthe (?:reply|answer) (?=is )")
"""A check's own wording, which nearly every attempt has."""
KINDS = {
    **{str(verdict): {verdict} for verdict in Verdict},
    "unanswered": set(Verdict) - {Verdict.CORRECT, Verdict.WRONG},
}


@dataclass(frozen=True, slots=True)
class Query:
    text: str = ""
    inside: bool = False
    """Whether to search what the attempts say, and not only their names."""
    arm: str = ""
    only: Sequence[str] = ()
    """Verdicts, `unanswered` and `disagree`. Any other word is left to `tasks`."""
    baseline: str = ""
    """What `arm` is better or worse than."""
    tasks: Sequence[Collection[str]] = ()
    """A task must be in each of these."""
    skip: int = 0
    most: int = PAGE

    @property
    def words(self) -> list[str]:
        return list(dict.fromkeys(self.text.lower().split()))


@dataclass(frozen=True, slots=True)
class Row:
    slot: Slot
    outcome: Outcome | None
    holdout: bool
    detail: str
    flags: Sequence[str]


@dataclass(frozen=True, slots=True)
class Page:
    rows: Sequence[Row]
    total: int
    """Of the attempts that match; in a search inside them, of those to be searched."""
    end: int
    """The `skip` of the page that follows."""
    inside: bool = False


@dataclass(frozen=True, slots=True)
class Opened:
    """An attempt, with every secret that this process knows masked."""

    cell: Cell
    stored: StoredAttempt

    @property
    def files(self) -> Files:
        attempt = self.stored.attempt
        made = {**attempt.changes, **attempt.traces.outside}
        return {path: file for path, file in made.items() if file and file.kind != "folder"}


class BrowsedRun:
    def __init__(self, store: Store, run: Run) -> None:
        self.run = run
        self._store = store
        self._listing = store.listing
        store.masker.learn(users_secrets())  # for runs that did not know them

    def progress(self) -> Progress:
        return progress_of(self._store, self.run)

    def size(self) -> int:
        return self._listing.count(self.run.number, ())

    def is_held(self, task: str) -> bool:
        return self.run.plan.tasks[task].split == "holdout"

    def record_look(self, task: str) -> None:
        record_look(self._store, self.run, [task], "view")

    # Lists

    def page(self, query: Query) -> Page:
        """Words that name no task, tag, arm or outcome are looked for inside the attempts."""
        conditions, words = list(self._conditions(query)), query.words
        if words and (query.inside or len(words) > _MOST_WORDS):
            return self._search(conditions, query)
        named = [*conditions, *map(self._named, words)]
        total = self._listing.count(self.run.number, named)
        if words and not total:
            return self._search(conditions, query)
        newest = self.run.status == "running"
        listed = self._listing.page(self.run.number, named, query.skip, query.most, newest=newest)
        return Page(list(map(self._row, listed)), total, query.skip + len(listed))

    def next_task(self, query: Query, task: str, *, back: bool) -> tuple[Row, int] | None:
        """The nearest row of another task, from `skip` on, and its place in the list."""
        skip = query.skip
        while skip >= 0:
            start = max(0, skip - PAGE + 1) if back else skip
            found = self.page(replace(query, skip=start, most=skip - start + 1 if back else PAGE))
            rows = list(zip(found.rows, count(start)))
            others = [(row, at) for row, at in rows if row.slot.task != task]
            if others or not rows:
                return others[-1 if back else 0] if others else None
            skip = start - 1 if back else found.end
        return None

    def of_task(self, task: str) -> list[Listed]:
        """A link of the report's spells what is not printable in a name."""
        tasks = self.run.plan.tasks
        names = [task] if task in tasks else [name for name in tasks if printable(name) == task]
        return self._listing.page(self.run.number, [AnyOf(names[:1])], 0, -1)

    def _conditions(self, query: Query) -> Iterator[AnyOf]:
        yield from map(AnyOf, query.tasks)
        if query.arm:
            yield AnyOf(arms=[query.arm])
        if verdicts := {verdict for kind in query.only for verdict in KINDS.get(kind, ())}:
            yield AnyOf(outcomes=[each for each in Outcome if each.verdict in verdicts])
        if "disagree" in query.only:
            yield AnyOf(self._listing.disputed(self.run.number))

    def _named(self, word: str) -> AnyOf:
        plan = self.run.plan
        return AnyOf(
            [task for task in plan.tasks if word in self._names_of(task)],
            [arm for arm in plan.arms if word in arm.lower()],
            [each for each in Outcome if word in (each, each.verdict)],
        )

    @cached_property
    def _tags(self) -> Mapping[str, Mapping[str, Sequence[str]]]:
        return shown_tags(self.run.plan)

    def _names_of(self, task: str) -> str:
        tags = [f"{tag}:{value}" for tag, values in self._tags[task].items() for value in values]
        return " ".join([task, *tags, *["holdout"] * self.is_held(task)]).lower()

    def _row(self, listed: Listed, passage: str | None = None) -> Row:
        detail, findings = self._listing.rulings(self.run.number, listed.slot, evidence=False)
        taker, correct = self.run.plan.tasks[listed.slot.task].step_arm, listed.verdict == "correct"
        holds = {
            "passed before the agent came": correct and any(f.passed_before for f in findings),
            "tampered with the tests": any(finding.tampering for finding in findings),
            f"taken by {taker}": taker,
        }
        held = self.is_held(listed.slot.task)
        why = "" if held else clip(passage or self._store.masker.masked(detail), 200)
        return Row(listed.slot, listed.outcome, held, why, [w for w, so in holds.items() if so])

    def _search(self, conditions: Sequence[AnyOf], query: Query) -> Page:
        """Texts are compressed, so each is read. A page ends when it is full or its time is up."""
        total = self._listing.count(self.run.number, conditions)
        batch = self._listing.page(self.run.number, conditions, query.skip, _SEARCH_BATCH)
        rows, end, words = list[Row](), query.skip, query.words
        deadline = time.monotonic() + _SEARCH_SECONDS
        for listed in batch:
            end += 1
            text = "" if self.is_held(listed.slot.task) else self.text_of(listed)
            names = f"{self._names_of(listed.slot.task)} {listed.slot.arm} {listed.outcome or ''}"
            lowered = f"{names}\n{text}".lower()
            if all(word in lowered for word in words):
                rows.append(self._row(listed, next(passages(text, words), None)))
            if len(rows) == query.most or time.monotonic() > deadline:
                break
        return Page(rows, total, end, inside=True)

    # One attempt

    def text_of(self, listed: Listed) -> str:
        """All that it was told, said and made, and that its checks found. Nothing is cut."""
        detail, findings = self._listing.rulings(self.run.number, listed.slot, evidence=True)
        found = [
            (
                _OUR_SUBJECT.sub("", each.detail),
                each.output,
                each.tampering,
                [(t.name, t.detail) for t in each.tests],
            )
            for each in findings
        ]
        detail = _OUR_SUBJECT.sub("", detail)
        said = _said(self._store.attempt_alone(listed.attempt))
        return self._store.masker.masked("\n".join(texts_in([detail, *said, found])))

    def open(self, listed: Listed) -> Opened:
        cells = self._store.cells(self.run, listed.slot.task, evidence=True)
        cell = next(cell for cell in cells if cell.slot == listed.slot)
        stored, masked = self._store.attempt(listed.attempt), self._store.masker.masked
        cell = replace(cell, graded=masked(cell.graded), analysis=masked(cell.analysis))
        return Opened(cell, replace(stored, attempt=masked(stored.attempt)))

    def sections(self, opened: Opened) -> list[Section]:
        if opened.cell.graded:
            return sections_of(opened.cell, opened.stored, self._store)
        ungraded = replace(opened.cell, graded=Graded(Outcome.NO_PROGRESS))
        sections = sections_of(ungraded, opened.stored, self._store)
        return [section for section in sections if section.kind != "facts"]  # they hold a score

    def as_json(self, opened: Opened) -> dict[str, object]:
        return attempt_json(self.run, opened.cell, opened.stored)


def _said(attempt: Attempt) -> list[object]:
    transcript = attempt.shown_transcript
    events = [(e.text, e.tool, e.arguments) for e in transcript.events] if transcript else []
    files = [(path, file and file.data) for path, file in attempt.changes.items()]
    turns = [(turn.prompt, turn.reply) for turn in attempt.turns or ()]
    texts = [attempt.reply, attempt.prompt, attempt.system, attempt.stderr, attempt.patch]
    return [*texts, turns, events, files]


def pattern_of(words: Sequence[str]) -> re.Pattern[str]:
    """Its one group is any of the words."""
    longest_first = sorted(words, key=len, reverse=True)
    return re.compile(f"({'|'.join(map(re.escape, longest_first)) or '(?!)'})", re.I)


def passages(text: str, words: Sequence[str]) -> Iterator[str]:
    """The first place of each word, with what stands around it."""
    shown = range(0)
    hits = filter(None, (pattern_of([word]).search(text) for word in words))
    for hit in sorted(hits, key=re.Match.start):
        if hit.end() not in shown:
            shown = range(max(0, hit.start() - _AROUND), hit.end() + _AROUND + 1)
            passage = " ".join(text[shown.start : shown.stop].split())
            yield "… " * (shown.start > 0) + passage + " …" * (shown.stop < len(text))
