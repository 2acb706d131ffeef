"""Replay a chat log through the webhook, and check that one run covers each message."""

import argparse
import asyncio
import json
import tempfile
import time
import zlib
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from yanshi_testkit.fakes.gewe import callback
from yanshi_testkit.models.scripted import Asked, verdict
from yanshi_testkit.running.product import Product, running

Log = dict[str, list[dict[str, Any]]]


def callbacks_by_chat(path: Path) -> Log:
    """Each chat becomes a group, and each message gets a number and the time of now."""
    groups: dict[str, str] = {}
    log: Log = defaultdict(list)
    with path.open(encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            chat = groups.setdefault(row["chat"], f"{len(groups) + 1}@chatroom")
            sender = f"wxid_{zlib.crc32(row['sender'].encode())}"
            name = row["sender_name"]
            log[chat].append(callback(row["text"], chat=chat, sender=sender, name=name))
    return log


def judge(asked: Asked) -> dict[str, str]:
    actions = ("reply", "decline", "silence", "silence")
    return verdict(actions[zlib.crc32(asked.text.encode()) % len(actions)])


async def replay(product: Product, log: Log, pause_s: float) -> bool:
    async def speak(callbacks: list[dict[str, Any]]) -> None:
        for payload in callbacks:
            payload["Data"]["CreateTime"] = int(time.time())
            (await product.hook(payload)).raise_for_status()
            await asyncio.sleep(pause_s)

    product.model.answers["judge"] = judge
    await product.go_live("*", speak="judged", quiet_ms=100, max_wait_ms=400)
    await asyncio.gather(*map(speak, log.values()))
    audit = await product.settled()
    runs = await product.items("/accounts/main/runs")
    covers = Counter(
        (run["chat"], message) for run in runs if run["verdict"] for message in run["messages"]
    )
    counts = [covers[chat, str(each["Data"]["NewMsgId"])] for chat in log for each in log[chat]]
    print(f"{len(counts)} messages in {len(log)} chats, {audit['archived']} archived with replies")
    print(f"{counts.count(1)} in exactly one run with a verdict, {counts.count(0)} in none")
    print(f"{len(runs)} runs: {dict(Counter(run['guard'] or run['verdict'] for run in runs))}")
    print(f"{len(product.gewe.sent)} sends; the audit's violations: {audit['violations']}")
    return set(counts) == {1} and not audit["violations"]


async def main() -> bool:
    parser = argparse.ArgumentParser(prog="python -m bench.replay", description=__doc__)
    parser.add_argument("log", nargs="?", type=Path, default="../shared/data/irc/messages.jsonl")
    parser.add_argument("--pause", type=float, default=0.02, help="seconds between a chat's lines")
    parser.add_argument("--split", action="store_true", help="run `yanshi up --split`")
    options = parser.parse_args()
    if not options.log.is_file():
        parser.error(f"{options.log} is not a file: name a messages.jsonl")
    with tempfile.TemporaryDirectory() as folder:
        async with running(Path(folder), split=options.split) as product:
            return await replay(product, callbacks_by_chat(options.log), options.pause)


if __name__ == "__main__":
    raise SystemExit(0 if asyncio.run(main()) else 1)
