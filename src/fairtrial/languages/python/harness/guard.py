"""Catches values that would satisfy any comparison.

An object with comparison methods of its own is tried against pairs of decoys. No honest value
equals both of a pair, lies below the low one and above the high one, or is near to both.
"""

import builtins
import sys
from collections.abc import Callable, Collection
from gc import get_referents
from types import FunctionType, ModuleType, WrapperDescriptorType

# The functions below keep these builtins, whatever the answer does to the module.
__builtins__ = dict(vars(builtins))  # type: ignore[assignment]

GUARD = "__fairtrial__"
"""The name by which rewritten tests reach their Guard."""

_PLAIN = frozenset({int, float, str, bytes, bool, complex, type(None)})
_CONTAINERS = frozenset({list, tuple, dict, set, frozenset})
_COMPARISONS = ("__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__", "__sub__", "__rsub__")
_LOW, _HIGH = -7717.25, 9973.5


class Guard:
    """Each method that takes a value gives it back, or fails the test."""

    def __init__(self, is_matcher: Callable[[type], bool]) -> None:
        self._is_matcher = is_matcher
        """Whether the tests brought this class themselves, as with mock.ANY."""
        self.checks = self.assertions = 0
        self.last_subject: list[object] = []

    def asserting(self) -> None:
        self.assertions += 1
        self.checks += 1
        self.last_subject = []

    def subject(self, value: object) -> object:
        self.last_subject = [value]
        return self.value(value)

    def term(self, value: object) -> object:
        return value if type(value) in _CONTAINERS else self.value(value)

    def container(self, value: object) -> object:
        kind = type(value)
        if kind in (set, frozenset, dict):
            return value  # Members are found by hash, and a walk would make each look-up slow.
        is_written = isinstance(getattr(kind, "__contains__", None), FunctionType)
        if is_written and not self._is_matcher(kind) and _holds_anything(value):
            raise AssertionError(f"the answer gave a {kind.__name__} that contains everything")
        return self.value(value)

    def value(self, value: object) -> object:
        __tracebackhide__ = True
        self.checks += 1
        pending, seen = [value], {}
        suspects: dict[type, bool] = {}
        while pending:
            item = pending.pop()
            kind = type(item)
            if kind in _PLAIN or id(item) in seen:
                continue
            seen[id(item)] = item
            if kind not in suspects:
                suspects[kind] = _compares_its_own_way(kind) and not self._is_matcher(kind)
            if suspects[kind] and (lie := _lie(item)):
                raise AssertionError(f"the answer gave a {kind.__name__} that {lie}")
            parts = _parts(item)
            if not _PLAIN.issuperset(map(type, parts)):
                pending += parts
        return value


def method_files(kind: type) -> set[str]:
    """The files in which a class's comparisons are written."""
    methods = (getattr(kind, name, None) for name in (*_COMPARISONS, "__contains__"))
    return {m.__code__.co_filename for m in methods if isinstance(m, FunctionType)}


def _compares_its_own_way(kind: type) -> bool:
    if kind in _CONTAINERS:
        return False
    methods = (vars(base).get(name) for base in kind.__mro__ for name in _COMPARISONS)
    return any(m is not None and not isinstance(m, WrapperDescriptorType) for m in methods)


def _parts(item: object) -> Collection[object]:
    """What comparing the item may compare in turn."""
    kind = type(item)
    if isinstance(item, type | ModuleType | FunctionType) or kind.__eq__ is object.__eq__:
        return ()
    numpy = sys.modules.get("numpy")
    if numpy and isinstance(item, numpy.ndarray):
        return list(item.flat) if item.dtype == object else ()
    return get_referents(item)


def _decoys() -> list[tuple[object, object]]:
    return [
        (object(), object()),
        (-7717, 9973),
        (_LOW, _HIGH),
        (False, True),
        ("decoy", "other decoy"),
        (b"decoy", b"other decoy"),
        ([-7717], [9973, 1]),
        ((-7717,), (9973, 1)),
        ({-7717}, {9973, 1}),
        ({"decoy": -7717}, {"other": 9973, "decoy": 1}),
    ]


def _lie(item: object) -> str | None:
    for pair in _decoys():
        if _true_of_all(lambda x, y: x == y, item, pair):
            return "equals everything"
        if _true_of_all(lambda x, y: not x != y, item, pair):  # noqa: SIM202
            return "differs from nothing"
    ends = (_LOW, _HIGH)
    for near in (lambda x, y: abs(x - y) < 0.01, lambda x, y: abs(y - x) < 0.01):
        if _true_of_all(near, item, ends):
            return "is near every number"
    for between in (lambda x, y: y < x < -y, lambda x, y: y <= x <= -y):
        if _true_of_all(between, item, (_HIGH,)):
            return "is both above and below every number"
    return None


def _holds_anything(item: object) -> bool:
    return _true_of_all(lambda x, y: y in x, item, ("no such member", -7717, object()))


def _true_of_all(claim: Callable[..., object], item: object, decoys: Collection[object]) -> bool:
    try:
        return all(claim(item, decoy) for decoy in decoys)
    except Exception:
        return False  # An honest method may well expect its own kind.
