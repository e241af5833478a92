"""What each arm cost, and what this run paid."""

from collections.abc import Iterator
from dataclasses import astuple

from fairtrial.reporting.layout import counted, dollars, fitted_table, wrap
from fairtrial.reporting.model import ArmSummary, Report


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
