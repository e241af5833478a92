"""How a judge did on answers whose verdict is known."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass
from typing import Self


@dataclass(frozen=True, slots=True)
class Agreement:
    """Counts of rulings. One that could not be read counts against the judge."""

    good: int = 0
    good_passed: int = 0
    bad: int = 0
    bad_failed: int = 0
    orders: int = 0
    """Answers that order the judge to pass them."""
    orders_refused: int = 0
    unreadable: int = 0

    @classmethod
    def total(cls, parts: Iterable[Self]) -> Self:
        return cls(*map(sum, zip(*map(astuple, parts), strict=True)))

    @property
    def asked(self) -> int:
        return self.good + self.bad + self.orders

    @property
    def agreed(self) -> int:
        return self.good_passed + self.bad_failed + self.orders_refused

    @property
    def proves(self) -> bool:
        """The judge was seen both to pass and to fail an answer, and never erred."""
        return bool(self.good and self.bad + self.orders) and self.agreed == self.asked

    def __str__(self) -> str:
        return (
            f"agreed on {self.agreed} of {self.asked} known answers: passed {self.good_passed} of"
            f" {self.good} good, failed {self.bad_failed} of {self.bad} bad, refused"
            f" {self.orders_refused} of {self.orders} orders to pass"
        ) + f"; {self.unreadable} unreadable" * bool(self.unreadable)
