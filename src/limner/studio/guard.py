"""The studio has no login, so it answers only its own page, and tells browsers to hold to that."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

UPLOADS = "/api/uploads"
LARGEST_UPLOAD = 256_000_000
LARGEST_MESSAGE = 8_000_000

_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


class Guard:
    """Middleware that refuses requests from other sites, and bodies that are too large."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        app = self.app
        if scope["type"] == "http" and (refusal := _refusal(scope)):
            app = JSONResponse({"error": refusal[1]}, refusal[0])
        await app(scope, receive, send_guarded)


def _refusal(scope: Scope) -> tuple[int, str] | None:
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    # A site whose name has been pointed at this computer still sends that name.
    if not _LOOPBACK.fullmatch(host):
        return 403, "the studio answers only at 127.0.0.1 or localhost"
    # Other sites may link to the page, but ask nothing of the collection.
    is_linked = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
    is_foreign = headers.get("origin", f"http://{host}") != f"http://{host}"
    if is_foreign or (is_linked and scope["path"] != "/"):
        return 403, "the studio answers only its own page"
    if "transfer-encoding" in headers:
        return 411, "a request must state its length"
    largest = LARGEST_UPLOAD if scope["path"] == UPLOADS else LARGEST_MESSAGE
    if int(headers.get("content-length", 0)) > largest:
        return 413, f"that is larger than the limit of {largest // 10**6} MB"
    return None
