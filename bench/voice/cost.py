"""Model calls and prefix reuse when a chat log is replayed on its own timeline.

All services run in this process, on a clock that jumps over the gaps between messages.
"""

import argparse
import asyncio
import json
import os
import random
import statistics
import tempfile
import zlib
from collections import Counter, defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path
from typing import Any

import httpx2

from yanshi_console.wiring import console
from yanshi_contracts.common.base import STATEFUL_SERVICES
from yanshi_contracts.judge.chats import ChatSettings
from yanshi_runtime.service.hosting import host
from yanshi_runtime.settings.root import Settings
from yanshi_testkit.fakes.gewe import APP_ID, FakeGewe, callback
from yanshi_testkit.models.scripted import ScriptedModel, verdict
from yanshi_testkit.running.harness import MovableClock, real_nats
from yanshi_testkit.running.product import ADMIN_TOKEN, HOOK_PATH, HOOK_SECRET
from yanshi_testkit.waiting import eventually

MAIN = "/api/v1/accounts/main"
QUIET = timedelta(milliseconds=ChatSettings().quiet_ms)
MAX_WAIT = timedelta(milliseconds=ChatSettings().max_wait_ms)


@asynccontextmanager
async def hosted(model: ScriptedModel, clock: MovableClock) -> AsyncIterator[httpx2.AsyncClient]:
    with tempfile.TemporaryDirectory() as folder:
        async with FakeGewe() as gewe, real_nats(Path(folder) / "nats") as (nats_url, _):
            account = {"endpoint": "gewe", "base_url": gewe.base_url, "token": gewe.token}
            account |= {"app_id": APP_ID, "hook_secret": HOOK_SECRET, "pacing": "off"}
            roles = {role: {"model": role} for role in ("judge", "check", "summary", "memory")}
            settings = Settings.model_validate(
                {
                    "admin_token": ADMIN_TOKEN,
                    "data_dir": folder,
                    "nats_url": nats_url,
                    "nats_storage": "memory",
                    "accounts": {"main": account},
                    "models": {"default": {"base_url": model.base_url, "model": "reply"}, **roles},
                }
            )
            async with (
                host(STATEFUL_SERVICES, settings, clock) as services,
                console(settings, services, gather_metrics=False) as app,
            ):
                yield httpx2.AsyncClient(
                    transport=httpx2.ASGITransport(app),
                    base_url="http://yanshi",
                    headers={"Authorization": f"Bearer {ADMIN_TOKEN}"},
                )


class Timeline:
    """One chat's messages, each at its own distance from the first."""

    def __init__(self, http: httpx2.AsyncClient, clock: MovableClock, chat: str) -> None:
        self._http, self._clock, self._chat = http, clock, chat

    async def play(self, rows: list[dict[str, Any]]) -> None:
        shift = self._clock.now() - datetime.fromisoformat(rows[0]["at"])
        times = [datetime.fromisoformat(row["at"]) + shift for row in rows]
        opened = None
        for row, following in zip(rows, [*times[1:], None], strict=True):
            message = await self._say(row)
            opened = opened or self._clock.now()
            closes = min(self._clock.now() + QUIET, opened + MAX_WAIT)
            if following is None or following >= closes:
                self._jump_to(closes)
                await self._settled(message)
                opened = None
            self._jump_to(following or closes)

    async def _say(self, row: dict[str, Any]) -> str:
        sender = f"wxid_{zlib.crc32(row['sender'].encode())}"
        who: dict[str, Any] = {"sender": sender, "name": row["sender_name"], "chat": self._chat}
        payload = callback(row["text"], at=self._clock.now(), **who)
        (await self._http.post(HOOK_PATH, json=payload)).raise_for_status()
        await asyncio.sleep(0.003)
        return str(payload["Data"]["NewMsgId"])

    async def _settled(self, message: str) -> None:
        async def has_ended() -> bool:
            # In case the judge heard the message only after the jump.
            self._clock.advance(seconds=0.2)
            latest = await self._http.get(f"{MAIN}/runs", params={"chat": self._chat, "last": 1})
            return any(
                message in run["messages"] and run["outcome"] for run in latest.json()["items"]
            )

        await eventually(has_ended)

    def _jump_to(self, when: datetime) -> None:
        self._clock.advance(seconds=max(0, (when - self._clock.now()).total_seconds()))


async def measure(log: dict[str, list[dict[str, Any]]], reply_rate: float) -> None:
    rng, clock, shares = random.Random(0), MovableClock(), []
    async with ScriptedModel() as model, hosted(model, clock) as http:
        model.answers["judge"] = lambda _: verdict(
            "reply" if rng.random() < reply_rate else "silence"
        )
        model.answers["reply"] = "try a reboot"
        model.answers["summary"] = "People asked about drivers, packages and partitions. " * 10

        async def is_ready() -> bool:
            return (await http.get("/readyz")).is_success

        await eventually(is_ready)
        prompt = "You are a laid-back Linux user who likes to help, and types short lines."
        await http.put("/api/v1/personas/twin", json={"prompt": prompt})
        await http.put(f"{MAIN}/chats/*", json={"mode": "live", "persona": "twin"})
        for number, rows in enumerate(log.values(), 1):
            before = len(model.asked("reply"))
            await Timeline(http, clock, f"{number}@chatroom").play(rows)
            prompts = [asked.text for asked in model.asked("reply")[before:]]
            shares += [len(os.path.commonprefix(pair)) / len(pair[1]) for pair in pairwise(prompts)]  # noqa: RUF071
    messages = sum(map(len, log.values()))
    calls = Counter(asked.model for asked in (*model.requests, *model.checks))
    print(
        f"{messages} messages in {len(log)} chats; the judge replies {reply_rate:.0%} of the time"
    )
    print(f"{100 * calls.total() / messages:.1f} model calls per 100 messages: {dict(calls)}")
    print(
        f"{statistics.mean(shares):.0%} of a reply's prompt is a prefix of the chat's previous one "
        f"(mean of {len(shares)})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.voice.cost", description=__doc__)
    parser.add_argument("log", nargs="?", type=Path, default="../shared/data/irc/messages.jsonl")
    parser.add_argument("--reply-rate", type=float, default=0.2, help="of the judge's verdicts")
    options = parser.parse_args()
    if not options.log.is_file():
        parser.error(f"{options.log} is not a file: name a messages.jsonl")
    log = defaultdict(list)
    for row in map(json.loads, options.log.read_text(encoding="utf-8").splitlines()):
        log[row["chat"]].append(row)
    asyncio.run(measure(log, options.reply_rate))


if __name__ == "__main__":
    main()
