"""Anthropic's Messages API."""

import json

from fairtrial.arms.scripted.dialect import new_id
from fairtrial.arms.scripted.script import CallTool, Json, Request, Response, Say, Tokens, text_of

NAME = "anthropic"

_ERRORS = {
    400: ("invalid_request_error", "Invalid request"),
    401: ("authentication_error", "invalid x-api-key"),
    403: ("permission_error", "Your API key does not have permission to use this resource"),
    404: ("not_found_error", "Not found"),
    429: ("rate_limit_error", "This request would exceed the rate limit for your organization"),
    529: ("overloaded_error", "Overloaded"),
}


def tools(body: Json) -> dict[str, Json]:
    return {tool["name"]: tool.get("input_schema", {}) for tool in body.get("tools") or ()}


def results(body: Json) -> list[str]:
    return [
        text_of(block.get("content"))
        for message in body["messages"]
        if isinstance(message["content"], list)
        for block in message["content"]
        if block["type"] == "tool_result"
    ]


def answer(request: Request, move: Say | CallTool, tokens: Tokens) -> Response:
    block: Json
    if isinstance(move, Say):
        block = {"type": "text", "text": move.text}
        opening, delta = block | {"text": ""}, {"type": "text_delta", "text": move.text}
        stop = {"stop_reason": "end_turn", "stop_sequence": None}
    else:
        given = dict(move.arguments)
        block = {"type": "tool_use", "id": new_id("toolu_"), "name": move.name, "input": given}
        opening = block | {"input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(given)}
        stop = {"stop_reason": "tool_use", "stop_sequence": None}
    usage = _usage(tokens)
    message: Json = {
        "id": new_id("msg_"),
        "type": "message",
        "role": "assistant",
        "model": request.model,
    }
    if not request.body.get("stream"):
        return Response.of(message | stop | {"content": [block], "usage": usage})
    message |= {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 1}}
    return Response.stream(
        [
            {"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": opening},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": stop, "usage": {"output_tokens": tokens.output}},
            {"type": "message_stop"},
        ]
    )


def error(status: int, message: str | None) -> Response:
    kind, usual = _ERRORS.get(status, ("api_error", "Internal server error"))
    detail = {"type": kind, "message": message or usual}
    return Response.of({"type": "error", "error": detail}, status)


def overflow() -> Response:
    return error(400, "prompt is too long: 1250000 tokens > 200000 maximum")


def _usage(tokens: Tokens) -> Json:
    return {
        "input_tokens": tokens.input,
        "output_tokens": tokens.output,
        "cache_read_input_tokens": tokens.cache_read,
        "cache_creation_input_tokens": tokens.cache_write + tokens.cache_write_1h,
        "cache_creation": {
            "ephemeral_5m_input_tokens": tokens.cache_write,
            "ephemeral_1h_input_tokens": tokens.cache_write_1h,
        },
    }
