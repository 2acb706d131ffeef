"""A page gives up on a service that hangs, and waits for one that is slow."""

import asyncio

import pytest

from yanshi_console.gateway.hang_detection import HangDetector, is_for_a_page
from yanshi_contracts.common.base import Service


async def read(hangs, takes_s):
    async with hangs.deadline(Service.JUDGE, 600):
        await asyncio.sleep(takes_s)


async def test_only_a_page_gives_up_and_only_while_the_probe_hangs_too():
    awake = asyncio.Event()
    hangs = HangDetector(lambda _: awake.wait())
    hangs.suspect_after_s = hangs.probe_s = hangs.probe_again_s = 0.001
    await read(hangs, 0.05)

    is_for_a_page.set(True)
    with pytest.raises(TimeoutError):
        await read(hangs, 600)
    hangs.suspect_after_s = hangs.probe_s = 600
    with pytest.raises(TimeoutError):
        await read(hangs, 600)

    awake.set()
    await read(hangs, 0.05)
