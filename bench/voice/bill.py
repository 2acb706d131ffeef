"""The bill for a day of group talk, with a provider's prefix cache.

It drives `yanshi up` from outside, so `--against` can name another release's `yanshi`. Each line is
a window of its own. The scripted models give the same answers to every release, and the judge joins
in after the same lines. Tokens are Yanshi's own estimate, and the cache holds every earlier prompt
of the same role, in blocks of 64 tokens. Each group has a history in which the owner spoke, so
that replies carry their examples.
"""

import argparse
import asyncio
import json
import re
import tempfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import astuple, dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from yanshi_history.persona.files import starters
from yanshi_runtime.models.tokens import estimate_tokens
from yanshi_testkit.fakes.gewe import callback
from yanshi_testkit.models.scripted import Asked
from yanshi_testkit.running.product import YANSHI, Product, running
from yanshi_testkit.waiting import eventually

CACHED_PRICE, OUTPUT_PRICE = 0.1, 4
"""Beside 1 for a token of a prompt."""
BLOCK_TOKENS = 64
OLD_LINES = 300
MAIN = "/accounts/main"
ROLES = ("judge", "reply", "check", "memory", "summary")
SILENCE = {"action": "silence", "attitude": "", "tone": "", "reason": "他们在聊自己的事，插不上话"}
JOIN_IN = {
    "action": "reply",
    "attitude": "觉得好笑，想搭一句",
    "tone": "随意，带点调侃",
    "reason": "话题轻松，接得上",
    "search": ["吃饭", "上班", "周末", "电影", "老板", "加班", "火锅", "睡觉", "旅游", "工资"],
}
ANSWERS: dict[str, Any] = {
    "check": {"flaw": "none", "needs_owner": "no", "reason": "普通闲聊"},
    "memory": {"memories": []},
    "summary": "几个人聊了工作、家里的事和周末的安排，有人抱怨，有人劝，还没有下文。" * 5,
}
STATEMENTS = ("在杭州做程序员，做支付", "已婚，有个五岁的女儿", "这周在上海出差，周五晚上回来")
_PIECE = re.compile(r"(?s).{1,8}")

Row = dict[str, str]


@dataclass
class Spending:
    calls: int = 0
    fresh: int = 0
    cached: int = 0
    output: int = 0

    @property
    def cost(self) -> float:
        return self.fresh + CACHED_PRICE * self.cached + OUTPUT_PRICE * self.output

    @property
    def cost_with_no_cache(self) -> float:
        return self.fresh + self.cached + OUTPUT_PRICE * self.output


def spending_of(calls: Iterable[tuple[Asked, str]]) -> dict[str, Spending]:
    """Returns each role's tokens. A block is cached if an earlier prompt began just the same."""
    by_role: dict[str, Spending] = defaultdict(Spending)
    seen: set[int] = set()
    for asked, answer in calls:
        prompt = json.dumps(asked.body.get("tools", ""), ensure_ascii=False) + asked.text
        spending, prefix, block, cached = by_role[asked.model], hash(asked.model), "", 0
        for piece in _PIECE.findall(prompt):
            block += piece
            if (tokens := estimate_tokens(block)) >= BLOCK_TOKENS:
                prefix, block = hash((prefix, block)), ""
                cached += tokens if prefix in seen else 0
                seen.add(prefix)
        spending.calls += 1
        spending.cached += cached
        spending.fresh += max(0, estimate_tokens(prompt) - cached)
        spending.output += estimate_tokens(answer)
    return by_role


class Day:
    """Plays the lines to one product, and keeps each model call with its answer."""

    def __init__(self, product: Product, reply_rate: float) -> None:
        self.calls: list[tuple[Asked, str]] = []
        self._product, self._reply_rate = product, reply_rate
        self._joins_in, self._next_words = False, ""
        product.model.answers = dict.fromkeys(ROLES, self._answer)

    async def play(self, rows: list[Row], groups: int) -> None:
        api = self._product.api
        starter = next(each for each in starters() if not each.routine)
        persona = starter.model_dump(include={"prompt", "voice", "limits", "examples"})
        (await api.put("/personas/twin", json=persona | {"talkativeness": 1})).raise_for_status()
        await self._product.go_live("*", persona="twin", speak="judged", max_rounds=0)
        for number, text in enumerate(STATEMENTS):
            # A release that has no statements answers 404.
            await api.put(f"{MAIN}/about/{number}", json={"text": text, "chats": ["*"]})
        for group in range(1, groups + 1):
            history = {"items": old_lines(rows[::-1][:OLD_LINES], f"{group}@chatroom")}
            (await api.post(f"{MAIN}/messages", json=history)).raise_for_status()
        await self._product.settled()
        for number, row in enumerate(rows):
            chance = zlib.crc32(row["id"].encode()) / 2**32
            self._joins_in = chance < self._reply_rate
            self._next_words = f"哈哈 {rows[(number * 7) % len(rows)]['text'][:12]} 第{number}回"
            await self._say(row, f"{1 + number * groups // len(rows)}@chatroom")
        await self._product.settled()

    async def _say(self, row: Row, chat: str) -> None:
        sender = f"wxid_{zlib.crc32(row['sender'].encode())}"
        payload = callback(row["text"], chat=chat, sender=sender, name=row["sender_name"])
        (await self._product.hook(payload)).raise_for_status()

        async def has_ended() -> bool:
            runs = await self._product.items(f"{MAIN}/runs", message=payload["Data"]["NewMsgId"])
            return bool(runs and runs[0]["outcome"])

        await eventually(has_ended)

    def _answer(self, asked: Asked) -> str:
        answers = ANSWERS | {
            "judge": JOIN_IN if self._joins_in else SILENCE,
            "reply": self._next_words,
        }
        answer = answers[asked.model]
        text = answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)
        self.calls.append((asked, text))
        return text


def old_lines(rows: list[Row], chat: str) -> list[dict[str, Any]]:
    """Returns the rows as last month's talk, in which the owner said two lines in every five."""
    start = datetime.now(UTC) - timedelta(days=30)
    return [
        {"id": f"old{number}", "chat": chat, "text": row["text"], "from_me": number % 5 > 2}
        | {"sender": "wxid_owner" if number % 5 > 2 else "wxid_old_friend"}
        | {"at": (start + timedelta(seconds=30 * number)).isoformat()}
        for number, row in enumerate(rows)
    ]


def models_unknown_to(yanshi: Path) -> dict[str, Any]:
    """Returns the settings that take the check out for release 0.1.0, which refuses that key."""
    return {} if yanshi == YANSHI else {"check": None}


async def measure(yanshi: Path, rows: list[Row], groups: int, reply_rate: float) -> Spending:
    """Prints one release's bill, and returns it."""
    roles = {role: {"model": role} for role in ROLES} | models_unknown_to(yanshi)
    with tempfile.TemporaryDirectory() as folder:
        async with running(Path(folder), command=[yanshi], settings={"models": roles}) as product:
            day = Day(product, reply_rate)
            await day.play(rows, groups)
            guards = Counter(run["guard"] for run in await product.items(f"{MAIN}/runs"))
    by_role = spending_of(day.calls)
    held = {guard: count for guard, count in guards.items() if guard}
    print(f"\n{yanshi}: {len(rows)} lines, {len(product.gewe.sent)} replies, held by guards {held}")
    total = Spending(*map(sum, zip(*map(astuple, by_role.values()), strict=True)))
    print(f"{'role':8}{'calls':>7}{'fresh':>10}{'cached':>10}{'output':>9}{'cost':>10}")
    for role, s in (by_role | {"all": total}).items():
        print(f"{role:8}{s.calls:7}{s.fresh:10,}{s.cached:10,}{s.output:9,}{s.cost:10,.0f}")
    return total


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.voice.bill", description=__doc__)
    parser.add_argument("log", type=Path, help="a messages.jsonl, such as one made from CPED")
    parser.add_argument("--against", type=Path, metavar="YANSHI", help="release 0.1.0's command")
    parser.add_argument("--lines", type=int, default=800)
    parser.add_argument("--groups", type=int, default=3)
    parser.add_argument("--reply-rate", type=float, default=0.25, help="of the judge's verdicts")
    options = parser.parse_args()
    if not options.log.is_file():
        parser.error(f"{options.log} is not a file: name a messages.jsonl")
    lines = options.log.read_text(encoding="utf-8").splitlines()[: options.lines]
    day = ([json.loads(line) for line in lines], options.groups, options.reply_rate)
    bill = asyncio.run(measure(YANSHI, *day))
    if options.against:
        other = asyncio.run(measure(options.against, *day))
        print(f"\nThis tree's bill is {bill.cost / other.cost:.0%} of the other's.")
        print(f"With no cache it is {bill.cost_with_no_cache / other.cost_with_no_cache:.0%}.")


if __name__ == "__main__":
    main()
