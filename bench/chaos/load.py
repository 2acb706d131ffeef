"""The chats: who says what, and a model whose every answer can be told from every other."""

import asyncio
import itertools
import random
import re
import time
from collections.abc import Iterable
from contextlib import suppress

from bench import webhook
from bench.chaos.evidence import Evidence, Said
from bench.traffic import sentence
from yanshi_testkit.fakes.gewe import callback
from yanshi_testkit.models.scripted import Asked
from yanshi_testkit.running.product import START_TIMEOUT_S, Product

GROUPS = [f"{number}@chatroom" for number in range(1, 201)]
FRIENDS = [f"wxid_friend{number}" for number in range(1, 101)]
OFF, STALE = "wxid_off", "wxid_stale"
CHATS = [*GROUPS, *FRIENDS, OFF, STALE]
GATHERING, JUDGED = GROUPS[:20], FRIENDS[:20]
CONNECTIONS = 32
ANSWER_WITHIN_S = 3
"""How long GeWe waits for the webhook."""
MAX_THINKING_S = 0.4

_ROOMS = {chat: f"房间{number}号" for number, chat in enumerate(CHATS)}
_ROOM = re.compile(r"房间(\d+)号")


class Load:
    def __init__(self, ports: list[int], evidence: Evidence, seed: int, addressed: float) -> None:
        self._webhooks = itertools.cycle([webhook.Webhook(port) for port in ports])
        self._evidence = evidence
        self._addressed = addressed
        self._rng, self._model_rng = random.Random(seed), random.Random(seed)
        self._answers = itertools.count(1)
        self._delivered: list[bytes] = []
        self._connections = asyncio.Semaphore(CONNECTIONS)
        evidence.chats_off, evidence.chats_stale = frozenset([OFF]), frozenset([STALE])

    async def set_up(self, product: Product) -> None:
        product.model.answers["reply"] = self._answer
        # A day's talk comes in minutes, which the guards against loops and spending would stop.
        await product.go_live("*", max_rounds=0, daily_tokens=0, account_daily_tokens=0)
        await product.go_live(OFF, persona="twin", mode="off")
        for chat in GATHERING:
            await product.go_live(chat, persona="twin", quiet_ms=300, max_wait_ms=2000)
        for chat in JUDGED:
            await product.go_live(chat, persona="twin", speak="judged")

    async def speak(self, count: int, rate: float) -> None:
        started = time.monotonic()
        async with asyncio.TaskGroup() as deliveries:
            for position in range(count):
                deliveries.create_task(self._say(*self._next_message()))
                if (early_s := started + position / rate - time.monotonic()) > 0.01:
                    await asyncio.sleep(early_s)

    async def ask(self, rng: random.Random, count: int) -> None:
        """Start a turn in each of several chats, one by one, so that replicas share them."""
        for chat in rng.sample(FRIENDS, count):
            await self._say(*self._message(chat, rng, addressed=True))
            await asyncio.sleep(0.05)

    async def repeat(self, rng: random.Random, count: int) -> None:
        """Deliver callbacks again: the latest, some from long ago, and new ones twice at once."""
        old = rng.choices(self._delivered, k=count) if self._delivered else []
        new = [self._message(rng.choice(FRIENDS), rng, addressed=True) for _ in range(3)]
        again = [*self._delivered[-count:], *old, *(request for _, request in new)]
        await asyncio.gather(*map(self.deliver, again), self._say_all(new))

    async def delay(self, rng: random.Random, count: int) -> None:
        """Deliver messages that were said a minute ago, and some that are too old to answer."""
        late = [self._message(rng.choice(GROUPS), rng, age_s=60) for _ in range(count)]
        await self._say_all([*late, self._message(STALE, rng, age_s=600), self._message(OFF, rng)])

    def _next_message(self) -> tuple[Said, bytes]:
        addressed = self._rng.random() < self._addressed
        chat = self._rng.choice(FRIENDS if addressed and self._rng.random() < 0.5 else GROUPS)
        return self._message(chat, self._rng, addressed=addressed)

    def _message(
        self, chat: str, rng: random.Random, *, addressed: bool = False, age_s: float = 0
    ) -> tuple[Said, bytes]:
        payload = callback(
            f"{_ROOMS[chat]}：{sentence(rng)}",
            chat=chat,
            # Nobody is in two chats, so no prompt has a right to two chats' words.
            sender=f"wxid_{chat.partition('@')[0]}_{rng.randrange(8)}",
            mention=addressed,
            at=time.time() - age_s,
        )
        return Said(str(payload["Data"]["NewMsgId"]), chat, addressed), webhook.encode(payload)

    async def _say_all(self, messages: Iterable[tuple[Said, bytes]]) -> None:
        await asyncio.gather(*(self._say(*message) for message in messages))

    async def _say(self, said: Said, request: bytes) -> None:
        await self.deliver(request)
        self._evidence.said.append(said)
        self._delivered.append(request)

    async def deliver(self, request: bytes) -> None:
        """Try until it is acknowledged, though an earlier try may have been stored."""
        async with self._connections:
            give_up_at = time.monotonic() + START_TIMEOUT_S
            while time.monotonic() < give_up_at:
                with suppress(TimeoutError):
                    async with asyncio.timeout(ANSWER_WITHIN_S):
                        if await next(self._webhooks).post(request):
                            return
                await asyncio.sleep(0.2)
        raise RuntimeError(f"The webhook acknowledged nothing for {START_TIMEOUT_S} s")

    async def _answer(self, asked: Asked) -> str:
        rng = self._model_rng
        chats = {CHATS[int(number)] for number in _ROOM.findall(asked.text)}
        if len(chats) != 1:
            self._evidence.complaints.append(f"One prompt held the words of {sorted(chats)}")
        number = next(self._answers)
        lines = [f"{sentence(rng)}，第{number}答之{n}" for n in range(rng.choice((1, 1, 1, 2)))]
        self._evidence.chat_of_answer |= dict.fromkeys(lines, min(chats, default=""))
        await asyncio.sleep(rng.uniform(0, MAX_THINKING_S))
        return "\n".join(lines)
