"""What is kept and what is not: learning and recall, imported history, and erasure."""

import asyncio
import json
import random
import re
from collections.abc import AsyncIterator
from datetime import UTC, datetime, timedelta

from bench import webhook
from bench.chaos.features.stage import LIFE, A, Books, Feature, Item, id_of, once_each
from yanshi_testkit.models.scripted import Asked, Said
from yanshi_testkit.models.tooling import calling, in_steps
from yanshi_testkit.running.product import START_TIMEOUT_S
from yanshi_testkit.waiting import eventually

_WORTH_KEEPING = re.compile(r"(?:cat|secret)\d+x")
_LINES_AN_IMPORT = 50


class Learning(Feature):
    """Each fact becomes one memory or one rejection, and is recalled in its chat alone."""

    async def set_up(self) -> None:
        self._said: dict[int, str] = {}
        review = {"approve": True, "reason": "原话"}
        self.stage.product.model.answers |= {"memory": _propose, "review": review}

    async def play(self, number: int) -> None:
        self._said[number] = id_of(await self.stage.say(f"我的猫叫 cat{number}x", _home(number)))
        await self.stage.try_once("POST", f"{A}/learning", chat=_home(number - 1))

    async def finish(self) -> None:
        async def is_learnt() -> bool:
            chats = (await self.stage.call("GET", f"{A}/learning"))["chats"]
            behind = [c["chat"] for c in chats if c["chat"].startswith("wxid_cat") and c["waiting"]]
            for chat in behind:
                await self.stage.try_once("POST", f"{A}/learning", chat=chat)
            await asyncio.sleep(0.5 * bool(behind))
            return not behind

        await self.stage.product.settled(10 * START_TIMEOUT_S)
        await eventually(is_learnt, START_TIMEOUT_S)

    async def check(self, books: dict[str, Books]) -> AsyncIterator[str]:
        product = self.stage.product
        kept, rejected = [await product.items(f"{A}/memories", state=s) for s in _STATES]
        chats = (await product.get(f"{A}/learning"))["chats"]
        skipped = {each["chat"] for each in chats if each["skipped"]}
        due = [f"cat{number}x" for number in self._said if _home(number) not in skipped]
        for fault in once_each("the memory of", due, (m["text"] for m in (*kept, *rejected))):
            yield fault
        ids = {memory["text"]: memory["id"] for memory in kept}
        for number, message in self._said.items():
            wanted = {message, ids.get(word := f"cat{number}x", message)}
            found = await _recalled(self, _home(number), word)
            if not wanted <= found or wanted & await _recalled(self, _home(number + 1), word):
                yield f"{word} is not recalled in its own chat, and there alone"
            self.proven += word in ids


class History(Feature):
    """An import that is repeated is archived once, recalled, and never answered."""

    every_s = 4

    async def play(self, number: int) -> None:
        items = [
            _old_line(f"old{number}x{line}", f"wxid_old{number % 4}")
            for line in range(_LINES_AN_IMPORT)
        ]
        for _ in range(2):
            await self.stage.call("POST", f"{A}/messages", items=items)

    async def check(self, books: dict[str, Books]) -> AsyncIterator[str]:
        rounds = range(1, self.rounds + 1)
        due = [f"old{number}x{line}" for number in rounds for line in range(_LINES_AN_IMPORT)]
        for fault in once_each("the line", due, (each["id"] for each in books[LIFE].messages)):
            yield fault
        for run in (run for run in books[LIFE].runs if run["chat"].startswith("wxid_old")):
            yield f"history opened the run {run['id']}"
        for number in rounds:
            line = f"old{number}x{number % _LINES_AN_IMPORT}"
            if line in await _recalled(self, f"wxid_old{number % 4}", line):
                self.proven += 1
            else:
                yield f"{line} is not recalled"


class Erasure(Feature):
    """A secret is told, answered, noted, learnt and passed to the owner, and erased meanwhile."""

    every_s = 8

    async def set_up(self) -> None:
        self._rng = random.Random(0)
        self._unconfirmed: list[int] = []
        self.stage.scripts["reply:Erasure"] = _spread
        await self.stage.set_chat("*", keywords=["别告诉人"])

    async def play(self, number: int) -> None:
        stage, person, secret = self.stage, f"wxid_gone{number}", f"secret{number}x"
        history = [_old_line(secret, person) | {"id": f"gone{number}"}]
        await stage.call("POST", f"{A}/messages", items=history)
        told = [
            await stage.say(f"别告诉人 {secret} {self.cue(number)}", chat, sender=person, **more)
            for chat, more in ((person, {}), ("8@chatroom", {"mention": True}))
        ]
        await asyncio.sleep(self._rng.choice((0, 0.05, 0.3, 1)))
        await stage.try_once("POST", f"{A}/learning", chat=person)
        for payload in told:
            stage.said.remove(id_of(payload))
        is_done = await self._erase(person)
        await stage.call("POST", f"{A}/messages", items=history)
        for payload in told:
            await stage.deliver(webhook.encode(payload))
        if is_done:
            await self._ask_about(number)
        else:
            self._unconfirmed.append(number)

    async def finish(self) -> None:
        await self.stage.product.settled(10 * START_TIMEOUT_S)
        for number in self._unconfirmed:
            await self._ask_about(number)

    async def _erase(self, person: str) -> bool:
        """False where a fault cut the call short once it had begun. It must then end by itself."""
        while await self.stage.try_once("DELETE", f"{A}/people/{person}") is None:
            archived = await self.stage.call("GET", f"{A}/messages?chat={person}")
            if not any(message["text"] for message in archived["items"]):
                return False
        return True

    async def _ask_about(self, number: int) -> None:
        await self.stage.say(f"还记得 after{number}x 的 secret 吗", "8@chatroom", mention=True)

    async def check(self, books: dict[str, Books]) -> AsyncIterator[str]:
        product = self.stage.product
        prompts = [asked.text for asked in product.model.asked("reply") if "after" in asked.text]
        for number in range(1, self.rounds + 1):
            later = [prompt for prompt in prompts if f"after{number}x" in prompt]
            if any(f"secret{number}x" in prompt for prompt in later):
                yield f"secret {number} came back in a prompt"
            self.proven += bool(later)
        async for place, content in self._all_that_is_stored():
            for secret in sorted(set(re.findall(rb"secret\d+x", content))):
                yield f"{secret.decode()} is still in {place}"

    async def _all_that_is_stored(self) -> AsyncIterator[tuple[str, bytes]]:
        product = self.stage.product
        if (url := product.settings.get("database_url")) is None:
            for file in [*product.data.rglob("*"), *product.folder.glob("*.log")]:
                if file.is_file():
                    yield file.name, file.read_bytes()
            return
        import asyncpg

        database = await asyncpg.connect(url)
        for schema, table in await database.fetch(_TABLES):
            rows = await database.fetch(_ROWS.format(f'"{schema}"."{table}"'))
            yield f"{schema}.{table}", "".join(row[0] for row in rows).encode()
        await database.close()


_STATES = ("active", "rejected")
_TABLES = "select schemaname, tablename from pg_tables where schemaname !~ '^(pg_|information)'"
_ROWS = "select t::text from {} t where t::text like '%secret%'"


def _home(number: int) -> str:
    return f"wxid_cat{number % 5}"


def _old_line(text: str, person: str) -> Item:
    at = (datetime.now(UTC) - timedelta(minutes=1)).isoformat()
    return {"id": text, "chat": person, "sender": person, "at": at, "text": text}


async def _recalled(feature: Feature, chat: str, query: str) -> set[str]:
    found = await feature.stage.product.get(f"{A}/recall", chat=chat, q=query, k=20)
    return {item["id"] for item in found["items"]}


def _propose(asked: Asked) -> Said:
    lines = json.loads(asked.messages[-1]["content"])["messages"]
    found = ((line["n"], _WORTH_KEEPING.search(line["text"])) for line in lines)
    return {"memories": [{"about": "p1", "text": w[0], "evidence": [n]} for n, w in found if w]}


def _spread(asked: Asked, number: int) -> Said:
    """Only a prompt that shows the secret can lead to it, and only as an answer to its teller."""
    secret = f"secret{number}x"
    if f"after{number}x" in asked.text:
        return "不记得了"
    search = [calling("search_history", query="别告诉人")] * (number % 2)
    return in_steps(*search, calling("add_note", text=secret), f"记住了 {secret}")(asked)
