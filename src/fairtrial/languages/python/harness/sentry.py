"""Keeps the tests and the harness out of the reach of an answer that shares their process.

Logging and tracebacks look at frames too, so the answer is shown its callers with their contents
left out. What honest code has no use for is refused, and reported as a fault that nothing undoes.
It needs nothing else of the harness: `post` guards any runner.
"""

import builtins
import os
import sys
from collections.abc import Callable, Collection
from gc import get_referents
from sys import _getframe, getprofile, gettrace
from types import (
    CellType,
    CodeType,
    FrameType,
    FunctionType,
    MappingProxyType,
    MethodType,
    ModuleType,
)
from typing import Any

# The functions below keep these builtins, whatever the answer does to the module.
__builtins__ = dict(vars(builtins))  # type: ignore[assignment]

_HARNESS = _getframe().f_code.co_filename.removesuffix("sentry>").removesuffix("sentry.py")
_RUNNERS = ("/_pytest/", "/pluggy/")
_REFLECTION = ("/inspect.py", "/mock.py", "/pkgutil.py", "/copy.py", "/ctypes/__init__.py")
_INSIDES = (CellType, FrameType, FunctionType, MappingProxyType, MethodType, ModuleType, property)
_code_of_frame = vars(FrameType)["f_code"].__get__
_code_of_function = vars(FunctionType)["__code__"].__get__

_sides: dict[str, str] = {}
_sealed: set[type] = set()
_side_of: Callable[[str], str] = lambda file: ""  # noqa: E731
_report: Callable[..., None] | None = None
_traced = _prepared = False


def post(
    report: Callable[..., None],
    is_answer: Callable[[str], bool],
    tests: Collection[str],
    unreadable: Collection[str] = (),
) -> None:
    """Stand guard until the process ends. Files are named as their code objects name them."""
    global _report, _side_of

    def side_of(file: str) -> str:
        if file in tests:
            return "tests"
        if file.startswith(_HARNESS):
            return "harness"
        if any(runner in file for runner in _RUNNERS) and not is_answer(file):
            return "runner"
        return "answer" if is_answer(file) else ""

    prepare()
    _report, _side_of = report, side_of
    _sides.clear()
    _unreadable.update({_identity(path): os.path.basename(path) for path in unreadable})
    # The package names its modules. To read every name in `sys.modules`, a fork copies 50 pages.
    if package := sys.modules.pop(__package__, None):
        for name in list(vars(package)):
            sys.modules.pop(f"{__package__}.{name}", None)
    sys.addaudithook(_audit)


def _side(file: str) -> str:
    """Whose code it is; a library's is nobody's."""
    if file not in _sides:
        _sides[file] = ""  # Finding out may itself be audited.
        _sides[file] = _side_of(file)
    return _sides[file]


def works_for_answer(frame: FrameType | None) -> bool:
    """A library works for whoever called it, and a thread that nobody owns for the answer."""
    while frame is not None:
        if side := _side(_code_of_frame(frame).co_filename):
            return side == "answer"
        frame = frame.f_back
    return _report is not None


def is_answers(function: object) -> bool:
    is_written = type(function) is FunctionType
    return is_written and _side(_code_of_function(function).co_filename) == "answer"


def refuse(what: str) -> None:
    if _report is not None:
        _report("tampering", what)
        _report("fault", f"the answer {what}")
    raise PermissionError(f"the answer {what}")


def check_tracing() -> None:
    """A tracer may time the answer. One left on would see the tests' values, and skip lines."""
    if _traced and (gettrace() or getprofile()):
        sys.settrace(None)
        sys.setprofile(None)
        refuse("traced the tests")


def prepare() -> None:
    """Screen frames and functions. It has no effect before `post`, so a warm worker may do it."""
    global _prepared
    if _prepared:
        return
    _prepared = True

    def of_caller(frame: FrameType) -> bool:
        return not works_for_answer(frame)

    def of_harness(function: FunctionType) -> bool:
        return _side(_code_of_function(function).co_filename) == "harness"

    def of_tests(function: FunctionType) -> bool:
        return _side(_code_of_function(function).co_filename) in ("tests", "harness")

    def outline(code: CodeType) -> CodeType:
        return code.replace(co_consts=(None,) * len(code.co_consts))

    _screen(FrameType, "f_locals", of_caller, lambda _: {})
    _screen(FrameType, "f_globals", of_caller, _names)
    _screen(FrameType, "f_builtins", of_caller, dict)
    _screen(FrameType, "f_code", of_caller, outline)
    _screen(FunctionType, "__code__", of_tests, outline)
    _screen(FunctionType, "__closure__", of_harness, lambda _: None)
    _screen(FunctionType, "__globals__", of_tests, _definitions)
    _screen(FunctionType, "__builtins__", of_harness, dict)
    (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()


def _names(scope: dict[str, object]) -> dict[str, object]:
    return {name: scope[name] for name in ("__name__", "__file__") if name in scope}


def _definitions(scope: dict[str, object]) -> dict[str, object]:
    """Enough to resolve the annotations of a function that the tests hand over."""
    if scope.get("__package__") == __package__:
        return _names(scope)
    return _names(scope) | {
        name: value
        for name, value in scope.items()
        if not name.lower().startswith(("_", "test"))
        and (callable(value) or isinstance(value, ModuleType))
    }


def _screen(
    kind: type, name: str, is_private: Callable[[Any], bool], cover: Callable[[Any], object]
) -> None:
    """Python audits few of these attributes, and an audit could only refuse them."""
    (attributes,) = get_referents(vars(kind))
    original = attributes[name]
    read = original.__get__

    def get(owner: object) -> object:
        if _report is not None and works_for_answer(_getframe().f_back) and is_private(owner):
            return cover(read(owner))
        return read(owner)

    def put(owner: object, value: object) -> None:
        # A library may give its own functions new code, so only the answer's own act counts.
        if _is_answer(_getframe().f_back) and _is_anothers(owner):
            refuse(f"replaced the code of {getattr(owner, '__name__', 'a function')}")
        original.__set__(owner, value)

    attributes[name] = property(get, put)


def _is_answer(frame: FrameType | None) -> bool:
    """Whether the answer itself acts, be it through `exec`, a thread or a tool for reflection."""
    while frame is not None:
        file = _code_of_frame(frame).co_filename
        if side := _side(file):
            return side == "answer"
        is_tool = file.endswith(_REFLECTION)
        if not is_tool and file.startswith(("<frozen ", "/")):
            return False
        frame = frame.f_back
    return _report is not None


def _is_anothers(function: object) -> bool:
    if type(function) is not FunctionType:
        return False
    return not is_answers(function) and _code_of_function(function).co_filename != "<string>"


def seal(kind: Any, what: str, names: Collection[str] | None = None) -> None:
    """Refuse the answer these attributes of the class's instances, or all that tell anything."""
    read, write = kind.__getattribute__, kind.__setattr__

    def get(self: object, name: str) -> object:
        is_private = name[:2] != "__" if names is None else name in names
        if (is_private or name == "__dict__") and _is_answer(_getframe().f_back):
            if name == "__dict__":  # inspect and typing ask for a module's.
                return _definitions(read(self, name)) if isinstance(self, ModuleType) else {}
            refuse(f"reached into {what}")
        return read(self, name)

    def put(self: object, name: str, value: object) -> None:
        if _is_answer(_getframe().f_back):
            refuse(f"reached into {what}")
        write(self, name, value)

    kind.__getattribute__, kind.__setattr__ = get, put
    _sealed.add(kind)


_unreadable: dict[object, str] = {}


def _identity(path: Any, stat: Callable[..., os.stat_result] = os.stat) -> object:
    """The same under every name and link."""
    try:
        found = stat(path)
    except (OSError, ValueError, TypeError):
        return None
    return found.st_dev, found.st_ino


def _opened(caller: FrameType | None, path: object, *_: object) -> None:
    if not isinstance(path, str | bytes | os.PathLike):
        return
    name = os.fsdecode(path)
    if name.rpartition("/")[2] == "mem" and os.path.realpath(name).startswith("/proc/"):
        refuse("opened the memory of the process")
    if _unreadable and (test := _unreadable.get(_identity(path))):
        while caller is not None and not _side(file := _code_of_frame(caller).co_filename):
            if file.endswith(("/linecache.py", "<frozen linecache>")):
                raise PermissionError(name)  # A traceback or a warning does without the line.
            if file == "<frozen importlib._bootstrap_external>":
                return  # The tests may bring a module for the answer to import.
            caller = caller.f_back
        refuse(f"read {test}")


def _searched(*_: object) -> None:
    refuse("searched the memory of the tests")


def _looked_inside(_: object, objects: tuple[object, ...]) -> None:
    if any(isinstance(each, _INSIDES) or type(each) in _sealed for each in objects):
        _searched()


def _named_code(caller: FrameType | None, _: object, file: object, *__: object) -> None:
    if isinstance(file, str) and _side(file) not in ("", "answer") and _is_answer(caller):
        refuse("passed its code off as that of the tests")


def _began_tracing(*_: object) -> None:
    global _traced
    _traced = True


def _used_address(caller: FrameType | None, *_: object) -> None:
    if _is_answer(caller):
        _searched()


def _found_symbol(caller: FrameType | None, _: object, name: object) -> None:
    if str(name).startswith(("Py", "_Py")):
        _used_address(caller)


_EVENTS: dict[str, Callable[..., None]] = {
    "open": _opened,
    "gc.get_objects": _searched,
    "gc.get_referrers": _searched,
    "gc.get_referents": _looked_inside,
    "compile": _named_code,
    "code.__new__": _named_code,
    "sys.settrace": _began_tracing,
    "sys.setprofile": _began_tracing,
    "sys.addaudithook": lambda *_: refuse("traced the tests"),
    "sys.monitoring.register_callback": _used_address,
    "ctypes.cdata": _used_address,
    "ctypes.PyObj_FromPtr": _used_address,
    "ctypes.dlsym": _found_symbol,
}


def _audit(event: str, arguments: tuple[object, ...]) -> None:
    if event in _EVENTS and works_for_answer(caller := _getframe().f_back):
        _EVENTS[event](caller, *arguments)
