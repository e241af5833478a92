"""Failures that share a cause."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache

from fairtrial.core.outcome import Outcome, Verdict
from fairtrial.core.run import Cell, Plan, Slot
from fairtrial.core.text import without_colour
from fairtrial.reporting.model import Cluster

_SIGNAL = r"\bSIG[A-Z0-9]+\b"
_SOURCE = "py|go|rs|[cm]?js|[jt]sx|ts|java|kt|rb|exs?|c|h|cpp|json|toml|ya?ml|md|txt"
_PARTICULARS = (
    (re.compile(r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"), "<id>"),
    (re.compile(r"0x[0-9a-fA-F]+|\b(?=\d*[a-f])[0-9a-f]{7,}\b|\breq_\w{8,}"), "<id>"),
    (re.compile(rf"(?:\w+:/)?(?:[\w.~@-]*/)+[\w.@-]+|\b[\w.-]+\.(?:{_SOURCE})\b"), "<path>"),
    (re.compile(r"(?<!status )(?<!HTTP )(?<!API Error: )\b\d+(?:[.,:hm]\d+)*"), "<n>"),
)


def labeller(cells: Sequence[Cell], plan: Plan) -> Callable[[Slot], str]:
    """Names a cell by its task, with its arm and repeat where the run has several."""
    repeated = any(cell.slot.repeat for cell in cells)

    def label(slot: Slot) -> str:
        arm = f"@{slot.arm}" if len(plan.arms) > 1 else ""
        return f"{slot.task}{arm}#{slot.repeat}" if repeated else f"{slot.task}{arm}"

    return label


def cluster_failures(
    cells: Sequence[Cell], label: Callable[[Slot], str], plan: Plan
) -> list[Cluster]:
    """The causes that two or more cells share."""
    found = causes(cells, plan).items()
    return [Cluster(*cause, list(map(label, slots))) for cause, slots in found if len(slots) > 1]


def causes(cells: Sequence[Cell], plan: Plan) -> dict[tuple[Outcome, str], list[Slot]]:
    """Failures by outcome and error, the commonest first.

    In a repo matrix every cell that did not pass is a failure; elsewhere, no wrong answer is.
    """
    alike: dict[tuple[Outcome, str], list[Slot]] = defaultdict(list)
    broken, correct = (Verdict.FAILED, Verdict.EXCLUDED), Verdict.CORRECT
    signature_of = cache(_signature)
    for cell in cells:
        if (graded := cell.graded) is None or (verdict := graded.outcome.verdict) is correct:
            continue
        if verdict in broken or plan.tasks[cell.slot.task].repo is not None:
            alike[graded.outcome, signature_of(graded.outcome, graded.detail)].append(cell.slot)
    members: dict[tuple[Outcome, str], list[Slot]] = defaultdict(list)
    for (outcome, signature), slots in alike.items():
        infos = [plan.tasks[slot.task] for slot in slots]
        signature = _without(signature, {info.repo for info in infos}, "<repo>")
        signature = _without(signature, {info.name for info in infos}, "<task>")
        members[outcome, signature] += slots
    return dict(sorted(members.items(), key=lambda item: -len(item[1])))


def _signature(outcome: Outcome, detail: str) -> str:
    if outcome is Outcome.CRASH and (signal := re.search(_SIGNAL, detail)):
        return signal[0]
    detail = " ".join(without_colour(detail[:400]).split())
    for pattern, stand_in in _PARTICULARS:
        detail = pattern.sub(stand_in, detail)
    return detail


def _without(signature: str, names: set[str | None], stand_in: str) -> str:
    """A word that the errors of several repos or tasks share is not the name of one of them."""
    name = next(iter(names))
    if len(names) > 1 or not name:
        return signature
    # What stands before the first colon is our own wording, where a name like "the" is no name.
    lead, colon, said = signature.partition(": ")
    lead = lead.replace(f"'{name}'", f"'{stand_in}'").replace(f"repo {name} ", f"repo {stand_in} ")
    return lead + colon + re.sub(rf"(?<![\w<-]){re.escape(name)}(?![\w-])", stand_in, said)
