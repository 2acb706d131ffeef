"""`yanshi up --split`: a process for each service."""

import asyncio
import contextlib
import json
from collections.abc import Callable
from pathlib import Path

import httpx2

from yanshi_cli.main import SETUP_FAILED
from yanshi_cli.running.children import Child, service_child
from yanshi_contracts.common.base import STATEFUL_SERVICES, Service
from yanshi_runtime.database.opening import open_databases
from yanshi_runtime.http.api_client import local_url
from yanshi_runtime.http.ports import free_port
from yanshi_runtime.settings.root import Settings


async def supervise(
    config: Path, settings: Settings, stop: asyncio.Event, on_ready: Callable[[], None]
) -> None:
    # Migrate and check here, once, so that a fault is told in one line and not five.
    async with open_databases(settings, STATEFUL_SERVICES):
        pass
    children = _children(config, settings)
    try:
        for child in children.values():
            await child.start()
        async with httpx2.AsyncClient(trust_env=False) as client:
            while not stop.is_set() and not await _is_ready(client, settings):
                if any(SETUP_FAILED in child.exits for child in children.values()):
                    raise SystemExit(SETUP_FAILED)
                await asyncio.sleep(0.1)
        if not stop.is_set():
            on_ready()
        await stop.wait()
    finally:
        # The outbox asks the judge before each bubble, so it goes first.
        first = [children.pop(service) for service in (Service.CONSOLE, Service.OUTBOX)]
        for group in (first, children.values()):
            await asyncio.gather(*(child.stop() for child in group))


def _children(config: Path, settings: Settings) -> dict[Service, Child]:
    assert settings.nats_url is not None
    ports = {service: free_port() for service in STATEFUL_SERVICES}
    urls = {service: f"http://127.0.0.1:{port}" for service, port in ports.items()}
    urls[Service.CONSOLE] = local_url(settings)
    env = {
        "YANSHI_NATS_URL": settings.nats_url.get_secret_value(),
        "YANSHI_NATS_STORAGE": settings.nats_storage,
        "YANSHI_SERVICES": json.dumps(urls),
    }
    options = ["--data", str(settings.data_dir)]
    if config.exists():
        options += ["--config", str(config)]
    children = {
        service: service_child(
            service, [*options, f"--port={port}"], env | {"YANSHI_HOST": "127.0.0.1"}
        )
        for service, port in ports.items()
    }
    front = service_child(Service.CONSOLE, [*options, f"--port={settings.port}"], env)
    return children | {Service.CONSOLE: front}


async def _is_ready(client: httpx2.AsyncClient, settings: Settings) -> bool:
    with contextlib.suppress(httpx2.HTTPError):
        return (await client.get(f"{local_url(settings)}/readyz")).is_success
    return False
