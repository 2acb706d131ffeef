"""What a message and a reply cost each part of a release: the figures that size a cluster."""

import argparse
import asyncio
import tempfile
import time
from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from bench.chaos.evidence import Evidence
from bench.chaos.load import GROUPS, Load
from bench.cluster.cluster import Cluster, installed
from bench.webhook import Webhook, encode
from yanshi_contracts.common.base import Service
from yanshi_testkit.fakes.gewe import SELF_ID, FakeGewe, callback
from yanshi_testkit.models.scripted import BACKGROUND_ROLES, ScriptedModel
from yanshi_testkit.running.product import Product

_PARTS = (*Service, "postgresql", "nats")
_PHASE_S = 60
"""Each account is checked once a minute, so every phase holds one round of that."""
_STORED = """SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables
WHERE relname <> 'journal'"""


@dataclass(frozen=True)
class Spent:
    cpu_s: dict[str, float]
    seconds: float
    stored_bytes: int


def _processes(cluster: Cluster, part: str) -> list[psutil.Process]:
    programs = [pod.program for pod in cluster.pods.get(part, ())] or [cluster.postgres.program]
    return [process for program in programs for process in program.processes()]


def _cpu_s(cluster: Cluster) -> dict[str, float]:
    spent = dict.fromkeys(_PARTS, 0.0)
    for part in _PARTS:
        for process in _processes(cluster, part):
            with suppress(psutil.NoSuchProcess):
                spent[part] += sum(process.cpu_times()[:4])
    return spent


async def _stored_bytes(cluster: Cluster) -> int:
    [(total,)] = await cluster.postgres.fetch(_STORED)
    return int(total)


async def _spent_on(work: Awaitable[None], cluster: Cluster, product: Product) -> Spent:
    stored, before, started = await _stored_bytes(cluster), _cpu_s(cluster), time.monotonic()
    await work
    await product.settled(600)
    cpu_s = {part: now - before[part] for part, now in _cpu_s(cluster).items()}
    return Spent(cpu_s, time.monotonic() - started, await _stored_bytes(cluster) - stored)


async def _tell_each(product: Product, cluster: Cluster, app_ids: list[str]) -> None:
    """One message to each account, over a minute."""
    webhook, started = Webhook(cluster.ingress.port), time.monotonic()
    for position, app_id in enumerate(app_ids):
        await asyncio.sleep(started + _PHASE_S * position / len(app_ids) - time.monotonic())
        if not await webhook.post(encode(callback(chat=GROUPS[0], app_id=app_id))):
            raise RuntimeError("A callback was refused")


async def _measure(cluster: Cluster, product: Product, app_ids: list[str]) -> None:
    def speak(rate: int, *, addressed: bool) -> Awaitable[None]:
        load = Load([cluster.ingress.port], Evidence(), rate, addressed)
        return load.speak(rate * _PHASE_S, rate)

    async def cost(title: str, count: int, work: Awaitable[None]) -> None:
        spent = await _spent_on(work, cluster, product)
        resting = spent.seconds / idle.seconds
        columns[f"{title}, ms"] = {
            part: 1000 * (spent.cpu_s[part] - idle.cpu_s[part] * resting) / count for part in _PARTS
        }
        stored[title] = spent.stored_bytes // count

    load = Load([cluster.ingress.port], Evidence(), 0, 1)
    await load.set_up(product)
    # A chat's names are looked up when it is first heard, which is no cost of a message.
    await load.speak(1500, 100)
    await _spent_on(_tell_each(product, cluster, app_ids), cluster, product)
    idle = await _spent_on(asyncio.sleep(_PHASE_S), cluster, product)
    columns = {"Idle, % of a core": {p: 100 * idle.cpu_s[p] / idle.seconds for p in _PARTS}}
    stored: dict[str, int] = {}
    for rate in (20, 200):
        await cost(f"Message at {rate}/s", rate * _PHASE_S, speak(rate, addressed=False))
    await cost("Message to each account", len(app_ids), _tell_each(product, cluster, app_ids))
    await product.go_live("*", speak="judged")
    await cost("Reply at 5/s", 5 * _PHASE_S, speak(5, addressed=True))
    columns["MiB a replica"] = {
        part: max(p.memory_info().rss for p in _processes(cluster, part)) / 2**20 for part in _PARTS
    }
    print(f"| Part | {' | '.join(columns)} |\n|---|{'---:|' * len(columns)}")
    for part in _PARTS:
        print(f"| {part} | {' | '.join(f'{each[part]:.1f}' for each in columns.values())} |")
    print(*(f"{title}: {size} bytes stored" for title, size in stored.items()), sep="\n")


async def _main(accounts: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        async with FakeGewe() as gewe, ScriptedModel() as model:
            product = Product(Path(folder), gewe, model, settings={"models": BACKGROUND_ROLES})
            gewe.answers["personal/getProfile"] = lambda _: {"wxid": SELF_ID, "nickName": "偃师"}
            main = product.settings["accounts"]["main"]
            quiet = {f"quiet{n}": main | {"app_id": f"wx_quiet{n}"} for n in range(1, accounts)}
            async with installed(product, {"settings": {"accounts": quiet}}) as cluster:
                await cluster.start_services()
                app_ids = [each["app_id"] for each in (main, *quiet.values())]
                await _measure(cluster, product, app_ids)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--accounts", type=int, default=1000, help="The load goes to one of them.")
    asyncio.run(_main(**vars(parser.parse_args())))
