"""How each figure is measured. Every contender goes through the same function."""

import asyncio
import os
import random
import statistics
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from bench.contender import PATIENCE_S, Contender, Yanshi
from bench.full_store import fill
from bench.installs import size_without_bytecode
from bench.slow_disk import SLOW_FSYNC_MS, slow_disk
from bench.traffic import GROUPS, MENTION_EVERY, Remark, group_traffic, sentence
from yanshi_testkit.waiting import eventually

T = TypeVar("T")

MIB = 2**20
GROUP_MESSAGES = 10_000
CHATS, TURNS = 50, 20
RATE_ROUNDS = 3
TIMED_ROUNDS, TIMED_IN_A_ROUND, PAUSE_S = 5, 200, 0.02
STARTS = 3
REST_S, IDLE_S = 3, 30
WAITING_CHATS, SLOW_MODEL_S = 500, 5


@dataclass(frozen=True)
class Figure:
    name: str
    more_is_better: bool = False
    plotted_as: str | None = None


@dataclass(frozen=True)
class Entry:
    name: str
    venv: Path
    fresh: Callable[[], AbstractAsyncContextManager[Contender]]
    """A contender on an empty folder, not yet started."""


class Rate(NamedTuple):
    each_second: float
    cpu_ms: float


Results = dict[Figure, float]
Measurement = Callable[[Sequence[Entry]], Coroutine[None, None, list[Results]]]


async def traffic(entries: Sequence[Entry]) -> list[Results]:
    return await _traffic(entries, "Group traffic", "CPU for a group message, ms")


async def traffic_on_a_full_store(entries: Sequence[Entry]) -> list[Results]:
    """Only Yanshi's store is filled, which can only favour the other."""

    @asynccontextmanager
    async def filled(entry: Entry) -> AsyncIterator[Contender]:
        async with entry.fresh() as contender:
            if isinstance(contender, Yanshi):
                await fill(contender)
            yield contender

    full = [replace(entry, fresh=partial(filled, entry)) for entry in entries]
    return await _traffic(full, "Group traffic on a million", "CPU for one on a million, ms")


async def _traffic(entries: Sequence[Entry], rate_name: str, cpu_name: str) -> list[Results]:
    async def flood(contender: Contender, _: int) -> list[Rate]:
        remarks = group_traffic(GROUP_MESSAGES, GROUPS, MENTION_EVERY)
        encoded = [contender.encode(remark) for remark in remarks]
        replies = contender.replies + sum(remark.mention for remark in remarks)

        async def work() -> None:
            await contender.flood(encoded)
            await eventually(lambda: contender.replies == replies, PATIENCE_S)

        return [await _rate(contender, work(), len(remarks))]

    rate = Figure(f"{rate_name}, messages a second", True, rate_name)
    cpu = Figure(cpu_name)
    return [_overall(rate, cpu, own) for own in await _alternately(entries, flood, RATE_ROUNDS)]


async def replies(entries: Sequence[Entry]) -> list[Results]:
    async def talk(contender: Contender, number: int) -> list[Rate]:
        work = converse(contender, CHATS, TURNS, first=(number + 1) * CHATS)
        return [await _rate(contender, work, CHATS * TURNS)]

    rate = Figure("Replies a second", True, "Replies a second")
    cpu = Figure("CPU for a reply, ms")
    return [_overall(rate, cpu, own) for own in await _alternately(entries, talk, RATE_ROUNDS)]


async def latency(entries: Sequence[Entry]) -> list[Results]:
    took_ms = await _alternately(entries, _lone_replies, TIMED_ROUNDS)
    median = Figure("Callback to send, median, ms", plotted_as="Callback to send, median")
    p99 = Figure("Callback to send, p99, ms", plotted_as="Callback to send, p99")
    return [
        {median: statistics.median(times), p99: statistics.quantiles(times, n=100)[98]}
        for times in took_ms
    ]


async def latency_on_a_slow_disk(entries: Sequence[Entry]) -> list[Results]:
    with slow_disk():
        took_ms = await _alternately(entries, _lone_replies, TIMED_ROUNDS)
    name = f"The median with a {SLOW_FSYNC_MS} ms fsync"
    return [{Figure(f"{name}, ms", plotted_as=name): statistics.median(each)} for each in took_ms]


async def crowd(entry: Entry) -> Results:
    async with entry.fresh() as contender:
        await _warm_up(contender)
        contender.model.delay_s = SLOW_MODEL_S
        started = time.perf_counter()
        await converse(contender, WAITING_CHATS, turns=1)
        late_s = time.perf_counter() - started - SLOW_MODEL_S
    return {
        Figure(
            f"{WAITING_CHATS} chats at once, the wait beyond a {SLOW_MODEL_S} s model, s"
        ): late_s
    }


async def start(entry: Entry) -> Results:
    first, again = [], []
    for _ in range(STARTS):
        async with entry.fresh() as contender:
            first.append(await _first_reply(contender))
            await contender.drain()
            await contender.program.stop()
            again.append(await _first_reply(contender))
    return {
        Figure(
            "Start to first reply, on an empty folder, s", plotted_as="Start to first reply"
        ): statistics.median(first),
        Figure("Start to first reply, on a restart, s"): statistics.median(again),
    }


async def idle(entry: Entry) -> Results:
    async with entry.fresh() as contender:
        await _first_reply(contender)
        await asyncio.sleep(REST_S)
        before_s = _cpu_s(contender)
        await asyncio.sleep(IDLE_S)
        busy = (_cpu_s(contender) - before_s) / IDLE_S
        resident = sum(process.memory_info().rss for process in contender.processes())
    return {
        Figure("Resident memory at idle, after a reply, MiB", plotted_as="Memory at idle"): resident
        / MIB,
        Figure("Idle CPU, % of a core"): busy * 100,
    }


async def size(entry: Entry) -> Results:
    async with entry.fresh() as contender:
        await contender.start()
        programs = {Path(process.exe()) for process in contender.processes()}
    beside_python = [path for path in programs if not path.name.lower().startswith("python")]
    total = size_without_bytecode(entry.venv) + sum(path.stat().st_size for path in beside_python)
    name = "Installed size, with any server, without bytecode, MiB"
    return {Figure(name, plotted_as="Installed size"): total / MIB}


def _in_turn(measure: Callable[[Entry], Awaitable[Results]]) -> Measurement:
    async def each(entries: Sequence[Entry]) -> list[Results]:
        return [await measure(entry) for entry in entries]

    return each


MEASUREMENTS: dict[str, Measurement] = {
    "traffic": traffic,
    "full-store": traffic_on_a_full_store,
    "replies": replies,
    "latency": latency,
    "slow-disk": latency_on_a_slow_disk,
    **{each.__name__: _in_turn(each) for each in (crowd, start, idle, size)},
}


def fsync_ms(folder: Path) -> float:
    took_ms = []
    with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
        for _ in range(200):
            file.write(bytes(4096))
            started = time.perf_counter()
            os.fsync(file.fileno())
            took_ms.append((time.perf_counter() - started) * 1000)
    return statistics.median(took_ms)


async def _first_reply(contender: Contender) -> float:
    started = time.perf_counter()
    await contender.start()
    await contender.ask(Remark("在吗", 0))
    return time.perf_counter() - started


async def _alternately(
    entries: Sequence[Entry], measure: Callable[[Contender, int], Awaitable[list[T]]], rounds: int
) -> list[list[T]]:
    """For what takes only seconds, in which a shared machine's speed can change by half."""
    found: list[list[T]] = [[] for _ in entries]
    async with AsyncExitStack() as stack:
        contenders = [await stack.enter_async_context(entry.fresh()) for entry in entries]
        for contender in contenders:
            await _warm_up(contender)
        for number in range(rounds):
            for contender, own in zip(contenders, found, strict=True):
                own += await measure(contender, number)
    return found


async def _lone_replies(contender: Contender, seed: int) -> list[float]:
    took_ms, rng = [], random.Random(seed)
    for number in range(TIMED_IN_A_ROUND):
        remark = Remark(sentence(rng), number % CHATS)
        started = time.perf_counter()
        await contender.ask(remark)
        took_ms.append((time.perf_counter() - started) * 1000)
        await asyncio.sleep(PAUSE_S)
    # What it put off must not fall into the other's turn.
    await contender.drain()
    return took_ms


async def _warm_up(contender: Contender) -> None:
    await _first_reply(contender)
    await converse(contender, CHATS, turns=1)
    await contender.drain()
    await asyncio.sleep(1)


async def converse(contender: Contender, chats: int, turns: int, *, first: int = 0) -> None:
    """In each private chat, someone speaks again as soon as they are answered."""

    async def talk(person: int) -> None:
        rng = random.Random(person)
        for _ in range(turns):
            await contender.ask(Remark(sentence(rng), person))

    await asyncio.gather(*map(talk, range(first, first + chats)))


async def _rate(contender: Contender, work: Awaitable[None], count: int) -> Rate:
    """Up to a backlog of 0."""
    before_s, started = _cpu_s(contender), time.perf_counter()
    await work
    await contender.drain()
    took_s = time.perf_counter() - started
    return Rate(count / took_s, (_cpu_s(contender) - before_s) * 1000 / count)


def _overall(rate: Figure, cpu: Figure, rounds: Sequence[Rate]) -> Results:
    return {
        rate: statistics.harmonic_mean([each.each_second for each in rounds]),
        cpu: statistics.mean(each.cpu_ms for each in rounds),
    }


def _cpu_s(contender: Contender) -> float:
    times = [process.cpu_times() for process in contender.processes()]
    return sum(t.user + t.system + t.children_user + t.children_system for t in times)
