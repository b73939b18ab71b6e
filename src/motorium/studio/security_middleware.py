"""ASGI middleware that rejects requests from other web sites, since the page can move a robot."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

# Any port is accepted, so that `ssh -L` can forward one.
_LOOPBACK_HOST_PATTERN = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?", re.IGNORECASE)
_SECURITY_HEADERS = {
    # The browser loads nothing from other hosts, and never displays the page in a frame.
    # NiceGUI starts from an inline script, and compiles its templates in the browser.
    "Content-Security-Policy": "default-src 'self' data: 'unsafe-inline'; script-src 'self'"
    " 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'none'; form-action 'none'; base-uri 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def get_rejection_reason(headers: Headers) -> str:
    """Return why a request with `headers` is rejected, or "" if it is accepted."""
    host = headers.get("host", "")
    if not _LOOPBACK_HOST_PATTERN.fullmatch(host):  # DNS rebinding can map any name to 127.0.0.1.
        return "The Host header must be localhost or 127.0.0.1."
    is_cross_origin = headers.get("origin", f"http://{host}") != f"http://{host}"
    # Requests for images and scripts have no Origin header. A link to the page is harmless.
    is_embedded = headers.get("sec-fetch-site") in ("cross-site", "same-site") and (
        headers.get("sec-fetch-dest") != "document"
    )
    return "Cross-origin requests are not allowed." if is_cross_origin or is_embedded else ""


def add_security_middleware(app: ASGIApp) -> ASGIApp:
    """Wrap `app` so that it serves only its own origin, and sends the security headers."""

    async def handle_request(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SECURITY_HEADERS)
            await send(message)

        handler = app
        if scope["type"] != "lifespan" and (reason := get_rejection_reason(Headers(scope=scope))):
            is_http = scope["type"] == "http"
            handler = PlainTextResponse(reason, 403) if is_http else WebSocketClose()
        await handler(scope, receive, send_with_headers)

    return handle_request
