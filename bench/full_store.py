"""A data folder that has heard a million live messages. It is made once, and copied for a run."""

import asyncio
import shutil
import sys

from bench.contender import Yanshi
from bench.installs import TOOLS
from bench.traffic import GROUPS, MENTION_EVERY, group_traffic

STORED_MESSAGES = 1_000_000
_IN_A_ROUND = 10_000
_UNTIL_THE_LOOP_GUARD_LIFTS_S = 125
_KEPT = TOOLS / "million-messages"


async def fill(contender: Yanshi) -> None:
    """Gives a contender that has not started the full store."""
    data = contender.product.data
    if _KEPT.exists():
        shutil.copytree(_KEPT, data)
        return
    await contender.start()
    for heard in range(0, STORED_MESSAGES, _IN_A_ROUND):
        print(f"Filling the store, once: {heard:,} messages", end="\r", file=sys.stderr)
        remarks = group_traffic(_IN_A_ROUND, GROUPS, MENTION_EVERY)
        await contender.flood([contender.encode(remark) for remark in remarks])
        await contender.drain()
    await contender.program.stop()
    contender.webhook.close()
    shutil.move(shutil.copytree(data, _KEPT.with_suffix(".part"), dirs_exist_ok=True), _KEPT)
    # The same sender mentions the twin in each round, so the guard against loops has stepped in.
    await asyncio.sleep(_UNTIL_THE_LOOP_GUARD_LIFTS_S)
