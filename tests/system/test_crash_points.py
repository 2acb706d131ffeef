"""Kills Yanshi at every commit and publish on one message's path, each in turn."""

import sys
from collections import Counter

import httpx2
import pytest

from yanshi_contracts.common.base import STATEFUL_SERVICES
from yanshi_testkit.fakes.gewe import callback
from yanshi_testkit.running.crashing import FUSE, POINTS
from yanshi_testkit.running.product import running
from yanshi_testkit.waiting import eventually

MAIN = "/accounts/main"


async def despite_crashes(call):
    async def attempt():
        try:
            return await call()
        except httpx2.HTTPError:
            return None

    return await eventually(attempt)


@pytest.mark.thorough
@pytest.mark.timeout(400)
async def test_no_crash_point_loses_or_repeats_anything(tmp_path):
    fuse, points = tmp_path / FUSE, tmp_path / POINTS
    chats, crashes = [], []
    async with running(
        tmp_path, command=[sys.executable, "-m", "yanshi_testkit.running.crashing"]
    ) as p:

        async def one_message(crash_at):
            chats.append(f"wxid_{len(chats)}")
            payload = callback(chat=chats[-1])
            points.write_text("")
            fuse.write_text(crash_at)

            async def deliver():
                return (await p.hook(payload)).raise_for_status()

            await despite_crashes(deliver)
            await despite_crashes(p.settled)
            if not fuse.exists():
                crashes.append(crash_at)
            fuse.unlink(missing_ok=True)
            assert (await despite_crashes(p.settled))["violations"] == []

        await p.go_live("*")
        await p.settled()
        await one_message(crash_at="never")
        for name, passes in Counter(points.read_text().splitlines()).items():
            for nth in range(1, passes + 1):
                await one_message(crash_at=f"{nth} {name}")

        heard = [m for m in await p.items(f"{MAIN}/messages") if not m["from_me"]]
        runs, sends = await p.items(f"{MAIN}/runs"), await p.items(f"{MAIN}/sends")
        for stored in (heard, runs, sends):
            assert [each["chat"] for each in stored] == chats
        # Only a crash between the commits of `sending` and of its result leaves a doubt.
        assert 1 <= sum(send["state"] == "unknown" for send in sends) <= 6
        for send in sends:
            assert (
                len(p.gewe.texts(send["chat"])) in {"sent": [1], "unknown": [0, 1]}[send["state"]]
            )
        assert all(f"2 after commit {service}.sqlite3" in crashes for service in STATEFUL_SERVICES)
        assert sum("publish" in crash for crash in crashes) >= 5
