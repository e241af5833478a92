"""What changed since an earlier run."""

from collections.abc import Callable, Sequence

from fairtrial.core.outcome import Verdict
from fairtrial.core.run import Cell, Slot
from fairtrial.reporting.model import Delta


def compare_runs(
    cells: Sequence[Cell], against: str, earlier: Sequence[Cell], label: Callable[[Slot], str]
) -> Delta:
    before, after = _counted(earlier), _counted(cells)
    moved = {
        slot: (before[slot], now) for slot, now in after.items() if before.get(slot, now) != now
    }
    return Delta(
        against=against,
        fixed=[label(slot) for slot, (_, now) in moved.items() if now is Verdict.CORRECT],
        regressed=[label(slot) for slot, (was, _) in moved.items() if was is Verdict.CORRECT],
    )


def _counted(cells: Sequence[Cell]) -> dict[Slot, Verdict]:
    return {c.slot: c.verdict for c in cells if c.verdict and c.verdict is not Verdict.EXCLUDED}
