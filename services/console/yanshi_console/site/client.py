"""The public API, which is all that a page may read or write."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from functools import cache
from typing import Any, TypeVar
from urllib.parse import quote

import httpx2
from pydantic import BaseModel, TypeAdapter
from pydantic_core import to_json
from starlette.requests import Request
from starlette.types import ASGIApp

from yanshi_console.gateway.hang_detection import is_for_a_page
from yanshi_console.gateway.streaming import StreamingTransport
from yanshi_console.gateway.upstreams import cause_of
from yanshi_contracts.common.base import Page
from yanshi_contracts.ingest.long_tasks import Step
from yanshi_runtime.errors import BadInput, NotFound, Outage
from yanshi_runtime.http.auth import API

T = TypeVar("T")

_READ_TIMEOUT_S = 10


def path(*segments: object) -> str:
    """Joins segments into a path, escaped so that no id can lead to another address."""
    parts = (quote(str(segment), safe="") for segment in segments)
    return "".join(f"/{part if part.strip('.') else '%2E' * len(part)}" for part in parts)


class Api:
    """Calls addresses below `/api/v1`. A refusal raises `BadInput`, and a dead service `Outage`."""

    def __init__(self, app: ASGIApp, admin_token: str) -> None:
        self._http = httpx2.AsyncClient(
            transport=httpx2.ASGITransport(app),
            base_url=f"http://console{API}",
            headers={b"Authorization": f"Bearer {admin_token}".encode()},
        )
        self._streaming = httpx2.AsyncClient(
            transport=StreamingTransport(app),
            base_url=self._http.base_url,
            headers=self._http.headers,
        )

    async def get(self, address: str, kind: type[T], /, **query: Any) -> T:
        reading = is_for_a_page.set(True)
        try:
            async with asyncio.timeout(_READ_TIMEOUT_S):
                return parsed(await self.call("GET", address, **query), kind)
        except TimeoutError:
            raise Outage("console.site.no_answer", n=_READ_TIMEOUT_S) from None
        finally:
            is_for_a_page.reset(reading)

    async def page(self, address: str, item: type[T], /, **query: Any) -> Page[T]:
        return await self.get(address, Page[item], **query)  # type: ignore[valid-type]

    async def items(self, address: str, item: type[T], /, **query: Any) -> list[T]:
        """Returns the items of the first page."""
        return (await self.page(address, item, **query)).items

    async def call(
        self, method: str, address: str, body: object = None, /, **query: Any
    ) -> httpx2.Response:
        """Makes a call, leaving out empty query values and the fields that a model never set."""
        if method != "GET" and ("%2F" in address or "%2E" in address):
            # A server decodes a slash before it picks the route, and a browser drops the dots.
            raise BadInput("console.site.slash_in_name")
        if isinstance(body, BaseModel):
            body = body.model_dump(mode="json", exclude_unset=True)
        try:
            answer = await self._http.request(
                method,
                address,
                content=b"" if body is None else to_json(body),
                params={name: value for name, value in query.items() if value not in (None, "")},
            )
        except httpx2.InvalidURL:
            raise BadInput("console.gateway.bad_address") from None
        if answer.is_success:
            return answer
        raise _failure(answer)

    async def upload(self, address: str, body: Request, kind: type[T], /, **query: Any) -> T:
        """Passes a script's upload on as it comes, and returns the answer."""
        content, headers = _upload_in(body)
        answer = await self._streaming.post(address, content=content, headers=headers, params=query)
        if not answer.is_success:
            raise _failure(answer)
        return parsed(answer, kind)

    async def steps(
        self, address: str, body: object, result: type[T], query: dict[str, Any] | None = None
    ) -> AsyncGenerator[Step[T]]:
        """Yields the steps of long work. A `Request` as the body is an upload, sent as it comes."""
        content: bytes | AsyncIterator[bytes]
        if isinstance(body, Request):
            content, headers = _upload_in(body)
        else:
            content, headers = to_json(body), []
        params = {name: value for name, value in (query or {}).items() if value is not None}
        async with self._streaming.stream(
            "POST", address, content=content, headers=headers, params=params
        ) as answer:
            if not answer.is_success:
                await answer.aread()
                raise _failure(answer)
            # Not `aiter_lines`, which also breaks at separators that chat text may hold.
            rest = b""
            async for chunk in answer.aiter_bytes():
                *lines, rest = (rest + chunk).split(b"\n")
                for line in lines:
                    yield Step[result].model_validate_json(line)  # type: ignore[valid-type]


def _upload_in(request: Request) -> tuple[AsyncIterator[bytes], list[tuple[bytes, bytes]]]:
    """Returns a request's body as a stream, and the headers that describe the body."""
    if "x-csrf-token" not in request.headers and "authorization" not in request.headers:
        # A plain form was sent, whose body has been read for its CSRF token.
        raise BadInput("console.site.needs_script")
    headers = [pair for pair in request.headers.raw if pair[0].startswith(b"content-")]
    return request.stream(), headers


def _failure(answer: httpx2.Response) -> Exception:
    cause = cause_of(answer)
    if answer.is_server_error or answer.status_code == httpx2.codes.UNAUTHORIZED:
        return Outage(cause)
    if answer.status_code == httpx2.codes.NOT_FOUND:
        return NotFound(cause)
    return BadInput(cause)


def parsed(answer: httpx2.Response, kind: type[T]) -> T:
    value: T = _adapter(kind).validate_json(answer.content)  # type: ignore[arg-type]
    return value


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
