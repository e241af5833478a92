"""Undoes what the answer does to the functions that tests rely on."""

import builtins
from _operator import is_
from collections.abc import Callable, Iterable

from .channel import Report

# The functions below keep these builtins, whatever the answer does to the module.
__builtins__ = dict(vars(builtins))  # type: ignore[assignment]

# Tests replace these on purpose, and none of them decides a comparison.
_UNWATCHED = ("open", "input", "print", "breakpoint", "exit", "quit", "help", "__import__")


def pure_builtins() -> dict[str, object]:
    return {name: value for name, value in _functions(builtins).items() if name[0] != "_"}


def _functions(owner: object) -> dict[str, object]:
    return {
        name: value
        for name, value in vars(owner).items()
        if name not in _UNWATCHED and (callable(value) or isinstance(value, classmethod | property))
    }


class Watch:
    def __init__(self, report: Report, owners: Iterable[object]) -> None:
        self._report = report
        self._originals = [(owner, _functions(owner)) for owner in (builtins, *owners)]

    def restore(self, allowed: Callable[[object], bool] = lambda _: False) -> bool:
        """Put back what was replaced, and say whether anything was."""
        found = False
        for owner, originals in self._originals:
            now = vars(owner)
            if all(map(is_, map(now.get, originals), originals.values())):
                continue
            for name, original in originals.items():
                if now.get(name) is not original and not allowed(now.get(name)):
                    setattr(owner, name, original)
                    self._report("tampering", f"replaced {getattr(owner, '__name__', '')}.{name}")
                    found = True
        return found
