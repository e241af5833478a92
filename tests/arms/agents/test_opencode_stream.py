import json

import pytest

from fairtrial.arms.agents.adapter import Setup
from fairtrial.arms.agents.opencode import Opencode

SETUP = Setup("openai/gpt-5", skills=("slugs",))
START = {"type": "step_start", "part": {}}
RETRY = {"type": "retry", "message": "Overloaded"}


def step(reason="stop", count=10, kind="step_finish"):
    cache = {"read": 3 * count, "write": 4 * count}
    tokens = {"input": count, "output": count, "reasoning": count, "cache": cache}
    return {"type": kind, "part": {"reason": reason, "tokens": tokens}}


def text(words, message="m1"):
    return {"type": "text", "part": {"text": words, "messageID": message}}


def tool(tool, error=None, **arguments):
    state = {"status": "error", "error": error} if error else {"status": "completed", "output": "."}
    part = {"tool": tool, "callID": "c1", "state": state | {"input": arguments}}
    return {"type": "tool_use", "part": part}


def error(name, **data):
    return {"type": "error", "error": {"name": name, "data": data}}


def stream(*records):
    return "\n".join(each if isinstance(each, str) else json.dumps(each) for each in records)


def read(*records, stderr=""):
    return Opencode().read(SETUP, stream(*records), stderr)


def test_junk_is_skipped_and_the_reply_is_the_whole_last_message():
    junk = ("Migrating...", "[1]", "{oops", {"type": "novel"})
    reading = read(text("First"), *junk, text("One", "m2"), text("Two", "m2"), step())
    assert (reading.reply, reading.finished, reading.failure) == ("One\nTwo", True, None)


def test_reasoning_counts_as_output_and_a_subagents_steps_count_too():
    usage = read(step(kind="subagent_step"), step()).usage
    assert (usage.input_tokens, usage.output_tokens) == (20, 40)
    assert (usage.cache_read_tokens, usage.cache_write_tokens) == (60, 80)


def test_a_subagents_other_model_keeps_its_own_share():
    usage = read(step(count=1, kind="subagent_step") | {"model": "openai/mini"}, step()).usage
    shares = {model: share["input_tokens"] for model, share in usage.by_model.items()}
    assert shares == {"openai/mini": 1, "openai/gpt-5": 10}


def test_a_server_that_tells_no_usage_is_not_free():
    assert read(step(count=0)).usage.input_tokens is None


def test_a_stream_cut_anywhere_is_unfinished_and_keeps_what_came_before():
    early = stream(START, tool("skill", name="slugs"), step("tool-calls"))
    whole = stream(early, START, step(kind="subagent_step"), text("Done"), step())
    for end in range(len(whole)):
        reading = read(whole[:end])
        assert (reading.finished, reading.failure) == (False, None)
        if end >= len(early):
            assert reading.skills_loaded == ["slugs"]
            assert reading.usage.input_tokens >= 10


@pytest.mark.parametrize(
    ("records", "outcome", "fatal"),
    [
        ([error("APIError", message="Bad key", statusCode=401)], "provider_error", True),
        ([error("ProviderAuthError", message="No key")], "provider_error", True),
        ([error("APIError", message="Slow down", statusCode=429)], "provider_error", False),
        ([step("tool-calls"), RETRY], "provider_error", False),
        ([error("ContextOverflowError", message="Too large")], "context_limit", False),
        ([{"type": "gave_up", "message": "Big", "overflow": True}, step()], "context_limit", False),
        ([text("Half a"), step("length")], "context_limit", False),
        ([tool("bash", "The user has specified a rule which prevents")], "setup_failure", False),
        ([tool("skill", "ripgrep failed", name="slugs"), step()], "setup_failure", False),
        ([{"type": "skills", "names": ["other"]}, step()], "setup_failure", False),
    ],
)
def test_each_fault_has_its_outcome(records, outcome, fatal):
    failure = read(*records).failure
    assert (failure.outcome, failure.fatal) == (outcome, fatal)


def test_faults_that_it_got_over_and_its_own_slips_are_no_failure():
    overflow = error("ContextOverflowError", message="Too large")
    slip = tool("skill", "not found", name="invented")
    reading = read(RETRY, {"type": "retry_succeeded"}, overflow, slip, text("Done"), step())
    assert (reading.failure, reading.recovered, reading.skills_loaded) == (None, True, [])
    assert reading.events[1].failed


def test_reading_the_skills_file_loads_it():
    assert read(tool("read", filePath="/w/.agents/skills/slugs/SKILL.md")).skills_loaded == [
        "slugs"
    ]


def test_the_default_agent_does_not_stand_in_for_a_named_one():
    warning = '! agent "reviewer" not found. Falling back to default agent'
    assert read(step(), stderr=warning).failure.outcome == "setup_failure"


@pytest.mark.parametrize(
    ("model", "keys"),
    [
        ("claude-sonnet-4-6", ("ANTHROPIC_API_KEY",)),
        ("google/gemini-2.5-pro", ("GEMINI_API_KEY",)),
        ("openrouter/anthropic/claude-sonnet-4-6", ("OPENROUTER_API_KEY",)),
        ("amazon-bedrock/some-model", ()),
    ],
)
def test_only_the_models_provider_has_its_key_passed(model, keys):
    assert Opencode().keys(Setup(model)) == keys


@pytest.mark.parametrize("model", [None, "mystery", "openai/"])
def test_a_model_without_a_provider_is_refused(model):
    with pytest.raises(ValueError, match="provider/name"):
        Opencode().launch(Setup(model), "")
