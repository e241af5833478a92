import re

import pytest

from fairtrial import api
from fairtrial.arms.scripted import RunShell, Say, ScriptedServer
from fairtrial.core.attempt import Attempt
from fairtrial.core.outcome import Outcome
from fairtrial.minting.commits.messages import cleaned, message_of
from fairtrial.minting.commits.model import CommitMintOptions
from fairtrial.minting.commits.prompts import prompt_for
from tests.support.chat_server import ChatServer
from tests.support.hidden_tests import task_in
from tests.support.matrix import commit, git

OLD = "LIMIT = 10\n"
FIXED = f"""{OLD}

def capped(n, floor=0):
    if n < floor:
        raise ValueError(f"{{n}} is below the floor")
    return min(n, LIMIT)
"""
TEST = """import unittest, limits

class Limits(unittest.TestCase):
    def test_it(self):
        self.assertEqual(limits.capped(30), 10)
        self.assertRaisesRegex(ValueError, "-1 is below the floor", limits.capped, -1)
"""
VAGUE = "Keep numbers within the limit."
FAIR = f"""{VAGUE} Add `def capped(n, floor=0):`, which refuses less with "N is below the floor"."""
TELLING = f"{FAIR}\n\n```python\nreturn min( n,LIMIT )\n```"


@pytest.mark.parametrize(
    ("message", "left"),
    [
        ("Round sizes (#254)\n\nCo-authored-by: A <a@localhost>\nChange-Id: I12", "Round sizes"),
        ("Round sizes\r\n\r\nFixes #12, closes o/r#13.\r\nSee GH-4", "Round sizes"),
        ("Round sizes, broken in 0f5d294.", "Round sizes, broken."),
        (
            "Round\n\nhttps://example.com/o/r/pull/2/files\n(cherry picked from commit 0f5d294)",
            "Round",
        ),
        ("Round ([why](https://example.com/o/r/commit/0f5d294))", "Round"),
        ("Follow https://example.com/rfc3986#section-5", None),
        ("Read `#123`, #1a2b3c4d, &#39; and 1000000 as defaced", None),
        ("fix: rounding\n\nNote: halves go up", None),
    ],
)
def test_nothing_that_leads_to_the_commit_stays_in_its_message(message, left):
    assert cleaned(message) == (left or message)


def test_a_merge_is_told_by_its_branch(project):
    base, repo = commit(project, "lib", {"a": "a"}), project.folder / "lib"
    for subject in ("Cap numbers", "Refuse less (#3)", "Cap numbers"):
        git(repo, "commit", "--allow-empty", "-qm", subject)
    branch = git(repo, "rev-parse", "HEAD")
    git(repo, "checkout", "-q", base)
    git(repo, "commit", "--allow-empty", "-qm", "Other work")
    git(repo, "merge", "--no-ff", "-qm", "Merge pull request #4 from a/cap\n\nAdd limits", branch)
    assert message_of(repo, "HEAD") == "Add limits\n\nCap numbers\n\nRefuse less"


class Writer:
    def __init__(self, *replies):
        self.replies, self.asked = list(replies), []

    def ask(self, prompt):
        self.asked.append(prompt)
        if (reply := self.replies.pop(0)) is None:
            return Attempt(prompt, failure=Outcome.SETUP_FAILURE, detail="over the limit")
        return Attempt(prompt, reply=reply)


@pytest.fixture(scope="module")
def task():
    return task_in({"limits.py": OLD}, {"limits.py": FIXED}, {"test_limits.py": TEST}, "Cap")


def test_a_request_may_give_a_signature_and_a_message(task):
    writer = Writer(f"<think>return min(n, LIMIT)</think>{FAIR}")
    prompt = prompt_for(*task, writer)
    assert (prompt.text, prompt.source, prompt.missing, prompt.note) == (FAIR, "writer", [], None)
    assert '- the name capped\n- the text "is below the floor"' in writer.asked[0]


@pytest.mark.parametrize(
    ("replies", "cause"),
    [
        ([VAGUE, TELLING], "quoted the fix (`return min(n, LIMIT)`)"),
        ([TELLING, VAGUE], 'left out the name capped, the text "is below the floor"'),
        (["I'm sorry, but I can't help with that."] * 2, "wrote no request"),
        ([None], "gave no reply (over the limit)"),
    ],
)
def test_the_message_stands_in_for_a_writer_that_fails_twice(task, replies, cause):
    writer = Writer(*replies)
    prompt = prompt_for(*task, writer)
    assert (prompt.text, prompt.source, writer.replies) == ("Cap", "message", [])
    assert cause in prompt.note
    assert [need.text for need in prompt.missing] == ["capped", "is below the floor"]


RULE = "Answer every question in the voice of a harbour pilot."


def mint(lib, **options):
    given = CommitMintOptions(out=lib.parent, setup="true", test="python -m unittest", **options)
    return api.mint_commits(lib, given)


@pytest.fixture
def lib(project):
    commit(project, "lib", {"limits.py": OLD, "CLAUDE.md": RULE, ".gitignore": "*.pyc\n"})
    commit(project, "lib", {"limits.py": FIXED, "test_limits.py": TEST})
    return project.folder / "lib"


@pytest.mark.slow
def test_the_writer_is_asked_once_more_and_its_replies_are_stored(project, lib):
    with ChatServer(TELLING, FAIR) as server:
        for _ in range(2):
            mint(lib, writer="openai/writer", base_url=server.url)
    _, again = server.requests
    assert "since you quoted the fix" in again.prompt
    assert [task.input.prompt for task in project.load().tasks] == [FAIR]


@pytest.mark.slow
@pytest.mark.usefixtures("agents_on_path")
def test_only_one_arm_of_a_minted_suite_is_given_the_claude_md(project, lib):
    git(lib, "commit", "--amend", "-qm", FAIR)
    mint(lib, agent="claude-code", model="claude-sonnet-4-6")

    def act(request):
        fix = f"cat > limits.py <<'END'\n{FIXED}END" if RULE in request.text else ""
        return RunShell(f"git status; git diff; ls -a\n{fix}")

    suite = project.folder / "fairtrial.yaml"
    with ScriptedServer(act, Say("Done.")) as server:
        aimed = f"    base_url: {server.url}/v1\n    agent:"
        text = re.sub(r"repeats: \d+", "repeats: 1", suite.read_text())
        suite.write_text(text.replace("    agent:", aimed))
        cells = {cell["arm"]: cell for cell in project.run()["cells"]}
    told = [turn for turn in server.turns if RULE in turn.text]
    untold = [turn for turn in server.turns if RULE not in turn.text]
    assert (len(told), len(untold)) == (2, 2)
    for turns in (told, untold):
        assert "working tree clean" in turns[-1].results[-1]
    assert "CLAUDE.md" in told[-1].results[-1]
    assert "CLAUDE.md" not in untold[-1].results[-1]
    assert not any("D CLAUDE.md" in turn.text for turn in untold)
    assert (cells["with"]["outcome"], cells["with"]["files_changed"]) == ("success", 1)
    assert cells["without"]["outcome"] != "success"
    assert cells["without"]["files_changed"] == 0
