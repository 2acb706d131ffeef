"""What HTTP itself proves about a call, whichever endpoint is behind it."""

import asyncio
from collections.abc import Awaitable
from typing import Any

import httpx2

from yanshi_channels.driving.base import EndpointError, Unreachable
from yanshi_channels.driving.result import AccountSignal, NotSent, Unknown
from yanshi_contracts.common.words import phrase
from yanshi_runtime.errors import BadInput
from yanshi_runtime.text.incoming import parse_json

Answer = dict[str, Any] | NotSent | Unknown

UNREACHABLE = NotSent(phrase("channels.driving.unreachable"), worth_waiting=True)
NOT_LOGGED_IN = NotSent(
    phrase("channels.driving.not_logged_in"), worth_waiting=True, signal=AccountSignal.LOGGED_OUT
)

_TOO_MANY_REQUESTS = 429
_BAD_TOKEN = {401, 403}
_REFUSALS = {400, 404, 405, 413, _TOO_MANY_REQUESTS, *_BAD_TOKEN}


async def exchange_once(
    client: httpx2.AsyncClient, url: str, method: str = "POST", **options: Any
) -> httpx2.Response | NotSent | Unknown:
    """Returns the response whatever its status, or what the connection's failure proves."""
    try:
        return await client.request(method, url, **options)
    except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout, httpx2.ProxyError):
        return UNREACHABLE
    except httpx2.HTTPError as error:
        return Unknown(phrase("channels.driving.broke", kind=type(error).__name__))


async def request_once(
    client: httpx2.AsyncClient, url: str, body: dict[str, Any] | None, **options: Any
) -> Answer:
    """Returns the endpoint's JSON, or what is proved without any. No body makes a GET."""
    response = await exchange_once(
        client, url, "GET" if body is None else "POST", json=body, **options
    )
    if not isinstance(response, httpx2.Response):
        return response
    status = response.status_code
    if status in _REFUSALS:
        signal = AccountSignal.OFFLINE if status in _BAD_TOKEN else None
        return NotSent(
            phrase("channels.driving.status", status=status),
            worth_waiting=status == _TOO_MANY_REQUESTS,
            signal=signal,
        )
    if not response.is_success:
        return Unknown(phrase("channels.driving.status", status=status))
    return json_in(response)


def json_in(response: httpx2.Response) -> dict[str, Any] | Unknown:
    """Returns the JSON object in a response's body. Any other body proves nothing."""
    try:
        answer = parse_json(response.content)
    except BadInput:
        answer = None
    return answer if isinstance(answer, dict) else Unknown(phrase("channels.driving.not_json"))


async def require_answer(request: Awaitable[Answer], *, timeout_s: float = 60) -> dict[str, Any]:
    """Returns the JSON answer to a call other than a send, and raises on any doubt."""
    try:
        async with asyncio.timeout(timeout_s):
            answer = await request
    except TimeoutError:
        raise Unreachable("channels.driving.no_answer", seconds=timeout_s) from None
    if isinstance(answer, dict):
        return answer
    raise (Unreachable if answer is UNREACHABLE else EndpointError)(answer.reason)
