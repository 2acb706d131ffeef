"""How long a recall keeps the event loop from other work, measured inside memory's process."""

import asyncio
import statistics
import time
from collections.abc import Sequence

from yanshi_contracts.common.base import Service
from yanshi_contracts.memory.recall import Recall, search_words
from yanshi_runtime.service.tasks import cancel_all
from yanshi_testkit.running.harness import Alone, real_nats
from yanshi_testkit.running.product import Product
from yanshi_testkit.waiting import eventually


async def measure(stopped: Product, chat: str, asks: Sequence[tuple[str, str]]) -> str:
    """Runs memory here on the product's data, and asks each question with its search words."""
    recalls = [
        Recall(account="main", chat=chat, query=query, search=search_words(words), k=10)
        for query, words in asks
    ]
    async with real_nats(stopped.folder / "nats") as (url, _):
        place = {"data_dir": stopped.data, "nats_url": url}
        async with Alone(Service.MEMORY, stopped.settings, place) as memory:

            async def is_whole() -> bool:
                return not (await memory.ask(recalls[0])).partial

            await eventually(is_whole)
            holds = [await _longest_hold(memory, recall) for recall in recalls]
    wall, cpu = ([1000 * s for s in each] for each in zip(*holds, strict=True))
    return (
        f"A recall's longest hold on the loop: median {statistics.median(wall):.1f} ms, worst "
        f"{max(wall):.1f} ms (CPU: median {statistics.median(cpu):.1f} ms, worst {max(cpu):.1f} ms)"
    )


async def _longest_hold(memory: Alone, recall: Recall) -> tuple[float, float]:
    """By the clock, and in CPU time. The index searches on a thread while the loop waits."""
    longest_wall = longest_cpu = 0.0

    async def watch() -> None:
        nonlocal longest_wall, longest_cpu
        while True:
            wall, cpu = time.perf_counter(), time.process_time()
            await asyncio.sleep(0)
            longest_wall = max(longest_wall, time.perf_counter() - wall)
            longest_cpu = max(longest_cpu, time.process_time() - cpu)

    watching = asyncio.create_task(watch())
    await memory.ask(recall)
    await cancel_all([watching])
    return longest_wall, longest_cpu
