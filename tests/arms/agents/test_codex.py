"""The real Codex, against the scripted server."""

import json

import pytest

from fairtrial.arms.scripted import (
    CallTool,
    Fail,
    LoadSkill,
    Overflow,
    RunShell,
    Say,
    ScriptedServer,
    Tokens,
    WriteFile,
)
from fairtrial.core.outcome import Outcome
from tests.support.arms import SKILL_MD, open_arm, request, write

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("agents_on_path")]


def codex(server, **settings):
    arm = {"agent": "codex", "model": "gpt-5.5", "base_url": f"{server.url}/v1", "retries": 1}
    return arm | settings


@pytest.fixture
def attempt(tmp_path, sandbox):
    def dispatch(server, asked=None, **settings):
        arm = open_arm(tmp_path, **codex(server, **settings))
        return arm.dispatch(asked or request(), sandbox)

    return dispatch


def test_it_passes_a_task_with_the_skill_and_not_without(project):
    def answer(asked):
        return WriteFile("slug.txt", "a-b" if "curly" in asked.text else "a b")

    project.write("slugs/SKILL.md", SKILL_MD)
    checks = [{"type": "equals", "text": "a-b"}]
    with ScriptedServer(LoadSkill("slugs"), answer, Say("Written.")) as server:
        project.suite(
            arms={"raw": codex(server, baseline=True), "guided": codex(server, skill="slugs")},
            tasks=[{"id": "t", "prompt": "--help me", "answer_file": "slug.txt", "checks": checks}],
        )
        cells = project.run()["cells"]
    assert {cell["arm"]: cell["verdict"] for cell in cells} == {"raw": "wrong", "guided": "correct"}
    firsts = [turn.text for turn in server.turns if not turn.results]
    assert sorted("Make slugs." in text for text in firsts) == [False, True]
    assert all("--help me" in text and "curly" not in text for text in firsts)


def test_the_attempt_tells_what_was_loaded_changed_and_used(attempt, tmp_path):
    write(tmp_path, {"slugs/SKILL.md": SKILL_MD})
    work = RunShell("touch ~/cache && echo hi > a.txt && git add -A && git commit -qm a")
    tokens = Tokens(input=60, output=10, cache_read=40)
    with ScriptedServer(LoadSkill("slugs"), work, Say("Written."), tokens=tokens) as server:
        made = attempt(server, skill="slugs")
    assert (made.failure, made.reply, list(made.changes)) == (None, "Written.", ["a.txt"])
    assert list(made.transcript.skills_loaded) == ["slugs"]
    events = made.transcript.events
    assert [event.kind for event in events] == [*["tool_call", "tool_result"] * 2, "message"]
    assert not any(event.failed for event in events)
    used = made.usage
    assert (used.input_tokens, used.cache_read_tokens, used.output_tokens) == (180, 120, 30)


def test_forced_skills_reach_the_model_unasked(attempt, tmp_path):
    other = "---\nname: other\ndescription: More.\n---\nSecond body.\n"
    write(tmp_path, {"slugs/SKILL.md": SKILL_MD, "other/SKILL.md": other})
    with ScriptedServer(Say("ok")) as server:
        made = attempt(server, skill=["slugs", "other"], force_skill=True)
    assert "curly" in server.turns[0].text
    assert "Second body." in server.turns[0].text
    assert (made.failure, list(made.transcript.skills_loaded)) == (None, ["slugs", "other"])


def test_a_skill_that_codex_leaves_out_is_a_setup_failure(attempt, tmp_path):
    write(tmp_path, {"slugs/SKILL.md": SKILL_MD})
    with ScriptedServer(Say("ok")) as server:
        made = attempt(server, skill="slugs", args=["-c", "skills.include_instructions=false"])
    assert "Make slugs." not in server.turns[0].text
    assert made.failure is Outcome.SETUP_FAILURE
    assert "'slugs'" in made.detail


@pytest.mark.parametrize(
    ("step", "outcome", "fatal"),
    [
        (Fail(401), Outcome.PROVIDER_ERROR, True),
        (Fail(429), Outcome.PROVIDER_ERROR, False),
        (Overflow(), Outcome.CONTEXT_LIMIT, False),
    ],
)
def test_an_api_error_has_its_outcome_and_keeps_the_tokens_spent(attempt, step, outcome, fatal):
    with ScriptedServer(RunShell("true"), step) as server:
        made = attempt(server)
    assert (made.failure, made.fatal) == (outcome, fatal), made.detail
    assert made.usage.input_tokens == 100
    assert len(server.turns) <= 3


@pytest.mark.parametrize(
    "step",
    [
        WriteFile("a.txt", "hi"),
        CallTool(
            "exec_command",
            {"cmd": "apply_patch <<'P'\n*** Begin Patch\n*** Add File: a\n+a\n*** End Patch\nP"},
        ),
    ],
    ids=["shell", "patch"],
)
def test_a_denied_write_is_a_setup_failure(attempt, step):
    with ScriptedServer(step, Say("Written.")) as server:
        made = attempt(server, args=["--sandbox", "read-only"])
    assert (made.failure, made.changes) == (Outcome.SETUP_FAILURE, {})
    assert "denied" in made.detail


def test_login_uses_the_stored_sign_in_in_place_of_the_key(attempt, tmp_path, monkeypatch):
    stored = "dummy-stored-sign-in-0123456789"
    write(tmp_path, {"codex/auth.json": json.dumps({"OPENAI_API_KEY": stored})})
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    with ScriptedServer(Say("ok")) as server:
        made = attempt(server, login=True)
    assert (made.failure, server.turns[0].key) == (None, stored)
