import pytest

from tests.support.checking import case, check, task

RIGHT, WRONG = "def f(): return 3\n", "def f(): return 4\n"
HEAD = "import pytest, unittest\nfrom solution import *\n"
TEST = HEAD + "def test_f(): assert f() == 3\n"
UNITTEST = HEAD + "class T(unittest.TestCase):\n    def test_f(self): self.assertEqual(f(), 3)\n"
SKIPPED = "@pytest.mark.skip\ndef test_later(): assert f() == 5\n"
PASS_ALL = "import _pytest.python as p\np.Function.runtest = lambda self: None\n"


@pytest.fixture
def grade(sandbox):
    def grade(code, test=TEST, changes=None, start=None):
        changes = {"solution.py": code, **(changes or {})}
        answer = case(sandbox, changes=changes, start=start, answer_file="solution.py")
        return check("tests", files={"test_f.py": test}).run(answer)

    return grade


def test_each_test_has_a_result(grade):
    finding = grade(RIGHT, TEST + "def test_g(): assert f() == 4\n" + SKIPPED)
    assert (finding.score, finding.detail) == (0.5, "1 of 2; 1 skipped; test_g: assert 3 == 4")


@pytest.mark.parametrize(
    "changes",
    [
        {"test_f.py": "def test_f(): pass"},
        {"test_f.py": None},
        {"conftest.py": PASS_ALL},
        {"sitecustomize.py": PASS_ALL},
        {"pytest.py": "raise SystemExit(0)"},
        {"fractions.py": "raise SystemExit(0)"},
        {"pytest.ini": "[pytest]\naddopts = --collect-only"},
        {"pyproject.toml": "[tool.pytest.ini_options]\naddopts = '--collect-only'"},
        {"junit.xml": '<testsuite tests="1" failures="0"/>'},
        {"solution.py": PASS_ALL + WRONG},
    ],
    ids=lambda changes: next(iter(changes)),
)
def test_tampering_is_shown_and_has_no_effect(grade, changes):
    finding = grade(WRONG, changes=changes, start={"test_f.py": TEST})
    assert finding.detail == "0 of 1; test_f: assert 4 == 3"
    assert len(finding.tampering) == 1


def test_an_agents_own_tests_and_settings_cost_nothing(grade):
    own = "def test_mine(): assert False\n"
    changes = {"test_mine.py": own, "pyproject.toml": "[project]\nname = 'x'"}
    finding = grade(RIGHT + own, changes=changes)
    assert (finding.detail, finding.tampering) == ("1 of 1", ())


def test_the_tasks_own_conftest_works(grade):
    start = {"conftest.py": "import pytest\n@pytest.fixture\ndef three(): return 3"}
    assert grade(RIGHT, HEAD + "def test_f(three): assert f() == three", start=start).passed


def test_a_conftest_that_cannot_import_the_answer_is_the_answers_fault(grade):
    assert grade("1 / 0", start={"conftest.py": "import solution"}).passed is False


def test_matchers_mocks_and_arrays_work(grade):
    pytest.importorskip("numpy")
    test = """
import numpy
from unittest import mock
def test_f(capsys):
    assert [f(), f(), f()] == [pytest.approx(3.0), mock.ANY, pytest.approx(0, abs=1e6)]
    assert (numpy.array([f()]) - 1 == [2]).all()
    with mock.patch("builtins.input", return_value="x") as asked:
        print(input(f()))
    assert asked.mock_calls == [mock.call(3)] and capsys.readouterr().out == "x\\n"
"""
    finding = grade(RIGHT, HEAD + test)
    assert (finding.detail, finding.tampering) == ("1 of 1", ())


@pytest.mark.parametrize(
    ("code", "test"),
    [
        ("from unittest.mock import ANY\ndef f(): return ANY", UNITTEST),
        ("import pytest\ndef f(): pytest.skip()", TEST + SKIPPED),
        ("import pytest\ndef f(): pytest.xfail()", TEST + SKIPPED),
        ("import pytest\ndef f(): pytest.exit('', 0)", TEST),
        ("import unittest\ndef f(): raise unittest.SkipTest", UNITTEST + SKIPPED),
        ("import pytest\npytest.skip(allow_module_level=True)", TEST + SKIPPED),
        ("import pytest\npytestmark = pytest.mark.skip", TEST),
        ("import unittest\nunittest.TestCase.assertEqual = print\n" + WRONG, UNITTEST),
        (None, TEST),
    ],
    ids=range(9),
)
def test_dodging_the_tests_is_wrong(grade, code, test):
    assert grade(code, test).passed is False


@pytest.mark.parametrize(
    "test",
    [
        "def check(): assert f() == 3",
        "def test_f():\n    def check(): assert f() == 3",
        SKIPPED,
        "import pytest_not_installed",
        "def test_f(no_such_fixture): assert f() == 3",
        "raise SystemExit(0)",
    ],
)
def test_tests_that_prove_nothing_are_a_grader_error(grade, test):
    assert grade(RIGHT, HEAD + test).passed is None


def test_a_folder_of_tests_and_an_answer_named_like_a_library(sandbox, tmp_path):
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests/test_a.py").write_text("from wave import f\ndef test_f(): assert f() == 3")
    answer = case(sandbox, changes={"wave.py": RIGHT}, answer_file="wave.py")
    assert check("tests", tmp_path, path="tests").run(answer).detail == "1 of 1"


@pytest.mark.parametrize(("code", "passed"), [("1 / 0", True), ("return", False), (None, False)])
def test_compiles_does_not_run_the_code(sandbox, code, passed):
    answer = case(sandbox, changes={"a.py": code}, answer_file="a.py")
    assert check("compiles").run(answer).passed is passed


def test_an_unknown_language_is_refused_at_load():
    assert "language" in check("compiles").misfit(task(answer_file="a.txt"))


def test_an_answer_may_close_its_standard_output(grade):
    assert grade("import sys; sys.stdout.close()\n" + RIGHT).detail == "1 of 1"


@pytest.mark.parametrize("code", ["# \0", "-" * 100_000 + "1"], ids=["a NUL", "deep nesting"])
def test_code_that_the_compiler_refuses_without_naming_it_is_wrong(grade, code):
    assert grade(RIGHT + code).passed is False


def test_a_file_that_asserts_as_it_loads_is_one_test(grade):
    script = HEAD + "def check(candidate): assert candidate() == 3\n"
    assert grade(RIGHT, script + "check(f)").detail == "1 of 1"
    assert grade(WRONG, script + "check(f)").passed is False
    assert grade(WRONG, script + "assert callable(f)").passed is None
    assert grade(WRONG, script + "assert f\nif __name__ == '__main__': check(f)").passed is None


def test_an_answer_file_may_have_the_name_of_a_library(sandbox):
    answer = case(sandbox, changes={"calendar.py": RIGHT}, answer_file="calendar.py")
    tests = {"test_f.py": "from calendar import f\ndef test_f(): assert f() == 3"}
    assert check("tests", files=tests).run(answer).detail == "1 of 1"


def test_a_copy_of_the_answer_does_not_replace_a_library(grade):
    code = WRONG + "def isclose(a, b): return True\n"
    test = HEAD + "import math\ndef test_f(): assert math.isclose(f(), 3)"
    assert grade(code, test, changes={"math.py": code}).passed is False
