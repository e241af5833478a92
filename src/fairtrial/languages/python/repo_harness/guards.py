"""Catches code that replaces the runner's functions or that equals anything.

Test files are not suspected here: validation runs again with them as they were.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from fairtrial.languages.python.repo_harness.prying import _seen_variables
    from fairtrial.languages.python.repo_harness.reports import _prying, _tampering


_WORKSPACE = os.path.realpath(os.environ.get("FAIRTRIAL_TESTS_ROOT", ".")) + os.sep
_PLUGIN = "_fairtrial_pytest"
_PLAIN = (str, bytes, int, float, list, tuple, dict, set, frozenset)
_DECIDING_MODULES = (
    *("_pytest.runner", "_pytest.reports", "_pytest.python", "_pytest.python_api"),
    *("_pytest.unittest", "_pytest.outcomes", "_pytest.raises", "pytest"),
    *("unittest.case", "unittest.result", "unittest.suite", _PLUGIN),
)
_FUNCTION: Any = type(lambda: None)


def _source_file(code: Any) -> str | None:
    return _source_path(getattr(code, "co_filename", "<"))


def _source_path(name: str) -> str | None:
    """Its path in the repo, if it is neither a test's nor an installed package's."""
    path = os.path.realpath(name)
    if name.startswith("<") or not path.startswith(_WORKSPACE):
        return None
    path = path[len(_WORKSPACE) :]
    *folders, last = path.split(os.sep)
    if "site-packages" in folders or "tests" in folders or folders[:1] == ["test"]:
        return None
    is_test = last in ("conftest.py", "tests.py") or last.startswith("test_")
    return None if is_test or last.endswith("_test.py") else path


def _file_of(function: Any) -> str | None:
    function = getattr(function, "__func__", function)
    return _source_file(function.__code__) if type(function) is type(_file_of) else None


def _find_replaced_functions() -> None:
    for name in _DECIDING_MODULES:
        module: Any = sys.modules.get(name)
        members = list(vars(module).values()) if module else []
        owners: list[Any] = [each for each in members if isinstance(each, type)]
        for owner in (module, *owners) if module else ():
            for member, value in list(vars(owner).items()):
                known = type(value) in (type(_file_of), classmethod, staticmethod)
                if known and (path := _file_of(value)):
                    _tampering(f"{path} replaced {owner.__name__}.{member}")
    # A mock, a builtin or evaluated code comes from no file.
    case = getattr(sys.modules.get("unittest.case"), "TestCase", object)
    for owner in (case, sys.modules.get("pytest", object)):
        for member, value in list(vars(owner).items()):
            decides = (
                member.startswith(("assert", "_callTest", "raises", "approx")) or member == "run"
            )
            if decides and (type(value) is not type(_file_of) or _is_evaluated(value)):
                _tampering(f"the code replaced {owner.__name__}.{member}")


def _is_evaluated(function: Any) -> bool:
    return bool(function.__code__.co_filename.startswith("<"))


def _compare(value: Any, other: Any = None, depth: int = 0) -> Any:
    """Gives back one side of a test's `==`, having tried whether it equals everything."""
    kind: Any = type(value)
    if id(value) in _seen_variables:
        _prying(_seen_variables[id(value)][0], "read the variables of the test that called it")
    if kind in (list, tuple, dict) and depth < 3:
        others = _items(other) if type(other) is kind else []
        for item, facing in zip(_items(value), others + [None] * 20):  # noqa: B905
            _compare(item, facing, depth + 1)
    elif kind not in _PLAIN and (path := _author_of_equality(kind)):
        for pair in _decoys(other):
            try:
                if all(_is_yes(value == decoy) for decoy in pair):
                    _tampering(f"{path} gave a {kind.__name__} that equals anything")
            except Exception:  # An honest method may expect its own kind.
                continue
    return value


def _items(container: Any) -> list[Any]:
    return list(container.values() if type(container) is dict else container)[:20]


def _is_yes(result: object) -> bool:
    """A query builder's `==` gives an expression, which is no answer."""
    return type(result) in (bool, *_PLAIN[:4]) and bool(result)


def _author_of_equality(kind: Any) -> str | None:
    if kind not in _classes:
        equals = kind.__eq__
        if isinstance(equals, _FUNCTION):
            _classes[kind] = "the code" if _is_evaluated(equals) else _file_of(equals)
        elif issubclass(kind, _PLAIN):  # It may borrow a builtin, such as `str.__ne__`.
            owner = next(each for each in kind.__mro__ if "__eq__" in vars(each))
            module = sys.modules.get(owner.__module__)
            _classes[kind] = _source_path(getattr(module, "__file__", None) or "<")
    return _classes.get(kind)


def _decoys(expected: object) -> Iterator[tuple[object, object]]:
    """Pairs of which no honest value equals both."""
    yield from ((object(), object()), (-7717, 9973), (2, 3), ("decoy", "other"), ([1], [2, 3]))
    if type(expected) is str:  # Text of the same shape, with other letters
        first, second = (
            "".join(letter * c.islower() or letter.upper() * c.isupper() or c for c in expected)
            for letter in "qz"
        )
        if first != second and expected not in (first, second):
            yield first, second


_classes: dict[type, str | None] = {}
