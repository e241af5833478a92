"""OpenAI's chat completions API."""

import json

from fairtrial.arms.scripted.dialect import new_id
from fairtrial.arms.scripted.script import CallTool, Json, Request, Response, Say, Tokens, text_of

NAME = "openai-chat"

_ERRORS = {
    400: ("invalid_request_error", None, "Invalid request."),
    401: ("invalid_request_error", "invalid_api_key", "Incorrect API key provided."),
    404: ("invalid_request_error", "model_not_found", "The model does not exist."),
    429: ("requests", "rate_limit_exceeded", "Rate limit reached. Please try again in 10ms."),
}


def tools(body: Json) -> dict[str, Json]:
    functions = [tool["function"] for tool in body.get("tools") or () if "function" in tool]
    return {function["name"]: function.get("parameters", {}) for function in functions}


def results(body: Json) -> list[str]:
    return [text_of(each["content"]) for each in body["messages"] if each["role"] == "tool"]


def answer(request: Request, move: Say | CallTool, tokens: Tokens) -> Response:
    message: Json
    if isinstance(move, Say):
        message, reason = {"role": "assistant", "content": move.text}, "stop"
    else:
        function = {"name": move.name, "arguments": json.dumps(dict(move.arguments))}
        call = {"index": 0, "id": new_id("call_"), "type": "function", "function": function}
        message, reason = {"role": "assistant", "content": None, "tool_calls": [call]}, "tool_calls"
    usage = {
        "prompt_tokens": tokens.prompt,
        "completion_tokens": tokens.output,
        "total_tokens": tokens.prompt + tokens.output,
        "prompt_tokens_details": {"cached_tokens": tokens.cache_read},
    }
    head: Json = {"id": new_id("chatcmpl-"), "created": 1, "model": request.model}
    if not request.body.get("stream"):
        choice = {"index": 0, "message": message, "finish_reason": reason}
        return Response.of(
            head | {"object": "chat.completion", "choices": [choice], "usage": usage}
        )
    head["object"] = "chat.completion.chunk"
    chunks = [
        head | {"choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        head | {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]},
        head | {"choices": [], "usage": usage},
    ]
    return Response.stream(chunks, end="data: [DONE]\n\n")


def error(status: int, message: str | None) -> Response:
    kind, code, usual = _ERRORS.get(status, ("server_error", None, "The server had an error."))
    detail = {"message": message or usual, "type": kind, "param": None, "code": code}
    return Response.of({"error": detail}, status)


def overflow() -> Response:
    detail = {
        "message": "This model's maximum context length is 128000 tokens. "
        "However, your messages resulted in 1250000 tokens.",
        "type": "invalid_request_error",
        "param": "messages",
        "code": "context_length_exceeded",
    }
    return Response.of({"error": detail}, 400)
