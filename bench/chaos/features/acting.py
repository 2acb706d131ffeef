"""What waits for the owner, or changes something: drafts, writes and confirmations."""

import contextlib
import re
from collections import Counter
from collections.abc import AsyncIterator
from datetime import datetime, timedelta

from bench.chaos.features.hearing import polled
from bench.chaos.features.stage import BOT, LIFE, A, Books, Feature, Item, once_each
from yanshi_testkit.models.scripted import Asked, Said
from yanshi_testkit.models.tooling import calling, in_steps
from yanshi_testkit.waiting import eventually

_SLOWEST_TURN = timedelta(seconds=30)


class _Asking(Feature):
    """The owner answers each notice that reaches them, twice over, and every third with a no."""

    notice: re.Pattern[str]
    words: tuple[str, str]

    async def set_up(self) -> None:
        self.answered: dict[int, bool] = {}

    def answer_notices(self) -> None:
        for found in self.notice.finditer("\n".join(self.stage.bot.texts())):
            if (number := int(found[1])) not in self.answered:
                self.answered[number] = agrees = number % 3 > 0
                for _ in range(2):
                    self.stage.owner_says(f"{self.words[agrees]} {number}")

    async def finish(self) -> None:
        def has_last() -> bool:
            return any(self.cue(self.rounds) in text for text in self.stage.bot.texts())

        with contextlib.suppress(AssertionError):
            await eventually(has_last, 60)
        self.answer_notices()
        await polled(self)


class Approvals(_Asking):
    """A draft goes out once if the owner said so, and otherwise never."""

    notice, words = re.compile(r"草稿 (\d+)：回"), ("不发", "发")

    async def set_up(self) -> None:
        await super().set_up()
        self.stage.scripts["reply:Approvals"] = lambda _, number: f"草稿第{number}份"

    async def play(self, number: int) -> None:
        await self.stage.set_chat(f"wxid_draft{number}", mode="approve")
        await self.stage.say(self.cue(number), f"wxid_draft{number}")
        self.answer_notices()

    async def check(self, books: dict[str, Books]) -> AsyncIterator[str]:
        sends = Counter(s["chat"] for s in books[LIFE].sends if s["chat"].startswith("wxid_draft"))
        for draft in await self.stage.product.items(f"{A}/drafts"):
            agreed, count = self.answered.get(draft["number"]), sends.pop(draft["chat"], 0)
            if agreed is not None and self._came_too_late(draft, agreed, books[BOT]):
                agreed = None
            states = {True: ["approved"], False: ["discarded"], None: ["waiting", "lapsed"]}
            if draft["state"] not in states[agreed] or count != bool(agreed):
                yield f"draft {draft['number']} is {draft['state']}, with {count} sends"
            self.proven += agreed is not None
        for chat in sends:
            yield f"{chat} got a send with no draft"

    def _came_too_late(self, draft: Item, agreed: bool, books: Books) -> bool:
        """The owner's chat has one turn at a time, so under faults a word can wait for minutes."""
        word = f"{self.words[agreed]} {draft['number']}"
        runs = [r for m in books.messages if m["text"] == word for r in books.runs_of(m["id"])]
        cutoff = datetime.fromisoformat(draft["expires_at"]) - _SLOWEST_TURN
        is_late = all(datetime.fromisoformat(run["opened_at"]) > cutoff for run in runs)
        return draft["state"] == "lapsed" and bool(runs) and is_late


class Writes(Feature):
    """A note is saved once at most, and once if its action is `done`."""

    first: tuple[Said, ...] = ()

    async def set_up(self) -> None:
        await super().set_up()
        self.stage.scripts[f"reply:{self.name}"] = self._call_tools

    async def play(self, number: int) -> None:
        await self.stage.say(self.cue(number), f"wxid_{self.name}{number}")

    async def check(self, books: dict[str, Books]) -> AsyncIterator[str]:
        product = self.stage.product
        actions = [a for a in await product.items(f"{A}/actions") if self.name in a["chat"]]
        for fault in once_each("the action of", (), (action["chat"] for action in actions)):
            yield fault
        for action in actions:
            notes = await product.items(f"{A}/chats/{action['chat']}/entries")
            state = action["state"]
            allowed = {"done": [1], "unknown": [0, 1]}.get(state, [0])
            if len(notes) not in allowed or state not in self.endings(action["number"], books):
                yield f"action {action['number']} is {state}, with {len(notes)} notes"
            self.proven += state in ("done", "denied")

    def endings(self, action: int, books: dict[str, Books]) -> tuple[str, ...]:
        return ("done", "unknown")

    def _call_tools(self, asked: Asked, number: int) -> Said:
        return in_steps(*self.first, calling("add_note", text=self.cue(number)), "好了")(asked)


class Confirmations(Writes, _Asking):
    """A write that follows a search waits for the owner's word."""

    first = (calling("search_history", query="以前"),)
    notice, words = re.compile(r"操作 (\d+) 等你确认"), ("拒绝", "确认")

    async def play(self, number: int) -> None:
        await super().play(number)
        self.answer_notices()

    def endings(self, action: int, books: dict[str, Books]) -> tuple[str, ...]:
        if action not in self.answered:
            return ("waiting",)
        # The owner's word is lost, on the record, if the responder stays down.
        lost = ("waiting",) * any(run["guard"] == "command_failed" for run in books[BOT].runs)
        return (*lost, "done", "unknown") if self.answered[action] else (*lost, "denied")
