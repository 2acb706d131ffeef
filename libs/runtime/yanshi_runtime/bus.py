"""The connection to NATS. It comes back by itself, and declares the stream each time."""

import asyncio
import contextlib
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar, cast

import nats.errors
from nats.aio.client import Client
from nats.aio.msg import Msg

from yanshi_contracts.base import AnswerT, Contract, Event, Request, Service
from yanshi_contracts.catalog import events
from yanshi_runtime.database.base import LEASE
from yanshi_runtime.errors import Outage, SetupError
from yanshi_runtime.logs import Log
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.tasks import detach

STREAM = "YANSHI"
MAX_AGE = timedelta(minutes=10)
"""The stream drops older events. The journal publishes them again long before."""
MAX_UNACKNOWLEDGED = 512
_NANOSECONDS = 1_000_000_000
_NOT_FOUND = 404
_NATS_ERRORS = (nats.errors.Error, OSError)

RequestT = TypeVar("RequestT", bound=Request[Any])
log = Log("yanshi.bus")


def consumer_name(service: Service, kind: type[Event]) -> str:
    return f"{service}-{kind.subject.removeprefix('yanshi.event.').replace('.', '-')}"


@dataclass(frozen=True, eq=False)
class Session:
    """One connection. A stream sequence means nothing outside the session that was given it."""

    client: Client
    consumers_created: dict[str, str]


class Bus:
    """Every call raises `Outage` while NATS is down."""

    def __init__(self, settings: Settings) -> None:
        if settings.nats_url is None:
            raise SetupError("nats_url is not set. Set it, or let `yanshi up` start NATS for you.")
        url = settings.nats_url.get_secret_value()
        self._servers = [server.strip() for server in url.split(",")]
        self._stream = {
            "name": STREAM,
            "subjects": ["yanshi.event.>"],
            "retention": "interest",
            "storage": settings.nats_storage,
            "num_replicas": settings.nats_replicas,
            "max_age": int(MAX_AGE.total_seconds()) * _NANOSECONDS,
        }
        self._subscriptions: dict[str, Callable[[Msg], Awaitable[None]]] = {}
        self._found = asyncio.Event()
        self._lost = asyncio.Event()
        self.session: Session | None = None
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
        data = await _request(
            client, request.subject, request.model_dump_json().encode(), timeout_s
        )
        return cast(AnswerT, request.answer.model_validate_json(data))

    async def publish(self, session: Session, subject: str, payload: bytes) -> int:
        """Returns the stream sequence."""
        try:
            answer = json.loads(await _request(session.client, subject, payload))
            return int(_checked(answer)["seq"])
        except Outage:
            self._drop(session)
            raise

    async def floors(self, session: Session, kind: type[Event]) -> list[int]:
        """For each consumer of this event, the stream sequence up to which it has handled all."""
        floors = []
        for service in kind.consumers:
            name = consumer_name(service, kind)
            info = await _api(session.client, f"CONSUMER.INFO.{STREAM}.{name}")
            # A consumer that was made anew starts above events that it never saw.
            if info.get("created") != session.consumers_created[name]:
                self._drop(session)
                raise Outage(f"The NATS consumer {name} was lost.")
            floors.append(int(info["ack_floor"]["stream_seq"]))
        return floors

    async def catch_up(self, service: Service, kind: type[Event]) -> None:
        """Wait until the service has handled every such event that the stream holds now."""
        client, call = self.connected().client, f"CONSUMER.INFO.{STREAM}."
        last = await _api(client, f"STREAM.MSG.GET.{STREAM}", {"last_by_subj": kind.subject})
        while last:
            info = await _api(client, call + consumer_name(service, kind))
            is_idle = not info or info["num_pending"] + info["num_ack_pending"] == 0
            if is_idle or info["ack_floor"]["stream_seq"] >= last["message"]["seq"]:
                return
            await asyncio.sleep(0.02)

    def connected(self) -> Session:
        if self.session is None or self.session.client.is_closed:
            raise Outage("NATS is not connected.")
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
            raise Outage(f"NATS cannot be reached: {type(error).__name__}.") from None
        await _api(client, f"STREAM.DELETE.{STREAM}")
        await client.close()

    def _drop(self, session: Session) -> None:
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
        self.session = Session(client, await self._declare(client))

    async def _declare(self, client: Client) -> dict[str, str]:
        """Every process declares every consumer, since the stream drops what nobody waits for."""
        if not await _api(client, f"STREAM.INFO.{STREAM}"):
            await _api(client, f"STREAM.CREATE.{STREAM}", self._stream)
        created = {}
        for kind in events():
            for service in kind.consumers:
                name = consumer_name(service, kind)
                info = await _api(client, f"CONSUMER.INFO.{STREAM}.{name}") or await _api(
                    client, f"CONSUMER.DURABLE.CREATE.{STREAM}.{name}", _consumer(name, kind)
                )
                if not info:
                    raise Outage("The NATS stream was lost.")
                created[name] = info["created"]
        return created


def _consumer(name: str, kind: type[Event]) -> dict[str, Any]:
    config = {
        "durable_name": name,
        "filter_subject": kind.subject,
        "deliver_subject": f"yanshi.deliver.{name}",
        "deliver_group": "replicas",
        "ack_policy": "explicit",
        "ack_wait": int(LEASE.total_seconds()) * _NANOSECONDS,
        "max_ack_pending": MAX_UNACKNOWLEDGED,
    }
    return {"stream_name": STREAM, "config": config}


async def _ignore(_: Exception) -> None:
    """`run` reports a lost connection once; the client would log each try with its URL."""


async def _request(client: Client, subject: str, payload: bytes, timeout_s: float = 5) -> bytes:
    try:
        return (await client.request(subject, payload, timeout=timeout_s)).data
    except _NATS_ERRORS as error:
        raise Outage(f"No answer to {subject}: {type(error).__name__}.") from None


async def _api(client: Client, call: str, body: dict[str, Any] | None = None) -> dict[str, Any]:
    """A JetStream API call. What does not exist gives an empty answer."""
    payload = json.dumps(body).encode() if body else b""
    answer = json.loads(await _request(client, f"$JS.API.{call}", payload))
    return {} if answer.get("error", {}).get("code") == _NOT_FOUND else _checked(answer)


def _checked(answer: dict[str, Any]) -> dict[str, Any]:
    if "error" in answer:
        raise Outage(f"JetStream refused: {answer['error'].get('description')}.")
    return answer
