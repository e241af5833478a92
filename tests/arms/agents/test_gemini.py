"""Gemini CLI's command line and odd streams, without the program."""

import json

import pytest

from fairtrial.arms.agents.adapter import Setup
from fairtrial.arms.agents.gemini import Gemini

SETUP = Setup(model="gemini-2.5-pro", skills=("slugs",))
DONE = {"type": "result", "status": "success"}


def read(*records, stderr=""):
    lines = [record if isinstance(record, str) else json.dumps(record) for record in records]
    return Gemini().read(SETUP, "\n".join(lines), stderr)


def say(text):
    return {"type": "message", "role": "assistant", "content": text, "delta": True}


def use(tool, error=None, **arguments):
    call = {"type": "tool_use", "tool_name": tool, "tool_id": tool, "parameters": arguments}
    result = {"type": "tool_result", "tool_id": tool, "status": "error" if error else "success"}
    return call, result | ({"error": {"type": error, "message": "No."}} if error else {})


def failed(message, kind="Error"):
    return {"type": "result", "status": "error", "error": {"type": kind, "message": message}}


def test_pieces_are_joined_across_junk_and_the_last_message_is_the_reply():
    warning = {"type": "error", "severity": "warning", "message": "Slow."}
    prompt = {"type": "message", "role": "user", "content": "Hello"}
    reading = read(prompt, say("First."), *use("glob"), say("a"), "junk", warning, say("b"), DONE)

    kinds = [event.kind for event in reading.events]
    assert kinds == ["message", "tool_call", "tool_result", "message"]
    assert (reading.reply, reading.failure, reading.finished) == ("ab", None, True)


def test_a_cut_stream_keeps_its_events_and_claims_no_usage():
    reading = read(*use("activate_skill", name="slugs"), '{"type": "resu')

    assert not reading.finished
    assert reading.skills_loaded == ["slugs"]
    assert reading.usage.input_tokens is None


def test_thinking_is_output_and_cached_tokens_count_once():
    stats = {"total_tokens": 117, "input_tokens": 100, "output_tokens": 10, "cached": 40}
    usage = read(DONE | {"stats": stats | {"models": {"gemini-3.8-flash": stats}}}).usage

    assert (usage.input_tokens, usage.cache_read_tokens, usage.output_tokens) == (60, 40, 17)
    assert usage.model == "gemini-3.8-flash"


def test_a_skill_is_loaded_only_by_a_call_that_succeeds():
    path = "/workspace/.agents/skills/slugs/SKILL.md"

    assert read(*use("read_file", file_path=path)).skills_loaded == ["slugs"]
    assert read(*use("read_file", "file_not_found", file_path=path)).skills_loaded == []
    assert read(use("activate_skill", name="slugs")[0]).skills_loaded == []


@pytest.mark.parametrize(
    ("records", "outcome"),
    [
        (use("replace", "policy_violation"), "setup_failure"),
        (use("run_shell_command", "tool_not_registered"), "setup_failure"),
        (use("activate_skill", "invalid_tool_params", name="slugs"), "setup_failure"),
        (use("activate_skill", "invalid_tool_params", name="invented"), None),
        (use("invented", "tool_not_registered"), None),
        (use("write_file", "path_not_in_workspace"), None),
        ((*use("enter_plan_mode"), *use("write_file", "policy_violation")), None),
    ],
)
def test_a_denied_tool_is_told_from_the_agents_own_mistake(records, outcome):
    failure = read(*records, DONE).failure

    assert (failure and failure.outcome) == outcome


@pytest.mark.parametrize(
    ("result", "outcome", "fatal"),
    [
        (failed("[API Error: API key not valid. Pass a valid API key.]"), "provider_error", True),
        (failed('[API Error: {"error":{"code":403}}]'), "provider_error", True),
        (failed("[API Error: exception TypeError: fetch failed]"), "provider_error", False),
        (failed("Context window will overflow (estimated: 9)"), "context_limit", False),
        (failed("Reached max session turns", "FatalTurnLimitedError"), "tool_failure", False),
        ({"type": "result", "status": "error", "error": None}, "provider_error", False),
    ],
)
def test_errors_get_their_outcome(result, outcome, fatal):
    failure = read(result).failure

    assert (failure.outcome, failure.fatal) == (outcome, fatal)


def test_running_out_of_time_on_retries_is_the_providers_fault():
    stderr = "Attempt 1 failed with status 503. Retrying with backoff...\n"

    assert read(stderr=stderr).failure.outcome == "provider_error"
    assert read(say("It recovered."), stderr=stderr).failure is None


def test_the_users_approval_mode_replaces_ours():
    launch = Gemini().launch(Setup(args=("--approval-mode=auto_edit",)), "-h")

    assert "yolo" not in launch.args
    assert launch.stdin == "-h"


def test_forcing_names_every_skill_before_the_prompt():
    launch = Gemini().launch(Setup(skills=("a", "b"), force_skill=True), "Go.")

    assert launch.stdin == 'Use activate_skill("a").\nUse activate_skill("b").\n\nGo.'


def test_a_sign_in_selects_google_and_refuses_another_server():
    settings = json.loads(Gemini().launch(Setup(login=True), "").home[".gemini/settings.json"].text)

    assert settings["security"]["auth"]["selectedType"] == "oauth-personal"
    with pytest.raises(ValueError, match="base_url"):
        Gemini().launch(Setup(login=True, base_url="http://127.0.0.1:1"), "")


def test_each_model_keeps_its_own_tokens():
    models = {"router": {"input_tokens": 5}, "main": {"input_tokens": 50}, "unused": {}}
    usage = read(DONE | {"stats": {"models": models}}).usage

    assert (usage.model, usage.input_tokens) == ("main", 55)
    assert {name: t["input_tokens"] for name, t in usage.by_model.items()} == {
        "router": 5,
        "main": 50,
    }


def test_the_session_log_gives_the_tokens_of_a_run_cut_short():
    tokens = {"input": 100, "output": 10, "cached": 40, "thoughts": 7, "total": 117}
    logged = [{"id": name, "type": "gemini", "model": "m", "tokens": tokens} for name in "aab"]
    usage = read(say("Working."), *logged).usage

    assert (usage.input_tokens, usage.cache_read_tokens, usage.output_tokens) == (120, 80, 34)
