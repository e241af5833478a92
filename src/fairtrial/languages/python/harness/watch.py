"""Undoes what the answer does to the functions that tests rely on."""

import _ctypes
import builtins
import sys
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


class _Version(_ctypes._SimpleCData):  # type: ignore[type-arg]
    _type_ = "Q"


class Originals:
    """A module's or a class's functions as they are now."""

    def __init__(self, owner: object) -> None:
        self.owner, self.functions = owner, _functions(owner)
        self._counter = _counter_of_writes(vars(owner))
        self._count = None if self._counter is None else self._counter.value

    def intact(self) -> bool:
        if self._counter is not None and self._counter.value == self._count:
            return True
        now = map(vars(self.owner).get, self.functions)
        return all(map(is_, now, self.functions.values()))


def _counter_of_writes(names: object) -> "_ctypes._SimpleCData[int] | None":
    """A dict's version (PEP 509), if Python keeps one. Looking at each function instead writes to
    its reference count, for which a fork has to copy a hundred pages."""
    if sys.version_info >= (3, 12) or type(names) is not dict:
        return None
    return _Version.from_address(id(names) + object.__basicsize__ + 8)


class Watch:
    def __init__(self, report: Report, originals: Iterable[Originals]) -> None:
        self._report, self._originals = report, list(originals)

    def restore(self, allowed: Callable[[object], bool] = lambda _: False) -> bool:
        """Put back what was replaced, and say whether anything was."""
        found = False
        for each in self._originals:
            if each.intact():
                continue
            owner, now = each.owner, vars(each.owner)
            for name, original in each.functions.items():
                if now.get(name) is not original and not allowed(now.get(name)):
                    setattr(owner, name, original)
                    self._report("tampering", f"replaced {getattr(owner, '__name__', '')}.{name}")
                    found = True
        return found
