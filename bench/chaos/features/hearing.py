"""Other ways in: a long poll, a websocket, and pictures."""

import base64
import hashlib
import re
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import suppress

from bench.chaos.features.stage import (
    BOT,
    BRIDGE,
    LIFE,
    LOGIN,
    A,
    Books,
    Feature,
    heard_once,
    id_of,
)
from yanshi_testkit.fakes import onebot
from yanshi_testkit.fakes.endpoint import Fault
from yanshi_testkit.fakes.gewe import image
from yanshi_testkit.models.scripted import Asked
from yanshi_testkit.running.product import START_TIMEOUT_S
from yanshi_testkit.waiting import eventually


class OwnersPoll(Feature):
    """iLink has a cursor, so no fault may lose what the owner says."""

    every_s = 5

    async def set_up(self) -> None:
        self._asked: list[str] = []

    async def play(self, number: int) -> None:
        self.stage.owner_says("状态")
        self._asked.append(self.stage.owner_said[-1])

    async def finish(self) -> None:
        await polled(self)

    async def check(self, books: dict[str, Books]) -> AsyncIterator[str]:
        for fault in heard_once(self.stage.owner_said, books[BOT]):
            yield fault
        self.proven = sum(_was_answered(id, books[BOT]) for id in self._asked)


class Socket(Feature):
    """A socket may lose its last frames when it breaks, but never one before a frame it kept."""

    every_s = 1

    async def set_up(self) -> None:
        self._pushed: dict[object, list[str]] = defaultdict(list)

    async def play(self, number: int) -> None:
        bridge = self.stage.bridge
        socket = (await eventually(lambda: bridge.sockets, 2 * START_TIMEOUT_S))[-1]
        event = onebot.event(f"第{number}条", user=onebot.FRIEND + number % 5)
        if number % 20 == 2:
            bridge.misbehave((Fault.RESET, Fault.BARE_FAILURE, Fault.HANG)[number % 3])
        for _ in range(1 + number % 2):
            socket.send(event)
        self._pushed[socket].append(str(event["message_id"]))

    async def check(self, books: dict[str, Books]) -> AsyncIterator[str]:
        archived = {message["id"] for message in books[BRIDGE].messages}
        due = []
        for ids in self._pushed.values():
            due += ids[: max((n for n, id in enumerate(ids, 1) if id in archived), default=0)]
        for fault in heard_once(due, books[BRIDGE]):
            yield fault
        self.proven = sum(_was_answered(id, books[BRIDGE]) for id in due)


class Media(Feature):
    """Each picture is stored and described as itself, or its failed download is in the log."""

    async def set_up(self) -> None:
        self._pictures: dict[str, int] = {}
        self.stage.product.model.answers["vision"] = _describe

    async def play(self, number: int) -> None:
        self.stage.product.gewe.files[f"pic{number}"] = _picture(number)
        payload = await self.stage.post(image(f"pic{number}", chat=f"wxid_pic{number}", **LOGIN))
        self._pictures[id_of(payload)] = number

    async def check(self, books: dict[str, Books]) -> AsyncIterator[str]:
        product = self.stage.product
        logs = "".join(log.read_text(encoding="utf-8") for log in product.folder.glob("*.log"))
        failed = "".join(re.findall(r".*download\.failed.*", logs))
        for message in books[LIFE].messages:
            if (number := self._pictures.get(message["id"])) is None:
                continue
            if message["media"] is None:
                if message["id"] not in failed:
                    yield f"picture {number} was never stored"
                continue
            stored = await product.api.get(f"{A}/media/{message['media']}")
            is_own = message["media"] == hashlib.sha256(_picture(number)).hexdigest()
            if not is_own or stored.content != _picture(number):
                yield f"picture {number} is not what was sent: HTTP {stored.status_code}"
            if message["text"] not in ("[图片]", described := f"[图片] 第{number}张"):
                yield f"picture {number} became {message['text']}"
            self.proven += message["text"] == described


async def polled(feature: Feature) -> None:
    bot = feature.stage.bot
    with suppress(AssertionError):
        await eventually(lambda: bot.cursor >= len(bot.polls), START_TIMEOUT_S)


def _was_answered(message: str, books: Books) -> bool:
    return any(run["outcome"] == "sent" for run in books.runs_of(message))


def _picture(number: int) -> bytes:
    return b"\x89PNG %d " % number + bytes(20_000)


def _describe(asked: Asked) -> str:
    url = asked.messages[0]["content"][1]["image_url"]["url"]
    return f"第{int(base64.b64decode(url.partition(',')[2]).split()[1])}张"
