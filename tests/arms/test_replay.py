import json

import pytest

from fairtrial.core.errors import InputError
from fairtrial.core.outcome import Outcome
from tests.support.arms import open_arm, request, write


def replaying(folder, *lines):
    text = "\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines)
    return open_arm(write(folder, {"s.jsonl": text}), replay="s.jsonl")


@pytest.mark.parametrize("kind", ["completion", "solution", "response"])
@pytest.mark.parametrize("text", ["  x = 1\n", "a\0b\ud800\u2028", "", None])
def test_an_answer_comes_back_untouched(tmp_path, kind, text):
    attempt = replaying(tmp_path, {"task_id": "t", kind: text, "x": 1}).dispatch(request(), None)
    assert (attempt.reply, attempt.reply_kind, attempt.failure) == (text or "", kind, None)


def test_every_spelling_of_an_mbpp_id_is_a_repeat_in_file_order(tmp_path):
    ids = [11, "Mbpp/11", "mbpp/11", "11", "stray"]
    arm = replaying(tmp_path, *({"task_id": i, "response": str(n)} for n, i in enumerate(ids)))
    replies = [arm.dispatch(request(task="Mbpp/11", repeat=n), None).reply for n in range(4)]
    assert replies == ["0", "1", "2", "3"]
    assert (arm.recorded.count("Mbpp/11"), arm.recorded.count("11")) == (4, 2)
    assert arm.recorded.count("HumanEval/11") == 0
    assert arm.recorded.unmatched(["Mbpp/11"]) == ["stray"]
    assert arm.dispatch(request(task="Mbpp/11", repeat=4), None).failure is Outcome.SETUP_FAILURE


def test_identity_is_that_lines_answer_alone(tmp_path):
    a, b = {"task_id": "a", "response": "1"}, {"task_id": "b", "response": "2"}
    old, new = replaying(tmp_path, a, b), replaying(tmp_path, b | {"response": "3"}, a | {"x": 1})
    assert old.identity("a", 0) == new.identity("a", 0)
    assert old.identity("b", 0) != new.identity("b", 0)


def test_all_bad_lines_are_reported_at_once(tmp_path):
    good = {"task_id": "a", "response": "1"}
    with pytest.raises(InputError) as raised:
        replaying(
            tmp_path, good, "oops", {"task_id": "b"}, {"response": ""}, good | {"response": []}
        )
    assert [problem.line for problem in raised.value.problems] == [2, 3, 4, 5]


def test_an_empty_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no answers"):
        replaying(tmp_path)
