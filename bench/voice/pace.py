"""How soon and how often the twin speaks in a group with a message every 2 s, in real time.

Chat settings are the defaults. The judge always says `reply`, and every model call takes 3 s.
A fourth group is quiet but for its mentions. Each group has an account to itself, so that they do
not share one account's pacing.
"""

import argparse
import asyncio
import contextlib
import random
import statistics
import tempfile
import time
from datetime import datetime
from pathlib import Path
from typing import Any

from bench.traffic import sentence
from bench.voice.bill import models_unknown_to
from yanshi_testkit.fakes.gewe import GROUP, callback
from yanshi_testkit.models.scripted import DEFAULT_REPLY
from yanshi_testkit.running.product import PERSONA, YANSHI, Product, running

EVERY_S, MODEL_S, WITHIN_S = 2, 3, 30
MENTION_EVERY = 7
MAIN = "/accounts/main"


async def talk(
    product: Product,
    talkativeness: float,
    seconds: int,
    mention_every: int,
    *,
    chatter: bool = True,
) -> dict[str, float]:
    """Returns when each mention was made, by its id."""
    persona = {"prompt": PERSONA, "talkativeness": talkativeness}
    (await product.api.put("/personas/twin", json=persona)).raise_for_status()
    await product.api.put(f"{MAIN}/chats/{GROUP}", json={"mode": "live", "persona": "twin"})
    product.model.delay_s = MODEL_S
    rng, started, mentions = random.Random(0), time.time(), {}
    for number in range(1, seconds // EVERY_S + 1):
        person, mention = rng.randrange(8), bool(mention_every) and number % mention_every == 0
        payload = callback(
            sentence(rng),
            chat=GROUP,
            sender=f"wxid_{person}",
            name=f"群友{person}",
            mention=mention,
        )
        if mention:
            mentions[str(payload["Data"]["NewMsgId"])] = time.time()
        if mention or chatter:
            (await product.hook(payload)).raise_for_status()
        await asyncio.sleep(started + number * EVERY_S - time.time())
    await product.settled(timeout=330)
    return mentions


async def waits_s(product: Product, mentions: dict[str, float]) -> list[float]:
    sent = {
        send["run"]: datetime.fromisoformat(send["settled_at"]).timestamp()
        for send in await product.items(f"{MAIN}/sends")
        if send["state"] == "sent"
    }
    return [
        sent.get(run["id"], float("inf")) - mentions[message]
        for run in await product.items(f"{MAIN}/runs")
        for message in run["messages"]
        if message in mentions
    ]


async def measure(seconds: int, pacing: str, yanshi: Path, reply: str) -> None:
    settings: dict[str, Any] = {
        "accounts": {"main": {"pacing": pacing}},
        "memory": {"daily_tokens": 0},
    }
    settings["models"] = models_unknown_to(yanshi)
    async with contextlib.AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        asked, quiet, talkative, reserved = products = [
            await stack.enter_async_context(
                running(folder / name, settings=settings, command=[yanshi])
            )
            for name in ("asked", "quiet", "talkative", "reserved")
        ]
        for product in products:
            product.model.answers["reply"] = reply
        in_busy, in_quiet, _, _ = await asyncio.gather(
            talk(asked, 0.5, seconds, MENTION_EVERY),
            talk(quiet, 0.5, seconds, MENTION_EVERY, chatter=False),
            talk(talkative, 0.85, seconds, 0),
            talk(reserved, 0.2, seconds, 0),
        )
        by_group = {"busy": await waits_s(asked, in_busy), "quiet": await waits_s(quiet, in_quiet)}
    for group, waits in by_group.items():
        print(
            f"In the {group} group, {sum(wait <= WITHIN_S for wait in waits)} of {len(waits)} "
            f"mentions were answered within {WITHIN_S} s "
            f"(median {statistics.median(waits):.1f} s, longest {max(waits):.1f} s)"
        )
    print(
        f"In {seconds // EVERY_S} messages with no mention, talkativeness 0.85 spoke "
        f"{len(talkative.gewe.sent)} times, and 0.2 spoke {len(reserved.gewe.sent)} times"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench.voice.pace", description=__doc__)
    parser.add_argument("--seconds", type=int, default=300)
    parser.add_argument("--pacing", choices=["human", "off"], default="human")
    parser.add_argument("--yanshi", type=Path, default=YANSHI, help="release 0.1.0's command")
    parser.add_argument("--reply", default=DEFAULT_REPLY, help="a longer one takes longer to type")
    options = parser.parse_args()
    asyncio.run(measure(options.seconds, options.pacing, options.yanshi, options.reply))
