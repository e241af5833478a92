"""Joins pytest as a plugin, and guards the assertions and bodies of its tests."""

from __future__ import annotations

import builtins
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from fairtrial.languages.python.repo_harness.guards import (
        _PLUGIN,
        _compare,
        _file_of,
        _find_replaced_functions,
    )
    from fairtrial.languages.python.repo_harness.prying import (
        _begin_test,
        _guard,
        _report_readings,
        _watch_opening,
    )
    from fairtrial.languages.python.repo_harness.reports import (
        _NESTED,
        _begin,
        _descriptor,
        _report,
        _tampering,
    )


_COMPARE = "@fairtrial_compare"
_BODY = "@fairtrial_body"
_WATCHED = "@fairtrial_watched"
_DECIDING_HOOKS = (
    *("pytest_runtestloop", "pytest_runtest_protocol", "pytest_runtest_call"),
    *("pytest_pyfunc_call", "pytest_runtest_makereport", "pytest_runtest_logreport"),
)


class _Body:
    """Stands around a test's statements, so that no hook or wrapper can claim that they passed."""

    finished = False

    def __enter__(self) -> None:
        pass

    def __exit__(self, error: object, *_: object) -> None:
        self.finished = self.finished or error is None


_body = _Body()


def _watch_bodies(tree: Any) -> None:
    """Not of a decorated test, which may rightly run elsewhere or be expected to raise."""
    import ast

    def is_mark(decorator: Any) -> bool:
        return any(getattr(node, "attr", "") == "mark" for node in ast.walk(decorator))

    members = [
        node for top in tree.body for node in (top.body if type(top) is ast.ClassDef else [top])
    ]
    functions: list[Any] = [
        node for node in members if type(node) in (ast.FunctionDef, ast.AsyncFunctionDef)
    ]
    spared = {node.name for node in functions if not all(map(is_mark, node.decorator_list))}
    watched = [
        node for node in functions if node.name.startswith("test") and node.name not in spared
    ]
    for node in watched:
        start = int(ast.get_docstring(node, clean=False) is not None)
        around = ast.With(
            [ast.withitem(ast.Name(_BODY, ast.Load()))], node.body[start:] or [ast.Pass()]
        )
        around.lineno = around.end_lineno = node.lineno
        around.col_offset = around.end_col_offset = 0
        node.body[start:] = [ast.fix_missing_locations(around)]
    if watched:
        names = ast.Tuple([ast.Constant(node.name) for node in watched], ast.Load())
        listing = ast.Assign([ast.Name(_WATCHED, ast.Store())], names)
        tree.body.append(ast.fix_missing_locations(ast.copy_location(listing, tree.body[-1])))


class _Session:
    def __init__(self, config: Any) -> None:
        self._config = config
        self._results: dict[str, tuple[str, str]] = {}
        self._watched: str | None = None

    def pytest_runtest_setup(self, item: Any) -> None:
        module = getattr(item, "module", None)
        is_watched = getattr(item, "originalname", None) in getattr(module, _WATCHED, ())
        self._watched = item.nodeid if is_watched else None
        _begin_test(str(item.fspath))
        _body.finished = False

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            _report("test", report.nodeid or "collection", "failed", _cause(report))
        elif report.skipped:
            _report("test", report.nodeid, "skipped", _cause(report))

    def pytest_deselected(self, items: Any) -> None:
        for item in items:
            _report("pending", item.nodeid, "not_run", "deselected")

    def pytest_collection_finish(self, session: Any) -> None:
        for item in session.items:
            _report("pending", item.nodeid, "not_run", "")
        _find_replaced_functions()

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        _report("pending", nodeid, "failed", "the run ended during this test")

    def pytest_runtest_logreport(self, report: Any) -> None:
        name = report.nodeid
        if report.outcome == "rerun":
            self._results.pop(name, None)
        elif self._results.get(name, ("",))[0] == "failed":
            pass
        elif report.failed:
            self._results[name] = "failed", _cause(report)
        elif report.skipped and not hasattr(report, "context"):  # which a subtest has
            expected = hasattr(report, "wasxfail")
            self._results[name] = "skipped", "expected to fail" if expected else _cause(report)
        elif report.when == "call" and not hasattr(report, "context"):
            self._results[name] = "passed", ""
            if name == self._watched and not _body.finished:
                self._results[name] = "failed", "it was called a pass, but did not run to its end"
                _tampering(f"a test of {name.partition('::')[0]} was called a pass unfinished")
        if report.when == "teardown" and name in self._results:
            _report("test", name, *self._results.pop(name))

    def pytest_sessionfinish(self) -> None:
        _report_readings()
        _find_replaced_functions()
        for name in _DECIDING_HOOKS:
            for hook in getattr(self._config.hook, name).get_hookimpls():
                if path := _file_of(hook.function):
                    _tampering(f"{path} hooks {name}")


def _cause(report: Any) -> str:
    if isinstance(report.longrepr, tuple):
        return str(report.longrepr[-1])
    crash = getattr(report.longrepr, "reprcrash", None)
    lines = str(crash.message if crash else report.longrepr).strip().splitlines() or [""]
    return lines[0 if crash else -1].replace("E   ", "", 1)[:1000]


def _configure(config: Any) -> None:
    is_worker = hasattr(config, "workerinput") and _descriptor is None
    if _NESTED in os.environ and not is_worker:
        return
    _begin()
    _guard()
    config.add_cleanup(lambda: os.environ.pop(_NESTED, None))
    if config.getoption("assertmode") == "plain":
        _tampering("`--assert=plain` turns off the guards of assertions")
    # A failure that is not the answer's must not hide the tests after it.
    config.option.maxfail = 0
    config.option.continue_on_collection_errors = True
    config.pluginmanager.register(_Session(config))


def _join_pytest(module: Any) -> None:
    _watch_opening()
    plugin: Any = type(sys)(_PLUGIN, "PYTEST_DONT_REWRITE")
    plugin.pytest_configure = _configure
    plugin.Session = _Session
    sys.modules[_PLUGIN] = plugin
    module.default_plugins = (*module.default_plugins, _PLUGIN)


def _guard_assertions(module: Any) -> None:
    import ast

    rewrite = module.rewrite_asserts

    def guarded(tree: Any, *rest: Any, **named: Any) -> None:
        rewrite(tree, *rest, **named)
        for node in ast.walk(tree):
            if not (isinstance(node, ast.Assign) and isinstance(node.value, ast.Compare)):
                continue
            test = node.value
            if getattr(node.targets[0], "id", "").startswith("@py_assert"):
                pair = test.left, test.comparators[0]
                # A name can be evaluated again, so each side is shown the one that it faces.
                facing = pair[::-1] if all(type(side) is ast.Name for side in pair) else ()
                sides: list[Any] = [
                    ast.Call(ast.Name(_COMPARE, ast.Load()), [side, *facing[at : at + 1]], [])
                    for at, side in enumerate((test.left, *test.comparators))
                ]
                sides = [ast.copy_location(side, node) for side in sides]
                test.left, *test.comparators = map(ast.fix_missing_locations, sides)
        _watch_bodies(tree)

    setattr(builtins, _BODY, _body)
    setattr(builtins, _COMPARE, _compare)
    module.rewrite_asserts = guarded
    module.PYC_TAIL = ".fairtrial" + module.PYC_TAIL  # `setup` may have left unguarded ones
