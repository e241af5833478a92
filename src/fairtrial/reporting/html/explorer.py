"""The data behind the page's task table: a small index, and attempts in packs opened on demand.

Both are gzipped JSON in base64, so no text of a model or a user is ever part of the markup.
"""

import base64
import gzip
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from fairtrial.arms.environment import users_secrets
from fairtrial.core.grade import Grade
from fairtrial.core.outcome import Verdict
from fairtrial.core.run import Cell, Graded, Run, Slot
from fairtrial.core.transcript import Event, Transcript
from fairtrial.reporting.arms import shown_tags
from fairtrial.reporting.attempts import (
    attempt_facts,
    evidence_text,
    exchanges,
    file_text,
    traces_text,
)
from fairtrial.reporting.clusters import labeller
from fairtrial.reporting.diffs import describe_change, most_telling_first
from fairtrial.reporting.exposure import record_look
from fairtrial.reporting.layout import clip, counted, printable
from fairtrial.reporting.model import Report
from fairtrial.reporting.tallies import grouped, passed_before
from fairtrial.store import Store, StoredAttempt

_MOST_CHARACTERS = 20_000
_MOST_OF_AN_EVENT = 3_000
_MOST_EVENTS = 400
_MOST_FILES = 50

_MOST_OF_A_CUT = 200_000
_MOST_OF_ITS_WORDS = 1_000_000
_PROVES_NOTHING = "The validation passed before the agent came, so this pass proves nothing."

Kind = Literal["facts", "note", "prompt", "text", "aside", "diff", "event", "pass", "fail", "unrun"]


class Section(NamedTuple):
    kind: Kind
    """Says how it is drawn, and whether it starts unfolded."""
    title: str
    text: str
    name: str = ""
    """The part of the title that is not our own wording, and so can be searched for."""
    cut: str = ""
    """What `text` leaves out, which a search still finds."""


def sections_of(cell: Cell, stored: StoredAttempt, store: Store) -> list[Section]:
    """The reasons for the verdict come first, then the work."""
    assert cell.graded
    priced = replace(stored, attempt=replace(stored.attempt, usage=cell.usage))
    sections = [
        Section("facts", "", f"score {cell.graded.score:.2f}, {attempt_facts(cell, priced)}"),
        Section("note", "", cell.graded.detail),
        Section("facts", "", _PROVES_NOTHING * passed_before(cell)),
        Section("note", "Analysis", cell.analysis or ""),
        Section("prompt", "Prompt", stored.attempt.prompt),
        *map(_check, cell.graded.grades),
        *_work(cell.graded, stored, store),
    ]
    shown = (_clipped(section, _MOST_CHARACTERS) for section in sections if section.text)
    return [Section(kind, *map(printable, texts)) for kind, *texts in shown]


def _check(grade: Grade) -> Section:
    finding = grade.finding
    kind: Kind = "unrun" if not finding.judged else "pass" if finding.passed else "fail"
    word = {"pass": "passed", "fail": "failed", "unrun": "could not run"}[kind]
    aside = "counts under triggers" if finding.trigger else "does not apply"
    title = f"Check {grade.id}: {word if finding.applies else aside}"
    if finding.judged and 0 < finding.score < 1:
        title += f", score {finding.score:.2f}"
    title += "" if grade.required else " (not required)"
    return Section(kind, title, evidence_text(grade) or "(no further evidence)", grade.id)


def _work(graded: Graded, stored: StoredAttempt, store: Store) -> Iterator[Section]:
    attempt = stored.attempt
    yield from (Section("text", title, text) for title, text in exchanges(attempt))
    yield Section("text", "Reply" + ", cut off" * attempt.cut_off, attempt.reply or "(empty)")
    if attempt.patch:
        yield Section("text", "Patch", attempt.patch)
    paths = most_telling_first(store, stored.input.start, attempt.changes)
    changes = [(path, attempt.changes[path]) for path in paths]
    for path, file in changes[:_MOST_FILES]:
        word, diff = describe_change(store, stored.input.start, path, file)
        yield Section("diff", f"{path}: {word}", diff, path)
    if rest := dict(changes[_MOST_FILES:]):
        texts = "\n".join(file_text(file) for file in rest.values() if file)
        title = f"{counted(len(rest), 'more file')} changed"
        yield Section("aside", title, "\n".join(rest), cut=_searchable(texts))
    yield Section("text", "Other changes", traces_text(attempt.traces))
    if graded.answer not in {attempt.reply, *(file.text for _, file in changes if file)}:
        yield Section("aside", "Answer as graded", graded.answer)
    yield Section("text" if attempt.failure else "aside", "Standard error", attempt.stderr)
    yield Section("aside", "System prompt", attempt.system)
    if attempt.shown_transcript and (attempt.transcript or attempt.thinking):
        yield from _transcript(attempt.shown_transcript)


def _transcript(transcript: Transcript) -> Iterator[Section]:
    if transcript.skills_offered or transcript.skills_loaded:
        offered, loaded = map(", ".join, (transcript.skills_offered, transcript.skills_loaded))
        yield Section("note", "Skills", f"offered: {offered or 'none'}; loaded: {loaded or 'none'}")
    steps = list(map(_event, transcript.events))
    if (more := len(steps) - _MOST_EVENTS) > 0:
        half = _MOST_EVENTS // 2
        cut = _searchable("\n".join(f"{step.name}\n{step.text}" for step in steps[half:-half]))
        steps[half:-half] = [Section("event", "message", _gap(more, "event"), cut=cut)]
    yield from (_clipped(step, _MOST_OF_AN_EVENT) for step in steps)


def _event(event: Event) -> Section:
    title, text = str(event.kind), event.text
    if event.kind == "tool_call":
        title = f"call {event.tool}"
        text = "\n".join(
            f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
            for name, value in event.arguments.items()
        )
    elif event.kind == "tool_result":
        title = "result, failed" if event.failed else "result"
    return Section("event", title, text or "(empty)", event.tool)


def _clipped(section: Section, most: int) -> Section:
    """Both ends are kept, since an error stands last as often as first."""
    text, half = section.text, most // 2
    if len(text) <= most:
        return section
    # With a margin, so that no word is lost by lying across the cut.
    cut = _searchable(text[half - 200 : 200 - half]) + section.cut
    gap = _gap(len(text) - most, "character")
    return section._replace(text=f"{text[:half]}\n{gap}\n{text[-half:]}", cut=cut)


def _searchable(text: str) -> str:
    """Of a very long text only each word, once, so that the page stays small."""
    if len(text) <= _MOST_OF_A_CUT:
        return text
    return " ".join(dict.fromkeys(text.split()))[:_MOST_OF_ITS_WORDS]


def _gap(count: int, noun: str) -> str:
    return f"[… {counted(count, noun)} left out; `fairtrial export` has them all …]"


_PACK_CHARACTERS = 500_000
"""Enough for texts to be shared and to compress well, and little enough to open at once."""


@dataclass(frozen=True, slots=True)
class ExplorerData:
    index: str
    packs: Sequence[str]
    held_out: int
    show_holdout: bool


@dataclass(slots=True)
class _Pack:
    """The attempts of some tasks. A section that recurs, such as a prompt, is kept once."""

    sections: dict[Section, int] = field(default_factory=dict)
    attempts: dict[str, list[tuple[str, int, list[int]]]] = field(default_factory=dict)
    characters: int = 0

    def add(self, slot: Slot, sections: Sequence[Section]) -> None:
        for section in sections:
            if section not in self.sections:
                self.sections[section] = len(self.sections)
                self.characters += len(section.text)
        numbers = [self.sections[section] for section in sections]
        attempt = (printable(slot.arm), slot.repeat, numbers)
        self.attempts.setdefault(printable(slot.task), []).append(attempt)

    def packed(self) -> str:
        # Pairs, since a task may be named `__proto__`.
        return _packed({"sections": list(self.sections), "tasks": list(self.attempts.items())})


def explorer_data(report: Report, store: Store, *, show_holdout: bool = False) -> ExplorerData:
    """Of a holdout task only the verdicts are given, unless asked, which is recorded as a look."""
    run = store.run(report.run.name)
    by_task = grouped(report.cells, lambda cell: cell.slot.task)
    held = {name for name in by_task if report.plan.tasks[name].split == "holdout"}
    if show_holdout:
        record_look(store, run, sorted(held), "report --show-holdout")
    store.masker.learn(users_secrets())  # for the diffs of runs that did not know them
    changed = change_since(report)
    tags = shown_tags(report.plan)
    packs: list[str] = []
    pack, rows = _Pack(), []
    for task in report.plan.tasks:
        cells = by_task.get(task, [])
        row = _row(report, task, cells, changed)
        row["tags"] = [printable(f"{tag}:{v}") for tag, own in tags[task].items() for v in own]
        if cells and (show_holdout or task not in held):
            row |= {"pack": len(packs), "about": _fill(pack, store, run, cells)}
            if pack.characters > _PACK_CHARACTERS:
                packs.append(pack.packed())
                pack = _Pack()
        rows.append(row)
    arms = [
        {"name": printable(name), "baseline": arm.baseline}
        for name, arm in report.plan.arms.items()
    ]
    index = _packed({"arms": arms, "tasks": rows, "pairs": pairs_data(report)})
    return ExplorerData(index, [*packs, pack.packed()], len(held), show_holdout)


def pairs_data(report: Report) -> list[dict[str, object]]:
    """The tasks behind each "better on" and "worse on"."""
    return [
        {
            "of": printable(pair.arm),
            "than": printable(pair.baseline),
            "better": list(map(printable, pair.better)),
            "worse": list(map(printable, pair.worse)),
        }
        for pair in report.comparisons
    ]


def _fill(pack: _Pack, store: Store, run: Run, cells: Sequence[Cell]) -> str:
    """Add one task's attempts, and give the start of its prompt."""
    full = {cell.slot: cell.graded for cell in store.cells(run, cells[0].slot.task, evidence=True)}
    prompt = ""
    for cell in cells:
        assert cell.attempt_id is not None
        stored = store.attempt(cell.attempt_id)
        pack.add(cell.slot, sections_of(replace(cell, graded=full[cell.slot]), stored, store))
        prompt = prompt or stored.attempt.prompt
    return printable(clip(" ".join(prompt[:1000].split()), 120))


def change_since(report: Report) -> Callable[[Slot], str]:
    """Says `regressed`, `fixed` or nothing."""
    label, delta = labeller(report.cells, report.plan), report.delta
    words = dict.fromkeys(delta.fixed if delta else (), "fixed")
    words |= dict.fromkeys(delta.regressed if delta else (), "regressed")
    # The labels of a stopped run name repeats that it planned, even if none has been graded.
    return lambda slot: words.get(label(slot)) or words.get(f"{label(slot)}#0", "")


def _flags(cell: Cell, change: str) -> list[str]:
    grades = cell.graded.grades if cell.graded else ()
    holds = {
        change: bool(change),
        "passed before the agent came": passed_before(cell),
        "tampered with the tests": any(grade.finding.tampering for grade in grades),
        "second try": cell.second_try,
    }
    return [words for words, so in holds.items() if so]


def _row(
    report: Report, task: str, cells: Sequence[Cell], changed: Callable[[Slot], str]
) -> dict[str, object]:
    info = report.plan.tasks[task]
    by_arm = grouped(cells, lambda cell: cell.slot.arm)
    results = [
        [
            (cell.slot.repeat, cell.verdict, cell.graded.outcome, _flags(cell, changed(cell.slot)))
            for cell in by_arm.get(arm, ())
            if cell.graded
        ]
        for arm in report.plan.arms
    ]
    return {
        "name": printable(task),
        "holdout": info.split == "holdout",
        "faulty": info.proof == "faulty",
        "taker": printable(info.step_arm or ""),
        "disagree": _disagree(by_arm),
        "results": results,
    }


def _disagree(by_arm: Mapping[str, Sequence[Cell]]) -> bool:
    """Whether the arms' shares correct differ. An excluded attempt says nothing of its arm."""
    shares = set()
    for cells in by_arm.values():
        if counted := [cell.verdict for cell in cells if cell.verdict is not Verdict.EXCLUDED]:
            shares.add(counted.count(Verdict.CORRECT) / len(counted))
    return len(shares) > 1


def _packed(value: object) -> str:
    data = json.dumps(value, separators=(",", ":")).encode("ascii")
    return base64.b64encode(gzip.compress(data, 6, mtime=0)).decode("ascii")
