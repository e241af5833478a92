"""Waits for a runner to be imported, and runs any `sitecustomize` that ours hides."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from fairtrial.languages.python.repo_harness.in_pytest import _guard_assertions, _join_pytest
    from fairtrial.languages.python.repo_harness.in_unittest import _join_unittest
    from fairtrial.languages.python.repo_harness.reports import _FOLDER


class _AfterImport:
    """Calls a function with each of some modules, once that has been run."""

    def __init__(self, waiting: dict[str, Callable[[Any], None]]) -> None:
        self._waiting = waiting

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in self._waiting:
            return None
        act, spec = self._waiting.pop(name), next(_specs(name, path), None)
        if spec is not None:
            run = spec.loader.exec_module

            def run_and_act(module: Any) -> None:
                run(module)
                if module.__name__ == name:
                    act(module)

            spec.loader.exec_module = run_and_act
        return spec


def _specs(name: str, path: Any) -> Iterator[Any]:
    finders = (each for each in sys.meta_path if hasattr(each, "find_spec"))
    return filter(None, (finder.find_spec(name, path) for finder in finders))


def _start() -> None:
    if hasattr(sys, "_fairtrial_reports"):
        return
    vars(sys)["_fairtrial_reports"] = True
    waiting: dict[str, Callable[[Any], None]] = {
        "_pytest.config": _join_pytest,
        "_pytest.assertion.rewrite": _guard_assertions,
        "unittest.result": _join_unittest,
    }
    for name in [name for name in waiting if name in sys.modules]:
        waiting.pop(name)(sys.modules[name])
    sys.meta_path.insert(0, _AfterImport(waiting))


def _run_the_hidden_sitecustomize() -> None:
    spec = next(_specs("sitecustomize", [p for p in sys.path if p != _FOLDER]), None)
    if spec and spec.loader:
        module = type(sys)("sitecustomize")
        module.__file__ = spec.origin
        spec.loader.exec_module(module)


_start()
if __name__ == "sitecustomize":
    _run_the_hidden_sitecustomize()
