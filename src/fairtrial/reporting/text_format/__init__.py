"""The report for a terminal. Each module draws a section, and computes no figure."""

from collections.abc import Iterable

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


def render(report: Report, *, where: str = "") -> str:
    """`where` is what a suggested command needs in order to find this suite and store."""
    sections: list[Iterable[str]] = [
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
        advice.warnings(report),
        advice.next_step(report, where),
    ]
    return "\n\n".join(filter(None, map("\n".join, sections))) + "\n"
