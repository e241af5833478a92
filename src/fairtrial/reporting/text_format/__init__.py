"""The report for a terminal. Each module draws a section, and computes no figure."""

from collections.abc import Iterable

from fairtrial.reporting.headline import headline
from fairtrial.reporting.layout import printable, wrap
from fairtrial.reporting.model import Report
from fairtrial.reporting.text_format import (
    advice,
    breakdown,
    changes,
    costs,
    failures,
    heading,
    lift_table,
    lifts,
    losses,
    matrix,
    scores,
    skills,
    totals,
    trust,
)
from fairtrial.reporting.text_format.colour import Style, painted, style_of


def render(report: Report, *, where: str = "", colour: bool = False) -> str:
    """`where` is what a suggested command needs in order to find this suite and store."""
    top = headline(report)
    sections: list[tuple[Iterable[str], Style | None]] = [
        (wrap(top.sentence), style_of(top.tone)),
        *((lines, None) for lines in _figures(report)),
        (advice.warnings(report), Style.WARNING),
        (advice.what_next(report, where), Style.BOLD),
    ]
    blocks = []
    for lines, style in sections:
        safe = map(printable, lines)
        blocks.append("\n".join(painted(safe, style) if colour and style else safe))
    return "\n\n".join(filter(None, blocks)) + "\n"


def _figures(report: Report) -> list[Iterable[str]]:
    return [
        [*heading.heading(report), *trust.proof(report)],
        totals.arms(report),
        totals.denominators(report),
        *matrix.sections(report),
        lift_table.lift_table(report),
        lifts.lifts(report),
        lift_table.reach(report),
        skills.skill_use(report),
        scores.ranking(report),
        totals.pass_at(report),
        [*costs.costs(report), *costs.roles(report)],
        losses.funnel(report),
        *(breakdown.by_tag(report, tag) for tag in report.tags),
        breakdown.other_tags(report),
        failures.not_correct(report),
        trust.unanimous(report),
        changes.delta(report),
    ]
