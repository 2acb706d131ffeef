"""Ends a request whose body comes too slowly, so that it cannot hold a connection for ever."""

import asyncio
import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from yanshi_runtime.errors import BadInput

_FIRST_WAIT_S = 60.0
_SLOWEST_BYTES_A_SECOND = 8 * 1024


class BodyDeadline:
    """Limits the wait for a body. Each byte earns more time, so a large upload has enough."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        left_s, is_whole = _FIRST_WAIT_S, False

        async def receive_in_time() -> Message:
            nonlocal left_s, is_whole
            if is_whole:
                return await receive()
            started = time.monotonic()
            try:
                async with asyncio.timeout(left_s):
                    message = await receive()
            except TimeoutError:
                raise BadInput("runtime.http.slow_body") from None
            earned_s = len(message.get("body", b"")) / _SLOWEST_BYTES_A_SECOND
            left_s = min(_FIRST_WAIT_S, left_s + earned_s - (time.monotonic() - started))
            is_whole = not message.get("more_body")
            return message

        await self._app(scope, receive_in_time, send)
