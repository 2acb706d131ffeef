"""The connection to NATS. It comes back by itself, and declares the stream each time."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, TypeVar, cast

import nats.errors
from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.js import JetStreamContext, api
from nats.js.errors import APIError, NotFoundError

from yanshi_contracts.common.base import AnswerT, Contract, Event, Request, Service
from yanshi_contracts.common.registry import events
from yanshi_runtime.database.base import LEASE
from yanshi_runtime.errors import Outage, SetupError
from yanshi_runtime.service.tasks import detach
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.telemetry.logs import Log

STREAM = "YANSHI"
MAX_AGE = timedelta(minutes=10)
"""The stream drops older events. The journal publishes them again long before."""
MAX_UNACKNOWLEDGED = 512
_NATS_ERRORS = (nats.errors.Error, OSError)

RequestT = TypeVar("RequestT", bound=Request[Any])
log = Log("yanshi.bus")


def consumer_name(service: Service, kind: type[Event]) -> str:
    return f"{service}-{kind.subject.removeprefix('yanshi.event.').replace('.', '-')}"


@dataclass(frozen=True, eq=False)
class NatsConnection:
    """One connection. A stream sequence means nothing outside the session that was given it."""

    client: Client
    jetstream: JetStreamContext
    consumers_created: dict[str, datetime]


class Bus:
    """Publishes, subscribes, asks and answers. Every call raises `Outage` while NATS is down."""

    def __init__(self, settings: Settings) -> None:
        if settings.nats_url is None:
            raise SetupError("runtime.messaging.no_nats_url")
        url = settings.nats_url.get_secret_value()
        self._servers = [server.strip() for server in url.split(",")]
        self._stream = api.StreamConfig(
            name=STREAM,
            subjects=["yanshi.event.>"],
            retention=api.RetentionPolicy.INTEREST,
            storage=api.StorageType(settings.nats_storage),
            num_replicas=settings.nats_replicas,
            max_age=MAX_AGE.total_seconds(),
        )
        self._subscriptions: dict[str, Callable[[Msg], Awaitable[None]]] = {}
        self._found = asyncio.Event()
        self._lost = asyncio.Event()
        self.session: NatsConnection | None = None
        self.on_connect: list[Callable[[], None]] = []

    def subscribe(
        self, service: Service, kind: type[Event], receive: Callable[[Msg], Awaitable[None]]
    ) -> None:
        self._subscriptions[f"yanshi.deliver.{consumer_name(service, kind)}"] = receive

    def answer(
        self, kind: type[RequestT], handler: Callable[[RequestT], Awaitable[Contract]]
    ) -> None:
        async def respond(message: Msg) -> None:
            # The asker treats no answer as an outage.
            try:
                answer = await handler(kind.model_validate_json(message.data))
                await message.respond(answer.model_dump_json().encode())
            except (Outage, nats.errors.Error):
                pass
            except Exception as error:
                log.bug("request.failed", error, subject=kind.subject)

        async def receive(message: Msg) -> None:
            detach(respond(message))

        self._subscriptions[kind.subject] = receive

    async def ask(self, request: Request[AnswerT], *, timeout_s: float = 2) -> AnswerT:
        if self.session is None:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._found.wait(), timeout_s)
        client = self.connected().client
        with _outages(request.subject):
            question = request.model_dump_json().encode()
            answer = await client.request(request.subject, question, timeout=timeout_s)
        return cast(AnswerT, request.answer.model_validate_json(answer.data))

    async def publish(
        self, session: NatsConnection, subject: str, payload: bytes, *, key: str | None = None
    ) -> int:
        """Returns the stream sequence. With a `key`, a copy that the stream still holds is used."""
        jetstream = session.jetstream
        try:
            with _outages(subject):
                if key is not None:
                    headers = {api.Header.MSG_ID.value: f"{subject}/{key}"}
                    stored = await jetstream.publish(subject, payload, headers=headers)
                    if not stored.duplicate or await _holds(jetstream, stored.seq, payload):
                        return stored.seq
                return (await jetstream.publish(subject, payload)).seq
        except Outage:
            self._drop(session)
            raise

    async def floors(self, session: NatsConnection, kind: type[Event]) -> list[int]:
        """For each consumer of this event, the stream sequence up to which it has handled all."""
        floors = []
        for service in kind.consumers:
            name = consumer_name(service, kind)
            info = await _consumer_info(session.jetstream, name)
            # A consumer that was made anew starts above events that it never saw.
            if info is None or info.created != session.consumers_created[name]:
                self._drop(session)
                raise Outage("runtime.messaging.consumer_lost", name=name)
            floors.append(_floor(info))
        return floors

    async def catch_up(self, service: Service, kind: type[Event]) -> None:
        """Wait until the service has handled every such event that the stream holds now."""
        jetstream = self.connected().jetstream
        with _outages("JetStream"):
            try:
                last = await jetstream.get_last_msg(STREAM, kind.subject)
            except NotFoundError:
                return
        while info := await _consumer_info(jetstream, consumer_name(service, kind)):
            is_idle = not (info.num_pending or info.num_ack_pending)
            if is_idle or _floor(info) >= (last.seq or 0):
                return
            await asyncio.sleep(0.02)

    def connected(self) -> NatsConnection:
        if self.session is None or self.session.client.is_closed:
            raise Outage("runtime.messaging.not_connected")
        return self.session

    async def run(self) -> None:
        reported = False
        while True:
            client = Client()
            try:
                await self._connect(client)
                reported = False
                self._found.set()
                for callback in self.on_connect:
                    callback()
                # The client can close without calling back, when it has data left to write.
                while not (self._lost.is_set() or client.is_closed):
                    with contextlib.suppress(TimeoutError):
                        async with asyncio.timeout(1):
                            await self._lost.wait()
            except (Outage, ValueError, *_NATS_ERRORS) as error:
                if not reported:
                    cause = str(error) if isinstance(error, Outage) else type(error).__name__
                    log.warning("nats.unreachable", error=cause)
                reported = True
            finally:
                self.session = None
                self._found.clear()
                with contextlib.suppress(Exception):
                    await asyncio.wait_for(client.close(), 1)
            await asyncio.sleep(0.2)

    async def wipe(self) -> None:
        """Throw the stream away, with all that it holds."""
        client = Client()
        try:
            await client.connect(self._servers, allow_reconnect=False, error_cb=_ignore)
        except _NATS_ERRORS as error:
            raise Outage("runtime.messaging.unreachable", kind=type(error).__name__) from None
        with _outages("JetStream"), contextlib.suppress(NotFoundError):
            await client.jetstream().delete_stream(STREAM)
        await client.close()

    def _drop(self, session: NatsConnection) -> None:
        if self.session is session:
            self.session = None
            self._lost.set()

    async def _connect(self, client: Client) -> None:
        lost = self._lost = asyncio.Event()

        async def closed() -> None:
            lost.set()

        # The client's own reconnect would hide from the journal that the server may be a new one.
        await client.connect(
            self._servers,
            allow_reconnect=False,
            max_reconnect_attempts=1,
            reconnect_time_wait=0,
            ping_interval=5,
            error_cb=_ignore,
            closed_cb=closed,
        )
        for subject, receive in self._subscriptions.items():
            await client.subscribe(subject, queue="replicas", cb=receive)
        jetstream = client.jetstream()
        with _outages("JetStream"):
            self.session = NatsConnection(client, jetstream, await self._declare(jetstream))

    async def _declare(self, jetstream: JetStreamContext) -> dict[str, datetime]:
        """Declare the stream and all consumers, and return when each consumer was created.

        Every process declares every consumer, since the stream drops what nobody waits for.
        """
        try:
            await jetstream.stream_info(STREAM)
        except NotFoundError:
            await jetstream.add_stream(self._stream)
        created = {}
        for kind in events():
            for service in kind.consumers:
                name = consumer_name(service, kind)
                info = await _consumer_info(jetstream, name)
                if info is None:
                    info = await jetstream.add_consumer(STREAM, _consumer_config(name, kind))
                created[name] = info.created
        return created


def _consumer_config(name: str, kind: type[Event]) -> api.ConsumerConfig:
    return api.ConsumerConfig(
        durable_name=name,
        filter_subject=kind.subject,
        deliver_subject=f"yanshi.deliver.{name}",
        deliver_group="replicas",
        ack_policy=api.AckPolicy.EXPLICIT,
        ack_wait=LEASE.total_seconds(),
        max_ack_pending=MAX_UNACKNOWLEDGED,
    )


async def _consumer_info(jetstream: JetStreamContext, name: str) -> api.ConsumerInfo | None:
    """Return the consumer's state, or None if it does not exist."""
    with _outages("JetStream"):
        try:
            info: api.ConsumerInfo = await jetstream.consumer_info(STREAM, name)
        except NotFoundError:
            return None
    return info


async def _holds(jetstream: JetStreamContext, seq: int, payload: bytes) -> bool:
    """Whether the stream has this message. The server's word for a duplicate does not prove it."""
    try:
        return seq > 0 and (await jetstream.get_msg(STREAM, seq)).data == payload
    except NotFoundError:
        return False


def _floor(info: api.ConsumerInfo) -> int:
    return info.ack_floor.stream_seq if info.ack_floor else 0


async def _ignore(_: Exception) -> None:
    """Drops the client's errors, which hold the URL. `run` reports a lost connection once."""


@contextlib.contextmanager
def _outages(asked: str) -> Iterator[None]:
    try:
        yield
    except APIError as error:
        raise Outage("runtime.messaging.refused", cause=error.description or error.code) from None
    except _NATS_ERRORS as error:
        raise Outage(
            "runtime.messaging.no_answer", asked=asked, kind=type(error).__name__
        ) from None
