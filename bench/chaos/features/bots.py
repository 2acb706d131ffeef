"""The official channels, which keep each message until it is acknowledged."""

import asyncio
from collections.abc import AsyncIterator

from bench.chaos.features.stage import LARK, TELEGRAM, Books, Feature, heard_once
from yanshi_testkit.fakes import lark, telegram
from yanshi_testkit.fakes.endpoint import Fault
from yanshi_testkit.running.product import START_TIMEOUT_S
from yanshi_testkit.waiting import eventually

_FAULTS = (Fault.RESET, Fault.RATE_LIMITED, Fault.SERVER_ERROR, Fault.HANG)


class TelegramBusiness(Feature):
    """No fault loses a friend's line or its edit, and none lets a stranger's account in."""

    async def set_up(self) -> None:
        self._texts: dict[str, str] = {}
        """What each line must read as in the end, by its id."""
        self.stage.telegram.push(telegram.connection("bc-stranger", by="5000000004"))

    async def play(self, number: int) -> None:
        fake, chat = self.stage.telegram, str(int(telegram.FRIEND) + 10 + number % 5)
        if number % 7 == 2:
            fake.misbehave(_FAULTS[number % len(_FAULTS)])
        said = telegram.update(f"第{number}条", chat=chat)
        for update in (said, said, telegram.edit(said, f"第{number}条，改过")):
            fake.push(update)
        fake.push(telegram.update("别人的聊天", chat=chat, through="bc-stranger"))
        self._texts[f"{chat}:{said['business_message']['message_id']}"] = f"第{number}条，改过"

    async def finish(self) -> None:
        await eventually(lambda: not self.stage.telegram.waiting, 2 * START_TIMEOUT_S)

    async def check(self, books: dict[str, Books]) -> AsyncIterator[str]:
        ours = books[TELEGRAM]
        for fault in heard_once(self._texts, ours):
            yield fault
        for message in ours.messages:
            if not message["from_me"] and message["text"] != self._texts.get(message["id"]):
                yield f"the message {message['id']} is a stranger's, or has lost its edit"
        for sent in self.stage.telegram.sent:
            if "business_connection_id" not in sent.details["body"]:
                yield f"the bot itself wrote to {sent.chat}"
        runs = (run for id in self._texts for run in ours.runs_of(id))
        self.proven = sum(run["outcome"] == "sent" for run in runs)


class LarkConnection(Feature):
    """No fault loses an acknowledged line, or keeps a recall from finding its private chat."""

    _CHATS = tuple(f"ou_friend{n}" for n in range(5))
    _RECALLING = "ou_recalling"

    async def set_up(self) -> None:
        self._said: list[str] = []
        self._recalled: list[str] = []
        for chat in self._CHATS:
            await self.stage.set_chat(chat, LARK, mode="live")

    async def play(self, number: int) -> None:
        fake = self.stage.lark
        self._deliver_again()
        if number % 7 == 2:
            fake.misbehave(_FAULTS[number % len(_FAULTS)])
        said = lark.message(f"第{number}条", chat=self._CHATS[number % len(self._CHATS)])
        slip = lark.message("发错了", chat=self._RECALLING)
        for event in (said, said, lark.recall(slip), slip):
            fake.deliver(event, parts=2)
        self._said.append(lark.id_of(said))
        self._recalled.append(lark.id_of(slip))

    async def finish(self) -> None:
        async with asyncio.timeout(2 * START_TIMEOUT_S):
            while self.stage.lark.waiting:
                self._deliver_again()
                await asyncio.sleep(1)

    async def check(self, books: dict[str, Books]) -> AsyncIterator[str]:
        ours = books[LARK]
        for fault in heard_once(self._said, ours):
            yield fault
        revoked = {message["id"] for message in ours.messages if message["revoked"]}
        for id in set(self._recalled) - revoked:
            yield f"the message {id} is missing, or has lost its recall"
        runs = (run for id in self._said for run in ours.runs_of(id))
        self.proven = sum(run["outcome"] == "sent" for run in runs)

    def _deliver_again(self) -> None:
        for id in self.stage.lark.waiting:
            self.stage.lark.deliver_again(id)
