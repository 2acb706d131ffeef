"""What HTTP itself proves about a call, whichever endpoint is behind it."""

import asyncio
from collections.abc import Awaitable
from typing import Any

import httpx2

from yanshi_channels.driving.base import EndpointError, Unreachable
from yanshi_channels.driving.result import NotSent, Sign, Unknown
from yanshi_runtime.errors import BadInput
from yanshi_runtime.text.incoming import parse_json

Answer = dict[str, Any] | NotSent | Unknown

UNREACHABLE = NotSent("the endpoint could not be reached", worth_waiting=True)
NOT_LOGGED_IN = NotSent("the account is not logged in", worth_waiting=True, sign=Sign.LOGGED_OUT)

_TOO_MANY_REQUESTS = 429
_BAD_TOKEN = {401, 403}
_REFUSALS = {400, 404, 405, 413, _TOO_MANY_REQUESTS, *_BAD_TOKEN}


async def request_once(
    client: httpx2.AsyncClient, url: str, body: dict[str, Any] | None, **options: Any
) -> Answer:
    """The endpoint's JSON answer, or what can be said without one. With no body, it is a GET."""
    try:
        response = await client.request(
            "GET" if body is None else "POST", url, json=body, **options
        )
    except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout, httpx2.ProxyError):
        return UNREACHABLE
    except httpx2.HTTPError as error:
        return Unknown(f"the connection broke after the request began ({type(error).__name__})")
    status = response.status_code
    if status in _REFUSALS:
        sign = Sign.OFFLINE if status in _BAD_TOKEN else None
        return NotSent(f"HTTP {status}", worth_waiting=status == _TOO_MANY_REQUESTS, sign=sign)
    if not response.is_success:
        return Unknown(f"HTTP {status}")
    try:
        answer = parse_json(response.content)
    except BadInput:
        answer = None
    return answer if isinstance(answer, dict) else Unknown("the answer was not a JSON object")


async def answered(request: Awaitable[Answer], *, timeout_s: float = 60) -> dict[str, Any]:
    """For any call but a send: there, a doubt is as bad as a failure."""
    try:
        async with asyncio.timeout(timeout_s):
            answer = await request
    except TimeoutError:
        raise Unreachable(f"the endpoint gave no answer within {timeout_s:g} s") from None
    if isinstance(answer, dict):
        return answer
    raise (Unreachable if answer is UNREACHABLE else EndpointError)(answer.reason)
