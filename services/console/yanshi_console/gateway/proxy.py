"""Passes each call on to the service that owns it."""

import re
from collections.abc import AsyncIterator

import httpx2
from pydantic_core import to_json
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from yanshi_console.gateway.upstreams import Upstreams, name_of
from yanshi_contracts.common.base import Service
from yanshi_contracts.common.words import phrase
from yanshi_runtime.http.auth import API, header, is_upload, read_body

_PASSED_BACK = ("allow", "content-type", "content-disposition", "x-content-type-options")
_LONG = re.compile(f"{API}/accounts/[^/]+/(uploads/|report$|distil/|blind-test|trials/)")
# Undoing, moving or correcting a large import takes minutes.
_CHANGING_IMPORTS = re.compile(f"{API}/accounts/[^/]+/(imports|chats/[^/]+/(imports$|names/))")


async def forward(
    upstreams: Upstreams, owner: Service | None, scope: Scope, receive: Receive, send: Send
) -> None:
    """Forwards a call to `owner`, or with none given, to the service that owns its path."""
    owner = owner or await upstreams.owner_of(scope["method"], scope["path"])
    url = (scope["raw_path"] + b"?" + scope["query_string"]).decode("latin-1")
    if scope["method"] == "POST" and _LONG.match(scope["path"]):
        return await _forward_stream(upstreams, owner, url, Request(scope, receive), send)
    body = await read_body(scope, receive)
    # The caller's own credentials, so that no path through here can borrow the console's.
    given = header(scope, b"authorization").strip()
    patience = {"timeout_s": 900} if _CHANGING_IMPORTS.match(scope["path"]) else {}
    answer = await upstreams.call(
        owner, scope["method"], url, body, authorization=given, **patience
    )
    headers = {name: answer.headers[name] for name in _PASSED_BACK if name in answer.headers}
    return await Response(answer.content, answer.status_code, headers)(scope, receive, send)


async def _forward_stream(
    upstreams: Upstreams, owner: Service, url: str, request: Request, send: Send
) -> None:
    scope, receive = request.scope, request.receive
    body = request.stream() if is_upload(scope) else await read_body(scope, receive)
    names = [b"authorization"]
    if is_upload(scope):
        names += [b"content-type", b"content-length"]
    given = {name: value for name in names if (value := header(scope, name).strip())}
    async with upstreams.stream(owner, url, body, given) as answer:
        headers = {name: answer.headers[name] for name in _PASSED_BACK if name in answer.headers}
        headers["x-accel-buffering"] = "no"
        chunks = _to_the_end(owner, answer)
        await StreamingResponse(chunks, answer.status_code, headers)(scope, receive, send)


async def _to_the_end(owner: Service, answer: httpx2.Response) -> AsyncIterator[bytes]:
    try:
        async for chunk in answer.aiter_bytes():
            yield chunk
    except httpx2.HTTPError:
        error = str(phrase("console.gateway.stopped", service=name_of(owner)))
        yield to_json({"error": error}) + b"\n"
