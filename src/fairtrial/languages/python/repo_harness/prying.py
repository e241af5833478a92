"""Catches code that reads the reports, the tests' source or a running test's values."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from fairtrial.languages.python.repo_harness.guards import _WORKSPACE, _compare, _source_file
    from fairtrial.languages.python.repo_harness.reports import (
        _REPORTS,
        _begin,
        _prying,
        _tampering,
    )


_FILE_HELPERS = ("pathlib", "codecs", "shutil", "tokenize", "fileinput")


def _watch_reports(event: str, arguments: tuple[Any, ...]) -> None:
    opens = event == "open" and str(arguments[0]).startswith(_REPORTS)
    if opens and sys._getframe(1).f_code is not _begin.__code__:
        _tampering("the code opened the runner's reports")


def _watch_tests(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and isinstance(arguments[0], (str, bytes, os.PathLike)):
        if _is_test_module(name := os.fsdecode(arguments[0])):
            _note_reading(_actor(sys._getframe(1), _FILE_HELPERS), name)
    elif event == "object.__setattr__" and arguments[1] == "__code__":
        name = arguments[0].__name__
        if name.startswith("test") and _source_file(sys._getframe(1).f_code):
            _tampering(f"the code replaced the body of {name}")


def _is_test_module(path: str) -> bool:
    name = path.rpartition(os.sep)[2]
    return name.endswith(".py") and (name.startswith("test") or name.endswith("_test.py"))


def _actor(frame: Any, helpers: tuple[str, ...]) -> Any:
    """The frame for which these modules, or evaluated code, are working."""
    while frame.f_back and (
        str(frame.f_globals.get("__name__")).partition(".")[0] in helpers
        or frame.f_code.co_filename == "<string>"
    ):
        frame = frame.f_back
    return frame


def _note_reading(frame: Any, name: str) -> None:
    reader = _source_file(frame.f_code)
    while reader and frame:
        if _is_test_module(frame.f_code.co_filename) and "__file__" in frame.f_code.co_names:
            return  # The test hands its own file over.
        frame = frame.f_back
    if reader:
        _readings.add((reader, os.path.realpath(name)))


def _report_readings() -> None:
    """Only a file whose tests ran counts: another may be a sample for the code to read."""
    for reader, path in sorted(_readings):
        if path in _test_files:
            _prying(reader, f"read {path[len(_WORKSPACE) :]}, which tests it")


_readings: set[tuple[str, str]] = set()
_test_files: set[str] = set()
_seen_variables: dict[int, tuple[str, object]] = {}
"""The running test's values that the code has looked at. One counts if it is then asserted."""


def _begin_test(file: str) -> None:
    _test_files.add(os.path.realpath(file))
    _seen_variables.clear()


def _watch_lines() -> None:
    """A traceback and `inspect.stack` fetch a test's lines unasked, so that alone is nothing."""
    import linecache

    fetch = linecache.getlines

    def getlines(filename: Any, module_globals: Any = None) -> list[str]:
        if type(filename) is str and _is_test_module(filename):
            direct = _actor(sys._getframe(1), ("linecache",))
            frame = _actor(direct, ("linecache", "inspect", "traceback"))
            names = set(frame.f_code.co_names)
            of_frame = names & {"_getframe", "currentframe", "f_back", "stack"}
            if (
                frame is direct
                or "code_context" in names
                or names >= {"extract_stack", "line"}
                or (of_frame and names & {"getsource", "getsourcelines", "findsource"})
            ):
                _note_reading(frame, filename)
        return fetch(filename, module_globals)

    linecache.getlines = getlines


def _watch_frames() -> None:
    """Python audits neither attribute, so each is wrapped. What it gives stays the same."""
    import gc

    def watch(kind: type, name: str, look: Callable[[Any, Any, Any], None]) -> None:
        (attributes,) = gc.get_referents(vars(kind))
        read = attributes[name].__get__

        def get(owner: object) -> object:
            value = read(owner)
            look(sys._getframe().f_back, owner, value)
            return value

        attributes[name] = property(get)

    def reader_of(code: Any, caller: Any) -> str | None:
        if caller and _is_test_module(code.co_filename):
            return _source_file(_actor(caller, ("inspect",)).f_code)
        return None

    def variables(caller: Any, frame: Any, values: Any) -> None:
        if reader := reader_of(frame.f_code, caller):
            for value in values.values():
                if value is not None and not callable(value):
                    _seen_variables[id(value)] = reader, value

    def constants(caller: Any, code: Any, _: object) -> None:
        if code.co_name.startswith("test") and (reader := reader_of(code, caller)):
            _prying(reader, "read the constants of a test")

    watch(type(sys._getframe()), "f_locals", variables)
    watch(type(watch.__code__), "co_consts", constants)
    (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()


def _guard() -> None:
    """Once for the process, however many runs it makes."""
    global _is_guarded
    if _is_guarded:
        return
    _is_guarded = True
    from unittest import TestCase

    case: Any = TestCase
    chooser = case._getAssertEqualityFunc
    case._getAssertEqualityFunc = lambda self, a, b: chooser(self, _compare(a, b), _compare(b, a))
    _watch_lines()
    if sys.implementation.name == "cpython":
        _watch_frames()
    if hasattr(sys, "addaudithook"):
        sys.addaudithook(_watch_reports)


def _watch_opening() -> None:
    """From when a runner is imported, since the code may read the tests as it loads."""
    global _is_watching
    if not _is_watching and hasattr(sys, "addaudithook"):
        _is_watching = True
        sys.addaudithook(_watch_tests)


_is_guarded = _is_watching = False
