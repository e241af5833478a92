import pytest

from fairtrial.core.keys import key_of
from tests.support.checking import case, check


@pytest.mark.parametrize(
    ("body", "passed", "score"),
    [
        ("return a == a.answer == a.reply == 'hi' and a.task == 'the-task'", True, 1),
        ("return (a.workspace / a.changed[0]).read_text() == 'x', a.prompt", True, 1),
        ("return False, 'why'", False, 0),
        ("return 0.5", False, 0.5),
        ("return {'passed': True, 'score': 0.75}", True, 0.75),
        ("assert a == 'bye'", False, 0),
        ("return None", None, 0),
        ("return 'yes'", None, 0),
        ("return 7", None, 0),
        ("return 1 / 0", None, 0),
        ("import os; os._exit(0)", None, 0),
    ],
)
def test_what_the_function_returns(sandbox, tmp_path, body, passed, score):
    (tmp_path / "mine.py").write_text(f"def judge(a):\n    {body}\n")
    answer = case(sandbox, "hi", {"made.txt": "x"})
    finding = check("python", tmp_path, function="mine.py:judge").run(answer)
    assert (finding.passed, finding.score) == (passed, score), finding


@pytest.mark.parametrize("written", ["pkg/mine.py:judge", "pkg.mine:judge", "pkg.mine.judge"])
def test_imported_modules_come_along_and_are_keyed(sandbox, tmp_path, written):
    (tmp_path / "pkg").mkdir()
    (tmp_path / "pkg/__init__.py").touch()
    (tmp_path / "pkg/mine.py").write_text("from .rules import OK\ndef judge(a): return OK")
    keys = set()
    for verdict in (True, False):
        (tmp_path / "pkg/rules.py").write_text(f"OK = {verdict}")
        function = check("python", tmp_path, function=written)
        assert function.run(case(sandbox)).passed is verdict
        keys.add(key_of(function.identity()))
    assert len(keys) == 2


@pytest.mark.parametrize(
    ("written", "message"),
    [("gone.py:f", "does not exist"), ("mine:juge", "mean 'judge'"), ("mine.py", "no function")],
)
def test_mistakes_are_found_without_importing(tmp_path, written, message):
    (tmp_path / "mine.py").write_text("raise SystemExit\ndef judge(a): ...")
    with pytest.raises(ValueError, match=message):
        check("python", tmp_path, function=written)
