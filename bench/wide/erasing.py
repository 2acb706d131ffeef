"""Erases a busy person from the store while a friend keeps chatting."""

import asyncio
import statistics
import time
from functools import partial
from urllib.parse import quote

from bench.twin.scale import keep_chatting
from bench.wide.made_up import chat_id
from bench.wide.targets import MAIN
from yanshi_contracts.common.erasure import is_anonymous
from yanshi_testkit.fakes.gewe import FRIEND
from yanshi_testkit.running.product import Product

_PATIENCE_S = 600


async def time_erasure(product: Product) -> None:
    """The person is a member of the largest group. A kept store has one fewer afterwards."""
    latest = await product.get(f"{MAIN}/messages", chat=chat_id(0), order="newest", limit=100)
    others = (each["sender"] for each in latest["items"] if not each["from_me"])
    person = next((sender for sender in others if not is_anonymous(sender)), "nobody")
    await product.go_live(FRIEND, max_rounds=0)
    waits: list[float] = []
    chatting = asyncio.create_task(keep_chatting(product, waits))
    await asyncio.sleep(3)
    waits.clear()
    started, address = time.monotonic(), f"{MAIN}/people/{quote(person)}"
    erase = partial(product.api.delete, address, timeout=_PATIENCE_S)
    async with asyncio.timeout(_PATIENCE_S):
        while (answer := await erase()).status_code == 503:  # noqa: ASYNC110
            await asyncio.sleep(1)
    answer.raise_for_status()
    took_s = time.monotonic() - started
    await asyncio.sleep(3)
    assert not chatting.done(), "it stopped replying"
    chatting.cancel()
    print(
        f"\nErasing a person took {took_s:.1f} s. Of {len(waits)} replies meanwhile, the median "
        f"took {statistics.median(waits):.2f} s and the slowest {max(waits):.2f} s."
    )
