"""One service alone, in this process, on real NATS and a real database.

The harness plays every other service: it publishes their events, and keeps those meant for them.
"""

import asyncio
import contextlib
import sqlite3
import tempfile
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from datetime import datetime, timedelta
from functools import cache, partial
from pathlib import Path
from typing import Any, Self

import httpx2
from nats.aio.msg import Msg
from pydantic_core import from_json, to_json

from yanshi_cli.running.nats_server import NatsServer
from yanshi_contracts.common.base import AnswerT, Contract, Event, Request, Service
from yanshi_contracts.common.registry import events
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.migrate import upgrade_postgres, upgrade_sqlite
from yanshi_runtime.database.sqlite.integrity import sqlite_path
from yanshi_runtime.messaging.bus import Bus, RequestT
from yanshi_runtime.messaging.consumer import EventT
from yanshi_runtime.service.hosting import host
from yanshi_runtime.service.tasks import cancel_all
from yanshi_runtime.settings.root import Settings
from yanshi_testkit.fakes.gewe import APP_ID, FakeGewe
from yanshi_testkit.models.scripted import ScriptedModel
from yanshi_testkit.running.product import ADMIN_TOKEN, HOOK_SECRET, merged
from yanshi_testkit.servers.program import Program
from yanshi_testkit.waiting import eventually


class MovableClock(Clock):
    """The real time, plus however far a test has moved it."""

    def __init__(self) -> None:
        self._ahead = timedelta()
        self._timers: dict[asyncio.TimerHandle, tuple[datetime, Callable[[], None]]] = {}

    def now(self) -> datetime:
        return super().now() + self._ahead

    def call_at(self, when: datetime, callback: Callable[[], None]) -> asyncio.TimerHandle:
        def fire() -> None:
            del self._timers[timer]
            callback()

        timer = super().call_at(when, fire)
        self._timers[timer] = (when, callback)
        return timer

    def advance(self, **duration: float) -> None:
        """Moves the clock. Timers that fall due fire now, and the others keep their real time."""
        self._ahead += timedelta(**duration)
        for timer, (when, callback) in list(self._timers.items()):
            if not timer.cancelled() and when <= self.now():
                timer.cancel()
                callback()
            if timer.cancelled():
                del self._timers[timer]


@contextlib.asynccontextmanager
async def real_nats(folder: Path) -> AsyncIterator[tuple[str, Program]]:
    """A server's URL, and the server, for a test that kills it."""
    folder.mkdir(parents=True, exist_ok=True)  # noqa: ASYNC240
    server = NatsServer(folder)
    program = Program(server.command, folder / "nats.log")
    program.start()
    try:
        await eventually(lambda: "Server is ready" in program.output())
        yield server.url, program
    finally:
        await program.kill()


def world_of(folder: Path, nats_url: str, gewe: FakeGewe, model: ScriptedModel) -> dict[str, Any]:
    """Settings that point at this NATS and these fakes."""
    endpoint = {"endpoint": "gewe", "base_url": gewe.base_url, "token": gewe.token}
    return {
        "data_dir": folder / "data",
        "nats_url": nats_url,
        "accounts": {
            "main": endpoint | {"app_id": APP_ID, "hook_secret": HOOK_SECRET, "pacing": "off"}
        },
        "models": {
            "default": {"base_url": model.base_url, "api_key": model.api_key, "model": "reply"},
            "judge": {"model": "judge"},
            "check": {"model": "check"},
        },
    }


@cache
def _migrated_sqlite(service: Service) -> sqlite3.Connection:
    """Returns a database in memory that has been through all the service's revisions."""
    template = sqlite3.connect(":memory:")
    with tempfile.TemporaryDirectory() as folder:
        path = sqlite_path(Path(folder), service)
        upgrade_sqlite(path, service)
        with contextlib.closing(sqlite3.connect(path)) as made:
            made.backup(template)
    return template


async def migrated(settings: Settings, service: Service) -> None:
    """Migrate in this process, which spares each test the start of a child."""
    if settings.database_url is not None:
        await upgrade_postgres(settings.database_url.get_secret_value(), service)
    else:
        settings.data_dir.mkdir(parents=True, exist_ok=True)
        path = sqlite_path(settings.data_dir, service)
        if not path.exists():
            with contextlib.closing(sqlite3.connect(path)) as new:
                _migrated_sqlite(service).backup(new)
        upgrade_sqlite(path, service)


class Alone:
    """One service under test. Set up its `answer`s, then enter it with `async with`."""

    def __init__(
        self, service: Service, *settings: Mapping[str, Any], beside: Sequence[Service] = ()
    ) -> None:
        """Prepares the service. Those `beside` it are real too, and `apis` leads to each."""
        self.services = (service, *beside)
        given: dict[str, Any] = {"admin_token": ADMIN_TOKEN, "nats_storage": "memory"}
        for layer in settings:
            given = merged(given, layer)
        self.service = service
        self.settings = Settings.model_validate(given)
        self.clock = MovableClock()
        self.bus = Bus(self.settings)
        self._heard: dict[type[Event], dict[bytes, Any]] = defaultdict(dict)
        self.down: set[Service] = set()
        """Services that the harness plays as dead: their events stay unacknowledged."""
        self._running = contextlib.AsyncExitStack()
        for kind in events():
            others = [consumer for consumer in kind.consumers if consumer not in self.services]
            for consumer in others:
                self.bus.subscribe(consumer, kind, partial(self._keep, kind, consumer))

    def answer(
        self, kind: type[RequestT], handler: Callable[[RequestT], Awaitable[Contract]]
    ) -> None:
        self.bus.answer(kind, handler)

    async def ask(self, request: Request[AnswerT]) -> AnswerT:
        return await self.bus.ask(request, timeout_s=10)

    async def publish(self, *batch: Event) -> None:
        """Publishes the events as one NATS message, and returns once the service has handled it."""
        await self.publish_raw(type(batch[0]), to_json(batch))

    async def publish_raw(self, kind: type[Event], payload: bytes) -> None:
        session = self.bus.connected()
        seq = await self.bus.publish(session, kind.subject, payload)

        async def handled() -> bool:
            return min(await self.bus.floors(session, kind)) >= seq

        await eventually(handled)

    def heard(self, kind: type[EventT]) -> list[EventT]:
        """The events published so far, each once however often it was delivered."""
        return list(self._heard[kind].values())

    async def next(self, kind: type[EventT], count: int = 1) -> list[EventT]:
        """Waits until at least this many events of the kind have been published."""
        await eventually(lambda: len(self._heard[kind]) >= count)
        return self.heard(kind)

    async def get(self, path: str, **params: str | int) -> Any:
        return (await self.api.get(path, params=params)).raise_for_status().json()

    async def items(self, path: str, **params: str | int) -> list[dict[str, Any]]:
        return list((await self.get(path, limit=1000, **params))["items"])

    async def settled(self) -> None:
        async def is_idle() -> bool:
            return bool((await self.get("/backlog"))["backlog"] == 0)

        await eventually(is_idle)

    async def start(self) -> None:
        """Starts the service. Called again without `stop`, it adds a replica behind `api`."""
        hosted = await self._running.enter_async_context(
            host(self.services, self.settings, self.clock)
        )
        transport = httpx2.ASGITransport(hosted[self.service].app)
        self.http = httpx2.AsyncClient(transport=transport, base_url="http://service")
        self.apis = {
            service: httpx2.AsyncClient(
                transport=httpx2.ASGITransport(hosted[service].app),
                base_url="http://service/api/v1",
                headers={"Authorization": f"Bearer {ADMIN_TOKEN}"},
            )
            for service in self.services
        }
        self.api = self.apis[self.service]

        async def is_ready() -> bool:
            return (await self.http.get("/readyz")).is_success and self.bus.session is not None

        await eventually(is_ready)

    async def stop(self) -> None:
        await self._running.aclose()

    async def __aenter__(self) -> Self:
        self._connection = asyncio.create_task(self.bus.run())
        for service in self.services:
            await migrated(self.settings, service)
        await self.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.stop()
        await cancel_all([self._connection])

    async def _keep(self, kind: type[Event], consumer: Service, message: Msg) -> None:
        if consumer in self.down:
            return
        with contextlib.suppress(ValueError):
            for each in from_json(message.data):
                self._heard[kind][to_json(each)] = kind.model_validate(each)
        await message.ack()
