"""A scripted chat server on loopback that speaks OpenAI's and Anthropic's protocols.

    with ChatServer(Refusal(429), "hello") as server:
        ...  # use server.url as base_url, then look at server.requests

Each request takes the next step of the script, and the last step repeats. A step is a Reply (or
its text), a Refusal, a Raw body, Drop(), Stall(), or a function from the request to one of those.
"""

import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class Reply:
    text: str | None
    cut_off: bool = False
    input_tokens: int = 10
    """Not counting the cached ones."""
    output_tokens: int = 5
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0


@dataclass(frozen=True)
class Refusal:
    status: int
    message: str = "scripted error"
    code: str | None = None
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Raw:
    body: bytes
    status: int = 200
    content_type: str = "application/json"


class Drop:
    """Close the connection with no answer."""


class Stall:
    """Say nothing until the server stops."""


@dataclass(frozen=True)
class Received:
    path: str
    headers: dict
    body: dict
    at: float

    @property
    def anthropic(self):
        return self.path.partition("?")[0].endswith("/messages")

    @property
    def prompt(self):
        return _text(self.body["messages"][-1]["content"])

    @property
    def system(self):
        first = self.body["messages"][0]
        return _text(first["content"] if first["role"] == "system" else self.body.get("system", ""))

    @property
    def key(self):
        return self.headers.get("x-api-key") or self.headers["authorization"].split()[-1]


class ChatServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, *script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = list(script) or ["ok"]
        self.requests = []
        self.stopped = threading.Event()
        self._lock = threading.Lock()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stopped.set()
        self.shutdown()
        self.server_close()

    def next_step(self, request):
        with self._lock:
            self.requests.append(request)
            step = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        step = step(request) if callable(step) else step
        return Reply(step) if isinstance(step, str) else step


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Received(self.path, headers, body, time.time())
        match step := self.server.next_step(request):
            case Reply():
                shape = _anthropic if request.anthropic else _openai
                self._send(Raw(json.dumps(shape(step, body["model"])).encode()))
            case Refusal():
                error = {"type": "error", "message": step.message, "code": step.code}
                data = json.dumps({"type": "error", "error": error}).encode()
                self._send(Raw(data, step.status), step.headers.items())
            case Raw():
                self._send(step)
            case Stall():
                self.server.stopped.wait()

    def _send(self, raw, headers=()):
        with suppress(ConnectionError):
            self.send_response(raw.status)
            self.send_header("content-type", raw.content_type)
            self.send_header("content-length", str(len(raw.body)))
            for name, value in headers:
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(raw.body)

    def log_message(self, *_):
        pass


def _text(content):
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def _openai(reply, model):
    prompt_tokens = reply.input_tokens + reply.cache_read_tokens + reply.cache_write_tokens
    return {
        "id": "scripted",
        "object": "chat.completion",
        "created": 1,
        "model": model,
        "choices": [
            {
                "index": 0,
                "message": {"role": "assistant", "content": reply.text},
                "finish_reason": "length" if reply.cut_off else "stop",
            }
        ],
        "usage": {
            "prompt_tokens": prompt_tokens,
            "completion_tokens": reply.output_tokens,
            "total_tokens": prompt_tokens + reply.output_tokens,
            "prompt_tokens_details": {
                "cached_tokens": reply.cache_read_tokens,
                "cache_write_tokens": reply.cache_write_tokens,
            },
        },
    }


def _anthropic(reply, model):
    return {
        "id": "scripted",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [] if reply.text is None else [{"type": "text", "text": reply.text}],
        "stop_reason": "max_tokens" if reply.cut_off else "end_turn",
        "usage": {
            "input_tokens": reply.input_tokens,
            "output_tokens": reply.output_tokens,
            "cache_read_input_tokens": reply.cache_read_tokens,
            "cache_creation_input_tokens": reply.cache_write_tokens,
        },
    }
