"""Joins unittest through its results."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from fairtrial.languages.python.repo_harness.guards import _find_replaced_functions
    from fairtrial.languages.python.repo_harness.prying import (
        _begin_test,
        _guard,
        _report_readings,
        _watch_opening,
    )
    from fairtrial.languages.python.repo_harness.reports import _NESTED, _begin, _report


def _join_unittest(module: Any) -> None:
    _watch_opening()
    results = module.TestResult
    outermost: list[object] = []

    def after(name: str, act: Callable[..., None]) -> None:
        original = getattr(results, name)

        def method(self: object, *arguments: Any) -> Any:
            if name == "startTestRun" and _NESTED not in os.environ:
                outermost[:] = [self]
            if outermost and outermost[0] is self:
                act(*arguments)
            return original(self, *arguments)

        setattr(results, name, method)

    def started() -> None:
        _begin()
        _guard()
        _find_replaced_functions()

    def began(test: Any) -> None:
        _begin_test(getattr(sys.modules.get(type(test).__module__), "__file__", None) or "")

    def stopped() -> None:
        _report_readings()
        _find_replaced_functions()
        os.environ.pop(_NESTED, None)

    def ended(status: str, why: Any = "") -> Callable[..., None]:
        def act(test: Any, cause: Any = why) -> None:
            if isinstance(cause, tuple):
                said = str(cause[1]).strip().splitlines() or [""]
                is_load = type(test).__name__ == "_FailedTest"
                cause = said[-1] if is_load else f"{cause[0].__name__}: {said[0]}"
            if not (status == "skipped" and hasattr(test, "test_case")):  # a subtest
                _report("test", _name(test), status, str(cause)[:1000])

        return act

    def subtest(test: Any, _: Any, error: Any) -> None:
        if error:
            ended("failed")(test, error)

    after("startTestRun", started)
    after("stopTestRun", stopped)
    after("startTest", began)
    after(
        "startTest",
        lambda t: _report("pending", _name(t), "failed", "the run ended during this test"),
    )
    after("startTest", lambda t: _report("title", _name(t), t.shortDescription() or _name(t)))
    after("addSuccess", ended("passed"))
    after("addError", ended("failed"))
    after("addFailure", ended("failed"))
    after("addSkip", ended("skipped"))
    after("addExpectedFailure", lambda test, _: ended("skipped")(test, "expected to fail"))
    after("addUnexpectedSuccess", ended("failed", "it was expected to fail"))
    after("addSubTest", subtest)
    after("stopTest", lambda test: _report("pending", _name(test), "skipped", "in a subtest"))


def _name(test: Any) -> str:
    """A module that cannot be imported, or a class whose set-up fails, has its own name."""
    name: str = test.id()
    if name.endswith(")") and type(test).__name__ == "_ErrorHolder":
        return name[:-1].partition("(")[2]
    return name.replace("unittest.loader._FailedTest.", "")
