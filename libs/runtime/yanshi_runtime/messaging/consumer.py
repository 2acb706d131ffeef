"""A durable consumer: it handles whatever is waiting as one batch, commits, then acknowledges."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable, Iterable
from datetime import datetime
from functools import cached_property
from typing import Generic, TypeVar

import nats.errors
from nats.aio.msg import Msg
from prometheus_client import Counter, Histogram
from pydantic import TypeAdapter
from pydantic_core import from_json

from yanshi_contracts.common.base import Event, Service
from yanshi_runtime.database.transaction import dump_json
from yanshi_runtime.errors import Outage
from yanshi_runtime.messaging.bus import consumer_name
from yanshi_runtime.messaging.set_aside import FailedEvents
from yanshi_runtime.telemetry.logs import Log
from yanshi_runtime.text.incoming import clean

EventT = TypeVar("EventT", bound=Event)

_MAX_BATCH_BYTES = 256 * 1024
_RETRY_AFTER_S = 0.5
# In a flood, larger batches write each index page once for many events. A trickle never waits.
_GATHER_ABOVE_BYTES = 16 * 1024
_GATHER_S_FOR_A_FULL_BATCH = 0.25
_LONGEST_BACK_OFF_S = 60

log = Log("yanshi.consumer")
handled = Counter("yanshi_events_handled", "Events handled, repeats included.", ["consumer"])
lag = Histogram(
    "yanshi_event_lag_seconds",
    "From NATS storing the first event of a batch until its consumer had committed it.",
    ["consumer"],
    buckets=(0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 300),
)


class Consumer(Generic[EventT]):
    def __init__(
        self,
        service: Service,
        kind: type[EventT],
        handle: Callable[[list[EventT]], Awaitable[None]],
        failed: FailedEvents,
        *,
        linger_s: float,
        gathers_floods: bool,
        synced: Callable[[], Awaitable[None]],
    ) -> None:
        """A batch is acknowledged once `synced` has returned, which says that it is on disk."""
        self._name = consumer_name(service, kind)
        self._kind = kind
        self._handle = handle
        self._failed = failed
        self._linger_s = linger_s
        self._gathers_floods = gathers_floods
        self._synced = synced
        self._inbox: dict[tuple[int, datetime], Msg] = {}
        self._arrived = asyncio.Event()
        self._handled = handled.labels(self._name)
        self._lag = lag.labels(self._name)

    @cached_property
    def _parser(self) -> TypeAdapter[list[EventT]]:
        return TypeAdapter(list[self._kind])  # type: ignore[name-defined]

    async def receive(self, message: Msg) -> None:
        # Keyed so that redeliveries cannot pile up while the handler is stuck.
        self._inbox[_identity(message)] = message
        self._arrived.set()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as acknowledgements:
            while True:
                await self._arrived.wait()
                if self._linger_s:
                    await asyncio.sleep(self._linger_s)
                while self._inbox:
                    batch = self._take_batch()
                    unhandled = await self._settle(batch)
                    acknowledgements.create_task(self._acknowledge(batch, unhandled))
                    if self._gathers_floods:
                        await self._let_a_flood_gather(batch)
                self._arrived.clear()

    async def _let_a_flood_gather(self, handled: list[Msg]) -> None:
        size = _size(handled)
        if size > _GATHER_ABOVE_BYTES and _size(self._inbox.values()) < _MAX_BATCH_BYTES:
            await asyncio.sleep(_GATHER_S_FOR_A_FULL_BATCH * min(1, size / _MAX_BATCH_BYTES))

    def _take_batch(self) -> list[Msg]:
        batch: list[Msg] = []
        size = 0
        while self._inbox and size < _MAX_BATCH_BYTES:
            batch.append(self._inbox.pop(next(iter(self._inbox))))
            size += len(batch[-1].data)
        return batch

    async def _settle(self, batch: list[Msg]) -> list[Msg]:
        """Handles the batch through any outage. Returns the messages in which an event failed."""
        reported = False
        while True:
            try:
                unhandled = await self._handle_batch(batch)
                break
            except Outage as error:
                if not reported:
                    log.warning("consumer.waiting", consumer=self._name, error=str(error))
                reported = True
                await asyncio.sleep(_RETRY_AFTER_S)
        self._lag.observe(max(0, time.time() - batch[0].metadata.timestamp.timestamp()))
        # A slow batch has been delivered again meanwhile.
        for message in batch:
            self._inbox.pop(_identity(message), None)
        return unhandled

    async def _acknowledge(self, batch: list[Msg], unhandled: list[Msg]) -> None:
        # A lost acknowledgement means a second delivery, which changes nothing.
        with contextlib.suppress(Outage, nats.errors.Error):
            await self._synced()
            for message in batch:
                if self._failed.never_set_aside and message in unhandled:
                    await message.nak(delay=_back_off_s(message.metadata.num_delivered))
                else:
                    await message.ack()

    async def _handle_batch(self, batch: list[Msg]) -> list[Msg]:
        """Handle the batch, and return the messages in which some event failed."""
        try:
            events = [
                each for message in batch for each in self._parser.validate_json(message.data)
            ]
            await self._handle(events)
        except Outage:
            raise
        except Exception:
            return [message for message in batch if not await self._handle_singly(message)]
        self._handled.inc(len(events))
        if self._failed.never_set_aside:
            await self._failed.clear([each for message in batch for each in _split(message.data)])
        return []

    async def _handle_singly(self, message: Msg) -> bool:
        """Handle the message's events one by one, and return whether all succeeded."""
        all_handled = True
        for payload in _split(message.data):
            try:
                await self._handle([self._kind.model_validate_json(payload)])
            except Outage:
                raise
            except Exception as error:
                await self._failed.record(payload, error)
                all_handled = False
            else:
                self._handled.inc()
                await self._failed.clear([payload])
        return all_handled


def _size(messages: Iterable[Msg]) -> int:
    return sum(len(message.data) for message in messages)


def _identity(message: Msg) -> tuple[int, datetime]:
    # A coarse clock repeats a time, and a stream that was made anew repeats a sequence.
    return message.metadata.sequence.stream, message.metadata.timestamp


def _back_off_s(deliveries: int) -> float:
    return min(_RETRY_AFTER_S * deliveries**2, _LONGEST_BACK_OFF_S)


def _split(data: bytes) -> list[str]:
    try:
        value = from_json(data)
    except ValueError:
        return [clean(data.decode(errors="replace"))]
    return [dump_json(each) for each in (value if isinstance(value, list) else [value])]
