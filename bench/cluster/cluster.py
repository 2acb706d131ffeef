"""A release of the chart: its stores, its Deployments, and their rolling restart."""

import asyncio
import itertools
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from bench.cluster.manifests import Manifests
from bench.cluster.pods import Pod
from bench.cluster.postgresql import ChartPostgres
from bench.cluster.proxies import Balancer, WebhookIngress
from yanshi_contracts.common.base import Service
from yanshi_runtime.http.ports import free_port
from yanshi_testkit.running.product import Product, merged

LOCAL_VALUES = {
    # No Qdrant server can be had as a local process, so memory has one replica.
    "qdrant": {"embedded": True},
    "ingress": {"webhooks": {"host": "hooks.example.com"}},
    "monitoring": {"operator": True},
}
_PROXIES_LAG_S = 1
_STARTING_AT_ONCE = 2


class Cluster:
    """`product` gives the settings, and its client reaches the console's Service."""

    def __init__(self, product: Product, values: Mapping[str, Any], stack: AsyncExitStack) -> None:
        values = merged({**LOCAL_VALUES, "settings": product.settings}, values)
        self.manifests = Manifests.render(values)
        self.postgres = ChartPostgres(self.manifests)
        self.pods: dict[str, list[Pod]] = {name: [] for name in (*Service, "nats")}
        self.services = {
            name: Balancer(product.port if name is Service.CONSOLE else free_port())
            for name in Service
        }
        self.ingress = WebhookIngress(self._backend_of("/hooks"))
        self._workloads = self.manifests.workloads()
        self._folder, self._stack = product.folder / "pods", stack
        self._numbers = itertools.count()
        self._starting = asyncio.Semaphore(_STARTING_AT_ONCE)
        self._addresses = {
            "yanshi-postgresql:5432": self.postgres.port,
            **{f"yanshi-{name}:8520": each.port for name, each in self.services.items()},
            **{
                f"yanshi-nats-{number}.yanshi-nats:{port}": free_port()
                for number in range(self._replicas("nats"))
                for port in (4222, 6222)
            },
        }

    def pod(self, part: str, number: int | None = None) -> Pod:
        name = f"yanshi-{part}-{next(self._numbers) if number is None else number}"
        pod = Pod(name, self._workloads[part], self.manifests, self._folder, self._addresses)
        self._stack.push_async_callback(pod.program.kill)
        return pod

    async def start_stores(self) -> None:
        self.pods["nats"] = [self.pod("nats", n) for n in range(self._replicas("nats"))]
        await asyncio.gather(
            self._stack.enter_async_context(self.postgres),
            *(pod.start() for pod in self.pods["nats"]),
        )
        for service in self.services.values():
            self._stack.callback((await service.listen()).close)
        await self._stack.enter_async_context(self.ingress)

    async def start_services(self) -> None:
        await asyncio.gather(*(self._add(name, self._replicas(name)) for name in Service))

    async def stop(self, *services: Service) -> None:
        leaving = [(name, pod) for name in services for pod in self.pods[name]]
        await asyncio.gather(*(self._remove(name, pod) for name, pod in leaving))

    async def restart_services(self) -> None:
        """All six at once, as an upgrade does."""
        await asyncio.gather(*map(self._restart, Service))

    async def _restart(self, name: Service) -> None:
        strategy = self._workloads[name]["spec"]["strategy"]
        if strategy["type"] == "Recreate":
            await self.stop(name)
            await self._add(name, self._replicas(name))
            return
        assert strategy["rollingUpdate"] == {"maxSurge": 1, "maxUnavailable": 0}
        async with asyncio.TaskGroup() as leaving:
            for old in list(self.pods[name]):
                await self._add(name, 1)
                leaving.create_task(self._remove(name, old))

    async def _add(self, name: Service, count: int) -> None:
        """Replicas start at the same moment, and so race to migrate."""
        async with self._starting:
            pods = [self.pod(name) for _ in range(count)]
            await asyncio.gather(*(pod.start() for pod in pods))
        self.pods[name] += pods
        self.services[name].endpoints += [pod.port("http") for pod in pods]

    async def _remove(self, name: Service, pod: Pod) -> None:
        endpoints = self.services[name].endpoints
        asyncio.get_running_loop().call_later(_PROXIES_LAG_S, endpoints.remove, pod.port("http"))
        if code := await pod.terminate():
            raise RuntimeError(f"{pod.name} ended with {code}:\n{pod.program.output()[-2000:]}")
        self.pods[name].remove(pod)

    def _replicas(self, part: str) -> int:
        return int(self._workloads[part]["spec"]["replicas"])

    def _backend_of(self, path: str) -> Balancer:
        [rule] = self.manifests.all("Ingress")["yanshi-webhooks"]["spec"]["rules"]
        [name] = [
            p["backend"]["service"]["name"] for p in rule["http"]["paths"] if p["path"] == path
        ]
        return self.services[Service(name.removeprefix("yanshi-"))]


@asynccontextmanager
async def installed(product: Product, values: Mapping[str, Any]) -> AsyncIterator[Cluster]:
    """With its stores running, and its services not yet started."""
    async with AsyncExitStack() as stack:
        stack.push_async_exit(product)
        cluster = Cluster(product, values, stack)
        await cluster.start_stores()
        yield cluster
