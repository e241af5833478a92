"""Failures that share a cause."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence

from fairtrial.core.outcome import Verdict
from fairtrial.core.run import Cell, Plan, Slot
from fairtrial.reporting.model import Cluster

_PARTICULARS = (
    (re.compile(r"0x[0-9a-fA-F]+|\b[0-9a-f]{7,}\b"), "<id>"),
    (re.compile(r"(?:[\w.~-]*/)+[\w.-]+"), "<path>"),
    (re.compile(r"(?<!status )(?<!HTTP )\b\d+(?:\.\d+)?"), "<n>"),
)


def labeller(cells: Sequence[Cell], plan: Plan) -> Callable[[Slot], str]:
    """Names a cell by its task, with its arm and repeat where the run has several."""
    repeated = any(cell.slot.repeat for cell in cells)

    def label(slot: Slot) -> str:
        arm = f"@{slot.arm}" if len(plan.arms) > 1 else ""
        return f"{slot.task}{arm}#{slot.repeat}" if repeated else f"{slot.task}{arm}"

    return label


def cluster_failures(cells: Sequence[Cell], label: Callable[[Slot], str]) -> list[Cluster]:
    members = defaultdict(list)
    for cell in cells:
        if cell.graded and cell.verdict in (Verdict.FAILED, Verdict.EXCLUDED):
            members[cell.graded.outcome, _signature(cell.graded.detail)].append(label(cell.slot))
    clusters = [Cluster(*cause, names) for cause, names in members.items() if len(names) > 1]
    return sorted(clusters, key=lambda cluster: -len(cluster.cells))


def _signature(detail: str) -> str:
    if signal := re.search(r"\bSIG[A-Z0-9]+\b", detail):
        return signal[0]
    detail = " ".join(detail[:300].split())
    for pattern, stand_in in _PARTICULARS:
        detail = pattern.sub(stand_in, detail)
    return detail
