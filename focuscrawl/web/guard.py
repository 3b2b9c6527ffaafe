"""Who may ask, and what a browser may do with the answer."""

import secrets
from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 2 * 2**20
LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "X-Content-Type-Options": "nosniff",
    # The page's address holds the token.
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class Guard:
    """The token is never a cookie: a browser would send that to every port of this machine, crawled ones too."""

    def __init__(self, app: ASGIApp, token: str | None, names: Collection[str]) -> None:
        self._app, self._token, self._names = app, token, {*LOOPBACK_NAMES, *names}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(HTTPConnection(scope)) if scope["type"] == "http" else None
        app = JSONResponse({"error": refusal[1]}, refusal[0]) if refusal else self._app
        await app(scope, receive, send_guarded)

    def _refusal(self, request: HTTPConnection) -> tuple[int, str] | None:
        headers = request.headers
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if host_name(host) not in self._names:
            return 403, "This server does not answer to that host name. Use the link that it printed."
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return 403, "Pages of other origins may not call this server."
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return 413, f"A request must state its length, of at most {MAX_BODY_BYTES // 2**20} MiB. Send less."
        # The scripts and styles are the same for everyone, and a browser asks for them without the token.
        if self._token is None or request.scope["path"].startswith("/static/"):
            return None
        given = headers.get("authorization", "").removeprefix("Bearer ") or request.query_params.get("token", "")
        if not secrets.compare_digest(given.encode(errors="replace"), self._token.encode()):
            return 401, "The token is missing or out of date. Open the link that 'focuscrawl serve' printed."
        return None


def host_name(host: str) -> str | None:
    """Without its port."""
    try:
        return None if set(host) & set("@/?#") else urlsplit(f"//{host}").hostname
    except ValueError:
        return None
