"""`test_patch`, laid over an answer: the tests are the patch's, and the fix stays the arm's."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from typing import TYPE_CHECKING

from fairtrial.core.files import Changes, File
from fairtrial.core.protocols import Case
from fairtrial.workspaces.patches import Read, Unfit, applied, merged

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_Module = tuple[str, ...]

_TEST_PATH = re.compile(
    r"(?:^|[/_.-])(?i:tests?|specs?|testdata|fixtures?|conftest|snapshots?)(?:$|[/_.-])|Tests?\.\w+$"
)
_RUST_TEST = re.compile(r"#\[\s*(?:cfg\(\s*(?:all\(\s*)?test\b|(?:\w+::)*(?:rs)?test\b)")
# Such a name in the code would take the place of the one that the tests beside it call.
_RUST_SHADOW = re.compile(
    r"(?:macro_rules\s*!|\bas)\s+(?:r#)?(?:(?:debug_)?assert\w*|panic|matches|unreachable|test)\b"
)
# It takes up an attribute that the code left dangling, which could switch the tests off.
_RUST_BARRIER = "\nconst _: () = ();\n"


def with_hidden_tests(case: Case, test_patch: str) -> Changes:
    """The answer's changes with the patch laid on. Raises Unfit if it does not fit the start.

    A file that the patch touches is the patch's alone, unless it also holds the code under test.
    """
    read = cache(partial(case.sandbox.read, case.submission.start))
    changes = dict(case.submission.changes)
    for path, hidden in applied(test_patch, read, exactly=True).items():
        before, own = read(path), changes.get(path)
        changes[path] = hidden
        if not (before and own and hidden) or "link" in (before.kind, own.kind, hidden.kind):
            continue
        if may_hold_tests(path):
            changes[path] = _in_rust(before, own, hidden)
        elif not _TEST_PATH.search(path) and set(_fixed(case, path, read)) - {before, hidden}:
            changes[path] = replace(own, data=merged(before.data, own.data, hidden.data))
    return changes


def may_hold_tests(path: str) -> bool:
    """Whether it is code whose tests may stand in the same file."""
    return path.endswith(".rs") and not re.search(r"(?:^|/)tests(?:/|\.rs$)", path)


def split_inline_tests(before: File | None, after: File | None) -> tuple[File, File] | None:
    """A changed file as its old code with its new tests, and its new code with its old tests.

    None if its tests are the same, or have no place in the other version's modules.
    """
    if not (before and after) or "link" in (before.kind, after.kind):
        return None
    (old_code, old_tests), (new_code, new_tests) = map(_code_and_tests, (before, after))
    if old_tests == new_tests or not new_tests:
        return None
    hidden, fixed = _with_tests(old_code, new_tests), _with_tests(new_code, old_tests)
    if hidden is None or fixed is None:
        return None
    good = before if old_code == new_code else replace(after, data=fixed.encode())
    return replace(before, data=hidden.encode()), good


def _with_tests(code: str, tests: dict[_Module, str]) -> str | None:
    """They follow each module's last item, so that taking them out gives the same code again."""
    ends = {
        module: max((end for item, _, end, _ in _items(body) if item.kind() != "}"), default=0)
        for module, body in _modules(_parsed(code), ())
    }
    if not tests.keys() <= ends.keys():
        return None
    for module in sorted(tests, key=ends.__getitem__, reverse=True):
        code = code[: ends[module]] + tests[module] + code[ends[module] :]
    return code


def _fixed(case: Case, path: str, read: Read) -> Iterator[File | None]:
    """The file as each good answer that changes it leaves it."""
    for good in case.task.good:
        with suppress(Unfit):
            if path in (changes := {**applied(good.patch or "", read), **good.files}):
                yield changes[path]


def _in_rust(before: File, own: File, hidden: File) -> File:
    """The arm's code, with the patch's test items at each module's end. The arm's own ones go."""
    (old, _), (code, _), (new, tests) = map(_code_and_tests, (before, own, hidden))
    if set(_RUST_SHADOW.findall(code)) - set(_RUST_SHADOW.findall(old + new)):
        return hidden
    text = merged(old.encode(), code.encode(), new.encode()).decode()
    root = _parsed(text)
    ends = {(): len(text)} | {
        module: body.range().end.index - 1 for module, body in _modules(root, ()) if module
    }
    if not tests.keys() <= ends.keys():
        return hidden
    for module in sorted(tests, key=ends.__getitem__, reverse=True):
        text = f"{text[: ends[module]]}{_RUST_BARRIER}{tests[module]}\n{text[ends[module] :]}"
    return replace(own, data=text.encode())


def _code_and_tests(file: File) -> tuple[str, dict[_Module, str]]:
    """Its text less the items that an attribute keeps for tests, and those by their module."""
    text = file.data.decode("utf-8", "replace")
    tests: dict[_Module, str] = {}
    spans = []
    for module, body in _modules(_parsed(text), ()):
        for _, start, end, is_test in _items(body):
            if is_test:
                tests[module] = tests.get(module, "") + text[start:end]
                spans.append((start, end))
    edges = [0, *chain.from_iterable(sorted(spans)), len(text)]
    code = "".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    return f"{code.rstrip()}\n", tests


def _parsed(text: str) -> "SgNode":
    from ast_grep_py import SgRoot

    return SgRoot(text, "rust").root()


def _modules(body: "SgNode", module: _Module) -> Iterator[tuple[_Module, "SgNode"]]:
    """This one and those within it, but for the modules of tests."""
    yield module, body
    for item, _, _, is_test in _items(body):
        name, inner = item.field("name"), item.field("body")
        if item.kind() == "mod_item" and name and inner and not is_test:
            yield from _modules(inner, (*module, name.text()))


def _items(body: "SgNode") -> Iterator[tuple["SgNode", int, int, bool]]:
    """Each with its span, from the end of the one before, and whether it is for tests."""
    start, is_test = body.range().start.index, False
    for node in body.children():
        if node.kind() == "attribute_item":
            is_test = is_test or bool(_RUST_TEST.match(node.text()))
        elif not node.kind().endswith("comment"):
            yield node, start, node.range().end.index, is_test
            start, is_test = node.range().end.index, False
