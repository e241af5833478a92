import json
import shutil

import pytest

from fairtrial import api
from fairtrial.minting.tests import DraftingOptions
from tests.support.chat_server import ChatServer

GOOD = "def fee(n):\n    return n * 3 + 1\n"
HEAD = "from answer import fee\n\ndef test_fee():\n    "
STRONG = HEAD + "assert [fee(0), fee(2), fee(5)] == [1, 7, 16]\n"


def task(name="fee", answer_file="answer.py", good=GOOD, **more):
    checks = [{"type": "contains", "text": "fee"}]
    own = {"answer_file": answer_file, "good": good, "checks": checks}
    return {"id": name, "prompt": f"Write {name}(n): thrice n, plus one.", **own, **more}


def writer(server):
    return {"model": "openai/scripted", "base_url": server.url}


def minted(project, reply, *tasks):
    with ChatServer(f"Here:\n```\n{reply}```") as server:
        project.suite(writer=writer(server), tasks=list(tasks))
        return api.mint_tests(project.load(), DraftingOptions(jobs=1)).tasks, server.requests


@pytest.mark.parametrize(
    ("draft", "reason"),
    [
        ("Sorry.\n", "holds no tests"),
        (HEAD + "assert fee(1) == 5\n", "does not pass the good answer"),
        (HEAD + "assert callable(fee)\n", "accepts_nothing"),
        (HEAD + "assert fee(0) == 1 and fee(5) > fee(2)\n", "mutants, and 80% are needed"),
        (HEAD + "assert '* 3' in open('answer.py').read()\n", "instead of testing"),
        ("def test_it():\n    assert 'fee' in open('answer' + '.py').read()\n", "never runs"),
    ],
)
def test_a_draft_that_proves_little_is_refused_after_one_retry(project, draft, reason):
    (result,), asked = minted(project, draft, task())
    assert result.status == "refused"
    assert reason in " ".join(result.reasons)
    assert [reason in request.prompt for request in asked] == [False, True]


def test_holdout_tasks_and_those_without_a_good_answer_never_reach_the_writer(project):
    results, asked = minted(project, STRONG, task(split="holdout"), task("bare", good=[]))
    assert [each.status for each in results] == ["skipped", "skipped"]
    assert asked == []


JAVASCRIPT = """import test from 'node:test';
import assert from 'node:assert/strict';
import { fee } from './fee.js';
test('fee', () => assert.deepEqual([0, 2, 5].map((n) => fee(n)), [1, 7, 16]));
"""


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_javascript_tests_are_admitted(project):
    good = "export function fee(n) {\n  return n * 3 + 1;\n}\n"
    (result,), _ = minted(project, JAVASCRIPT, task(answer_file="fee.js", good=good))
    assert (result.status, result.reasons) == ("admitted", ())


@pytest.mark.slow
def test_admitted_tests_catch_an_answer_that_only_looks_right(project):
    arms = {"a": project.replay("a.jsonl", {"fee": "def fee(n):\n    return n\n"})}
    with ChatServer("No.", STRONG) as server:
        project.suite(writer=writer(server), arms=arms, tasks=[task()])
        assert "admitted fee: draft 2" in project.cli("mint", "tests").stdout
        assert "already exists" in project.cli("mint", "tests", status=2).stderr
        again = project.cli("mint", "tests", "--out", "again.yaml", "--format", "json")
        assert json.loads(again.stdout)["out"] == "again.yaml"
        assert len(server.requests) == 2
    assert project.run()["cells"][0]["outcome"] == "success"
    project.suite(arms=arms, tasks=[task(), "minted-tests.yaml"])
    assert project.run()["cells"][0]["outcome"] == "partial"
