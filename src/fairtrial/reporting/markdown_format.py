"""The report for a pull-request comment or a step summary: the answer first, the rest folded."""

import re
from collections.abc import Iterator, Sequence

from fairtrial.core.outcome import Verdict
from fairtrial.core.text import fenced, some_of
from fairtrial.reporting import (
    claims,
    class_tables,
    label_words,
    slice_words,
    trigger_words,
    ways_on,
)
from fairtrial.reporting.across_runs import lifts_since
from fairtrial.reporting.evidence import ending, examples, reason
from fairtrial.reporting.headline import Headline, headline, rate_text
from fairtrial.reporting.layout import clip, counted, dollars, duration, percent, points, span
from fairtrial.reporting.matrix import legend, row_texts
from fairtrial.reporting.model import Report
from fairtrial.reporting.next_step import next_step
from fairtrial.reporting.skill_table import skill_table
from fairtrial.reporting.statements import grouped_statements
from fairtrial.reporting.tallies import grouped

_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")
# GitHub links mentions, issues, addresses and emoji after it has undone escapes, so a word joiner,
# which is not drawn, has to break them up.
_LINKED = re.compile(r"(?<=[@#:])(?=\S)|(?<=www)(?=\.)|(?<=GH)(?=-\d)", re.IGNORECASE)
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}


def escaped(line: str) -> str:
    """With a backslash before whatever would be read as markup inside a line."""
    return _MARKUP.sub(r"\\\g<0>", line)


def plain(text: str, most: int = 120) -> str:
    """One short line that draws as itself: no markup, link, mention or HTML."""
    line = _MARKUP.sub(lambda mark: _ENTITIES.get(mark[0], f"\\{mark[0]}"), clip(text, most))
    return _LINKED.sub("\u2060", line)


def table(heading: Sequence[str], rows: Sequence[Sequence[str]], *, left: int = 1) -> list[str]:
    """Of plain text. The first `left` columns align left, the others right."""
    rule = ["---" if column < left else "--:" for column in range(len(heading))]
    cells = [list(map(plain, heading)), rule, *([plain(c, 160) for c in row] for row in rows)]
    return [f"| {' | '.join(row)} |" for row in cells] if rows else []


def folded(title: str, lines: Sequence[str]) -> list[str]:
    """`title` is HTML, and so must be our own words."""
    return [f"<details><summary>{title}</summary>", "", *lines, "", "</details>"] if lines else []


MOST_BYTES = 65_000
"""GitHub refuses a comment of more than 65,536 characters."""

_ROWS = 40
_CLASSES = 10
_SENTENCE = 600
_LEVELS = {"ok": "✓", "caution": "⚠", "problem": "✗"}
_CUT = "Some sections did not fit in a comment; `--format html` has them all."


def render(report: Report, *, where: str = "") -> str:
    top, step = headline(report), next_step(report, where)
    sections = [
        [f"### {plain(top.sentence, 3 * _SENTENCE)}", "", _run(report)],
        _skills(report),
        [] if report.had_nothing_to_run else _arms(report),
        _lifts(report),
        _corrected(report),
        _triggers(report),
        list(_doubts(report, top)),
        list(_changes(report)),
        folded("Tasks by arms" if report.tasks_by_arms else "Repos and tasks", _matrix(report)),
        folded("Failure clusters", _clusters(report)),
        folded("Lift by class and tag", _slices(report)),
        folded("Classes and confusions", list(_classes(report))),
        folded("JSON fields", _some(["field", *report.arms], class_tables.field_rows(report))),
        folded("Results by tag", _tags(report)),
        folded("Tasks that pass only sometimes", _sometimes(report)),
        *_statements(report),
        folded("Not correct", _failures(report)),
    ]
    last = [f"Next, {plain(step.advice, _SENTENCE)}:", "", fenced(clip(step.command, 2_000))]
    return _fitted(["\n".join(lines) for lines in sections if lines], "\n".join(last))


def _fitted(sections: Sequence[str], last: str) -> str:
    """Whole sections go, never half of one, so that what is left is still well formed."""
    room = MOST_BYTES - len(f"{_CUT}\n\n{last}\n".encode())
    kept = []
    for section in sections:
        if (size := len(section.encode()) + 2) <= room:
            kept.append(section)
            room -= size
    return "\n\n".join([*kept, *[_CUT] * (len(kept) < len(sections)), last]) + "\n"


def _some(heading: Sequence[str], rows: Sequence[Sequence[str]], *, left: int = 1) -> list[str]:
    more = ["", f"And {counted(len(rows) - _ROWS, 'more row')}."] if len(rows) > _ROWS else []
    return [*table(heading, rows[:_ROWS], left=left), *more]


def _triggers(report: Report) -> list[str]:
    heading, rows = trigger_words.table(report)
    notes = [line for note in trigger_words.notes(report) for line in ("", plain(note, _SENTENCE))]
    return ["**Triggers**", "", *_some(heading, rows), *notes] if rows else []


def _run(report: Report) -> str:
    run = report.run
    spent = f", {dollars(run.spent)} spent" if run.spent else ""
    return plain(
        f"fairtrial run {run.name}: {counted(len(report.plan.tasks), 'task')},"
        f" {run.dispatched:,} dispatched, {run.reused:,} reused{spent}.",
        _SENTENCE,
    )


def _skills(report: Report) -> list[str]:
    found = skill_table(report)
    first, rest = found.rows[:_ROWS], found.rows[_ROWS:]
    more = folded(counted(len(rest), "more row"), table(found.heading, rest[: 10 * _ROWS]))
    legend = plain(found.legend, _SENTENCE)
    return [*table(found.heading, first), "", *more, *[""] * bool(more), legend] if first else []


def _arms(report: Report) -> list[str]:
    arms = report.arms.values()
    counts = ["attempts", "answered", "correct", "wrong"]
    rare = ("abstained", "failed", "excluded")
    counts += [count for count in rare if any(getattr(arm, count) for arm in arms)]
    missing = [arm.measured.missing for arm in arms]
    columns = {
        "arm": [name + " (baseline)" * report.plan.arms[name].baseline for name in report.arms],
        **{count: [f"{getattr(arm, count):,}" for arm in arms] for count in counts},
        **({"missing": [f"{n:,}" for n in missing]} if any(missing) else {}),
        "rate": [rate_text(arm) for arm in arms],
        "95% interval": [span(arm.interval) for arm in arms],
    }
    if "excluded" in counts:
        columns["rate with excluded"] = [percent(arm.correct_rate_all) for arm in arms]
    if sound := report.sound_tasks:
        columns["rate on sound tasks"] = [rate_text(arm) for arm in sound.arms.values()]
    if any(arm.score != arm.correct_rate for arm in arms):
        columns["score"] = ["-" if arm.score is None else f"{arm.score:.3f}" for arm in arms]
    if (k := min(max(map(int, arm.pass_all), default=1) for arm in arms)) > 1:
        columns[f"all {k} pass"] = [percent(arm.pass_all.get(str(k))) for arm in arms]
    if any(arm.classes for arm in arms):
        columns["macro-F1"] = [f"{a.classes.macro_f1:.3f}" if a.classes else "-" for a in arms]
    if any(arm.cost for arm in arms):
        columns["cost"] = [dollars(arm.cost) for arm in arms]
    if any(times := [arm.latency for arm in arms]):
        columns["median latency"] = [duration(took.median) if took else "-" for took in times]
        columns["p95"] = [duration(took.p95) if took else "-" for took in times]
    return _some(list(columns), list(zip(*columns.values(), strict=True)))


def _lifts(report: Report) -> list[str]:
    pairs = report.comparisons
    rows = [
        [
            *(pair.arm, pair.baseline, claim.label, claims.verdict_shown(claim, report)),
            *(points(claim.answer.lift), claim.span),
        ]
        for pair in pairs
        for claim in claims.shown_claims(pair, report.plan)
    ]
    words = [
        f"{pair.arm} against {pair.baseline}: {claims.in_words(pair, report)}. It is correct more"
        f" often on {counted(len(pair.better), 'task')} and less often on {len(pair.worse):,}"
        f"{f'; {pair.left_out:,} left out' * bool(pair.left_out)}."
        + "".join(f" {sentence}" for sentence in ways_on.advice(pair, report.plan))
        for pair in pairs[:_ROWS]
    ]
    heading = ["arm", "against", "claim", "verdict", "lift", "95% interval"]
    listed = [f"- {plain(line, _SENTENCE)}" for line in words]
    return [*_some(heading, rows, left=4), "", *listed] if pairs else []


def _slices(report: Report) -> list[str]:
    lines = []
    for title, rows in slice_words.tables(report):
        lines += [f"{plain(title, _SENTENCE)}:", "", *_some(slice_words.HEADING, rows), ""]
    return [*lines, slice_words.NOTE] if lines else []


def _classes(report: Report) -> Iterator[str]:
    for name, own in class_tables.classified(report).items():
        rows = class_tables.class_rows(own)
        words = [f"{class_tables.macro_f1_text(own)}.", *class_tables.remarks(own)]
        if len(rows) > _CLASSES:
            words.append(f"These are the {_CLASSES} of {len(rows):,} classes with the lowest F1.")
        mistakes = [
            [each.expected, each.given, f"{each.times:,} of {each.support:,}"]
            for each in class_tables.confusions(own)[:5]
        ]
        yield from (f"**{plain(name)}:** {' '.join(words)}", "")
        yield from (*table(class_tables.CLASS_HEADING, rows[:_CLASSES]), "")
        yield from (*table(["expected", "given", "attempts"], mistakes, left=2), "")


def _statements(report: Report) -> Iterator[list[str]]:
    for title, remark, own in grouped_statements(report.statements):
        rows = [[each.label, each.where, *map(str, each.arms.values())] for each in own]
        heading = ["statement", "tasks", *report.arms]
        yield folded(title, [remark, "", *_some(heading, rows, left=2)])


def _sometimes(report: Report) -> list[str]:
    rows = [
        [each.task, name, f"{each.correct:,}/{each.counted:,}"]
        for name in sorted(report.arms, key=lambda arm: report.plan.arms[arm].baseline)
        for each in report.arms[name].sometimes
    ]
    return _some(["task", "arm", "correct"], rows, left=2)


def _corrected(report: Report) -> list[str]:
    lines = [f"- {plain(line, _SENTENCE)}" for line in label_words.corrections(report)]
    return ["**Corrected by labels**", "", *lines] if lines else []


def _doubts(report: Report, top: Headline) -> Iterator[str]:
    yield from ("**How far to trust it**", "")
    for item in top.trust:
        yield f"- {_LEVELS[item.level]} **{item.topic}:** {plain(item.text, _SENTENCE)}"
    said = {item.covers for item in top.trust}
    warnings = [warning for warning in report.warnings if warning.code not in said]
    for warning in warnings[:_ROWS]:
        yield f"- {_LEVELS['caution']} **Warning:** {plain(warning.message, _SENTENCE)}"
    if len(warnings) > _ROWS:
        yield f"- And {counted(len(warnings) - _ROWS, 'more warning')}."


def _changes(report: Report) -> Iterator[str]:
    since = report.delta
    lifts = list(lifts_since(report))
    if since is None or not (since.fixed or since.regressed or lifts):
        return
    yield from (f"**Since {plain(since.against)}**", "")
    for lead, answers in lifts[:_ROWS]:
        yield f"- {plain(lead, _SENTENCE)}"
        yield from (f"  - {plain(answer, _SENTENCE)}" for answer in answers)
    if len(lifts) > _ROWS:
        yield f"- And {counted(len(lifts) - _ROWS, 'more arm')}."
    for word, names in (("fixed", since.fixed), ("regressed", since.regressed)):
        if names:
            yield f"- {len(names):,} {word}: {plain(some_of(names, 10), _SENTENCE)}"


def _matrix(report: Report) -> list[str]:
    if listed := report.tasks_by_arms:
        arms = list(report.matrix)
        marks = "; ".join(legend([s for row in listed[:_ROWS] for s in row.arms.values()]))
        lines = _some(["task", *arms], row_texts(listed, arms))
        return [*lines, "", plain(marks)] if marks else lines
    rows = [
        [arm, kind, line.name, f"{line.passed:,}/{line.counted:,}", f"{line.excluded:,}"]
        for arm, grid in report.matrix.items()
        for kind, lines in (("repo", grid.repos), ("task", grid.tasks))
        for line in lines[: max(2, _ROWS // 2 // len(report.matrix))]
    ]
    return _some(["arm", "kind", "worst first", "passed", "excluded"], rows, left=3)


def _clusters(report: Report) -> list[str]:
    rows = [
        [cluster.outcome, cluster.signature, some_of(cluster.cells, 3), f"{len(cluster.cells):,}"]
        for cluster in (report.clusters if report.matrix else ())
    ]
    return _some(["outcome", "cause", "where", "cells"], rows, left=3)


def _tags(report: Report) -> list[str]:
    rows = []
    for tag in report.tags:
        tables = [arm.by_tag.get(tag, {}) for arm in report.arms.values()]
        for value in dict.fromkeys(value for own in tables for value in own):
            rates = [percent(own[value].correct_rate) if value in own else "-" for own in tables]
            tasks = max(own[value].tasks for own in tables if value in own)
            if tasks:
                rows.append([f"{tag}: {value}", f"{tasks:,}", *rates])
    return _some(["tag", "tasks", *report.arms], rows)


def _failures(report: Report) -> list[str]:
    failures = [cell for cell in report.cells if cell.verdict is not Verdict.CORRECT]
    by_arm = grouped(failures, lambda cell: cell.slot.arm)
    rows = [
        [cell.slot.task, arm, ending(cell), reason(cell, report.plan)]
        for arm in sorted(by_arm, key=lambda arm: report.plan.arms[arm].baseline)
        for cell in examples(by_arm[arm], max(1, _ROWS // len(by_arm)))
    ][:_ROWS]
    more = ["", f"And {len(failures) - len(rows):,} more."] if len(failures) > len(rows) else []
    return [*table(["task", "arm", "outcome", "why"], rows, left=4), *more]
