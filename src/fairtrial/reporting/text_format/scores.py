"""The arms ranked by score, with a column for each check."""

from collections.abc import Iterator, Mapping
from math import isclose

from fairtrial.reporting.layout import fitted_table
from fairtrial.reporting.model import CheckCounts, Report

_MOST_CHECKS = 12


def ranking(report: Report) -> Iterator[str]:
    checks = {name: arm.by_check for name, arm in report.arms.items()}
    columns = _columns(checks)
    only_the_rate = all(arm.score == arm.correct_rate for arm in report.arms.values())
    if not columns or (len(report.arms) <= 2 and len(columns) == 1 and only_the_rate):
        return
    noun = "check"
    if len(columns) > _MOST_CHECKS:
        checks = {name: arm.by_check_type for name, arm in report.arms.items()}
        columns, noun = _columns(checks), "type of check"
    rows = [["arm", "score", "95% interval", *columns]]
    for place in report.ranking:
        score = "-" if place.score is None else f"{place.score:.3f}"
        interval = " to ".join(f"{end:.2f}" for end in place.interval or ()) or "-"
        results = [_result(checks[place.arm].get(column)) for column in columns]
        rows.append([f"{place.rank or '-'}. {place.arm}", score, interval, *results])
    yield f"By score, with passed/ran (and mean score) for each {noun}:"
    yield from fitted_table(rows, indent="  ")


def _columns(checks: Mapping[str, Mapping[str, CheckCounts]]) -> list[str]:
    return list(dict.fromkeys(name for own in checks.values() for name in own))


def _result(check: CheckCounts | None) -> str:
    if check is None or check.score is None:
        return "-"
    passed = f"{check.passed:,}/{check.ran:,}"
    all_or_nothing = isclose(check.score, check.passed / check.ran)
    return passed if all_or_nothing else f"{passed} ({check.score:.2f})"
