"""scripts/local-model's handling of its server, with a stand-in for llama-server on PATH."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

import pytest

ROOT = Path(__file__).parents[2]
SCRIPT = ROOT / "scripts" / "local-model"
SERVER = """\
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()

def option(name):
    return sys.argv[sys.argv.index(name) + 1]

HTTPServer((option("--host"), int(option("--port"))), Handler).serve_forever()
"""

pytestmark = pytest.mark.skipif(
    not (ROOT / ".venv/bin/uv").exists(), reason="the script needs the checkout's .venv"
)


@pytest.fixture
def env(tmp_path):
    cache = tmp_path / "fairtrial" / "local-model"
    cache.mkdir(parents=True)
    (cache / "SmolLM2-360M-Instruct-q8_0.gguf").touch()
    server = tmp_path / "llama-server"
    server.write_text(f"#!{sys.executable}\n{SERVER}")
    server.chmod(0o755)
    return {"PATH": f"{tmp_path}:{os.environ['PATH']}", "XDG_CACHE_HOME": str(tmp_path)}


def local_model(env, *args):
    return subprocess.run([SCRIPT, *args], env=env, capture_output=True, text=True, timeout=120)


def is_listening(url):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", urlsplit(url).port)) == 0


def test_the_command_gets_the_server_and_its_status_is_ours(env):
    done = local_model(env, "sh", "-c", 'printf "%s\\n" "$@"; exit 3', "sh", "two words")
    *arguments, url = done.stdout.splitlines()
    assert arguments == ["two words", "--model", "openai/SmolLM2-360M-Instruct", "--base-url"]
    assert done.returncode == 3
    assert not is_listening(url)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_the_server_does_not_outlive_the_script(env, ending):
    if ending == signal.SIGKILL and not shutil.which("setpriv"):
        pytest.skip("needs setpriv")
    command = [SCRIPT, "sh", "-c", 'echo "$4"; read -r line', "sh"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, env=env, stdin=pipe, stdout=pipe, text=True) as script:
        url = script.stdout.readline().strip()
        assert is_listening(url)
        script.send_signal(ending)
        script.wait(timeout=60)
    deadline = time.monotonic() + 30
    while is_listening(url) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not is_listening(url)


def test_a_server_that_dies_shows_its_log_and_the_command_is_not_run(env, tmp_path):
    (tmp_path / "llama-server").write_text("#!/bin/sh\necho no such tensor; exit 1\n")
    done = local_model(env, "echo")
    assert (done.returncode, done.stdout) == (2, "")
    assert "no such tensor" in done.stderr


@pytest.mark.parametrize(
    ("args", "variables", "message"),
    [
        ([], {}, "usage:"),
        (["no-such-program"], {}, "is not a command"),
        (["echo"], {"LOCAL_MODEL_THREADS": "0"}, "must be 1 or more"),
        (["echo"], {"LOCAL_MODEL_SERVER": "other"}, "must be path, conda or python"),
    ],
)
def test_bad_input_is_named(env, args, variables, message):
    done = local_model(env | variables, *args)
    assert done.returncode == 2
    assert message in done.stderr
