"""The long connection: pings, and events that are acknowledged once they are on disk."""

import asyncio
import contextlib
import json
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from urllib.parse import parse_qs, urlsplit

from websockets.asyncio.client import ClientConnection

from yanshi_channels.driving.base import FAILURES, FrameSink, log_failure
from yanshi_channels.driving.websocket import open_socket
from yanshi_channels.lark.contents import Json
from yanshi_channels.lark.driver import frames
from yanshi_channels.lark.driver.frames import Frame, PartJoiner
from yanshi_runtime.service.tasks import cancel_all

_USUAL_PING_S, _LEAST_PING_S = 120, 1
_MAX_WAITING_EVENTS = 100


@dataclass(frozen=True)
class Handling:
    """What becomes of one event."""

    for_ingest: str | None = None
    answer: Json | None = None
    """What goes back in its acknowledgement."""
    is_refused: bool = False
    """Lark is to deliver it again later."""


Handler = Callable[[Sequence[bytes]], Awaitable[Sequence[Handling]]]


@dataclass(frozen=True)
class _Event:
    payload: bytes
    last_frame: Frame
    came_at: float


class Connection:
    """Takes all the events that wait in one write, since Lark allows each only 3 s."""

    def __init__(self, address: Json, sink: FrameSink, handle: Handler) -> None:
        self._url: str = address["URL"]
        self._sink = sink
        self._handle = handle
        self._events = asyncio.Queue[_Event](_MAX_WAITING_EVENTS)
        self._parts = PartJoiner()
        self._ping_every_s = _ping_interval(address.get("ClientConfig") or {})

    async def run(self, on_open: Callable[[], Awaitable[None]]) -> None:
        """Runs until the connection fails, and raises then."""
        [service] = parse_qs(urlsplit(self._url).query)["service_id"]
        async with open_socket(self._url) as socket:
            await on_open()
            jobs = (self._read(socket), self._store(socket), self._ping(socket, int(service)))
            tasks = [asyncio.create_task(job) for job in jobs]
            try:
                ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                ended.pop().result()
            finally:
                await cancel_all(tasks)

    async def _read(self, socket: ClientConnection) -> None:
        while True:
            data = await socket.recv(decode=False)
            try:
                await self._take(Frame.decode(data))
            except FAILURES as error:
                log_failure("frame.unread", error)

    async def _take(self, frame: Frame) -> None:
        if frame.fields[frames.METHOD] == frames.DATA:
            if (payload := self._parts.add(frame)) is not None:
                await self._events.put(_Event(payload, frame, time.monotonic()))
        elif frame.headers["type"] == "pong":
            with contextlib.suppress(*FAILURES):
                self._ping_every_s = _ping_interval(json.loads(frame.payload))

    async def _store(self, socket: ClientConnection) -> None:
        while True:
            events = [await self._events.get()]
            while not self._events.empty():
                events.append(self._events.get_nowait())
            handled = await self._handle([event.payload for event in events])
            await self._sink.hand_over([each.for_ingest for each in handled if each.for_ingest])
            for event, handling in zip(events, handled, strict=True):
                await socket.send(_reply_to(event, handling).encode())

    async def _ping(self, socket: ClientConnection, service: int) -> None:
        while True:
            await socket.send(frames.ping(service).encode())
            await asyncio.sleep(self._ping_every_s)


def _reply_to(event: _Event, handling: Handling) -> Frame:
    if handling.is_refused:
        return frames.refusal(event.last_frame)
    took_ms = round(1000 * (time.monotonic() - event.came_at))
    return frames.acknowledgement(event.last_frame, took_ms, handling.answer)


def _ping_interval(config: Json) -> float:
    return max(float(config.get("PingInterval") or _USUAL_PING_S), _LEAST_PING_S)
