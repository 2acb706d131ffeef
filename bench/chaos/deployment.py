"""The ways to run Yanshi, each seen as places where a fault can strike."""

import asyncio
import signal
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from enum import StrEnum, auto
from functools import partial
from pathlib import Path

import httpx2
import psutil

from bench.chaos.evidence import Crash
from yanshi_cli.running.nats_server import find_binary
from yanshi_contracts.common.base import STATEFUL_SERVICES, Service
from yanshi_runtime.http.ports import LOOPBACK, free_port
from yanshi_testkit.running.product import START_TIMEOUT_S, Product
from yanshi_testkit.servers.postgres import Postgres
from yanshi_testkit.servers.program import Program

NATS, POSTGRES, SUPERVISOR = "nats", "postgres", "supervisor"


class Topology(StrEnum):
    ONE = auto()
    SPLIT = auto()
    REPLICAS = auto()


@dataclass(eq=False)
class Place:
    name: str
    roles: frozenset[str]
    processes: Callable[[], list[psutil.Process]]
    port: int
    """Where `/readyz` shows that it has recovered."""
    program: Program | None = None
    """Set where restarting it falls to the harness, as it would to systemd or Kubernetes."""
    store: Path | None = None
    """What it keeps on disk, and can do without."""
    stop_signal: signal.Signals = signal.SIGTERM
    told_to_stop: bool = False
    struck: asyncio.Lock = field(default_factory=asyncio.Lock)


class Deployment:
    def __init__(self, product: Product, places: list[Place], hook_ports: list[int]) -> None:
        self.product, self.places, self.hook_ports = product, places, hook_ports
        self.crashes: list[Crash] = []

    async def recovered(self, port: int) -> None:
        async def ready() -> None:
            url = f"http://{LOOPBACK}:{port}/readyz"
            while True:
                with suppress(httpx2.TransportError):
                    if (await self.product.http.get(url, timeout=3)).is_success:
                        return
                await asyncio.sleep(0.2)

        try:
            await asyncio.wait_for(ready(), START_TIMEOUT_S)
        except TimeoutError:
            raise RuntimeError(f"Port {port} was not ready within {START_TIMEOUT_S} s") from None

    async def all_recovered(self) -> None:
        for port in {place.port for place in self.places}:
            await self.recovered(port)

    async def supervise(self) -> None:
        while True:
            for place in self.places:
                if place.program and not place.program.running:
                    await self._restart(place, place.program)
            await asyncio.sleep(0.1)

    async def _restart(self, place: Place, program: Program) -> None:
        if POSTGRES in place.roles:
            await program.kill()
        elif program.exit_code not in (None, -signal.SIGKILL) and not place.told_to_stop:
            self.crashes.append(Crash(place.name, time.time(), program.output()[-500:]))
        place.told_to_stop = False
        program.start()


@asynccontextmanager
async def deploy(topology: Topology, product: Product) -> AsyncIterator[Deployment]:
    async with AsyncExitStack() as stack:
        stack.push_async_exit(product)
        if topology is Topology.REPLICAS:
            postgres = await stack.enter_async_context(Postgres(durable=True))
            places = await _replicas(product, postgres)
        else:
            places = _up(product, split=topology is Topology.SPLIT)
        for place in places:
            if place.program and POSTGRES not in place.roles:
                stack.push_async_callback(place.program.kill)
        ports = [place.port for place in places if Service.INGEST in place.roles]
        deployment = Deployment(product, places, ports)
        stack.callback(asyncio.create_task(deployment.supervise()).cancel)
        await deployment.all_recovered()
        yield deployment


def _up(product: Product, *, split: bool) -> list[Place]:
    def child(role: str, store: Path | None) -> Place:
        def processes() -> list[psutil.Process]:
            return [each for each in product.processes() if _is_child(product, each, role)]

        return Place(role, frozenset([role]), processes, product.port, store=store)

    program, index = product.program, product.data / "index"
    roles = frozenset([SUPERVISOR] if split else Service)
    top = Place("up", roles, partial(_leader, program), product.port, program)
    places = [top, child(NATS, product.data / "nats")]
    if split:
        return places + [child(role, index if role is Service.MEMORY else None) for role in Service]
    top.store = index
    return places


def _is_child(product: Product, process: psutil.Process, role: str) -> bool:
    with suppress(psutil.Error):
        if role == NATS:
            return process.name() == "nats-server" and process.ppid() == product.program.pid
        return role in process.cmdline() and process.ppid() == product.program.pid
    return False


async def _replicas(product: Product, postgres: Postgres) -> list[Place]:
    def own(name: str, role: str, port: int, *command: str | Path) -> Place:
        program = Program(command, product.folder / f"{name}.log", product.env)
        return Place(name, frozenset([role]), partial(_leader, program), port, program)

    def serve(role: Service, name: str, port: int) -> Place:
        (data := product.folder / name).mkdir()
        if role is Service.OUTBOX:
            # In place of the bucket or the volume that replicas share.
            (shared := product.folder / "media").mkdir(exist_ok=True)
            (data / "media").symlink_to(shared)
        options = ("--config", product.config, "--data", data, "--port", str(port))
        place = own(name, role, port, *product.command, "serve", role, *options)
        place.store = data / "index" if role is Service.MEMORY else None
        return place

    services = [
        serve(role, f"{role}-{replica}", free_port())
        for role in STATEFUL_SERVICES
        # A second memory would need a Qdrant server.
        for replica in ((1,) if role is Service.MEMORY else (1, 2))
    ]
    nats_port, store = free_port(), product.folder / "nats"
    options = ("-js", "-a", LOOPBACK, "-p", str(nats_port), "-sd", store)
    nats = own(NATS, NATS, product.port, find_binary(), *options)
    nats.store = store
    server = postgres.program
    database = Place(POSTGRES, frozenset([POSTGRES]), server.processes, product.port, server)
    database.stop_signal = signal.SIGINT
    product.configure(
        {
            "database_url": await postgres.create_database(),
            "nats_url": f"nats://{LOOPBACK}:{nats_port}",
            "services": {str(*p.roles): f"http://{LOOPBACK}:{p.port}" for p in services},
        }
    )
    return [database, nats, *services, serve(Service.CONSOLE, "console", product.port)]


def _leader(program: Program) -> list[psutil.Process]:
    return [psutil.Process(program.pid)] if program.running else []
