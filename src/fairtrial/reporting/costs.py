"""What attempts cost. A figure with an unknown part is unknown, never 0."""

from collections.abc import Sequence
from dataclasses import replace

from fairtrial.core.run import Cell, Notice, Plan
from fairtrial.reporting.layout import counted
from fairtrial.reporting.model import Tokens
from fairtrial.suite.prices import Prices


def total_cost(cells: Sequence[Cell]) -> float | None:
    costs = [cell.usage.cost for cell in _billed(cells)]
    known = [cost for cost in costs if cost is not None]
    return sum(known) if costs and len(known) == len(costs) else None


def mean_cost(cells: Sequence[Cell]) -> float | None:
    return cost_per(total_cost(cells), len(_billed(cells)))


def cost_per(cost: float | None, count: int) -> float | None:
    return cost / count if cost is not None and count else None


def new_spend(cells: Sequence[Cell], plan: Plan) -> float | None:
    """What this run paid. A reused attempt was paid for earlier, and a replayed one elsewhere."""
    paid = [c for c in _billed(cells) if not c.reused and plan.arms[c.slot.arm].kind != "replay"]
    return total_cost(paid) if paid else 0.0


def unpriced(cells: Sequence[Cell]) -> int:
    return sum(cell.usage.cost is None for cell in _billed(cells))


def total_tokens(cells: Sequence[Cell]) -> Tokens:
    def total(kind: str) -> int | None:
        counts = [getattr(cell.usage, f"{kind}_tokens") for cell in cells]
        known = [count for count in counts if count is not None]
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


def _billed(cells: Sequence[Cell]) -> list[Cell]:
    # A set-up failure or a refused request bought nothing, so its lack of a cost hides none.
    return [
        cell
        for cell in cells
        if cell.usage.cost is not None or (cell.graded and cell.graded.outcome.reusable)
    ]
