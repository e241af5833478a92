"""Google's generateContent API."""

from fairtrial.arms.scripted.script import CallTool, Json, Request, Response, Say, Tokens, text_of

NAME = "gemini"

_ERRORS = {
    400: ("INVALID_ARGUMENT", "Request contains an invalid argument."),
    401: ("UNAUTHENTICATED", "Request had invalid authentication credentials."),
    403: ("PERMISSION_DENIED", "The caller does not have permission."),
    404: ("NOT_FOUND", "The model is not found."),
    429: ("RESOURCE_EXHAUSTED", "Resource has been exhausted (e.g. check quota)."),
    503: ("UNAVAILABLE", "The model is overloaded. Please try again later."),
}


def tools(body: Json) -> dict[str, Json]:
    return {
        function["name"]: function.get("parametersJsonSchema") or function.get("parameters", {})
        for tool in body.get("tools") or ()
        for function in tool.get("functionDeclarations", ())
    }


def results(body: Json) -> list[str]:
    return [
        text_of(part["functionResponse"].get("response"))
        for content in body["contents"]
        for part in content.get("parts", ())
        if "functionResponse" in part
    ]


def answer(request: Request, move: Say | CallTool, tokens: Tokens) -> Response:
    part: Json
    if isinstance(move, Say):
        part = {"text": move.text}
    else:
        part = {"functionCall": {"name": move.name, "args": dict(move.arguments)}}
    content = {"role": "model", "parts": [part]}
    whole = {
        "candidates": [{"content": content, "finishReason": "STOP", "index": 0}],
        "modelVersion": request.model,
        "usageMetadata": {
            "promptTokenCount": tokens.prompt,
            "cachedContentTokenCount": tokens.cache_read,
            "candidatesTokenCount": tokens.output,
            "totalTokenCount": tokens.prompt + tokens.output,
        },
    }
    return Response.stream([whole]) if ":stream" in request.path else Response.of(whole)


def error(status: int, message: str | None) -> Response:
    kind, usual = _ERRORS.get(status, ("INTERNAL", "An internal error has occurred."))
    detail = {"code": status, "message": message or usual, "status": kind}
    return Response.of({"error": detail}, status)


def overflow() -> Response:
    return error(
        400,
        "The input token count (1250000) exceeds the maximum number of tokens allowed (1048576).",
    )
