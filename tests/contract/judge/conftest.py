import pytest

from yanshi_contracts.base import Service
from yanshi_contracts.recall import Recall, Recollection
from yanshi_testkit.harness import Alone
from yanshi_testkit.waiting import eventually


class JudgeAlone(Alone):
    recollection = Recollection()

    def __init__(self, *settings):
        super().__init__(Service.JUDGE, *settings)
        self.answer(Recall, self._recall)

    async def _recall(self, _):
        return self.recollection

    async def set_chat(self, chat, **settings):
        (await self.api.put(f"/accounts/main/chats/{chat}", json=settings)).raise_for_status()

    async def runs(self, count=1):
        """Wait until there are at least this many, each with its verdict."""

        async def judged():
            runs = await self.items("/accounts/main/runs")
            return len(runs) >= count and all(run["verdict"] for run in runs) and runs

        return await eventually(judged)

    async def judgement(self, run):
        return await self.get(f"/accounts/main/runs/{run}/judgement")


@pytest.fixture
async def judge(world):
    """Every chat is live, and answered at once when the twin is addressed."""
    async with JudgeAlone(world) as service:
        await service.api.put("/personas/twin", json={"prompt": "你是偃师。"})
        await service.set_chat("*", mode="live", persona="twin", speak="addressed", quiet_ms=0)
        yield service
