"""Runs any set of services in this process. A test, a pod and `yanshi up` all come through here."""

import asyncio
import importlib
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial

from starlette.types import ASGIApp

from yanshi_contracts.common.base import Service
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.opening import open_databases
from yanshi_runtime.http.auth import AuthMiddleware, OnFirstUse
from yanshi_runtime.messaging.bus import Bus
from yanshi_runtime.service.context import ServiceContext, Wiring
from yanshi_runtime.service.storage_watch import watch_storage
from yanshi_runtime.service.tasks import cancel_all
from yanshi_runtime.settings.root import Settings


@dataclass(frozen=True)
class Hosted:
    app: ASGIApp
    open_routes: dict[str, ASGIApp]


@asynccontextmanager
async def host(
    services: Sequence[Service], settings: Settings, clock: Clock
) -> AsyncIterator[dict[Service, Hosted]]:
    """Runs the services for the length of the block, and yields their apps.

    Services stop in reverse order, so the outbox can still ask the judge while it finishes.
    """
    bus = Bus(settings)
    async with AsyncExitStack() as stack:
        databases = await stack.enter_async_context(open_databases(settings, services))
        connection: list[asyncio.Task[None]] = []
        stack.push_async_callback(cancel_all, connection)
        hosted = {}
        for service in services:
            context = ServiceContext(service, settings, clock, bus, databases[service])
            wiring: Wiring = importlib.import_module(f"yanshi_{service}.wiring").wire(context)
            context.background(partial(watch_storage, service, context.database, bus))
            await stack.enter_async_context(context.running(wiring))
            hosted[service] = Hosted(_app(context, wiring), wiring.open_routes)
        connection.append(asyncio.create_task(bus.run()))
        yield hosted


def _app(context: ServiceContext, wiring: Wiring) -> ASGIApp:
    def api() -> ASGIApp:
        from yanshi_runtime.http.service_api import service_api

        return service_api(context, wiring)

    token = context.settings.required_admin_token()
    return AuthMiddleware(
        OnFirstUse(api), admin_token=token, ready=context.ready, open_routes=wiring.open_routes
    )
