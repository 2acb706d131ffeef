"""Imports made-up history while a live chat goes on, then times recall over it."""

import asyncio
import contextlib
import itertools
import json
import random
import statistics
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psutil

from bench.installs import TOOLS
from bench.recall import loop_holds
from yanshi_testkit.fakes.gewe import FRIEND, callback
from yanshi_testkit.running.product import Product, running
from yanshi_testkit.waiting import eventually

MIB = 2**20
GROUPS, PEOPLE = 200, 2000
LARGEST_SHARE = 0.2
QUERIES = 100
SEARCH_WORDS = 12
PATIENCE_S = 7200
LARGEST = "0@chatroom"


class Talk:
    """Chinese-like words, each as common as Zipf's law has it."""

    def __init__(self) -> None:
        self.rng = random.Random(0)
        characters = [chr(0x4E00 + 5 * n) for n in range(3500)]
        commonness = _zipf(len(characters))
        self._words = [
            "".join(self.rng.choices(characters, cum_weights=commonness, k=self.rng.randint(1, 3)))
            for _ in range(50_000)
        ]
        self._commonness = _zipf(len(self._words))

    def sentence(self) -> str:
        count = self.rng.randint(2, 14)
        return "".join(self.rng.choices(self._words, cum_weights=self._commonness, k=count))

    def search_words(self) -> str:
        return " ".join(self.rng.choices(self._words, cum_weights=self._commonness, k=SEARCH_WORDS))

    def history(self, numbers: range, largest_share: float) -> bytes:
        items = []
        for number in numbers:
            group = 0 if self.rng.random() < largest_share else self.rng.randrange(1, GROUPS)
            person = (group * 10 + self.rng.randrange(40)) % PEOPLE
            at = datetime(2024, 1, 1, tzinfo=UTC) + timedelta(seconds=30 * number)
            who = {"sender": f"wxid_{person}", "sender_name": f"member{person}"}
            place = {"id": str(number), "chat": f"{group}@chatroom", "at": at.isoformat()}
            items.append(who | place | {"text": self.sentence()})
        return json.dumps({"items": items}, ensure_ascii=False).encode()


class Timings:
    """On a busy machine, the product's CPU time meanwhile says more than the wall clock does."""

    def __init__(self, product: Product) -> None:
        self.wall_s: list[float] = []
        self._cpu_s: list[float] = []
        self._process = product.processes()[0]

    @contextlib.contextmanager
    def timed(self) -> Iterator[None]:
        wall, cpu = time.perf_counter(), sum(self._process.cpu_times()[:2])
        yield
        self.wall_s.append(time.perf_counter() - wall)
        self._cpu_s.append(sum(self._process.cpu_times()[:2]) - cpu)

    def __str__(self) -> str:
        wall, cpu = ([1000 * s for s in each] for each in (self.wall_s, self._cpu_s))
        return (
            f"median {statistics.median(wall):.1f} ms, worst {max(wall):.0f} ms "
            f"(CPU: mean {statistics.fmean(cpu):.1f} ms, worst {max(cpu):.0f} ms)"
        )


async def report(messages: int, *, one_group: bool) -> None:
    talk, share = Talk(), 1 if one_group else LARGEST_SHARE
    numbers = range(messages)
    bodies = [talk.history(numbers[start : start + 1000], share) for start in numbers[::1000]]
    TOOLS.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=TOOLS, prefix="recall-") as scratch:
        async with running(Path(scratch), settings={"memory": {"daily_tokens": 0}}) as product:
            await product.go_live(FRIEND)
            await _import(product, bodies, messages)
            await _recall(product, talk, "after the import")
            await product.stop()
            await product.start()
            await eventually(lambda: _is_whole(product), PATIENCE_S)
            await _recall(product, talk, "after a restart")
            await product.stop()
            asks = [(talk.sentence(), talk.search_words()) for _ in range(QUERIES)]
            print(await loop_holds.measure(product, LARGEST, asks), flush=True)


async def _import(product: Product, bodies: list[bytes], messages: int) -> None:
    replies = Timings(product)
    resident: list[int] = []

    async def chat() -> None:
        while True:
            with replies.timed():
                await product.hook(callback(f"在吗 {len(replies.wall_s)}"))
                await eventually(lambda: len(product.gewe.sent) > len(replies.wall_s), PATIENCE_S)
            await asyncio.sleep(0.2)

    async def watch() -> None:
        while True:
            with contextlib.suppress(psutil.NoSuchProcess):
                resident.append(sum(p.memory_info().rss for p in product.processes()))
            await asyncio.sleep(0.2)

    async def is_indexed() -> bool:
        await asyncio.sleep(1)
        return bool((await product.get("/audit"))["backlog"] < 100)

    beside = [asyncio.create_task(chat()), asyncio.create_task(watch())]
    started = time.perf_counter()
    for body in bodies:
        kind = {"content-type": "application/json"}
        answer = await product.api.post("/accounts/main/messages", content=body, headers=kind)
        answer.raise_for_status()
    await eventually(is_indexed, PATIENCE_S)
    for task in beside:
        task.cancel()
    await product.settled(PATIENCE_S)
    print(f"Archived and indexed: {messages / (time.perf_counter() - started):,.0f} a second")
    cpu_s = sum(sum(process.cpu_times()[:4]) for process in product.processes())
    print(f"CPU for a message, all processes: {cpu_s / messages * 1000:.3f} ms")
    print(f"Peak resident memory, all processes: {max(resident) / MIB:,.0f} MiB")
    print(f"Live replies meanwhile: {replies}", flush=True)


async def _recall(product: Product, talk: Talk, when: str) -> None:
    chats = {
        "a usual group": "7@chatroom",
        "the largest group": LARGEST,
        "a private chat": "wxid_5",
    }
    for name, chat in chats.items():
        recalls = Timings(product)
        for _ in range(QUERIES):
            asked = {"chat": chat, "q": talk.sentence(), "search": talk.search_words()}
            with recalls.timed():
                await product.get("/accounts/main/recall", **asked)
        print(f"Recall in {name}, {when}: {recalls}", flush=True)
    # What is left of the resident pages without those mapped from files.
    private = sum(p.memory_info().rss - p.memory_info().shared for p in product.processes())
    print(f"Private memory, all processes, {when}: {private / MIB:,.0f} MiB", flush=True)


async def _is_whole(product: Product) -> bool:
    return not (await product.get("/accounts/main/recall", chat=LARGEST, q="hello"))["partial"]


def _zipf(count: int) -> list[float]:
    return list(itertools.accumulate(1 / (rank + 10) for rank in range(count)))
