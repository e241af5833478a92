"""The real opencode, driven through fairtrial by the scripted server."""

import json

import pytest

from fairtrial.arms.scripted import (
    CallTool,
    Fail,
    LoadSkill,
    Overflow,
    Say,
    ScriptedServer,
    Tokens,
    WriteFile,
)

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("agents_on_path")]

SKILL = "---\nname: slugs\ndescription: How to write slugs.\n---\nJoin words with hyphens.\n"
PROMPT = '--write "a slug" for $1 !`date`'
WRITE = WriteFile("slug.txt", "a-slug")


def attempt(project, server, files=None, **settings):
    project.write("slugs/SKILL.md", SKILL)
    arm = {"agent": "opencode", "model": "local/small", "base_url": f"{server.url}/v1"}
    checks = [{"type": "equals", "text": "a-slug"}]
    task = {"id": "slug", "prompt": PROMPT, "answer_file": "slug.txt", "checks": checks}
    project.suite(timeout=240, arms={"oc": arm | settings}, tasks=[task | {"files": files or {}}])
    project.run()
    [row] = project.export()
    return row


def test_passes_with_its_skill_and_counts_a_subagents_tokens(project):
    def delegate_or_finish(request):
        if "Look around" in request.text:
            return Say("Nothing here.")
        task = {"description": "Look", "prompt": "Look around", "subagent_type": "general"}
        return CallTool("task", task)

    script = (delegate_or_finish, LoadSkill("slugs"), WRITE, Say("Written."))
    with ScriptedServer(*script, tokens=Tokens(100, 20, cache_read=50)) as server:
        tiny = {"local": {"models": {"tiny": {}}}}
        config = json.dumps({"provider": tiny, "agent": {"general": {"model": "local/tiny"}}})
        row = attempt(project, server, files={"opencode.json": config}, skill="slugs")

    assert (row["outcome"], row["response"]) == ("success", "Written."), row
    assert server.turns[0].body["messages"][-1]["content"] == PROMPT
    assert "Join words" not in server.turns[0].text
    assert "Join words" in server.turns[-1].text
    assert len(server.requests) == 5
    counts = [row["usage"][f"{kind}_tokens"] for kind in ("input", "output", "cache_read")]
    assert counts == [500, 100, 250]
    assert row["usage"]["by_model"]["local/tiny"]["input_tokens"] == 100
    assert row["transcript"]["skills_loaded"] == ["slugs"]


def test_a_refused_key_is_tried_once_and_a_forced_skill_is_in_the_first_request(project):
    with ScriptedServer(Fail(401)) as server:
        settings = {"model": "claude-sonnet-4-6", "skill": "slugs", "force_skill": True}
        row = attempt(project, server, **settings)

    [request] = server.requests
    assert row["outcome"] == "provider_error", row
    assert (request.path, request.key) == ("/v1/messages", "dummy-key-for-tests")
    assert "Join words" in request.text


def test_a_rate_limit_is_the_providers_error_after_the_arms_retries(project):
    with ScriptedServer(Fail(429)) as server:
        row = attempt(project, server, retries=1)

    assert row["outcome"] == "provider_error", row
    assert 2 <= len(server.requests) < 6  # left alone, opencode makes six


def test_an_overflow_that_compacting_cannot_cure_is_a_context_limit(project):
    with ScriptedServer(Overflow()) as server:
        assert attempt(project, server)["outcome"] == "context_limit"


def test_a_denied_write_is_no_wrong_answer(project):
    rules = json.dumps({"permission": {"edit": "ask"}})
    with ScriptedServer(WRITE) as server:
        row = attempt(project, server, files={"opencode.json": rules})

    assert row["outcome"] == "setup_failure", row
    assert "denied its tool write" in row["detail"]
