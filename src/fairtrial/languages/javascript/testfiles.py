"""Which files are tests, and which runner they were written for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from fairtrial.core.files import Files
from fairtrial.languages import trees
from fairtrial.languages.javascript.modules import imports

_SCRIPT = re.compile(r"\.([cm]?[jt]s|[jt]sx)$")
_NAMED_AS_TEST = re.compile(r"(^|/)(test([-_][^/]*)?|[^/]*[-_.](test|spec))\.\w+$")
_DECLARES_TEST = r"^(describe|test|it|suite)\b"
_ASSERTS = r"^(assert\b|(strict|deep|deepStrict)Equal$|ok$|equal$)"


@dataclass(frozen=True, slots=True)
class Script:
    """What a file among the tests shows without being run."""

    packages: frozenset[str]
    declares_tests: bool
    uses_globals: bool
    """It calls `describe` or `test` and imports no runner."""
    needs_jest: bool
    asserts_on_load: bool


@lru_cache(maxsize=256)
def read_script(code: str) -> Script:
    root = trees.parse(code, "javascript")
    packages = frozenset(each.name for each in imports(root) if not each.is_relative)
    callees = [call.field("function") for call in root.find_all(kind="call_expression")]
    called = [callee.text() for callee in callees if callee]
    binders = ("import_clause", "variable_declarator", "function_declaration")
    bound = {
        name
        for node in root.find_all(any=[{"kind": kind} for kind in binders])
        for name in re.findall(r"[\w$]+", (node.field("name") or node).text())
    }
    free = {re.split(r"\W", name)[0] for name in called} - bound
    on_node = "node:test" in packages
    return Script(
        packages,
        declares_tests=on_node or any(re.match(_DECLARES_TEST, name) for name in called),
        uses_globals=not on_node and bool(free & {"describe", "test", "it"}),
        needs_jest="@jest/globals" in packages or (not on_node and bool(free & {"expect", "jest"})),
        asserts_on_load=_asserts_on_load(code),
    )


def targets_among(tests: Files) -> Sequence[str]:
    """Those that declare tests or are named as tests; if there are none, every script."""
    scripts = [path for path in sorted(tests) if _SCRIPT.search(path)]
    declaring = {path for path in scripts if read_script(tests[path].text).declares_tests}
    named = [
        path
        for path in scripts
        if _NAMED_AS_TEST.search(path) and (path in declaring or not _is_helper(path, tests))
    ]
    unnamed = [path for path in declaring if not _is_helper(path, tests)]
    return sorted({*named, *unnamed}) or [p for p in scripts if not _is_helper(p, tests)]


def _is_helper(path: str, tests: Files) -> bool:
    stem = re.escape(_SCRIPT.sub("", path.rpartition("/")[2]))
    imported = re.compile(rf"""(from|import|require)[\s(]*['"]\.[^'"]*/{stem}(\.\w+)?['"]""")
    return any(imported.search(file.text) for other, file in tests.items() if other != path)


def _asserts_on_load(code: str) -> bool:
    """Whether it asserts or throws anywhere but in a function that nothing refers to."""
    root = trees.parse(code, "javascript")
    calls = root.find_all(kind="call_expression", has={"field": "function", "regex": _ASSERTS})
    names = [node.text() for node in root.find_all(kind="identifier")]
    for node in [*calls, *root.find_all(kind="throw_statement")]:
        owners = [
            above.field("name")
            for above in node.ancestors()
            if above.kind() in ("function_declaration", "variable_declarator")
        ]
        if all(owner is None or names.count(owner.text()) > 1 for owner in owners):
            return True
    return False
