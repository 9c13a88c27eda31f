"""The checks in front of everything: Host, Origin and sign-in, for pages, websocket, uploads and downloads alike."""

import re
from urllib.parse import urlencode

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from monitor.errors import StorageError
from monitor.server.sign_in import SIGN_IN, SIGN_OUT
from monitor.server.site import Site
from monitor.services.access import OPERATOR
from monitor.services.accounts.passwords import digest
from monitor.services.accounts.sessions import COOKIE, has_accounts, signed_in
from monitor.store.database import Database

# Streamlit resumes a page's state only for the same value of this header, which the gate sets.
IDENTITY_HEADER = "X-Raterwatch-Identity"
PUBLIC = (SIGN_IN, SIGN_OUT, "/api/health")
TOKEN_ROUTES = "/api/studies/"  # each asks for a token, and takes no cookie
BUNDLE = "/static/"  # Streamlit's own scripts and fonts, which a page needs even to say that it is signed out
PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")
SAFE_HEADERS = {"X-Frame-Options": "SAMEORIGIN", "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin"}
SIGNED_OUT = "You are signed out. Reload the page to sign in."
MEDIA = re.compile(rb"/media/[0-9a-f]+")
MEDIA_REMEMBERED = 100_000
POLICY_VIOLATION = 1008


class Gate:
    def __init__(self, app: ASGIApp, database: Database, site: Site) -> None:
        self.app, self.database, self.site = app, database, site
        self.offered: dict[tuple[str, bytes], None] = {}  # the downloads and images that each identity was shown

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self.app(scope, receive, send)
            return
        request = HTTPConnection(scope)
        try:
            verdict = self._foreign(request) or await self._admit(request)
        except StorageError:
            verdict = _refusal(request, 503, "The database cannot be reached. Try again in a moment.")
        if isinstance(verdict, Response):
            if scope["type"] == "websocket":
                await send({"type": "websocket.close", "code": POLICY_VIOLATION})
            else:
                await verdict(scope, receive, _with_safe_headers(send, scope))
            return
        headers = MutableHeaders(scope=scope)
        headers[IDENTITY_HEADER] = verdict
        # Judged above. Streamlit would judge it again, and ask a web service for this machine's address to do so.
        del headers["origin"]
        if scope["type"] == "websocket":
            await self._stream(scope, receive, send, verdict)
        else:
            await self.app(scope, receive, _with_safe_headers(send, scope))

    def _foreign(self, request: HTTPConnection) -> Response | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if not self.site.accepts_host(host):
            return _refusal(request, 400, "This server does not answer to that name. Start it with --public-url.")
        if origin is not None and not self.site.accepts_origin(origin, host):
            return _refusal(request, 403, "Requests from other sites are refused. Behind a proxy, give --public-url.")
        return None

    async def _admit(self, request: HTTPConnection) -> Response | str:
        """A refusal, or the visitor's identity."""
        path = request.scope["path"]
        if request.scope["type"] == "http" and (path in PUBLIC or path.startswith((TOKEN_ROUTES, BUNDLE))):
            return ""
        identity = await run_in_threadpool(self._identity, request)
        if identity is None:
            if not _wants_a_page(request):
                return _refusal(request, 401, SIGNED_OUT)
            wanted = f"{path}?{request.url.query}".rstrip("?")
            return RedirectResponse(f"{SIGN_IN}?{urlencode({'next': wanted})}", 303)
        if path.startswith("/media/") and (identity, path.partition(".")[0].encode()) not in self.offered:
            return _refusal(request, 404, "This download was not offered to you, or has expired. Reload the page.")
        return identity

    def _identity(self, request: HTTPConnection) -> str | None:
        """Differs between people, and changes with their roles."""
        actor = signed_in(self.database, request.cookies.get(COOKIE, ""))
        is_local = self.site.is_private and not any(header in request.headers for header in PROXY_HEADERS)
        if actor is None and is_local and not has_accounts(self.database):
            actor = OPERATOR
        return digest(repr(actor)) if actor else None

    async def _stream(self, scope: Scope, receive: Receive, send: Send, identity: str) -> None:
        """Buttons' callbacks and fragments run without the page around them, so every message is checked here."""
        request = HTTPConnection(scope)

        async def checked() -> Message:
            message = await receive()
            if message["type"] != "websocket.receive" or await run_in_threadpool(self._still, request, identity):
                return message
            await send({"type": "websocket.close", "code": POLICY_VIOLATION})
            return {"type": "websocket.disconnect", "code": POLICY_VIOLATION}

        async def noting_media(message: Message) -> None:
            for address in MEDIA.findall(message.get("bytes") or b""):
                self.offered[identity, address] = None
                if len(self.offered) > MEDIA_REMEMBERED:
                    del self.offered[next(iter(self.offered))]
            await send(message)

        await self.app(scope, checked, noting_media)

    def _still(self, request: HTTPConnection, identity: str) -> bool:
        try:
            return self._identity(request) == identity
        except StorageError:
            return False


def _refusal(request: HTTPConnection, status: int, message: str) -> Response:
    """An open dashboard shows the body of a refusal only if it is JSON."""
    if _wants_a_page(request):
        return PlainTextResponse(message, status)
    return JSONResponse({"error": message}, status)


def _wants_a_page(request: HTTPConnection) -> bool:
    return "text/html" in request.headers.get("accept", "")


def _with_safe_headers(send: Send, scope: Scope) -> Send:
    async def sending(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            headers.update(SAFE_HEADERS)
            if message["status"] >= 300 or not scope["path"].startswith(BUNDLE):
                headers["Cache-Control"] = "no-store"
        await send(message)

    return sending
