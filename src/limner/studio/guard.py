"""The studio answers only its own page, and only those who show its secret."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from limner.studio.secret import Secret

UPLOADS = "/api/uploads"
LARGEST_UPLOAD = 256_000_000
LARGEST_MESSAGE = 8_000_000

_COOKIE_SECONDS = 30 * 24 * 3600
_NO_SECRET = "this studio is private: open the whole address that `limner studio` printed"
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


class Guard:
    """Middleware that refuses other sites, other accounts, and bodies that are too large.

    As in Jupyter, the secret comes as `?token=`, which sets a cookie, or in an `Authorization:
    token` header.
    """

    def __init__(self, app: ASGIApp, secret: Secret) -> None:
        self.app, self.secret = app, secret

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        app, added, request = self.app, dict(_HEADERS), HTTPConnection(scope)
        # Cookies take no heed of ports, and two studios may run at once.
        cookie = f"limner-{scope['server'][1]}"
        shown = request.cookies.get(cookie, ""), request.headers.get("authorization", "")
        refusal = _refusal(scope)
        if not refusal and self.secret.redeem(request.query_params.get("token", "")):
            terms = f"Max-Age={_COOKIE_SECONDS}; Path=/; HttpOnly; SameSite=Strict"
            added["Set-Cookie"] = f"{cookie}={self.secret.token}; {terms}"
        elif not any(self.secret.is_token(each.removeprefix("token ")) for each in shown):
            refusal = refusal or (403, _NO_SECRET)
        if refusal:
            status, reason = refusal
            is_page = scope["path"] == "/"
            app = (
                PlainTextResponse(reason.capitalize() + ".", status)
                if is_page
                else JSONResponse({"error": reason}, status)
            )

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in added.items():
                    headers.setdefault(name, value)
            await send(message)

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
