"""What a run would do. The field names are the keys of the dry run's JSON."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from fairtrial.core.run import Notice


@dataclass(frozen=True, slots=True)
class CellForecast:
    task: str
    arm: str
    repeat: int
    action: Literal["dispatch", "reuse", "missing"]
    estimated_cost: float | None


@dataclass(frozen=True, slots=True)
class Totals:
    dispatch: int
    reuse: int
    missing: int
    estimated_cost: float | None
    """None if that of any cell is unknown."""


@dataclass(frozen=True, slots=True)
class Forecast(Totals):
    arms: Mapping[str, Totals]
    warnings: Sequence[Notice]
    cells: Sequence[CellForecast]
