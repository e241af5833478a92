import warnings

import pytest

from fairtrial.languages import language_named, language_of
from fairtrial.languages.python import PYTHON


def test_python_is_found_by_name_alias_and_file():
    assert language_named("Python") is language_named("PY") is language_of("a/B.PY") is PYTHON
    assert language_named("klingon") is language_of("Makefile") is None


@pytest.mark.parametrize(
    ("code", "line"),
    [
        ("x = 1\ndef f(:\n", 2),
        ("x = 1\nreturn x\n", 2),
        ("\n\nx = '\0'", 3),
        ("x = '\ud800'", 1),
        ("(" * 100_000, 1),
        ("-" * 100_000 + "1", 1),
        ("a" + ".a" * 100_000, 1),
    ],
    ids=["syntax", "return", "nul", "surrogate", "brackets", "signs", "attributes"],
)
def test_a_syntax_error_names_its_line(code, line):
    assert PYTHON.syntax_error(code).startswith(f"line {line}: ")


def test_doubtful_code_parses_without_a_warning():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert PYTHON.syntax_error("\ufeffx = '\\d'\nx is 1\nassert (x, 1)\n") is None
    assert not caught


def test_definitions_are_top_level_and_survive_broken_code():
    code = '"""\ndef no(): 1\n"""\nclass A:\n  def m(s): 1\nasync def b(:\nc = lambda: 1\n#def d():'
    assert list(PYTHON.definitions(code)) == ["A", "b", "c"]


@pytest.mark.parametrize(
    ("code", "bare"),
    [
        ("x = '#'  # it's\n", "x = '#'  \n"),
        ('def f():\n    r"""a\n    b"""\n    return 1', "def f():\n    \n\n    return 1"),
        ('def f(a="x"): "doc"', 'def f(a="x"): '),
        ("def f(:  # broken\n", "def f(:  \n"),
    ],
)
def test_comments_and_docstrings_go(code, bare):
    assert PYTHON.without_comments(code) == bare


@pytest.mark.parametrize(
    "code", ['x = """\n# a\n"""', 'f(\n"a"\n)', 'x = \\\n"a"', '"a".join(x)', 'f"{run()}"']
)
def test_strings_that_are_values_stay(code):
    assert PYTHON.without_comments(code) == code
