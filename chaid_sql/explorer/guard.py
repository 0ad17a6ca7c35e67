"""Let in only the explorer's own page, on this computer."""

from secrets import compare_digest

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_LOCAL_NAMES = ("127.0.0.1", "localhost")
_RESPONSE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    # The address holds the token.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """Middleware that refuses a request for another host, from another origin, or without the token.

    The token is the first part of every path. A cookie would also be sent to other programs on this computer.
    """

    def __init__(self, app: ASGIApp, token: str) -> None:
        self.app = app
        self.token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_RESPONSE_HEADERS)
            await send(message)

        refusal = self._refusal(Headers(scope=scope), scope["path"])
        responder = PlainTextResponse(refusal, status_code=403) if refusal else self.app
        await responder(scope, receive, send_with_headers)

    def _refusal(self, headers: Headers, path: str) -> str | None:
        host = headers.get("host", "")
        # Any port will do, because an SSH tunnel may change it.
        if host.partition(":")[0] not in _LOCAL_NAMES:
            return "The explorer answers only at 127.0.0.1 or localhost."
        if headers.get("origin") not in (None, f"http://{host}"):
            return "The explorer answers only its own page."
        given = path.removeprefix("/").partition("/")[0]
        if not compare_digest(given.encode(), self.token.encode()):
            return "Open the whole address that the explorer printed when it started."
        return None
