import os
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pytest
from pydantic import ValidationError

from fairtrial.arms import faults
from fairtrial.arms.scripted import Stall
from fairtrial.arms.scripted.script import Response
from fairtrial.core.attempt import Usage
from fairtrial.core.errors import Cancelled
from fairtrial.core.outcome import Outcome
from fairtrial.sandbox import open_sandbox
from tests.support.arms import SKILL_MD, open_arm, request, write
from tests.support.chat_server import ChatServer, Drop, Refusal, Reply

both_protocols = pytest.mark.parametrize("model", ["openai/org/m", "anthropic/org/m"])


@pytest.fixture(autouse=True)
def no_keys_and_short_waits(monkeypatch):
    for name in list(os.environ):
        if (
            name.upper().startswith(("OPENAI_", "ANTHROPIC_", "DEEPSEEK_"))
            or "PROXY" in name.upper()
        ):
            monkeypatch.delenv(name)
    monkeypatch.setattr(faults, "_FIRST_WAIT", 0.001)


@pytest.fixture
def ask(tmp_path, sandbox):
    def dispatch(*script, asked=None, model="openai/m", **settings):
        with ChatServer(*script) as server:
            arm = open_arm(tmp_path, model=model, base_url=server.url, **settings)
            assert not arm.obstacles()
            return arm.dispatch(asked or request(), sandbox), server.requests

    return dispatch


@both_protocols
def test_one_request_carries_the_prompt_skill_and_settings(ask, tmp_path, model):
    write(tmp_path, {"slugs/SKILL.md": SKILL_MD, "slugs/evals/a.md": "hidden"})
    reply = Reply("hi\0\ud800", cache_read_tokens=70, cache_write_tokens=20)
    attempt, [sent] = ask(reply, model=model, skill="slugs", temperature="0", max_tokens="9")
    assert (
        (sent.prompt, sent.system) == (attempt.prompt, attempt.system) == ("Say hello.", SKILL_MD)
    )
    assert [sent.body[key] for key in ("model", "temperature", "max_tokens")] == ["org/m", 0, 9]
    assert sent.path == ("/v1/messages" if "anthropic" in model else "/v1/chat/completions")
    assert (attempt.reply, attempt.failure, attempt.cut_off) == (reply.text, None, False)
    assert attempt.usage == Usage("org/m", 10, 5, 70, 20)


@both_protocols
def test_it_reaches_no_address_but_the_server(ask, model, monkeypatch):
    reached, connect = set(), socket.socket.connect

    def recording(self, address):
        reached.add(address)
        return connect(self, address)

    monkeypatch.setattr(socket.socket, "connect", recording)
    _, [sent] = ask(model=model)
    assert [f"{host}:{port}" for host, port in reached] == [sent.headers["host"]]


@both_protocols
def test_a_reply_at_its_token_limit_is_marked(ask, model):
    attempt, _ = ask(Reply(None, cut_off=True), model=model)
    assert (attempt.reply, attempt.cut_off, attempt.failure) == ("", True, None)


@both_protocols
def test_passing_faults_are_tried_again(ask, model):
    attempt, sent = ask(Refusal(429), Refusal(529), Drop(), "done", model=model)
    assert (attempt.reply, attempt.failure, len(sent)) == ("done", None, 4)


@both_protocols
@pytest.mark.parametrize(
    ("step", "failure", "fatal", "tries"),
    [
        (Refusal(503), Outcome.PROVIDER_ERROR, False, 5),
        (Refusal(429, "token limit per minute"), Outcome.PROVIDER_ERROR, False, 5),
        (Refusal(429, code="insufficient_quota"), Outcome.PROVIDER_ERROR, True, 1),
        (Refusal(400, "unexpected token"), Outcome.PROVIDER_ERROR, False, 1),
        *((Refusal(status), Outcome.PROVIDER_ERROR, True, 1) for status in (401, 403, 404)),
        (Refusal(400, code="context_length_exceeded"), Outcome.CONTEXT_LIMIT, False, 1),
        (Refusal(400, "prompt is too long: 9 tokens > 8"), Outcome.CONTEXT_LIMIT, False, 1),
        (Refusal(500, "exceeds the available context size"), Outcome.CONTEXT_LIMIT, False, 1),
        *(
            (Response(body), Outcome.PROVIDER_ERROR, False, 5)
            for body in (b"", b"{}", b"null", b"[1]", b'{"choices": [{}]}', b"\xff{")
        ),
        (Response(b"<html>", content_type="text/html"), Outcome.PROVIDER_ERROR, False, 5),
    ],
)
def test_each_fault_has_its_outcome(ask, model, step, failure, fatal, tries):
    attempt, sent = ask(step, model=model)
    assert (attempt.failure, attempt.fatal, len(sent)) == (failure, fatal, tries)


@both_protocols
def test_retry_after_is_honoured(ask, model):
    _, [first, second] = ask(Refusal(503, headers={"Retry-After": "0.4"}), "ok", model=model)
    assert second.at - first.at >= 0.4
    attempt, sent = ask(Refusal(429, headers={"Retry-After": formatdate(time.time() + 9000)}))
    assert len(sent) == 1
    assert "asks for a wait" in attempt.detail


@both_protocols
def test_a_silent_server_is_a_timeout(ask, model):
    attempt, _ = ask(Stall(), model=model, asked=request(timeout=0.3))
    assert attempt.failure is Outcome.TIMEOUT


def test_closing_the_sandbox_cancels_a_request(tmp_path):
    sandbox = open_sandbox("none")
    with ChatServer(lambda _: sandbox.close() or Stall()) as server, pytest.raises(Cancelled):
        open_arm(tmp_path, model="openai/m", base_url=server.url).dispatch(request(), sandbox)


def test_a_reply_with_only_its_text_is_accepted(ask):
    attempt, _ = ask(Response(b'{"choices": [{"message": {"content": "hi"}}]}'))
    assert (attempt.reply, attempt.usage) == ("hi", Usage("m"))


def test_a_server_that_rejects_max_tokens_gets_only_the_newer_name(ask):
    attempt, [_, sent] = ask(Refusal(400, "'max_tokens' is not supported"), "ok", max_tokens=9)
    assert (attempt.reply, sent.body["max_completion_tokens"]) == ("ok", 9)
    assert "max_tokens" not in sent.body


def test_each_repeat_has_its_own_seed(ask):
    assert ask(seed="7", asked=request(repeat=2))[1][0].body["seed"] == 9


def test_starting_files_follow_the_prompt_within_bounds(ask):
    files = {"a.py": "x = '```'\n", "quoted.py": "def f():\n", "bin": "\0", "big": "x" * 40_000}
    attempt, [sent] = ask(asked=request("Finish def f():", files))
    assert sent.prompt == attempt.prompt
    assert sent.prompt == (
        "Finish def f():\n\nThe workspace holds these files.\n\n"
        "a.py:\n````\nx = '```'\n````\n\nNot shown, for lack of room: big"
    )


def test_many_threads_each_get_their_own_reply(tmp_path, sandbox):
    prompts = [str(number) for number in range(32)]
    with ChatServer(lambda sent: sent.prompt) as server, ThreadPoolExecutor(16) as pool:
        arm = open_arm(tmp_path, model="openai/m", base_url=server.url)
        assert list(pool.map(lambda p: arm.dispatch(request(p), sandbox).reply, prompts)) == prompts


def test_the_key_is_sent_and_secret_but_no_part_of_identity(ask, tmp_path, monkeypatch):
    before = open_arm(tmp_path, model="openai/m").identity("t", 0)
    monkeypatch.setenv("MINE", "sk-dummy-for-tests")
    arm = open_arm(tmp_path, model="openai/m", api_key_env="MINE", retries=1)
    assert (arm.secrets, arm.identity("t", 0)) == ({"sk-dummy-for-tests"}, before)
    assert ask(api_key_env="MINE")[1][0].key == "sk-dummy-for-tests"
    assert open_arm(tmp_path, model="openai/m", temperature=1).identity("t", 0) != before


@pytest.mark.parametrize("provider", ["openai", "anthropic", "deepseek"])
def test_a_missing_key_is_an_obstacle_that_names_its_variable(tmp_path, provider):
    [obstacle] = open_arm(tmp_path, model=f"{provider}/m").obstacles()
    assert f"{provider.upper()}_API_KEY" in obstacle


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"model": "opnai/m"}, "did you mean 'openai'"),
        ({"model": "gpt-4o"}, "provider/name"),
        ({"model": "openai/m", "base_url": "localhost:8080"}, "must look like"),
        ({"model": "anthropic/m", "seed": "1"}, "no seed"),
    ],
)
def test_bad_settings_are_refused(tmp_path, settings, cause):
    with pytest.raises(ValidationError, match=cause):
        open_arm(tmp_path, **settings)
