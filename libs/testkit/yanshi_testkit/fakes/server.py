"""A cheap HTTP server on loopback, which can also misbehave at the level of the socket."""

import asyncio
import json
import socket
import struct
from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from http import HTTPStatus
from typing import Any, Self, cast

import httptools

from yanshi_runtime.http.ports import LOOPBACK, free_port


@dataclass(slots=True)
class Request:
    method: str = ""
    path: str = ""
    query: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    """Names are in lower case."""
    body: bytes = b""

    def json(self) -> Any:
        return json.loads(self.body)


@dataclass(frozen=True, slots=True)
class Response:
    status: int = 200
    body: Any = b""
    """Bytes and text go out as they are, and anything else as JSON."""
    headers: dict[str, str] = field(default_factory=dict)
    cut_off: bool = False
    """The connection closes half-way through the body."""

    def encode(self) -> bytes:
        body = self.body
        if not isinstance(body, bytes | str):
            body = json.dumps(body, ensure_ascii=False)
        data = body.encode() if isinstance(body, str) else body
        headers = {"content-type": "application/json", "content-length": len(data)} | self.headers
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        status = f"HTTP/1.1 {self.status} {HTTPStatus(self.status).phrase}"
        return f"{status}\r\n{head}\r\n".encode() + data[: len(data) // 2 if self.cut_off else None]


class NoResponse(Enum):
    HANG = auto()
    """The connection stays open and silent."""
    RESET = auto()


Answer = Response | NoResponse
GATEWAY_PAGE = Response(
    200, "<html><body><h1>502 Bad Gateway</h1></body></html>", {"content-type": "text/html"}
)


class Server:
    """An HTTP server that listens inside `async with`. Subclasses write `handle`."""

    def __init__(self) -> None:
        self.port = free_port()
        self.url = f"http://{LOOPBACK}:{self.port}"
        self._listener: asyncio.Server | None = None
        self._connections: set[_Connection] = set()
        self._answering: set[asyncio.Future[Answer]] = set()

    def handle(self, request: Request) -> Answer | Awaitable[Answer]:
        raise NotImplementedError

    async def listen(self) -> None:
        self._listener = self._listener or await asyncio.get_running_loop().create_server(
            lambda: _Connection(self), LOOPBACK, self.port, backlog=2048
        )

    async def stop_listening(self) -> None:
        """Close every connection, and refuse new ones until `listen` is called again."""
        if self._listener:
            self._listener.close()
            self._listener = None
        for connection in list(self._connections):
            connection.transport.close()
        await asyncio.sleep(0)

    async def __aenter__(self) -> Self:
        await self.listen()
        return self

    async def __aexit__(self, *_: object) -> None:
        for task in self._answering:
            task.cancel()
        await self.stop_listening()


class _Connection(asyncio.Protocol):
    transport: asyncio.Transport

    def __init__(self, server: Server) -> None:
        self._server = server
        self._parser = httptools.HttpRequestParser(self)
        self._request = Request()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast("asyncio.Transport", transport)
        self._server._connections.add(self)

    def connection_lost(self, exc: Exception | None) -> None:
        self._server._connections.discard(self)

    def data_received(self, data: bytes) -> None:
        # A CONNECT or an upgrade is answered like any other request, and never switched to.
        with suppress(httptools.HttpParserUpgrade):
            self._parser.feed_data(data)

    def on_url(self, url: bytes) -> None:
        self._request.path += url.decode()

    def on_header(self, name: bytes, value: bytes) -> None:
        self._request.headers[name.decode().lower()] = value.decode("latin-1")

    def on_body(self, body: bytes) -> None:
        self._request.body += body

    def on_message_complete(self) -> None:
        request, self._request = self._request, Request()
        request.method = self._parser.get_method().decode()
        request.path, _, request.query = request.path.partition("?")
        answer = self._server.handle(request)
        if isinstance(answer, Answer):
            self._respond(answer)
        else:
            task = asyncio.ensure_future(answer)
            self._server._answering.add(task)
            task.add_done_callback(self._answered)

    def _answered(self, task: asyncio.Future[Answer]) -> None:
        self._server._answering.discard(task)
        if task.cancelled():
            return
        if task.exception():
            self.transport.abort()
        self._respond(task.result())

    def _respond(self, answer: Answer) -> None:
        if self.transport.is_closing():
            return
        if isinstance(answer, Response):
            self.transport.write(answer.encode())
            if answer.cut_off:
                self.transport.close()
        elif answer is NoResponse.RESET:
            # Lingering for no time makes the close a reset.
            self.transport.get_extra_info("socket").setsockopt(
                socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0)
            )
            self.transport.abort()
