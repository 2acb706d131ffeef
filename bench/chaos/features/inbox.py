"""The inbox, answered twice over from two places at once."""

import asyncio
import contextlib
from collections import Counter
from collections.abc import AsyncIterator

import httpx2

from bench.chaos.features.hearing import polled
from bench.chaos.features.stage import LIFE, A, Books, Feature, Item
from yanshi_testkit.waiting import eventually

_CHAT = "wxid_asking"


class Inbox(Feature):
    """An item closes once, with one of the answers, and only its owner can answer it."""

    every_s = 4.0

    async def set_up(self) -> None:
        self._accepted: dict[str, list[str]] = {}
        """By item, the words of each API call that was told that it had closed the item."""
        self._let_in: list[str] = []

    async def play(self, number: int) -> None:
        await self.stage.say("叫本人", f"{_CHAT}{number}")
        await self._answer_open_items()

    async def finish(self) -> None:
        async def has_last() -> bool:
            await self._answer_open_items()
            return len(self._accepted) == self.rounds

        with contextlib.suppress(AssertionError):
            await eventually(has_last, 60)
        await polled(self)

    async def _answer_open_items(self) -> None:
        listed = await self.stage.call("GET", f"{A}/inbox?state=open&kind=question&limit=1000")
        for item in listed["items"]:
            if item["chat"].startswith(_CHAT) and item["id"] not in self._accepted:
                await self._answer_as_strangers(item)
                await self._answer(item["id"])

    async def _answer_as_strangers(self, item: Item) -> None:
        await self.stage.say(f"回 {item['id']} 冒充的话", "wxid_pretender")
        with contextlib.suppress(httpx2.TransportError):
            address, words = f"/api/v1{A}/inbox/{item['id']}", {"text": "冒充的话"}
            if (await self.stage.product.http.post(address, json=words)).is_success:
                self._let_in.append(item["id"])

    async def _answer(self, number: str) -> None:
        async def by_the_api(text: str) -> None:
            # Every other item gives the owner's chat, which is slower, the time to win.
            await asyncio.sleep(int(number) % 2)
            answer = await self.stage.try_once("POST", f"{A}/inbox/{number}", text=text)
            if answer is not None and answer.is_success:
                self._accepted[number].append(text)

        self._accepted[number] = []
        for attempt in ("甲", "乙"):
            self.stage.owner_says(f"回 {number} 聊天里答的{number}{attempt}")
        await asyncio.gather(*(by_the_api(f"接口里答的{number}{attempt}") for attempt in "甲乙"))

    async def check(self, books: dict[str, Books]) -> AsyncIterator[str]:
        for number in self._let_in:
            yield f"item {number} was answered with no token"
        items = await self.stage.product.items(f"{A}/inbox", kind="question")
        items = [item for item in items if item["chat"].startswith(_CHAT)]
        opened = Counter(item["chat"] for item in items)
        for call in range(1, self.rounds + 1):
            if (count := opened[f"{_CHAT}{call}"]) != 1:
                yield f"call {call} for the owner made {count} items"
        for item in items:
            number, accepted = item["id"], self._accepted.get(item["id"], [])
            texts = (send["text"] for send in books[LIFE].sends if send["chat"] == item["chat"])
            words = [text for text in texts if "答的" in text or "冒充" in text]
            is_owners = len(words) == 1 and f"答的{number}" in words[0]
            if item["closed_as"] != "answered" or not is_owners or accepted not in ([], words):
                yield f"item {number} is {item['closed_as']}: {words} sent, {accepted} accepted"
            else:
                self.proven += 1
