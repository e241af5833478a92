"""The report for a terminal, section by section. Nothing is computed here."""

from collections.abc import Iterable, Iterator
from enum import StrEnum

from fairtrial.core.text import some_of
from fairtrial.reporting import (
    class_tables,
    label_words,
)
from fairtrial.reporting.headline import Tone, headline
from fairtrial.reporting.layout import (
    clip,
    counted,
    fitted_table,
    printable,
    wrap,
)
from fairtrial.reporting.model import (
    Report,
)
from fairtrial.reporting.next_step import next_step
from fairtrial.reporting.skill_table import skill_table
from fairtrial.reporting.statements import grouped_statements
from fairtrial.reporting.tallies import grouped
from fairtrial.reporting.text import arms, comparisons, failures, matrix


class Style(StrEnum):
    BOLD = "1"
    GOOD = "1;32"
    BAD = "1;31"
    UNDECIDED = "1;33"
    WARNING = "33"


def style_of(tone: Tone) -> Style:
    return Style.__members__.get(tone.upper(), Style.BOLD)


def painted(lines: Iterable[str], style: Style) -> list[str]:
    return [f"\x1b[{style}m{line}\x1b[0m" for line in lines]


def heading(report: Report) -> Iterator[str]:
    run = report.run
    origin = f", a regrade of {run.regrade_of}" if run.regrade_of else ""
    yield from wrap(
        f"Run {run.name}{origin}: {counted(len(report.plan.tasks), 'task')},"
        f" {run.dispatched:,} dispatched, {run.reused:,} reused, sandbox {run.sandbox}",
        rest="  ",
    )
    if run.status != "complete" or run.stop_reason:
        reason = f": {run.stop_reason}" if run.stop_reason else ""
        yield from wrap(f"{run.status.upper()}{reason}", rest="  ")
    infos = report.plan.arms
    for note, names in grouped(infos, lambda name: infos[name].note).items():
        if note:
            yield from wrap(f"{', '.join(names)}: {note}", rest="  ")


def skills(report: Report) -> list[str]:
    found = skill_table(report, without=("interval",))
    return [*fitted_table([found.heading, *found.rows]), *wrap(found.legend)] if found.rows else []


def proof(report: Report) -> list[str]:
    tasks = report.proof
    spared = len(tasks.not_attacked)
    line = f"Tasks: {tasks.proven - spared:,} proven, "
    line += f"{spared:,} not fully attacked, " * bool(spared)
    line += f"{tasks.unproven:,} unproven, {tasks.faulty:,} faulty"
    if tasks.faulty:
        line += f" ({some_of([clip(task, 40) for task in tasks.faulty_tasks], 3)})"
    if triggers := sum(task.only_trigger for task in report.plan.tasks.values()):
        line += f"; {triggers:,} that test only the trigger"
    lines = wrap(f"{line}.", rest="  ")
    if (judge := report.judge) and (judge.rulings.asked or not judge.labels):
        measured = judge.rulings if judge.rulings.asked else "not measured, so unproven"
        lines += wrap(f"Judge: {measured}.", rest="  ")
    return lines


def labels(report: Report) -> Iterator[str]:
    if found := label_words.labels_of(report):
        yield from wrap(label_words.agreement(found))
        for line in label_words.corrections(report):
            yield from wrap(line, "  ", "    ")


def warnings(report: Report) -> Iterator[str]:
    for warning in report.warnings:
        yield from wrap(warning.message, "Warning: ", "  ")


def what_next(report: Report, where: str) -> list[str]:
    step = next_step(report, where)
    return [*wrap(f"Next, {step.advice}:"), printable(f"  {step.command}")]


def render(report: Report, *, where: str = "", colour: bool = False) -> str:
    """`where` is what a suggested command needs in order to find this suite and store."""
    top = headline(report)
    sections: list[tuple[Iterable[str], Style | None]] = [
        (wrap(top.sentence), style_of(top.tone)),
        (skills(report), None),
        *((lines, None) for lines in ([] if report.had_nothing_to_run else _figures(report))),
        (warnings(report), Style.WARNING),
        (what_next(report, where), Style.BOLD),
    ]
    blocks = []
    for lines, style in sections:
        safe = map(printable, lines)
        blocks.append("\n".join(painted(safe, style) if colour and style else safe))
    return "\n\n".join(filter(None, blocks)) + "\n"


def _figures(report: Report) -> list[Iterable[str]]:
    return [
        [*heading(report), *proof(report)],
        arms.rates(report),
        arms.denominators(report),
        *matrix.sections(report),
        comparisons.lift_table(report),
        comparisons.lifts(report),
        labels(report),
        comparisons.slices(report),
        *(arms.classes(name, own) for name, own in class_tables.classified(report).items()),
        arms.fields(report),
        comparisons.reach(report),
        arms.skill_use(report),
        arms.triggers(report),
        arms.ranking(report),
        [*arms.pass_at(report), *arms.consistency(report)],
        [*arms.costs(report), *arms.roles(report)],
        arms.latencies(report),
        arms.funnel(report),
        *(arms.by_tag(report, tag) for tag in report.tags),
        arms.other_tags(report),
        *(failures.statements(*group) for group in grouped_statements(report.statements)),
        failures.not_correct(report),
        failures.unanimous(report),
        comparisons.delta(report),
    ]
