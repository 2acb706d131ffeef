"""The outermost HTTP layer of every service: the token, limits, error bodies and probes."""

import hmac
import re
from collections.abc import Awaitable, Callable, Mapping
from functools import cached_property

from prometheus_client import CONTENT_TYPE_LATEST
from pydantic_core import to_json
from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from yanshi_contracts.common.base import Problem
from yanshi_contracts.common.words import Phrase, phrase
from yanshi_runtime.errors import BadInput, Conflict, NotFound, Outage, TooLarge, WordedError
from yanshi_runtime.telemetry.metrics import metrics_page
from yanshi_runtime.text.incoming import parse_json

API = "/api/v1"
READING = "/reading/"
MAX_BODY_BYTES = 2 * 1024 * 1024
_UPLOADS = re.compile(rf"{API}/accounts/[^/]+/uploads/")


def read_token(admin_token: str) -> str:
    """Returns the token that opens only `GET /api/v1/reading/`. It changes with the admin token."""
    return "read-" + hmac.digest(admin_token.encode(), b"reading", "sha256").hex()[:40]


async def read_body(scope: Scope, receive: Receive) -> bytes:
    declared = header(scope, b"content-length")
    size, chunks = 0, []
    while not (declared and int(declared) > MAX_BODY_BYTES) and size <= MAX_BODY_BYTES:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        chunks.append(message.get("body", b""))
        size += len(chunks[-1])
        if not message.get("more_body") and size <= MAX_BODY_BYTES:
            return b"".join(chunks)
    raise TooLarge("runtime.http.body_too_large", mib=MAX_BODY_BYTES // 2**20)


def header(scope: Scope, name: bytes) -> bytes:
    return next((value for key, value in scope["headers"] if key == name), b"")


def is_upload(scope: Scope) -> bool:
    """Returns whether the route takes a file as a stream, which the route itself bounds."""
    return bool(_UPLOADS.match(scope["path"]))


def problem(status: int, cause: Phrase, headers: Mapping[str, str] | None = None) -> Response:
    body = Problem(detail=str(cause), code=cause.code, arguments=cause.arguments)
    return Response(to_json(body), status, headers, "application/json")


def problem_for(error: WordedError) -> Response:
    statuses = {TooLarge: 413, NotFound: 404, Conflict: 409, BadInput: 400, Outage: 503}
    status = next(code for kind, code in statuses.items() if isinstance(error, kind))
    return problem(status, error.phrase)


class OnFirstUse:
    """An app that is built for its first request, so that no reply waits for it at start."""

    def __init__(self, build: Callable[[], ASGIApp]) -> None:
        self._build = build

    @cached_property
    def _app(self) -> ASGIApp:
        return self._build()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._app(scope, receive, send)


class AuthMiddleware:
    """The outermost app. Everything but the probes and the open routes needs a token."""

    def __init__(
        self,
        api: ASGIApp,
        *,
        admin_token: str,
        ready: Callable[[], Awaitable[None]],
        open_routes: Mapping[str, ASGIApp],
    ) -> None:
        self._api = api
        self._token = admin_token.encode()
        self._read_token = read_token(admin_token).encode()
        self._ready = ready
        self._open_routes = open_routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self._route(scope, receive, send)
        except (BadInput, Outage) as error:
            await problem_for(error)(scope, receive, send)
        except ClientDisconnect:
            pass

    async def _route(self, scope: Scope, receive: Receive, send: Send) -> None:
        path: str = scope["path"]
        if ".." in path.split("/"):
            raise BadInput("runtime.http.dots_in_address")
        for prefix, app in self._open_routes.items():
            if path.startswith(prefix):
                return await app(scope, receive, send)
        if path.startswith(f"{API}/") and self._has_token(scope):
            return await self._call_api(scope, receive, send)
        return await (await self._answer_without_token(path))(scope, receive, send)

    def _has_token(self, scope: Scope) -> bool:
        scheme, _, token = header(scope, b"authorization").partition(b" ")
        is_reading = scope["method"] == "GET" and scope["path"].startswith(API + READING)
        accepted = (self._token, self._read_token) if is_reading else (self._token,)
        is_known = any(hmac.compare_digest(token.strip(), each) for each in accepted)
        return scheme.lower() == b"bearer" and is_known

    async def _answer_without_token(self, path: str) -> Response:
        if path == "/metrics":
            return Response(await metrics_page(), media_type=CONTENT_TYPE_LATEST)
        if path == "/readyz":
            await self._ready()
        if path in ("/readyz", "/healthz"):
            return Response("ok\n", media_type="text/plain")
        if path.startswith(f"{API}/"):
            return problem(401, phrase("runtime.http.no_token"), {"WWW-Authenticate": "Bearer"})
        return problem(404, phrase("runtime.http.no_route", api=API))

    async def _call_api(self, scope: Scope, receive: Receive, send: Send) -> None:
        if "\x00" in scope["path"] or b"%00" in scope["query_string"]:
            raise BadInput("runtime.http.nul_in_address")
        if is_upload(scope):
            await self._api(scope, receive, send)
            return
        body = await read_body(scope, receive)
        pending: list[Message] = [
            {"type": "http.request", "body": to_json(parse_json(body)) if body else b""}
        ]

        async def receive_cleaned() -> Message:
            return pending.pop() if pending else await receive()

        # The body is JSON whatever it was called: `curl -d` calls it a form.
        headers = [pair for pair in scope["headers"] if not pair[0].startswith(b"content-")]
        headers.append((b"content-type", b"application/json"))
        await self._api({**scope, "headers": headers}, receive_cleaned, send)
