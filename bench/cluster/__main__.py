"""What a message and a reply cost each part of a release: the figures that size a cluster."""

import argparse
import asyncio
import tempfile
import time
from collections import Counter
from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from bench.chaos.evidence import Evidence
from bench.chaos.load import Load
from bench.cluster.cluster import Cluster, installed
from yanshi_contracts.base import Service
from yanshi_testkit.gewe import FakeGewe
from yanshi_testkit.model import BACKGROUND_ROLES, ScriptedModel
from yanshi_testkit.product import Product

_PARTS = (*Service, "postgresql", "nats")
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


async def _measure(cluster: Cluster, product: Product, seconds: int) -> None:
    def load(addressed: float, seed: int) -> Load:
        return Load([cluster.ingress.port], Evidence(), seed, addressed)

    await load(0, 0).set_up(product)
    await product.go_live("*", speak="judged")
    await _spent_on(load(1, 0).speak(50, 10), cluster, product)
    idle = await _spent_on(asyncio.sleep(seconds), cluster, product)
    columns = {"Idle, % of a core": {p: 100 * idle.cpu_s[p] / idle.seconds for p in _PARTS}}
    stored = Counter[str]()
    for unit, rate in (("reply", 5), ("message", 20), ("message", 200)):
        await product.go_live("*", speak="judged" if unit == "reply" else "addressed")
        count, title = rate * seconds, f"ms a {unit} at {rate}/s"
        spent = await _spent_on(load(unit == "reply", rate).speak(count, rate), cluster, product)
        resting = spent.seconds / idle.seconds
        columns[title] = {
            part: 1000 * (spent.cpu_s[part] - idle.cpu_s[part] * resting) / count for part in _PARTS
        }
        stored[f"Bytes a {unit} at {rate}/s"] = spent.stored_bytes // count
    columns["MiB a replica"] = {
        part: max(p.memory_info().rss for p in _processes(cluster, part)) / 2**20 for part in _PARTS
    }
    print(f"| Part | {' | '.join(columns)} |\n|---|{'---:|' * len(columns)}")
    for part in _PARTS:
        print(f"| {part} | {' | '.join(f'{each[part]:.1f}' for each in columns.values())} |")
    print(*(f"{title}: {size}" for title, size in stored.items()), sep="\n")


async def _main(accounts: int, seconds: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        async with FakeGewe() as gewe, ScriptedModel() as model:
            product = Product(Path(folder), gewe, model, settings={"models": BACKGROUND_ROLES})
            main = product.settings["accounts"]["main"]
            quiet = {f"quiet{n}": main | {"app_id": f"wx_quiet{n}"} for n in range(1, accounts)}
            async with installed(product, {"settings": {"accounts": quiet}}) as cluster:
                await cluster.start_services()
                await _measure(cluster, product, seconds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--accounts", type=int, default=1, help="All but one hear nothing.")
    parser.add_argument("--seconds", type=int, default=30, help="For each column.")
    asyncio.run(_main(**vars(parser.parse_args())))
