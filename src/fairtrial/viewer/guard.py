"""Who may use the viewer, and what a browser may do with its pages.

The secret is the first part of every path. A cookie would not do, as a browser sends it to every
port of this host, and so to the servers of other users.
"""

from dataclasses import dataclass
from secrets import compare_digest

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HOST = "127.0.0.1"
_NAMES = (HOST, "localhost")
_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self';"
        " img-src 'self' data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "x-frame-options": "DENY",
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cross-origin-resource-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
    "cache-control": "no-store",
}


@dataclass(frozen=True, slots=True)
class Guard:
    """It stands before every route, so a route needs no check of its own."""

    app: ASGIApp
    token: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def hardened(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = self._refusal(scope)
        answer = PlainTextResponse(refusal, 403) if refusal else self.app
        await answer(scope, receive, hardened)

    def _refusal(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        # Any port will do, so that one can be forwarded.
        if host.partition(":")[0] not in _NAMES:
            return f"The viewer answers only as {HOST} or localhost."
        if not _is_from_here(headers, host):
            return "The viewer answers no other site."
        given = scope["path"].removeprefix("/").partition("/")[0]
        if not compare_digest(given.encode(errors="replace"), self.token.encode()):
            return "Open the whole address that `fairtrial view` printed. It changes at each start."
        return None


def _is_from_here(headers: Headers, host: str) -> bool:
    origin = headers.get("origin")
    if origin == "null":  # which our own forms send, as they give no referrer
        return headers.get("sec-fetch-site") == "same-origin"
    return origin in (None, f"http://{host}")
