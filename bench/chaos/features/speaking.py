"""Turns other than a plain reply: the judge's three verdicts, commands and schedules."""

import asyncio
import re
from collections.abc import AsyncIterator
from datetime import UTC, datetime, timedelta

from bench.chaos.features.stage import LIFE, A, Books, Feature, heard_once, id_of, once_each
from yanshi_testkit.models.scripted import verdict

_VERDICTS = ("reply", "decline", "silence")
_DUE_IN = timedelta(seconds=2)


class Judged(Feature):
    """The verdict is the model's or a recorded failure, and only `reply` leads to a send."""

    async def set_up(self) -> None:
        self._said: dict[str, int] = {}
        self.stage.scripts["judge:Judged"] = lambda _, number: verdict(_VERDICTS[number % 3])
        await self.stage.set_chat("wxid_judged", speak="judged")

    async def play(self, number: int) -> None:
        self._said[id_of(await self.stage.say(self.cue(number), "wxid_judged"))] = number

    async def check(self, books: dict[str, Books]) -> AsyncIterator[str]:
        for run in (run for run in books[LIFE].runs if run["chat"] == "wxid_judged"):
            numbers = [self._said[id] for id in run["messages"]]
            if run["verdict"] != "reply" and books[LIFE].sends_of(run):
                yield f"{run['id']} spoke after a {run['verdict']}"
            if run["verdict"] in (_VERDICTS[number % 3] for number in numbers) and not run["guard"]:
                self.proven += len(numbers)
            elif run["guard"] != "judge_failed":
                yield f"{run['id']} has the wrong verdict: {run['verdict']}, {run['guard']}"


class Commands(Feature):
    """Each has one run and one send. Only a ranking, which asks the archive, may fail."""

    async def set_up(self) -> None:
        self._said: dict[str, str] = {}
        await self.stage.set_chat("7@chatroom", commands=True, rankings=[])

    async def play(self, number: int) -> None:
        text = (f"回声{number}", "下班倒计时", "#昨日水群榜")[number % 3]
        self._said[id_of(await self.stage.say(text, "7@chatroom"))] = text

    async def check(self, books: dict[str, Books]) -> AsyncIterator[str]:
        for fault in heard_once(self.stage.said, books[LIFE]):
            yield fault
        for id, text in self._said.items():
            for run in books[LIFE].runs_of(id):
                said = [send["text"] for send in books[LIFE].sends_of(run)]
                answer = {"下班倒计时": "班|点", "#昨日水群榜": "水群榜"}.get(text, f"{text}号")
                if len(said) == 1 and re.search(answer, said[0]):
                    self.proven += 1
                elif not (run["guard"] == "command_failed" and "榜" in text):
                    yield f"{text} was answered by {said}: {run['reason']}"


class Schedules(Feature):
    """One that was acknowledged is tried, and none is tried again unless its send failed."""

    async def set_up(self) -> None:
        self._made: list[str] = []

    async def play(self, number: int) -> None:
        plan = {"at": (datetime.now(UTC) + _DUE_IN).isoformat(), "say": self.cue(number)}
        path = f"{A}/chats/wxid_timed{number % 3}/schedules"
        if (answer := await self.stage.try_once("POST", path, **plan)) and answer.is_success:
            self._made.append(self.cue(number))
        else:
            await self.stage.call("GET", path)

    async def finish(self) -> None:
        await asyncio.sleep(_DUE_IN.total_seconds())

    async def check(self, books: dict[str, Books]) -> AsyncIterator[str]:
        sends = [send for send in books[LIFE].sends if send["chat"].startswith("wxid_timed")]
        tries = [(send["text"].partition("（")[0], send["state"]) for send in sends]
        fired = [text for text, state in tries if state != "failed"]
        only_failed = {text for text, _ in tries}.difference(fired)
        for fault in once_each("the send of", self._made, [*fired, *only_failed]):
            yield fault
        self.proven = len(fired)
