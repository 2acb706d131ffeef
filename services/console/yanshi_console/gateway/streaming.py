"""Calls to an app in this process that stream both ways. httpx2's own transport holds it all."""

import asyncio
from collections.abc import AsyncIterator

import httpx2
from starlette.types import ASGIApp, Message


class StreamingTransport(httpx2.AsyncBaseTransport):
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        call = _Call(self._app, request)
        try:
            start = await call.next()
        except BaseException:
            await call.aclose()
            raise
        return httpx2.Response(start["status"], headers=start["headers"], stream=call)


class _Call(httpx2.AsyncByteStream):
    def __init__(self, app: ASGIApp, request: httpx2.Request) -> None:
        assert isinstance(request.stream, httpx2.AsyncByteStream)
        self._chunks: AsyncIterator[bytes] | None = aiter(request.stream)
        self._answer = asyncio.Queue[Message | None]()
        scope = {
            "type": "http",
            "method": request.method,
            "scheme": "http",
            "path": request.url.path,
            "raw_path": request.url.raw_path.partition(b"?")[0],
            "query_string": request.url.query,
            "headers": [(name.lower(), value) for name, value in request.headers.raw],
        }
        self._task = asyncio.ensure_future(app(scope, self._receive, self._answer.put))
        self._task.add_done_callback(lambda _: self._answer.put_nowait(None))

    async def _receive(self) -> Message:
        if self._chunks is None:
            # Its caller goes away by cancelling it.
            await asyncio.Future()
        assert self._chunks is not None
        if (chunk := await anext(self._chunks, None)) is None:
            self._chunks = None
        return {"type": "http.request", "body": chunk or b"", "more_body": chunk is not None}

    async def next(self) -> Message:
        if (message := await self._answer.get()) is None:
            self._task.result()
            raise httpx2.ReadError("The answer was cut off.")
        return message

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while (message := await self.next()).get("more_body"):
            yield message["body"]
        yield message["body"]
        # What it does after its last byte, such as recording the change, is let finish.
        await self._task

    async def aclose(self) -> None:
        self._task.cancel()
