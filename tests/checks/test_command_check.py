import pytest

from fairtrial.core.keys import key_of
from tests.support.checking import case, check, task


@pytest.mark.parametrize(
    ("run", "passed"),
    [
        ('grep -q hello "$FAIRTRIAL_REPLY_FILE" && test -f made.txt', True),
        (["test", "-f", "other.txt"], False),
        ("python -c 'import pytest' && python3 -V", True),
        ("no-such-program-here", None),
        (["no-such-program-here"], None),
        ("./owed-by-the-answer.sh", False),
        ("sh made.txt", False),
    ],
)
def test_verdicts(sandbox, run, passed):
    answer = case(sandbox, "hello", {"made.txt": "the-answers-own-typo\n"})
    assert check("command", run=run).run(answer).passed is passed


def test_its_files_are_laid_over_the_answers(sandbox):
    command = check("command", run="./t.sh", files={"t.sh": "#!/bin/sh\nexit 3"})
    assert "status 3" in command.run(case(sandbox, changes={"t.sh": "exit 0"})).detail


def test_a_loop_is_wrong(sandbox):
    command = check("command", run="while :; do :; done", timeout="0.3")
    assert command.run(case(sandbox)).passed is False


def test_needed_programs_are_known_before_dispatch():
    command = check("command", run="cd a && X=1 cargo test | tee log; python x.py && ./built")
    assert [tool.program for tool in command.tools(task())] == ["cargo", "tee"]


def test_a_listed_file_beside_the_suite_is_used_and_keyed(sandbox, tmp_path):
    (tmp_path / "judge.py").write_text("import rules\nraise SystemExit(rules.STATUS)")
    keys = set()
    for status in (0, 1):
        (tmp_path / "rules.py").write_text(f"STATUS = {status}")
        command = check("command", tmp_path, run=["python", "judge.py"])
        assert command.run(case(sandbox)).passed is (status == 0)
        keys.add(key_of(command.identity()))
    assert len(keys) == 2
    assert "as a list" in check("command", tmp_path, run="python judge.py").misfit(task())
