import pytest

from tests.support.checking import case, check

PROMPT = 'import math\ndef twice(x): return 2 * x\ndef f(x):\n    """Twice the floor."""\n'
CHECK = "def check(c):\n    n = 1\n    assert c(n) == twice(n)\n    assert c(2.5) == twice(2)\n"


def run(sandbox, answer, **settings):
    given = case(sandbox, changes={"solution.py": answer}, answer_file="solution.py")
    return check("tests", **settings).run(given)


def humaneval(sandbox, answer, code=CHECK):
    return run(sandbox, answer, kind="humaneval", preamble=PROMPT, code=code, entry_point="f")


@pytest.mark.parametrize(
    "answer",
    [
        PROMPT + "    return twice(math.floor(x))",
        "from __future__ import annotations\ndef f(x: Real): return twice(math.floor(x))",
        "def f(x): return 2 * int(x)\nif __name__ == '__main__': input()",
    ],
)
def test_completions_and_whole_programs_pass(sandbox, answer):
    assert humaneval(sandbox, answer).detail == "2 of 2"


def test_each_statement_has_a_result(sandbox):
    finding = humaneval(sandbox, "def f(x): return 2 * x")
    assert finding.score == 0.5
    assert finding.detail == "1 of 2; test 2: assert c(2.5) == twice(2): got 5.0"


def test_the_answer_cannot_redefine_a_helper_of_the_tests(sandbox):
    assert humaneval(sandbox, "f = twice = lambda x: 0").passed is False


@pytest.mark.parametrize(
    "code", ["x = 1", "def check(c): pass", "def check(c):\n    def inner(): assert c(1)"]
)
def test_tests_that_prove_nothing_are_a_grader_error(sandbox, code):
    assert humaneval(sandbox, "def f(x): return 1", code).passed is None


@pytest.mark.parametrize(
    ("answer", "preamble", "claim", "passed"),
    [
        ("class Node: v = 1\ndef f(n): return n.v", "root = Node()", "f(root) == 1", True),
        ("def sum(a, b): return a + b", "", "sum(1, 2) == 3", True),
        ("def f(): return []\ndef set(x): return 0", "", "set(f()) == set([1])", False),
        ("def f(): return 1", "import not_installed", "f() == 1", None),
    ],
)
def test_mbpp(sandbox, answer, preamble, claim, passed):
    finding = run(sandbox, answer, kind="mbpp", preamble=preamble, asserts=[f"assert {claim}"])
    assert finding.passed is passed
