"""Steady traffic for a long while: what grows, and what a message and a reply take on disk."""

import argparse
import asyncio
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import cycle, islice
from pathlib import Path

import uvloop
from prometheus_client.parser import text_string_to_metric_families

from bench.contender import Yanshi, yanshi
from bench.figures import CHATS, GROUP_MESSAGES, MIB, TURNS, converse
from bench.installs import TOOLS
from bench.traffic import GROUPS, MENTION_EVERY, group_traffic
from yanshi_testkit.models.scripted import ScriptedModel
from yanshi_testkit.running.product import YANSHI

SAMPLES = 10


@asynccontextmanager
async def started() -> AsyncIterator[tuple[Yanshi, ScriptedModel]]:
    TOOLS.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=TOOLS, prefix="soak-") as folder:
        async with ScriptedModel() as model, yanshi(Path(folder), model, command=[YANSHI]) as twin:
            await twin.start()
            yield twin, model


async def soak(minutes: float, rate: int) -> None:
    remarks = cycle(group_traffic(GROUP_MESSAGES, GROUPS, MENTION_EVERY))
    seconds = round(minutes * 60 / SAMPLES)
    print("| Minute | Messages | Resident, MiB | Private, MiB | Open files | Journal rows |")
    print("|" + " ---: |" * 6)
    async with started() as (twin, model):
        began = time.monotonic()
        for second in range(1, SAMPLES * seconds + 1):
            await twin.flood([twin.encode(remark) for remark in islice(remarks, rate)])
            model.reset()
            await asyncio.sleep(began + second - time.monotonic())
            if second % seconds == 0:
                row = (second / 60, second * rate, *await _footprint(twin))
                print("|", " | ".join(f"{value:,.0f}" for value in row), "|", flush=True)
        await twin.drain()


async def _footprint(twin: Yanshi) -> tuple[float, ...]:
    page = (await twin.product.http.get("/metrics")).text
    [journal] = (f for f in text_string_to_metric_families(page) if f.name == "yanshi_journal_rows")
    # Not a child that is rewriting an index shard just now, and then exits.
    lasting = twin.processes()[:2]
    memory = [process.memory_info() for process in lasting]
    return (
        sum(each.rss for each in memory) / MIB,
        sum(each.rss - each.shared for each in memory) / MIB,
        sum(process.num_fds() for process in lasting),
        sum(sample.value for sample in journal.samples),
    )


async def disk() -> None:
    remarks = group_traffic(5 * GROUP_MESSAGES, GROUPS, mention_every=10**9)
    async with started() as (twin, _):
        size = await _stored_bytes(twin)

        async def report(what: str, count: int) -> None:
            nonlocal size
            before, size = size, await _stored_bytes(twin)
            print(f"{what}: {(size - before) / count:,.0f} bytes")

        await converse(twin, CHATS, TURNS)
        await report("A run that replied, with its message, snapshot and send", CHATS * TURNS)
        await twin.flood([twin.encode(remark) for remark in remarks])
        await report("A message in a live group, with a share of a silent run", len(remarks))
        await twin.product.go_live("*", mode="off")
        await twin.flood([twin.encode(remark) for remark in remarks])
        await report("A message in a chat that is off", len(remarks))


async def _stored_bytes(twin: Yanshi) -> int:
    """A stop empties SQLite's logs. The index's files are sparse, so blocks are counted."""
    await twin.drain()
    await twin.program.stop()
    size = sum(path.stat().st_blocks * 512 for path in twin.product.data.rglob("*"))
    twin.webhook.close()
    await twin.start()
    return size


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.soak", description=__doc__)
    parser.add_argument("--minutes", type=float, default=30, help="0 measures only the disk")
    parser.add_argument("--rate", type=int, default=100, help="messages a second")
    options = parser.parse_args()
    if options.minutes:
        uvloop.run(soak(options.minutes, options.rate))
    uvloop.run(disk())


if __name__ == "__main__":
    main()
