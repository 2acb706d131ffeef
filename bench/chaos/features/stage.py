"""What the features share: their accounts, a patient client, and a model that follows cues."""

import asyncio
import contextlib
import itertools
import re
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import httpx2

from bench import webhook
from bench.chaos.evidence import SEND_TIMEOUT_S, Played
from yanshi_contracts.common.erasure import is_anonymous
from yanshi_testkit.fakes import ilink
from yanshi_testkit.fakes.gewe import callback
from yanshi_testkit.fakes.lark import FakeLark
from yanshi_testkit.fakes.onebot import FakeOneBot
from yanshi_testkit.fakes.telegram import OWNER, FakeTelegram
from yanshi_testkit.models.scripted import Asked, Said, Script
from yanshi_testkit.running.product import START_TIMEOUT_S, Product

LIFE, BOT, BRIDGE = "life", "bot", "bridge"
"""On the same GeWe as `main`; the owner's chat, on iLink; and a websocket."""
TELEGRAM, LARK = "tg", "feishu"
NIGHT, FRESH = "night", "fresh"
"""On that GeWe too, with human pacing: one in its quiet hours, and one just logged in."""
PACED_APPS = {NIGHT: "wx_night001", FRESH: "wx_fresh001"}
A = f"/accounts/{LIFE}"
LOGIN: dict[str, Any] = {"app_id": "wx_life001", "self_id": "wxid_life001"}
PERSONA = "你是别院的管家。"
Item = dict[str, Any]

_ECHO = """\
from yanshi_judge.commands import command


@command(r"回声(\\d+)")
def echo(order):
    return f"回声{order.found[1]}号"
"""
_CUE = re.compile(r"〖(\w+?)(\d+)〗")


@dataclass(frozen=True)
class Books:
    """One account's records, once all has settled."""

    messages: list[Item]
    runs: list[Item]
    sends: list[Item]

    def runs_of(self, message: str) -> list[Item]:
        return [run for run in self.runs if message in run["messages"]]

    def sends_of(self, run: Item) -> list[Item]:
        return [send for send in self.sends if send["run"] == run["id"]]


class Stage:
    def __init__(
        self,
        product: Product,
        bot: ilink.FakeILink,
        bridge: FakeOneBot,
        telegram: FakeTelegram,
        lark: FakeLark,
    ) -> None:
        self.telegram, self.lark = telegram, lark
        self.product, self.bot, self.bridge = product, bot, bridge
        self.deliver: Callable[[bytes], Awaitable[None]]
        self.scripts: dict[str, Callable[[Asked, int], Said]] = {}
        """By the name in a cue."""
        self.said: list[str] = []
        self.owner_said: list[str] = []
        self._answers = itertools.count(1)
        (commands := product.folder / "commands").mkdir()
        (commands / "echo.py").write_text(_ECHO, encoding="utf-8")
        quick = {"pacing": "off", "send_timeout_s": SEND_TIMEOUT_S}
        accounts = {
            LIFE: product.settings["accounts"]["main"]
            | {"app_id": LOGIN["app_id"], "owner_chat": f"{BOT}/{ilink.OWNER}"},
            BOT: bot.settings | quick | {"owner_ids": [ilink.OWNER]},
            BRIDGE: bridge.settings | quick,
            TELEGRAM: telegram.settings | quick | {"owner_ids": [OWNER]},
            LARK: lark.settings | quick,
        }
        now = datetime.now(ZoneInfo("Asia/Shanghai"))
        whole_run = f"{now - timedelta(hours=1):%H:%M}-{now + timedelta(hours=12):%H:%M}"
        for account, hours in ((NIGHT, whole_run), (FRESH, "")):
            own = {"app_id": PACED_APPS[account], "limits": {"quiet_hours": hours}}
            accounts[account] = product.settings["accounts"]["main"] | own | {"pacing": "human"}
        models = {role: {"model": role} for role in ("vision", "review")}
        product.configure({"accounts": accounts, "models": models, "commands_dir": "commands"})

    async def set_up(self) -> None:
        answers = self.product.model.answers
        for role in ("reply", "judge"):
            answers[role] = self._beside(answers[role], role)
        await self.call("PUT", "/personas/butler", prompt=PERSONA)
        for account in (LIFE, BRIDGE, TELEGRAM, LARK):
            await self.set_chat("*", account, mode="live", persona="butler", max_rounds=0)
            await self.set_chat("*", account, speak="addressed", quiet_ms=0, daily_tokens=0)
        await self.set_chat("*", tools=["history", "notes"])

    async def set_chat(self, chat: str, account: str = LIFE, **settings: object) -> None:
        await self.call("PUT", f"/accounts/{account}/chats/{chat}", **settings)

    async def say(self, text: str, chat: str, **fields: Any) -> Item:
        return await self.post(callback(text, chat=chat, **LOGIN, **fields))

    async def post(self, payload: Item) -> Item:
        await self.deliver(webhook.encode(payload))
        self.said.append(id_of(payload))
        return payload

    def owner_says(self, text: str) -> None:
        self.bot.push(poll := ilink.poll(text))
        self.owner_said.append(str(poll["msgs"][0]["message_id"]))

    async def renew_reply_tokens(self) -> None:
        """iLink takes ten replies to a line, so the owner writes again whenever five have come.

        Otherwise the eleventh holds the owner's chat for five minutes, and drafts lapse behind it.
        """
        answered = 0
        while True:
            if len(self.bot.sent) - answered >= ilink.REPLIES_PER_TOKEN // 2:
                answered = len(self.bot.sent)
                self.bot.push(ilink.poll("嗯"))
            await asyncio.sleep(0.5)

    async def try_once(self, method: str, path: str, **body: object) -> httpx2.Response | None:
        """None where nobody knows whether it took effect."""
        with contextlib.suppress(httpx2.TransportError):
            answer = await self.product.api.request(method, path, json=body or None)
            return None if answer.is_server_error else answer
        return None

    async def call(self, method: str, path: str, **body: object) -> Any:
        """For a call that may be repeated."""
        give_up_at = time.monotonic() + 2 * START_TIMEOUT_S
        while (answer := await self.try_once(method, path, **body)) is None:
            if time.monotonic() > give_up_at:
                raise RuntimeError(f"{method} {path} got no answer")
            await asyncio.sleep(0.5)
        if not answer.is_success:
            raise RuntimeError(f"{method} {path}: {answer.text}")
        return answer.json()

    async def books(self) -> dict[str, Books]:
        async def of(account: str) -> Books:
            lists = ("messages", "runs", "sends")
            return Books(*[await self.product.items(f"/accounts/{account}/{x}") for x in lists])

        return {
            account: await of(account)
            for account in (LIFE, BOT, BRIDGE, TELEGRAM, LARK, *PACED_APPS)
        }

    def check_sends(self, books: dict[str, Books]) -> Played:
        """What reached each endpoint is what was `sent`, and some of what is `unknown`."""
        arrivals = {BOT: self.bot.sent, BRIDGE: self.bridge.sent, TELEGRAM: self.telegram.sent}
        arrivals[LARK] = self.lark.sent
        for account, app_id in {LIFE: LOGIN["app_id"], **PACED_APPS}.items():
            arrivals[account] = [each for each in self.product.gewe.sent if each.app_id == app_id]
        faults = [*self.bot.problems, *self.bridge.problems, *self.telegram.problems]
        faults += self.lark.problems
        for account, arrived in arrivals.items():
            seen = Counter((each.chat, each.text) for each in arrived)
            sent, unknown = (
                Counter((s["chat"], s["text"]) for s in books[account].sends if s["state"] == state)
                for state in ("sent", "unknown")
            )
            faults += [f"{key} was called sent, and never came" for key in sent - seen if key[1]]
            # An erased send has lost its text, and one to an erased person its chat too.
            unowned = Counter((chat, "") for chat, _ in (seen - sent - unknown).elements())
            unowned -= sent + unknown
            anonymous = sum(n for (chat, _), n in (sent + unknown).items() if is_anonymous(chat))
            listed = {send["chat"] for send in books[account].sends if send["text"]}
            erased = Counter({key: n for key, n in unowned.items() if key[0] not in listed})
            if erased.total() <= anonymous:
                unowned -= erased
            faults += [f"{key[0]} got more than was sent" for key in unowned]
        states = [send["state"] for each in books.values() for send in each.sends]
        return Played(len(states), states.count("sent"), faults)

    def _beside(self, others: Script, role: str) -> Script:
        def script(asked: Asked) -> Any:
            if PERSONA not in asked.text:
                return others(asked) if callable(others) else others
            # The window comes last, after any earlier cue that the prompt shows.
            scene = next(each for each in asked.messages if each["role"] == "user")
            name, number = [("", "0"), *_CUE.findall(scene["content"])][-1]
            if follow := self.scripts.get(f"{role}:{name}"):
                return follow(asked, int(number))
            return f"别院第{next(self._answers)}答"

        return script


class Feature:
    every_s = 2.0

    def __init__(self, stage: Stage) -> None:
        self.stage = stage
        self.name = type(self).__name__
        self.rounds = 0
        self.proven = 0
        """The rounds that `check` saw through to their end."""

    def cue(self, number: int) -> str:
        return f"〖{self.name}{number}〗"

    async def set_up(self) -> None: ...

    async def play(self, number: int) -> None:
        raise NotImplementedError

    async def finish(self) -> None:
        """Wait for what the audit's backlog does not count."""

    def check(self, books: dict[str, Books]) -> AsyncIterator[str]:
        raise NotImplementedError


def id_of(payload: Item) -> str:
    return str(payload["Data"]["NewMsgId"])


def once_each(what: str, due: Iterable[object], found: Iterable[object]) -> Iterator[str]:
    """All that is `due` is found, and nothing is found twice."""
    counts = Counter(found)
    yield from (f"{what} {key} is missing" for key in due if key not in counts)
    yield from (f"{what} {key} is there {n} times" for key, n in counts.items() if n > 1)


def heard_once(ids: Iterable[str], books: Books) -> Iterator[str]:
    ids = list(ids)
    yield from once_each("the message", ids, (message["id"] for message in books.messages))
    ended = (run for run in books.runs if run["outcome"])
    yield from once_each("the run of", ids, (id for run in ended for id in run["messages"]))
