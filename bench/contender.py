"""What the benchmark needs of a bot, and Yanshi as one."""

import asyncio
import random
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any

import psutil

from bench import webhook
from bench.traffic import Remark
from yanshi_runtime.http.ports import LOOPBACK
from yanshi_testkit.fakes.gewe import FakeGewe, callback
from yanshi_testkit.models.scripted import BACKGROUND_ROLES, DEFAULT_REPLY, ScriptedModel
from yanshi_testkit.running.product import START_TIMEOUT_S, Product
from yanshi_testkit.servers.postgres import Postgres
from yanshi_testkit.servers.program import Program

PATIENCE_S = 300
CONNECTIONS = 64


class Contender(ABC):
    program: Program
    model: ScriptedModel

    def __init__(self) -> None:
        self.replies = 0
        self._awaited: dict[str, asyncio.Future[None]] = {}

    @abstractmethod
    async def start(self) -> None:
        """Return as soon as a remark can be delivered."""

    @abstractmethod
    def encode(self, remark: Remark) -> bytes: ...

    @abstractmethod
    def chat_of(self, remark: Remark) -> str: ...

    @abstractmethod
    async def deliver(self, encoded: bytes) -> None: ...

    @abstractmethod
    async def flood(self, encoded: Sequence[bytes]) -> None:
        """Deliver as fast as it will take them."""

    @abstractmethod
    async def drain(self) -> None:
        """Wait for the work that is left once the last reply is out."""

    def processes(self) -> list[psutil.Process]:
        return self.program.processes()

    def heard_reply(self, chat: str, text: str) -> None:
        # An error that is posted into the chat is no reply.
        if text == DEFAULT_REPLY:
            self.replies += 1
            if awaited := self._awaited.pop(chat, None):
                awaited.set_result(None)

    async def ask(self, remark: Remark) -> None:
        reply = self._awaited[self.chat_of(remark)] = asyncio.Future()
        async with asyncio.timeout(PATIENCE_S):
            await self.deliver(self.encode(remark))
            await reply


class Yanshi(Contender):
    def __init__(
        self,
        product: Product,
        gewe: FakeGewe,
        postgres: Postgres | None,
        chats: Mapping[str, Any],
    ) -> None:
        super().__init__()
        self.program = product.program
        self.webhook = webhook.Webhook(product.port)
        self.product, self._postgres, self._chats = product, postgres, chats
        self._switched_on = False
        gewe.on_sent = lambda sent: self.heard_reply(sent.chat, sent.text)

    async def start(self) -> None:
        self.program.start()
        await wait_for_port(self.program, self.product.port)
        await self.product.wait_until_ready()
        if not self._switched_on:
            # A peer makes one model call for a reply, so Yanshi does too.
            await self.product.go_live("*", **self._chats)
            self._switched_on = True

    def encode(self, remark: Remark) -> bytes:
        payload = callback(
            remark.text,
            chat=self.chat_of(remark),
            sender=f"wxid_{remark.person}",
            name=f"朋友{remark.person}",
            mention=remark.mention,
            id=random.getrandbits(62),  # As WeChat's are, so each lands anywhere in its index.
        )
        return webhook.encode(payload)

    def chat_of(self, remark: Remark) -> str:
        return f"wxid_{remark.person}" if remark.group is None else f"{remark.group}@chatroom"

    async def deliver(self, encoded: bytes) -> None:
        if not await self.webhook.post(encoded):
            raise RuntimeError(f"A callback was refused:\n{self.program.output()[-4000:]}")

    async def flood(self, encoded: Sequence[bytes]) -> None:
        waiting = iter(encoded)

        async def deliver_in_turn() -> None:
            for request in waiting:
                await self.deliver(request)

        await asyncio.gather(*(deliver_in_turn() for _ in range(CONNECTIONS)))

    async def drain(self) -> None:
        if violations := (await self.product.settled(PATIENCE_S))["violations"]:
            raise RuntimeError(f"The audit found {violations}")

    def processes(self) -> list[psutil.Process]:
        return super().processes() + (self._postgres.program.processes() if self._postgres else [])


@asynccontextmanager
async def yanshi(
    folder: Path,
    model: ScriptedModel,
    *,
    command: Sequence[str | Path],
    split: bool = False,
    on_pg: bool = False,
    speak: str = "addressed",
    check: bool = False,
) -> AsyncIterator[Yanshi]:
    async with AsyncExitStack() as stack:
        gewe = await stack.enter_async_context(FakeGewe())
        postgres = await stack.enter_async_context(Postgres(durable=True)) if on_pg else None
        url = await postgres.create_database() if postgres else None
        settings = {"database_url": url, "models": BACKGROUND_ROLES}
        product = Product(folder, gewe, model, settings=settings, split=split, command=command)
        stack.push_async_exit(product)
        contender = Yanshi(product, gewe, postgres, {"speak": speak, "check": check})
        stack.callback(contender.webhook.close)
        yield contender


async def wait_for_port(program: Program, port: int) -> None:
    async with asyncio.timeout(START_TIMEOUT_S):
        while True:
            program.check_running()
            try:
                _, writer = await asyncio.open_connection(LOOPBACK, port)
            except OSError:
                await asyncio.sleep(0.005)
            else:
                writer.close()
                return
