from unittest import mock

import pytest

from yanshi_contracts.common.base import Service
from yanshi_contracts.judge.trials import TriedReply, TryReply
from yanshi_contracts.judge.turns import MaySend, TurnGranted
from yanshi_contracts.memory.recall import CommandAnswer, MemoryCommand, Recall, Recollection
from yanshi_judge import wiring
from yanshi_runtime.errors import Outage
from yanshi_testkit.data.samples import settled
from yanshi_testkit.running.harness import Alone
from yanshi_testkit.running.midday import at_midday
from yanshi_testkit.waiting import eventually


class JudgeAlone(Alone):
    recollection = Recollection()
    outages = 0

    def __init__(self, *settings):
        super().__init__(Service.JUDGE, *settings)
        self.recalls = []
        self.answer(Recall, self._recall)
        self.answer(MemoryCommand, self._obey)
        self.answer(TryReply, self._redraft)

    async def start(self):
        with mock.patch.object(wiring, "wire", wraps=wiring.wire) as wire:
            await super().start()
        self._database = wire.call_args.args[0].database

    async def count(self, table):
        return await self._database.read(lambda tx: tx.count(table))

    async def _obey(self, command):
        if self.outages:
            self.outages -= 1
            raise Outage("Memory is restarting.")
        return CommandAnswer(text=f"{command.person}: {command.text}")

    async def _redraft(self, asked):
        words = asked.snapshot.style_notes or ("照旧呢",)
        return TriedReply(bubbles=words, failure="", gate=(), took_ms=1, usage=())

    async def _recall(self, request):
        self.recalls.append(request)
        return self.recollection

    async def set_chat(self, chat, **settings):
        (await self.api.put(f"/accounts/main/chats/{chat}", json=settings)).raise_for_status()

    async def runs(self, count=1):
        """Wait until there are at least this many, each with its verdict."""

        async def judged():
            runs = await self.items("/accounts/main/runs")
            return len(runs) >= count and all(run["verdict"] for run in runs) and runs

        return await eventually(judged)

    async def hear(self, *messages, reply="好"):
        """The run that covers the last of them. If it replies, its turn is played to the end."""
        await self.publish(*messages)

        async def judged():
            runs = await self.items("/accounts/main/runs", message=messages[-1].id)
            return runs and runs[0]["verdict"] and runs[0]

        run = await eventually(judged)
        if run["verdict"] == "reply":
            await self.publish(settled(await self.turn(run["id"]), reply))
        return run

    async def turn(self, run):
        return await eventually(
            lambda: next((t for t in self.heard(TurnGranted) if t.run == run), None)
        )

    async def refusal(self, turn, position=0):
        return (await self.ask(MaySend(run=turn.run, position=position))).refusal

    async def judgement(self, run):
        return await self.get(f"/accounts/main/runs/{run}/judgement")

    async def outlive(self, run):
        """Moves the clock past retention, and waits until that has blanked the run."""

        async def is_blank():
            # A sweep that was under way at the first step sleeps for an hour after it.
            self.clock.advance(hours=1)
            return (await self.judgement(run))["snapshot"] is None

        self.clock.advance(days=91)
        await eventually(is_blank)


@pytest.fixture
def more_settings():
    return {}


@pytest.fixture
async def judge(world, more_settings):
    """Every chat is live, and answered at once when the twin is addressed."""
    async with JudgeAlone(
        at_midday(world), {"models": {"summary": {"model": "summary"}}}, more_settings
    ) as service:
        await service.api.put("/personas/twin", json={"prompt": "你是偃师。"})
        await service.set_chat("*", mode="live", persona="twin", speak="addressed", quiet_ms=0)
        yield service
