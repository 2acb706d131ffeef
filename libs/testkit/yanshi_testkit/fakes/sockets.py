"""A fake endpoint that also takes websockets, on the same port as its HTTP."""

import asyncio
import json
from typing import cast

from websockets.frames import Frame, Opcode
from websockets.http11 import Request as Handshake
from websockets.protocol import State
from websockets.server import ServerProtocol

from yanshi_runtime.http.ports import LOOPBACK
from yanshi_testkit.fakes.endpoint import FakeEndpoint
from yanshi_testkit.fakes.server import _Connection


class Socket(asyncio.Protocol):
    """A connection, until its first bytes show that it is plain HTTP."""

    transport: asyncio.Transport

    def __init__(self, server: "SocketEndpoint") -> None:
        self._server = server
        self._protocol = ServerProtocol(max_size=None)
        self._is_websocket = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast("asyncio.Transport", transport)

    def connection_lost(self, exc: Exception | None) -> None:
        if self in self._server.sockets:
            self._server.sockets.remove(self)

    def data_received(self, data: bytes) -> None:
        self._is_websocket |= b"upgrade: websocket" in data[:1000].lower()
        if not self._is_websocket:
            http = _Connection(self._server)
            self.transport.set_protocol(http)
            http.connection_made(self.transport)
            http.data_received(data)
            return
        self._protocol.receive_data(data)
        for event in self._protocol.events_received():
            if isinstance(event, Handshake):
                self._shake_hands(event)
            elif isinstance(event, Frame) and event.opcode is Opcode.TEXT:
                self._server.heard(self, json.loads(bytes(event.data)))
            elif isinstance(event, Frame) and event.opcode is Opcode.BINARY:
                self._server.heard_bytes(self, bytes(event.data))
        self._flush()

    def send(self, frame: object) -> None:
        if self.transport.is_closing() or self._protocol.state is not State.OPEN:
            return
        if isinstance(frame, bytes):
            self._protocol.send_binary(frame)
        else:
            text = frame if isinstance(frame, str) else json.dumps(frame, ensure_ascii=False)
            self._protocol.send_text(text.encode())
        self._flush()

    def close(self) -> None:
        self._protocol.send_close()
        self._flush()

    def _shake_hands(self, request: Handshake) -> None:
        if self._server.admits(request):
            self._protocol.send_response(self._protocol.accept(request))
            self._server.greet(self, request)
        else:
            self._protocol.send_response(self._protocol.reject(401, "Unauthorized"))

    def _flush(self) -> None:
        for data in self._protocol.data_to_send():
            if data:
                self.transport.write(data)
            else:
                self.transport.close()


class SocketEndpoint(FakeEndpoint):
    def __init__(self) -> None:
        super().__init__()
        self.sockets: list[Socket] = []

    def admits(self, request: Handshake) -> bool:
        raise NotImplementedError

    def greet(self, socket: Socket, request: Handshake) -> None:
        self.sockets.append(socket)

    def heard(self, socket: Socket, frame: dict[str, object]) -> None:
        self.complain("a frame came on a socket that takes none")

    def heard_bytes(self, socket: Socket, data: bytes) -> None:
        self.complain("a binary frame came on a socket that takes none")

    def push(self, frame: object) -> None:
        for socket in self.sockets:
            socket.send(frame)

    async def listen(self) -> None:
        self._listener = self._listener or await asyncio.get_running_loop().create_server(
            lambda: Socket(self), LOOPBACK, self.port
        )

    async def stop_listening(self) -> None:
        while self.sockets:
            self.sockets.pop().transport.abort()
        await super().stop_listening()
