"""The text report's sections that set an arm beside another arm, or beside an earlier run."""

from collections.abc import Iterator

from fairtrial.core.text import some_of
from fairtrial.reporting import (
    claims,
    slice_words,
    ways_on,
)
from fairtrial.reporting.across_runs import lifts_since
from fairtrial.reporting.comparisons import MOVES, move_name
from fairtrial.reporting.layout import (
    WIDTH,
    amount,
    clip,
    counted,
    dollars,
    fitted_table,
    points,
    wrap,
)
from fairtrial.reporting.model import (
    Reach,
    Report,
    Shift,
)

_REACH = {
    "exceeds": "exceeds",
    "reaches": "reaches",
    "falls_short": "falls short of",
    "undecided": "is not shown to reach",
}


def delta(report: Report) -> Iterator[str]:
    since = report.delta
    if since is None or not since.arms:
        return
    moved = {name: shift for name, shift in since.arms.items() if any(shift.moves.values())}
    if not (moved or since.fixed or since.regressed):
        yield from wrap(f"Since {since.against}: no change on the tasks in both runs.", rest="  ")
    else:
        yield clip(f"Since {since.against}:", WIDTH)
    for lead, answers in lifts_since(report):
        yield from wrap(lead, "  ", "    ")
        for answer in answers:
            yield from wrap(answer, "    ", "      ")
    most = 30 if report.matrix else 5
    for word, names in (("fixed", since.fixed), ("regressed", since.regressed)):
        if names:
            yield from wrap(f"{len(names):,} {word}: {some_of(names, most)}", "  ", "    ")
    for name, shift in moved.items():
        was = f" (was {since.renamed[name]})" if name in since.renamed else ""
        yield from wrap(f"{name}{was}, on {counted(shift.tasks, 'task')} in both runs:", "  ")
        yield from shift_lines(shift, "    ")


def shift_lines(shift: Shift, indent: str) -> Iterator[str]:
    """Each kind of move beside its reverse."""
    totals = (
        f"{word} {amount(getattr(shift.before, word))} -> {amount(getattr(shift.after, word))}"
        for word in ("answered", "correct", "wrong")
    )
    yield from wrap(", ".join(totals), indent)
    for was, now in MOVES:
        forth, back = shift.moves[move_name(was, now)], shift.moves[move_name(now, was)]
        if forth or back:
            yield (
                f"{indent}{f'{was} -> {now}':<20} {amount(forth):>6}"
                f"    {f'{now} -> {was}':<20} {amount(back):>6}"
            )
    if shift.note:
        yield from wrap(shift.note, indent)


def lifts(report: Report) -> Iterator[str]:
    for pair in report.comparisons:
        words = claims.in_words(pair, report)
        yield from wrap(f"{pair.arm} against {pair.baseline}: {words}", rest="  ")
        rows = [
            [
                claim.label,
                points(claim.answer.lift),
                claim.span,
                claims.verdict_shown(claim, report),
            ]
            for claim in claims.shown_claims(pair, report.plan)
        ]
        yield from fitted_table([["", "lift", "95% interval", "verdict"], *rows], indent="  ")
        worse = f" ({some_of(pair.worse)})" if pair.worse else ""
        left_out = f"; {pair.left_out:,} left out" if pair.left_out else ""
        yield from wrap(
            f"over {counted(pair.tasks, 'paired task')}{left_out}: better on {len(pair.better):,},"
            f" worse on {len(pair.worse):,}{worse}",
            "  ",
        )
        for sentence in ways_on.advice(pair, report.plan):
            yield from wrap(sentence, "  ")
        # Between right and wrong alone, the line above has said it all.
        if any(
            n for name, n in pair.shift.moves.items() if "abstained" in name or "failed" in name
        ):
            yield from shift_lines(pair.shift, "  ")
    for caveat in claims.repeat_caveats(report):
        yield from wrap(caveat)
    # An arm's older self is already what it is compared with.
    others = report.arms.keys() - {pair.baseline for pair in report.comparisons}
    if len(others) > 1 and not any(arm.baseline for arm in report.plan.arms.values()):
        yield "Mark one arm `baseline: true` to see the others' lift over it."


def lift_table(report: Report) -> Iterator[str]:
    if len(report.comparisons) < 2:
        return
    rows = [["arm", "against", "model", "skill", "lift", "interval", "verdict"]]
    # Where each arm meets its baseline alone, the model tells which that is.
    plain = len({pair.arm for pair in report.comparisons}) == len(report.comparisons) and all(
        report.plan.arms[pair.baseline].baseline for pair in report.comparisons
    )
    for pair in report.comparisons:
        info = report.plan.arms[pair.arm]
        against = "-" if plain else pair.baseline
        labels = [pair.arm, against, info.model or "-", "+".join(info.skills) or "-"]
        lead = claims.leading(pair, report.plan)
        verdict = claims.verdict_shown(lead, report)
        rows.append([*labels, points(lead.answer.lift), lead.span, verdict])
    used = [i for i, column in enumerate(zip(*rows[1:], strict=True)) if set(column) != {"-"}]
    what = " of score" * (report.plan.metric == "score")
    what += ", on these tasks" * (report.plan.scope == "these-tasks")
    yield from wrap(
        f"Lift in points{what}."
        f" The intervals are corrected for {len(report.comparisons)} comparisons,"
        " so that all hold together 95% of the time:"
    )
    shown = [[row[i] for i in used] for row in rows]
    yield from fitted_table(shown, indent="  ", labels=1 if plain else 2)


def slices(report: Report) -> Iterator[str]:
    tables = list(slice_words.tables(report))
    for title, rows in tables:
        yield from wrap(f"{title}:", rest="  ")
        yield from fitted_table([slice_words.HEADING, *rows], indent="  ")
    if tables:
        yield from wrap(slice_words.NOTE, "  ")


def reach(report: Report) -> Iterator[str]:
    for pair in report.reach:
        within = f" to within {pair.margin * 100:g} points" if pair.verdict == "reaches" else ""
        claim = f"{pair.arm} {_REACH[pair.verdict]} {pair.target}{within}"
        yield from wrap(
            f"{report.qualified(claim, pair.arm, pair.target)}:"
            f" {points(pair.difference)} points ({_span(pair.interval)}), {_price(pair)}.",
            rest="  ",
        )


def _price(pair: Reach) -> str:
    if pair.cost_ratio is None:
        return "at an unknown share of its cost"
    ours, theirs = dollars(pair.cost_per_attempt), dollars(pair.target_cost_per_attempt)
    return f"at {pair.cost_ratio:.0%} of its cost ({ours} an attempt against {theirs})"


def _span(interval: tuple[float, float]) -> str:
    return " to ".join(map(points, interval))
