"""What a rule is, and how broken rules become a score."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from fairtrial.core.grade import Finding
from fairtrial.core.text import some_of

T = TypeVar("T")
_PLACES_SHOWN = 3


@dataclass(frozen=True, slots=True)
class Rule(Generic[T]):
    id: str
    message: str
    broken_at: Callable[[T], Iterable[int]]
    """The lines at which a syntax tree or a template breaks it."""


class Tally:
    """A rule counts once, however often and in however many files it is broken."""

    def __init__(self, ignore: Sequence[str]) -> None:
        self._ignore = ignore
        self._places: dict[str, list[str]] = {}
        self._messages: dict[str, str] = {}

    def apply(self, rules: Iterable[Rule[T]], subject: T, name: str) -> None:
        for rule in rules:
            if rule.id not in self._ignore:
                lines = sorted(set(rule.broken_at(subject)))
                self._places.setdefault(rule.id, []).extend(f"{name}:{line}" for line in lines)
                if lines:
                    self._messages.setdefault(rule.id, rule.message)

    def finding(self, least: float) -> Finding:
        total = len(self._places)
        if not total:
            return Finding(True, 1.0, "no rule applies; left out of the score", applies=False)
        broken: Mapping[str, list[str]] = {name: at for name, at in self._places.items() if at}
        kept = total - len(broken)
        costs = [
            f"{name} -{1 / total:.2f} at {some_of(at, _PLACES_SHOWN)}"
            for name, at in broken.items()
        ]
        output = [f"{p}: {name}: {self._messages[name]}" for name, at in broken.items() for p in at]
        detail = "; ".join([f"kept {kept} of {total} rules", *costs])
        return Finding(kept / total >= least, kept / total, detail, "\n".join(output[:200]))
