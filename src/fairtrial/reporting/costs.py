"""What attempts cost. A figure with an unknown part is unknown, never 0."""

from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter

from fairtrial.core.run import Cell, Notice, Plan
from fairtrial.reporting.layout import counted
from fairtrial.reporting.model import Tokens
from fairtrial.suite.prices import Prices


class Bill:
    """What these cells cost."""

    def __init__(self, cells: Sequence[Cell]) -> None:
        # A set-up failure or a refused request bought nothing, so its lack of a cost hides none.
        self._billed = [
            cell
            for cell in cells
            if cell.usage.cost is not None or (cell.graded and cell.graded.outcome.reusable)
        ]
        known = [cell.usage.cost for cell in self._billed if cell.usage.cost is not None]
        self.unpriced = len(self._billed) - len(known)
        self.total = sum(known) if known and not self.unpriced else None
        self.mean = cost_per(self.total, len(self._billed))

    def new_spend(self, plan: Plan) -> float | None:
        """What this run paid. A reused attempt was paid for earlier, a replayed one elsewhere."""
        paid = [c for c in self._billed if not c.reused and plan.arms[c.slot.arm].kind != "replay"]
        return Bill(paid).total if paid else 0.0


def cost_per(cost: float | None, count: int) -> float | None:
    return cost / count if cost is not None and count else None


def total_tokens(cells: Sequence[Cell]) -> Tokens:
    usages = [cell.usage for cell in cells]

    def total(kind: str) -> int | None:
        known = [count for count in map(attrgetter(f"{kind}_tokens"), usages) if count is not None]
        return sum(known) if known else None

    return Tokens(*map(total, ("input", "output", "cache_read", "cache_write")))


def repriced(cells: Sequence[Cell], plan: Plan, prices: Prices) -> tuple[list[Cell], list[Notice]]:
    """The cells with their tokens at these prices. The store keeps the old ones."""
    result, changed, kept = [], 0, 0
    for cell in cells:
        bare = replace(cell.usage, cost=None, price=None)
        usage = prices.charge_arm(bare, plan.arms[cell.slot.arm])
        changed += usage.cost is not None
        kept += usage.cost is None and cell.usage.cost is not None
        result.append(cell if usage.cost is None else replace(cell, usage=usage))
    message = f"the costs of {counted(changed, 'attempt')} are at today's prices, not as paid"
    if kept:
        message += f"; {kept:,} with no tokens or no price today keep their stored cost"
    return result, [Notice("repriced", message)]
