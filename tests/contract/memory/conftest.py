import itertools
import json
from datetime import UTC, datetime

import pytest

from yanshi_contracts.common.base import Service
from yanshi_contracts.common.erasure import WordsWithdrawn
from yanshi_contracts.judge.configured import ChatConfigured
from yanshi_contracts.memory.recall import MemoryCommand, Recall
from yanshi_testkit.fakes.gewe import FRIEND
from yanshi_testkit.running.harness import Alone
from yanshi_testkit.running.midday import at_midday
from yanshi_testkit.waiting import eventually

ROLES = {"models": {"memory": {"model": "memory"}, "review": {"model": "review"}}}


class Memory(Alone):
    versions = itertools.count(1)

    async def hear(self, *messages):
        await self.publish(*messages)
        await self.settled()

    async def set_chat(self, chat, mode="live", persona="twin", **fields):
        usual = {"account": "main", "version": next(self.versions), "at": datetime.now(UTC)}
        await self.publish(ChatConfigured(chat=chat, mode=mode, persona=persona, **usual | fields))

    async def recall(self, query, chat=FRIEND, **fields):
        return await self.ask(
            Recall(chat=chat, query=query, **{"account": "main", "k": 10} | fields)
        )

    async def texts(self, query, chat=FRIEND, **fields):
        return [item.text for item in (await self.recall(query, chat, **fields)).items]

    async def erase(self, person):
        await self.publish(WordsWithdrawn(account="main", person=person, at=datetime.now(UTC)))

    async def command(self, text, person=None):
        return (await self.ask(MemoryCommand(account="main", text=text, person=person))).text

    async def memories(self, **filters):
        return await self.items("/accounts/main/memories", **filters)

    async def progress(self, chat=FRIEND):
        chats = (await self.get("/accounts/main/learning"))["chats"]
        return next(each for each in chats if each["chat"] == chat)

    async def start_learning(self, chat=FRIEND):
        (await self.api.post("/accounts/main/learning", json={"chat": chat})).raise_for_status()

    async def learnt(self, chat=FRIEND):
        async def is_done():
            return (await self.progress(chat))["waiting"] == 0

        await eventually(is_done)
        await self.settled()

    async def learn(self, messages, *proposals):
        """Hear these messages, and have the model propose this of them."""
        self.model.answers["memory"] = {"memories": list(proposals)}
        await self.publish(*messages)
        await self.start_learning(messages[0].chat)
        await self.learnt(messages[0].chat)

    def shown(self, role):
        """What each call to that model was given, less its instructions."""
        return [json.loads(asked.messages[-1]["content"]) for asked in self.model.asked(role)]


@pytest.fixture
def build(world, model):
    def build(*settings):
        model.answers["review"] = {"approve": True, "reason": "原话如此"}
        service = Memory(Service.MEMORY, at_midday(world), ROLES, *settings)
        service.model = model
        return service

    return build


@pytest.fixture
async def memory(build):
    async with build() as service:
        yield service
