"""Serves a set of services from this process."""

import asyncio
import contextlib
import gc
import socket
from collections.abc import Callable, Generator, Sequence

import uvicorn
from starlette.types import ASGIApp
from uvicorn.config import Config
from uvicorn.server import Server

from yanshi_cli.running.process import listen
from yanshi_cli.running.public import public_part
from yanshi_contracts.common.base import Service
from yanshi_runtime.clock import Clock
from yanshi_runtime.http.slow_bodies import BodyDeadline
from yanshi_runtime.service.hosting import host
from yanshi_runtime.settings.root import Settings

# Uvicorn's own modules ask the package for this, which would load its command line after all.
vars(uvicorn)["Config"] = Config


class _Server(Server):
    """Stops on our event. Uvicorn's own loop would wake ten times a second to look for a signal."""

    def __init__(self, app: ASGIApp, stop: asyncio.Event) -> None:
        config = Config(
            BodyDeadline(app),
            interface="asgi3",
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=5,
        )
        super().__init__(config)
        self._stop = stop

    @contextlib.contextmanager
    def capture_signals(self) -> Generator[None, None, None]:
        yield

    async def main_loop(self) -> None:
        await self._stop.wait()


async def serve(
    services: Sequence[Service],
    settings: Settings,
    listener: socket.socket,
    stop: asyncio.Event,
    *,
    gather_metrics: bool = False,
    on_start: Callable[[], None] = lambda: None,
) -> None:
    """Serves one service, or the console in front of all the others that are given."""
    async with contextlib.AsyncExitStack() as stack:
        stateful = [service for service in services if service is not Service.CONSOLE]
        hosted = (
            await stack.enter_async_context(host(stateful, settings, Clock())) if stateful else {}
        )
        if Service.CONSOLE in services:
            from yanshi_console.wiring import console

            app = await stack.enter_async_context(
                console(settings, hosted, gather_metrics=gather_metrics)
            )
        else:
            app = hosted[services[0]].app
        servers = [(_Server(app, stop), listener)]
        if Service.CONSOLE in services and settings.public_port is not None:
            public = listen(settings.public_host, settings.public_port, option="public_port")
            stack.enter_context(public)
            servers.append((_Server(public_part(app), stop), public))
        # What start-up made lives for good, so the collector need not walk it again and again.
        gc.freeze()
        gc.set_threshold(20_000)
        on_start()
        await asyncio.gather(*(server.serve([bound]) for server, bound in servers))
