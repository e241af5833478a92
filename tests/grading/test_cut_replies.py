"""A reply whose middle was cut out, as it passed the limit on output."""

import pytest

from tests.support.projects import outcomes

pytestmark = pytest.mark.slow


def test_a_final_answer_that_may_have_been_cut_out_is_not_called_wrong(project):
    checks = {
        "number": {"type": "number", "value": "7"},
        "choice": {"type": "choice", "value": "B"},
        "json": {"type": "json", "schema": {"type": "array"}},
    }
    cut = f'["{"x" * 600_000}\n[... 9000000 bytes cut ...]\nxx"]'
    arm = project.replay("replies.jsonl", dict.fromkeys(checks, cut))
    tasks = [{"id": name, "prompt": "Answer.", "checks": [check]} for name, check in checks.items()]
    project.suite(arms={"only": arm}, tasks=tasks)

    assert outcomes(project.run()) == dict.fromkeys(checks, "grader_error")
