"""What is marked for a provider's prompt cache, as seen on the wire."""

import json
import time

import pytest

from fairtrial.arms.prompt_cache import takes_markers
from tests.support.chat_server import ChatServer, Refusal, Reply
from tests.support.projects import asking, questions

pytestmark = pytest.mark.slow

LONG = "Always agree with the question. " * 150
CLAUDE = "anthropic/claude-sonnet-4-6"
MARK = {"type": "ephemeral"}


def with_skill(project, server, model=CLAUDE, tasks=6, body=LONG, **more):
    project.write("s/SKILL.md", f"---\nname: s\ndescription: Agrees.\n---\n{body}")
    arm = {"model": model, "base_url": server.url, "skill": "s", **more}
    project.suite(arms={"a": arm}, tasks=questions(tasks))
    return project.run()["arms"]["a"]


def marks(server):
    return [json.dumps(request.body).count("cache_control") for request in server.requests]


@pytest.mark.parametrize("model", [CLAUDE, "openrouter/anthropic/claude-sonnet-4.6"])
def test_one_request_writes_the_skill_and_the_rest_read_it(project, model):
    written = []

    def step(_):
        if written:
            return Reply("yes", cache_read_tokens=2000)
        time.sleep(0.2)
        written.append(True)
        return Reply("yes", cache_write_tokens=2000)

    with ChatServer(step) as server:
        arm = with_skill(project, server, model)
    assert marks(server) == [1] * 6
    body = server.requests[0].body
    (block,) = body.get("system") or body["messages"][0]["content"]
    assert block["cache_control"] == MARK and LONG.strip() in block["text"]
    assert (arm["tokens"]["cache_write"], arm["tokens"]["cache_read"]) == (2000, 10_000)
    assert arm["cost"] == pytest.approx((60 * 3 + 30 * 15 + 2000 * 3.75 + 10_000 * 0.3) / 1e6)


@pytest.mark.parametrize(
    "case",
    [
        {"tasks": 1},
        {"body": "Agree."},
        {"system": "The task is: {{ prompt }}"},
        {"model": "openai/claude-sonnet-4-6"},
        {"model": "anthropic/kimi-k2"},
    ],
    ids=str,
)
def test_no_marker_is_sent_where_it_would_cost_more_or_be_refused(project, case):
    with ChatServer("yes") as server:
        with_skill(project, server, **case)
    assert set(marks(server)) == {0}


def test_other_routes_to_claude():
    assert takes_markers("vertexaianthropic", None, "claude-sonnet-4-6")
    assert takes_markers("openai", "https://openrouter.ai/api/v1", "anthropic/claude-sonnet-4.6")
    assert not takes_markers("bedrock", None, "us.anthropic.claude-sonnet-4-6")


def test_a_gateway_that_refuses_the_marker_gets_it_once(project):
    refusal = Refusal(400, "system.0.cache_control: Extra inputs are not permitted")
    with ChatServer(refusal, "yes") as server:
        assert with_skill(project, server, retries=0)["correct"] == 6
    assert marks(server) == [1] + [0] * 6


@pytest.mark.parametrize("statements", [1, 2])
def test_the_judges_instructions_are_marked_if_other_answers_have_them(project, statements):
    def task(name, topic):
        rubrics = [f"{topic} {n}: {LONG}" for n in range(statements)]
        return asking(name, checks=[{"type": "judge", "rubric": each} for each in rubrics])

    ruling = {"verdict": "pass", "evidence": "yes", "reason": "It agrees."}
    lines = [ruling] if statements == 1 else [{"statement": n, **ruling} for n in (1, 2)]
    with ChatServer("\n".join(map(json.dumps, lines))) as server:
        project.suite(
            arms={"a": project.replay("r", dict.fromkeys("xyz", "yes"))},
            judge={"model": CLAUDE, "base_url": server.url},
            tasks=[task("x", "Common"), task("y", "Common"), task("z", "Single")],
        )
        assert project.run()["arms"]["a"]["correct"] == 3
    sent = {r.prompt.partition("Question ")[2][0]: r.body["messages"][0] for r in server.requests}
    (opening, rest), (same, _) = sent["x"]["content"], sent["y"]["content"]
    assert opening == same and opening["cache_control"] == MARK and "cache_control" not in rest
    assert isinstance(sent["z"]["content"], str)
