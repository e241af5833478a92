"""A table for each tag."""

import shlex
from collections.abc import Iterator

from fairtrial.core.text import some_of
from fairtrial.reporting.layout import WIDTH, clip, fitted_table, percent, wrap
from fairtrial.reporting.model import Report

_ROWS = 12
"""For one tag, shared among the arms, unless the user asked for it."""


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
