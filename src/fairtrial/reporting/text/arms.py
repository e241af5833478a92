"""The text report's sections on each arm by itself: rates, scores, costs and breakdowns."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple
from math import isclose

from fairtrial.core.run import baseline_of
from fairtrial.core.text import some_of
from fairtrial.reporting import (
    claims,
    class_tables,
    trigger_words,
)
from fairtrial.reporting.arms import LADDER
from fairtrial.reporting.headline import rate_text
from fairtrial.reporting.layout import (
    WIDTH,
    clip,
    counted,
    dollars,
    duration,
    fitted_table,
    percent,
    points,
    span,
    wrap,
)
from fairtrial.reporting.model import (
    ArmSummary,
    CheckCounts,
    Classes,
    FunnelStep,
    Report,
)

_MOST_CHECKS = 12
_MOST_TRIGGER_ROWS = 20
_MOST_STAGES = 12
_ROWS = 12
"""For one tag, shared among the arms, unless the user asked for it."""


def rates(report: Report) -> list[str]:
    rows = [["arm", "attempts", "answered", "correct", "wrong", "rate", "95% interval"]]
    for name, arm in report.arms.items():
        counts = [f"{n:,}" for n in (arm.attempts, arm.answered, arm.correct, arm.wrong)]
        rows.append([name, *counts, rate_text(arm), span(arm.interval)])
    return fitted_table(rows)


def denominators(report: Report) -> Iterator[str]:
    for name, arm in report.arms.items():
        sentences = _unanswered(arm)
        if report.sound_tasks and (sound := report.sound_tasks.arms[name]).measured.counted:
            tasks = counted(sound.measured.planned_tasks, "sound task")
            sentences.append(f"On the {tasks}: {rate_text(sound)} correct.")
        if sentences:
            yield from wrap(f"{name}: {' '.join(sentences)}", rest="  ")


def _unanswered(arm: ArmSummary) -> list[str]:
    counts = {
        "abstained": arm.abstained,
        "failed": arm.failed,
        "excluded": arm.excluded,
        "missing": arm.measured.missing,
        "not needed": arm.measured.not_needed,
    }
    rest = [f"{n:,} {word}" for word, n in counts.items() if n]
    sentences = [f"{', '.join(rest)}."] if rest else []
    if arm.excluded and arm.correct_rate is not None:
        sentences.append(
            f"Correct: {arm.correct}/{arm.attempts - arm.excluded} ({percent(arm.correct_rate)})"
            f" without the excluded, {arm.correct}/{arm.attempts}"
            f" ({percent(arm.correct_rate_all)}) with them."
        )
    if arm.groups < arm.tasks:
        sentences.append(f"The interval rests on {counted(arm.groups, 'group')} of tasks.")
    return sentences


def pass_at(report: Report) -> list[str]:
    ks = sorted({int(k) for arm in report.arms.values() for k in arm.pass_at})
    if len(ks) < 2:
        return []
    shown = ks if len(ks) <= 6 else sorted({*ks[:1], *ks[3:5], *ks[-2:]})
    rows = [[n, *(percent(a.pass_at.get(str(k))) for k in shown)] for n, a in report.arms.items()]
    return fitted_table([["arm", *(f"pass@{k}" for k in shown)], *rows])


def consistency(report: Report) -> Iterator[str]:
    for name, arm in report.arms.items():
        sentences = []
        if (k := max(arm.pass_all, key=int, default="1")) != "1":
            sentences.append(
                f"All of {k} attempts pass {percent(arm.pass_all[k])} of the time"
                f" (95% interval {span(arm.pass_all_interval[k])})."
            )
        if arm.sometimes:
            tasks = [f"{clip(s.task, 40)} ({s.correct}/{s.counted})" for s in arm.sometimes]
            sentences.append(f"Passes only sometimes: {some_of(tasks, 8)}.")
        if sentences:
            yield from wrap(f"{name}: {' '.join(sentences)}", rest="  ")


def classes(arm: str, own: Classes) -> Iterator[str]:
    summary = f"Classes of {arm}: {class_tables.macro_f1_text(own)}."
    yield from wrap(" ".join([summary, *class_tables.remarks(own)]), rest="  ")
    yield from _worst_rows(class_tables.CLASS_HEADING, class_tables.class_rows(own), 5)
    for each in class_tables.confusions(own)[:3]:
        mistake = f"{clip(each.expected, 50)} taken for {clip(each.given, 50)}"
        yield from wrap(f"{mistake}: {each.times:,} of {each.support:,}", "  ", "    ")


def fields(report: Report) -> Iterator[str]:
    if rows := class_tables.field_rows(report):
        yield "JSON fields, by the share of attempts that have each right:"
        yield from _worst_rows(["field", *report.arms], rows, 10)


def _worst_rows(heading: Sequence[str], rows: Sequence[Sequence[str]], most: int) -> Iterator[str]:
    shown = rows if len(rows) <= most + 1 else rows[:most]
    if shown:
        yield from fitted_table([heading, *shown], indent="  ")
    if len(shown) < len(rows):
        yield f"  and {len(rows) - most:,} more, none worse; --format html has them all"


def ranking(report: Report) -> Iterator[str]:
    checks = {name: arm.by_check for name, arm in report.arms.items()}
    columns = _columns(checks)
    only_the_rate = all(arm.score == arm.correct_rate for arm in report.arms.values())
    if not (columns or report.statements):
        return
    if len(report.arms) <= 2 and len(columns) <= 1 and only_the_rate:
        return
    noun = "check"
    # Ids that mean another rubric in each task are left out, and the rest would pass for all.
    some_left_out = any(_ran(a.by_check) < _ran(a.by_check_type) for a in report.arms.values())
    if len(columns) > _MOST_CHECKS or some_left_out:
        checks = {name: arm.by_check_type for name, arm in report.arms.items()}
        columns, noun = _columns(checks), "type of check"
    rows = [["arm", "score", "95% interval", *columns]]
    for place in report.ranking:
        score = "-" if place.score is None else f"{place.score:.3f}"
        interval = " to ".join(f"{end:.2f}" for end in place.interval or ()) or "-"
        results = [_result(checks[place.arm].get(column)) for column in columns]
        rows.append([f"{place.rank or '-'}. {place.arm}", score, interval, *results])
    yield "By score" + f", with passed/ran (and mean score) for each {noun}" * bool(columns) + ":"
    yield from fitted_table(rows, indent="  ")


def _ran(checks: Mapping[str, CheckCounts]) -> int:
    return sum(check.ran for check in checks.values())


def _columns(checks: Mapping[str, Mapping[str, CheckCounts]]) -> list[str]:
    return list(dict.fromkeys(name for own in checks.values() for name in own))


def _result(check: CheckCounts | None) -> str:
    if check is None or check.score is None:
        return "-"
    passed = f"{check.passed:,}/{check.ran:,}"
    all_or_nothing = isclose(check.score, check.passed / check.ran)
    return passed if all_or_nothing else f"{passed} ({check.score:.2f})"


def costs(report: Report) -> Iterator[str]:
    arms = report.arms
    has_tokens = any(n is not None for arm in arms.values() for n in astuple(arm.tokens))
    if not has_tokens and all(cell.usage.cost is None for cell in report.cells):
        return
    kinds = ["tokens in", "out", "cache read", "cache write"] if has_tokens else []
    rows = [[name, *_money(arm), *(_tokens(arm) if kinds else ())] for name, arm in arms.items()]
    yield from fitted_table([["arm", "cost", "per correct", *kinds], *rows])
    reused = f"; {counted(report.run.reused, 'reused attempt')} cost nothing more"
    yield from wrap(
        f"Spent by this run: {dollars(report.run.spent)}{reused if report.run.reused else ''}."
    )
    for name, arm in arms.items():
        if 0 < arm.unpriced < arm.attempts:
            yield from wrap(
                f"{name}: at least {dollars(arm.known_cost)}, with no cost known for"
                f" {counted(arm.unpriced, 'attempt')}.",
                rest="  ",
            )
    if any(arm.cost is None and arm.tokens.input and not arm.known_cost for arm in arms.values()):
        yield "For a cost, add the model to `prices` and run `fairtrial report --reprice`."


def latencies(report: Report) -> Iterator[str]:
    rows = [
        [name, duration(took.median), duration(took.p95), f"{took.attempts:,}"]
        for name, arm in report.arms.items()
        if (took := arm.latency)
    ]
    if rows:
        yield from fitted_table([["latency", "median", "p95", "attempts"], *rows])


def roles(report: Report) -> Iterator[str]:
    for role, summary in report.roles.items():
        reused = f", {summary.reused:,} answered from the store" if summary.reused else ""
        yield from wrap(
            f"The {role}: {counted(summary.asked, 'question')}{reused}; cost, apart from the"
            f" arms': {dollars(summary.spent)}."
        )


def _money(arm: ArmSummary) -> list[str]:
    return [dollars(arm.cost), dollars(arm.cost_per_correct) if arm.correct else "-"]


def _tokens(arm: ArmSummary) -> list[str]:
    return ["-" if count is None else f"{count:,}" for count in astuple(arm.tokens)]


def skill_use(report: Report) -> Iterator[str]:
    lifts: dict[str, str] = {}
    for pair in report.comparisons:
        lead = claims.leading(pair, report.plan)
        if pair.baseline == baseline_of(pair.arm, report.plan.arms):
            lifts[pair.arm] = f"{claims.short(lead, report)}, {points(lead.answer.lift)} points"
    for arm, use in report.skill_use.items():
        if not use.offered:
            continue
        loaded = (
            f"in {use.loaded:,} of {use.offered:,};"
            f" {percent(use.load_rate)} by task (95% interval {span(use.interval)})"
        )
        if len(use.by_skill) > 1:
            loaded += "; " + ", ".join(f"{name} {n:,}" for name, n in use.by_skill.items())
        yield from wrap(f"Skill use in {arm} ({', '.join(use.by_skill)}):")
        yield f"  offered  in {use.offered:,} of {counted(use.counted, 'counted attempt')}"
        yield from wrap(loaded, "  loaded   ")
        yield f"  helped   {lifts.get(arm, 'unknown without a baseline')}"
        if 0 < use.loaded < use.offered:
            yield from wrap(
                f"Correct: {use.correct_when_loaded:,} of {use.loaded:,} when loaded,"
                f" {use.correct_when_not_loaded:,} of {use.offered - use.loaded:,} when not."
                " The agent chose when to load, so this gap is not the skill's effect.",
                "  ",
            )


def triggers(report: Report) -> Iterator[str]:
    heading, rows = trigger_words.table(report)
    if not rows:
        return
    yield "Triggers:"
    shown = rows[:_MOST_TRIGGER_ROWS]
    yield from fitted_table([heading, *shown], indent="  ")
    if more := len(rows) - len(shown):
        yield f"and {counted(more, 'more row')} in `--format html`"
    for note in trigger_words.notes(report):
        yield from wrap(note)


def funnel(report: Report) -> Iterator[str]:
    steps = {name: {(s.step, s.own): s for s in arm.funnel} for name, arm in report.arms.items()}
    lossy = {key for own in steps.values() for key, step in own.items() if step.lost}
    rungs = [rung for rung in LADDER if any((rung, False) in own for own in steps.values())]
    if not lossy or not (rungs or report.funnel_stages or ("answered", False) in lossy):
        return

    def row(label: str, step: str, *, own: bool) -> list[str]:
        return [label, *(_left(arm.get((step, own))) for arm in steps.values())]

    stages = report.funnel_stages
    rows = [
        ["step", *report.arms],
        ["counted", *(f"{arm.funnel[0].entered:,}" for arm in report.arms.values())],
        *(row(f"stage {stage}", stage, own=True) for stage in stages[:_MOST_STAGES]),
    ]
    if more := len(stages[_MOST_STAGES:]):
        rows.append([counted(more, "more stage"), *("..." for _ in steps)])
    rows += [row(step, step, own=False) for step in ("answered", *rungs, "correct")]
    yield "Funnel: attempts left after each step (and lost at it):"
    yield from fitted_table(rows, indent="  ")


def _left(step: FunnelStep | None) -> str:
    if step is None:
        return "-"
    return f"{step.left:,} (-{step.lost:,})" if step.lost else f"{step.left:,}"


def by_tag(report: Report, tag: str) -> Iterator[str]:
    most = None if report.tags_chosen else max(3, _ROWS // len(report.arms))
    tables = {name: arm.by_tag[tag] for name, arm in report.arms.items() if tag in arm.by_tag}
    if not report.tags_chosen:
        tables = {
            n: {v: row for v, row in own.items() if row.attempts} for n, own in tables.items()
        }
    if not tables or not report.graded_anything:
        return
    several = len(report.arms) > 1
    rows = [["", "attempts", "answered", "correct", "wrong", "rate", "95% interval"]]
    for name, values in tables.items():
        if several:
            rows.append([name, *[""] * (len(rows[0]) - 1)])
        for value, row in list(values.items())[:most]:
            counts = [f"{n:,}" for n in (row.attempts, row.answered, row.correct, row.wrong)]
            interval = "-".join(f"{end * 100:.0f}" for end in row.interval or ()) + "%"
            figures = [percent(row.correct_rate), interval if row.interval else "-"]
            rows.append(["  " * several + value, *counts, *figures])
    yield clip(f"By {tag}, worst first:", WIDTH)
    yield from fitted_table(rows, indent="  ")
    if most and any(len(values) > most for values in tables.values()):
        hint = f"Only the worst {most}; `report --by {shlex.quote(tag)}` shows all."
        yield from wrap(hint, "  ")


def other_tags(report: Report) -> list[str]:
    tags = {
        tag for arm in report.arms.values() for tag, rows in arm.by_tag.items() if len(rows) > 1
    }
    others = [clip(tag, 30) for tag in sorted(tags - set(report.tags))]
    if report.tags_chosen or not others:
        return []
    return wrap(f"More tags for `report --by TAG`: {some_of(others, 8)}", rest="  ")
