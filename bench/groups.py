"""How soon commands are answered in a very large group, and what waiting schedules cost at idle.

One message and one schedule go in through the API, and SQL copies them while Yanshi is stopped.
The messages are spread over a year, among 200 senders. They are archived, and not indexed.
"""

import argparse
import asyncio
import contextlib
import sqlite3
import statistics
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from yanshi_contracts.common.base import Service
from yanshi_runtime.database.sqlite.integrity import sqlite_path
from yanshi_testkit.fakes.gewe import GROUP, callback
from yanshi_testkit.running.product import Product, running
from yanshi_testkit.waiting import eventually

MAIN = "/accounts/main"
LINES = ("在吗", "下班倒计时", "放假倒计时", "#昨日水群榜", "#上月水群榜")
ROUNDS, IDLE_S, YEAR_S = 30, 30, 365 * 86_400


def multiply(path: Path, table: str, count: int, **changed: str) -> None:
    """Copy the table's first row. Each of `changed` is SQL that may use the copy's number, `n`."""
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        names = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
        values = ", ".join(({"seq": "NULL"} | changed).get(name, f't."{name}"') for name in names)
        database.execute("PRAGMA cache_size = -200000")
        database.execute(
            "WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < ?)"
            f" INSERT INTO {table} SELECT {values} FROM copies, {table} t WHERE t.seq = 1",
            [count - 1],
        )


async def idle(product: Product) -> str:
    await product.start()
    await asyncio.sleep(3)
    processes = product.processes()
    before = sum(sum(each.cpu_times()[:2]) for each in processes)
    await asyncio.sleep(IDLE_S)
    cpu_s = sum(sum(each.cpu_times()[:2]) for each in processes) - before
    resident = sum(each.memory_info().rss for each in processes)
    return f"{cpu_s / IDLE_S:.2%} of a core, {resident / 2**20:.1f} MiB"


async def answer_ms(product: Product, line: str) -> float:
    sent, payload = len(product.gewe.texts(GROUP)), callback(line, chat=GROUP, mention=True)
    started = time.perf_counter()
    await product.hook(payload)
    while len(product.gewe.texts(GROUP)) == sent:  # noqa: ASYNC110
        await asyncio.sleep(0.001)
    taken = time.perf_counter() - started
    await asyncio.sleep(0.05)
    return 1000 * taken


async def measure(messages: int, schedules: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        async with running(Path(folder), settings={"memory": {"daily_tokens": 0}}) as product:
            await product.go_live(GROUP, commands=True, rankings=[], max_rounds=0)
            now = datetime.now(UTC)
            first = {"id": "0", "chat": GROUP, "sender": "wxid_0", "sender_name": "群友"}
            first |= {"at": now.isoformat(), "text": "今天吃什么"}
            await product.api.post(f"{MAIN}/messages", json={"items": [first]})
            await product.settled()
            await product.stop()
            print(f"Idle with no schedule: {await idle(product)}", flush=True)
            plan = {"at": (now + timedelta(days=1)).isoformat(), "say": "喝水"}
            await product.api.post(f"{MAIN}/chats/{GROUP}/schedules", json=plan)
            await product.stop()
            judge, ingest = (sqlite_path(product.data, s) for s in (Service.JUDGE, Service.INGEST))
            multiply(judge, "schedules", schedules, id="'copy' || n", chat="'wxid_' || n")
            ago = f"'-' || ({YEAR_S} - n * {YEAR_S} / {messages}) || ' seconds'"
            changed = {"id": "printf('h%08d', n)", "sender": "'wxid_' || (n * n / 7 % 200)"}
            multiply(
                ingest, "messages", messages, at=f"datetime(t.at, {ago}) || '.000000'", **changed
            )
            print(f"Idle with {schedules:,}: {await idle(product)}", flush=True)

            taken: dict[str, list[float]] = {line: [] for line in LINES}
            for line in LINES * ROUNDS:
                taken[line].append(await answer_ms(product, line))
            for line, times in taken.items():
                print(f"{line}: median {statistics.median(times):.1f} ms, first {times[0]:.0f} ms")
            print(product.gewe.texts(GROUP)[-1].rpartition("\n")[2])


async def crowd(schedules: int) -> None:
    """Each in a chat of its own, with pacing off, while a friend keeps talking."""
    with tempfile.TemporaryDirectory() as folder:
        async with running(Path(folder), settings={"memory": {"daily_tokens": 0}}) as product:
            await product.go_live("*", max_rounds=0)
            plan = {"at": (datetime.now(UTC) + timedelta(seconds=5)).isoformat(), "say": "喝水"}
            await product.api.post(f"{MAIN}/chats/wxid_0/schedules", json=plan)
            await product.stop()
            judge = sqlite_path(product.data, Service.JUDGE)
            multiply(judge, "schedules", schedules, id="'copy' || n", chat="'wxid_' || n")
            await product.start()
            await eventually(lambda: product.gewe.sent)
            started, waits = time.perf_counter(), list[float]()
            while len(product.gewe.sent) < schedules + len(waits):
                waits.append(await answer_ms(product, "在吗"))
                await asyncio.sleep(2)
            taken_s = time.perf_counter() - started
            await product.settled()
            sends = [s for s in await product.items(f"{MAIN}/sends") if s["chat"] != GROUP]
            chats = {send["chat"] for send in sends if send["state"] == "sent"}
            print(f"{len(sends):,} sends reached {len(chats):,} chats in {taken_s:.0f} s")
            print(f"Replies meanwhile: median {statistics.median(waits):.0f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench.groups", description=__doc__)
    parser.add_argument("--messages", type=int, default=1_000_000)
    parser.add_argument("--schedules", type=int, default=10_000)
    parser.add_argument("--crowd", action="store_true", help="let the schedules fall due together")
    options = parser.parse_args()
    size = options.schedules
    asyncio.run(crowd(size) if options.crowd else measure(options.messages, size))
