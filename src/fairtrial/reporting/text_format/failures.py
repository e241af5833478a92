"""A few attempts that were not correct."""

from collections.abc import Iterator

from fairtrial.core.outcome import Verdict
from fairtrial.reporting.layout import WIDTH, clip
from fairtrial.reporting.model import Report
from fairtrial.reporting.tallies import grouped

_EXAMPLES = 5


def not_correct(report: Report) -> Iterator[str]:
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
            held = report.plan.tasks[slot.task].split == "holdout"
            detail = "held out" if held and word == "wrong" else graded.detail
            yield "  " + clip(f"{slot.task} ({word}) {detail}", WIDTH - 2)
        if len(cases) > _EXAMPLES:
            yield f"  and {len(cases) - _EXAMPLES:,} more"
