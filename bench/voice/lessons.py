"""What 100,000 lessons cost a reply, and memory at idle.

Three products run side by side: with no lessons, with them spread over 1,000 chats, and with all in
the chat that is answered. They take turns, so that other load on the machine falls on each alike.
"""

import argparse
import asyncio
import contextlib
import json
import random
import sqlite3
import statistics
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

from bench.traffic import sentence
from yanshi_judge.lessons.store import term_digests
from yanshi_testkit.fakes.gewe import callback
from yanshi_testkit.running.product import Product, running
from yanshi_testkit.waiting import eventually

CHATS_WITH_LESSONS = {"none": 0, "1,000 chats": 1000, "one chat": 1}
CHAT = "wxid_0"
IDLE_S, WARMING_REPLIES = 10, 20
_INSERT = """
INSERT INTO lessons
  (seq, id, run, account, chat, kind, heard, draft, answer, people, sources, heard_at, at)
VALUES (:seq, :id, :id, 'main', :chat, 'edited', :heard, :draft, :answer, :people, '[]', :at, :at)
"""


def fill(product: Product, count: int, chats: int) -> None:
    """Writes lessons straight into the stopped judge's database."""
    rng, at = random.Random(1), datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S.%f")
    [path] = product.data.rglob("judge.sqlite3")
    terms = []
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        for seq in range(1, count + 1):
            chat = f"wxid_{seq % chats}"
            words = {name: sentence(rng) for name in ("heard", "draft", "answer")}
            place = {"seq": seq, "id": str(seq), "chat": chat, "people": json.dumps([chat])}
            database.execute(_INSERT, words | place | {"at": at})
            terms += [(term, seq) for term in term_digests(("main", chat), words["heard"])]
        database.executemany("INSERT INTO lesson_terms VALUES (?, ?)", sorted(terms))


def memory_mib(product: Product) -> float:
    return sum(each.memory_full_info().uss for each in product.processes()) / 2**20


def cpu_s(product: Product) -> float:
    return sum(sum(each.cpu_times()[:2]) for each in product.processes())


async def reply_ms(product: Product, text: str) -> float:
    sent, started = len(product.gewe.sent), time.time()
    (await product.hook(callback(text, chat=CHAT))).raise_for_status()
    await eventually(lambda: len(product.gewe.sent) > sent)
    return 1000 * (product.gewe.sent[-1].at - started)


async def measure(count: int, replies: int) -> None:
    async with contextlib.AsyncExitStack() as stack:
        folder, products = Path(stack.enter_context(tempfile.TemporaryDirectory())), {}
        for name, chats in CHATS_WITH_LESSONS.items():
            started = running(folder / str(chats), settings={"memory": {"daily_tokens": 0}})
            products[name] = product = await stack.enter_async_context(started)
            await product.go_live(CHAT, max_rounds=0, daily_tokens=0)
            await product.stop()
            if chats:
                fill(product, count, chats)
            await product.start()
        await asyncio.sleep(IDLE_S)
        at_start = {name: memory_mib(product) for name, product in products.items()}
        rng = random.Random(2)
        waits: dict[str, list[float]] = {name: [] for name in products}
        cpu_before: dict[str, float] = {}
        for number in range(WARMING_REPLIES + replies):
            if number == WARMING_REPLIES:
                cpu_before = {name: cpu_s(product) for name, product in products.items()}
            text = sentence(rng)
            for name in rng.sample(sorted(products), len(products)):
                products[name].model.answers["reply"] = f"好的{number}"
                waits[name].append(await reply_ms(products[name], text))
                await asyncio.sleep(0.03)
        cpu = {name: cpu_s(product) - cpu_before[name] for name, product in products.items()}
        await asyncio.sleep(IDLE_S)
        print("Lessons in | median reply | CPU a reply | idle | idle after | lessons in the prompt")
        for name, product in products.items():
            print(
                f"{name} | {statistics.median(waits[name][WARMING_REPLIES:]):.1f} ms"
                f" | {1000 * cpu[name] / replies:.1f} ms | {at_start[name]:.1f} MiB"
                f" | {memory_mib(product):.1f} MiB"
                f" | {product.model.asked('reply')[-1].text.count('你写的：')}"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench.voice.lessons", description=__doc__)
    parser.add_argument("--lessons", type=int, default=100_000)
    parser.add_argument("--replies", type=int, default=200)
    options = parser.parse_args()
    asyncio.run(measure(options.lessons, options.replies))
