"""The report for a terminal."""

import shlex
from collections.abc import Iterable, Iterator

from fairtrial.core.outcome import Verdict
from fairtrial.reporting.arms import grouped
from fairtrial.reporting.layout import (
    WIDTH,
    clip,
    counted,
    dollars,
    percent,
    points,
    printable,
    some_of,
    table,
    wrap,
)
from fairtrial.reporting.model import ArmSummary, Report

_EXAMPLES = 5


def render(report: Report, *, where: str = "") -> str:
    """`where` is what a suggested command needs in order to find this suite and store."""
    sections: list[Iterable[str]] = [
        _heading(report),
        _arms(report),
        _denominators(report),
        _lifts(report),
        _pass_at(report),
        _costs(report),
        _not_correct(report),
        _delta(report),
        (line for warning in report.warnings for line in wrap(warning.message, "Warning: ", "  ")),
        _next_step(report, where),
    ]
    return "\n\n".join(filter(None, map("\n".join, sections))) + "\n"


def _heading(report: Report) -> Iterator[str]:
    run = report.run
    origin = f", a regrade of {run.regrade_of}" if run.regrade_of else ""
    yield from wrap(
        f"Run {run.name}{origin}: {counted(len(report.plan.tasks), 'task')},"
        f" {run.dispatched:,} dispatched, {run.reused:,} reused, sandbox {run.sandbox}",
        rest="  ",
    )
    if run.status != "complete":
        reason = f": {run.stop_reason}" if run.stop_reason else ""
        yield from wrap(f"{run.status.upper()}{reason}", rest="  ")
    arms = report.plan.arms
    for note, names in grouped(arms, lambda name: arms[name].note).items():
        if note:
            yield from wrap(f"{', '.join(names)}: {note}", rest="  ")


def _arms(report: Report) -> list[str]:
    rows = [["arm", "attempts", "answered", "correct", "wrong", "rate", "95% interval"]]
    for name, arm in report.arms.items():
        counts = [f"{n:,}" for n in (arm.attempts, arm.answered, arm.correct, arm.wrong)]
        interval = " to ".join(map(percent, arm.interval or ())) or "-"
        rows.append([name, *counts, percent(arm.correct_rate), interval])
    return table(rows)


def _denominators(report: Report) -> Iterator[str]:
    for name, arm in report.arms.items():
        if sentences := _unanswered(arm):
            yield from wrap(f"{name}: {' '.join(sentences)}", rest="  ")
    if not report.graded_anything:
        yield "No attempt could be graded, so there is no score."


def _unanswered(arm: ArmSummary) -> list[str]:
    rest = [
        f"{n:,} {word}"
        for word in ("abstained", "failed", "excluded", "missing")
        if (n := getattr(arm, word))
    ]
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


def _lifts(report: Report) -> Iterator[str]:
    for pair in report.comparisons:
        low, high = map(points, pair.interval)
        yield from wrap(
            f"{pair.arm} against {pair.baseline}: {pair.verdict}. Lift {points(pair.lift)} points"
            f" (95% interval {low} to {high})",
            rest="  ",
        )
        worse = f" ({some_of(pair.worse)})" if pair.worse else ""
        left_out = f"; {pair.left_out:,} left out" if pair.left_out else ""
        yield from wrap(
            f"over {counted(pair.tasks, 'paired task')}{left_out}: better on {len(pair.better):,},"
            f" worse on {len(pair.worse):,}{worse}",
            "  ",
        )
    if len(report.arms) > 1 and not any(arm.baseline for arm in report.plan.arms.values()):
        yield "Mark one arm `baseline: true` to see the others' lift over it."


def _pass_at(report: Report) -> list[str]:
    ks = sorted({int(k) for arm in report.arms.values() for k in arm.pass_at})
    if len(ks) < 2:
        return []
    shown = ks if len(ks) <= 6 else sorted({*ks[:1], *ks[3:5], *ks[-2:]})
    rows = [[n, *(percent(a.pass_at.get(str(k))) for k in shown)] for n, a in report.arms.items()]
    return table([["arm", *(f"pass@{k}" for k in shown)], *rows])


def _costs(report: Report) -> list[str]:
    if all(arm.cost is None for arm in report.arms.values()):
        return []
    costs = ", ".join(f"{name} {dollars(arm.cost)}" for name, arm in report.arms.items())
    return wrap(costs, "Cost: ")


def _not_correct(report: Report) -> Iterator[str]:
    """A few cases of each arm, with each kind of outcome before a second of any."""
    cells = [
        (c.slot, c.graded) for c in report.cells if c.graded and c.verdict is not Verdict.CORRECT
    ]
    for arm, cases in grouped(cells, lambda case: case[0].arm).items():
        yield f"Not correct in {clip(arm, 40)}:"
        kinds = grouped(cases, lambda case: case[1].outcome).values()
        ranked = [(rank, case) for kind in kinds for rank, case in enumerate(kind[:_EXAMPLES])]
        for _, (slot, graded) in sorted(ranked, key=lambda item: item[0])[:_EXAMPLES]:
            word = "wrong" if graded.outcome.verdict is Verdict.WRONG else graded.outcome
            yield "  " + clip(f"{slot.task} ({word}) {graded.detail}", WIDTH - 2)
        if len(cases) > _EXAMPLES:
            yield f"  and {len(cases) - _EXAMPLES:,} more"


def _delta(report: Report) -> Iterator[str]:
    delta = report.delta
    if delta and (delta.fixed or delta.regressed):
        yield clip(f"Since {delta.against}:", WIDTH)
        for word, names in (("fixed", delta.fixed), ("regressed", delta.regressed)):
            if names:
                yield from wrap(f"{len(names):,} {word}: {some_of(names)}", "  ", "    ")


def _next_step(report: Report, where: str) -> Iterator[str]:
    if report.run.status in ("stopped", "interrupted"):
        yield f"Next: `fairtrial run{where}` goes on from here."
        return
    failures = [cell for cell in report.cells if cell.verdict is not Verdict.CORRECT]
    # What kept a cell from counting matters most, then the failures of the arm under test.
    failures.sort(
        key=lambda c: (c.verdict != Verdict.EXCLUDED, report.plan.arms[c.slot.arm].baseline)
    )
    if failures:
        task, arm, _ = failures[0].slot
        choice = f" --arm {shlex.quote(arm)}" if len(report.arms) > 1 else ""
        yield printable(f"Next, see why:\n  fairtrial show {shlex.quote(task)}{where}{choice}")
