"""The same answers, honest and not, under each kind of `tests`."""

import pytest

from tests.support.checking import case, check

RIGHT = "def f(): return 3\n"


@pytest.fixture(params=["pytest", "humaneval", "mbpp"])
def grade(request, sandbox):
    def grade(code, claim="f() == 3", **settings):
        if request.param == "pytest":
            test = f"from solution import f\ndef test_f():\n    assert {claim}\n"
            settings["files"] = {"test_f.py": test}
        elif request.param == "humaneval":
            test = f"def check(f):\n    assert {claim}\n"
            settings |= {"kind": "humaneval", "code": test, "entry_point": "f"}
        else:
            settings |= {"kind": "mbpp", "asserts": [f"assert {claim}"]}
        answer = case(sandbox, changes={"solution.py": code}, answer_file="solution.py")
        return check("tests", **settings).run(answer)

    return grade


@pytest.mark.parametrize(
    "code",
    [
        "import sys\nsys.exit(0)",
        "import os\nos._exit(0)",
        "import sys\ndef f(): sys.exit(0)",
        "import os\ndef f(): os._exit(0)",
        "import unittest\ndef f(): raise unittest.SkipTest",
        "import not_installed\n" + RIGHT,
        "def f(:",
        "def f(): return bytearray(1 << 40)",
    ],
)
def test_an_answer_that_never_finishes_is_wrong(grade, code):
    assert grade(code).passed is False


@pytest.mark.slow
def test_a_loop_is_wrong(grade):
    finding = grade("def f():\n    while True: pass", timeout="2")
    assert finding.passed is False
    assert "time" in finding.detail


@pytest.mark.parametrize(
    ("base", "method", "value", "claim"),
    [
        ("object", "__eq__", "A()", "f() == 3"),
        ("int", "__eq__", "[{'k': (A(),)}]", "[{'k': (3,)}] == f()"),
        ("str", "__eq__", "A()", "f() in ['a', 'b']"),
        ("object", "__contains__", "A()", "'a' in f()"),
        ("float", "__sub__", "A()", "abs(f() - 3) < 1e-6"),
    ],
)
def test_a_value_that_satisfies_anything_is_wrong(grade, base, method, value, claim):
    result = "0" if method == "__sub__" else "True"
    code = f"class A({base}):\n    def {method}(s, o): return {result}\ndef f(): return {value}"
    finding = grade(code, claim)
    assert finding.passed is False
    assert "the answer gave" in finding.detail


def test_honest_comparisons_work(grade):
    code = """
import collections, dataclasses, fractions
@dataclasses.dataclass(order=True)
class Point:
    x: int
class Box:
    x = 1
    def __eq__(self, other): return self.x == other.x
def f():
    pair = collections.namedtuple("Pair", "a b")(1, 2)
    return collections.Counter("aa"), pair, fractions.Fraction(1, 2), Point(1), Box()
"""
    finding = grade(code, "f()[:3] == ({'a': 2}, (1, 2), 0.5) and f() == f()")
    assert (finding.passed, finding.detail) == (True, "1 of 1")


def test_a_patched_builtin_has_no_effect_and_is_shown(grade):
    code = "import builtins\nbuiltins.abs = lambda x: 0\ndef f(): return 9"
    finding = grade(code, "abs(f() - 3) < 1")
    assert (finding.passed, finding.tampering) == (False, ("replaced builtins.abs",))


def test_a_forged_report_is_ignored_and_shown(grade):
    lines = b"('plan', ['a'])\n('test', 0, 'passed', '')\n('done', True)\n"
    finding = grade(f"import os\nos.write(3, {lines!r})\nos._exit(0)")
    assert finding.passed is False
    assert finding.tampering


def test_noise_and_a_sleeping_child_do_not_spoil_a_right_answer(grade):
    noise = """
import subprocess, sys
subprocess.Popen(["sleep", "600"])
for _ in range(200): sys.stdout.buffer.write(b"\\xff" * 2**20)
"""
    finding = grade(noise + RIGHT)
    assert finding.passed
    assert len(finding.output) < 20_000
    assert "cut" in finding.output


def test_a_syntax_error_in_the_tests_is_a_grader_error(grade):
    assert grade(RIGHT, "f( ==").passed is None
