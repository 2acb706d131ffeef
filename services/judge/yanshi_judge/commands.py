"""The one door for lines that a rule answers, with no model call.

A command is a pattern and a function. Its line gets a turn to itself, with a snapshot. The function
may ask other services, and returns a step. That runs in the transaction that records the verdict,
so exactly once, and gives the words to say. For words that no line asked for, see `Floor.cue`.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import Flag, auto
from functools import lru_cache, partial
from inspect import iscoroutinefunction
from typing import Any, cast
from unicodedata import normalize

from yanshi_contracts.approvals import Decision
from yanshi_contracts.base import Request
from yanshi_contracts.messages import Kind
from yanshi_contracts.recall import (
    PERSONAL_COMMAND,
    CommandAnswer,
    MemoryCommand,
    is_memory_command,
)
from yanshi_contracts.tools import DecideAction
from yanshi_contracts.turns import MAX_REPLY_CHARS, Line, Snapshot
from yanshi_judge import chats, summaries
from yanshi_judge.chats import ChatKey
from yanshi_judge.drafts import Drafts
from yanshi_judge.owner import Owner, who
from yanshi_judge.timing.calendar import Calendar, Calendars
from yanshi_judge.timing.schedules import Timetable
from yanshi_judge.timing.times import local
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure import People
from yanshi_runtime.errors import BadInput, Outage, describe
from yanshi_runtime.node import Node
from yanshi_runtime.owner_chat import accounts_of
from yanshi_runtime.text import clean, cut

HUSH = "hush"
"""It has no turn, since it must also stop the one that is under way."""

_LONGEST_LINE = 500
_TIMEOUT_S = 30
_PATIENCE = timedelta(seconds=15)
"""The chat's next line waits meanwhile, and may be 暂停."""
_LEADING_MENTION = re.compile(r"\s*@(?:[^@\u2005\n]{1,40}\u2005|\S+\s)")
_TRAILING_MENTION = re.compile(r"\s*@[^@\u2005\n]{1,40}\u2005?$")
_END = r"[\s!！。.~～吧啊呀]*"
_NUMBER = r"\s*#?(?P<number>[0-9]{1,9})"


class Place(Flag):
    GROUP = auto()
    PRIVATE = auto()
    OWNER_CHAT = auto()

    @staticmethod
    def of(*, in_group: bool, from_owner: bool) -> "Place":
        return Place.OWNER_CHAT if from_owner else Place.GROUP if in_group else Place.PRIVATE


class CommandFailed(Exception):
    """Its message is fit for a log."""


@dataclass(frozen=True)
class Order:
    """A command's line, and what may be used to carry it out."""

    node: Node
    owner: Owner
    drafts: Drafts
    timetable: Timetable
    calendars: Calendars
    key: ChatKey
    line: Line
    heard_at: datetime
    in_group: bool
    found: Any
    """What the command's `matches` returned."""
    helps: Sequence[str]
    """What can be said in this chat."""

    @property
    def now(self) -> datetime:
        """In the account's time zone."""
        return local(self.node.settings, self.key[0], self.node.clock.now())

    async def calendar(self) -> Calendar:
        return await self.calendars.around(self.now.year)

    @property
    def accounts(self) -> list[str]:
        """In the owner's chat, the accounts that it speaks for."""
        return accounts_of(self.node.settings, self.key)


@dataclass(frozen=True)
class Said:
    text: str
    people: People = field(default_factory=dict)
    """Others whose words it carries."""


@dataclass(frozen=True)
class Briefing:
    """In place of fixed words: the reply model writes them from this."""

    snapshot: Snapshot
    people: People


Step = Callable[[Tx], Said | Briefing | None]


@dataclass(frozen=True)
class Command:
    places: Place
    matches: Callable[[str], Any]
    prepare: Callable[[Order], Awaitable[Step]] | None
    help: str = ""
    kind: Kind = Kind.TEXT
    optional: bool = False
    """Outside the owner's chat, it is heard only where `commands` is on."""


def command(
    pattern: str,
    *,
    help: str = "",
    places: Place = Place.GROUP | Place.PRIVATE,
    kind: Kind = Kind.TEXT,
) -> Callable[[Callable[[Order], Any]], Command]:
    """Make a command of a function that returns its words, a step, or None for silence.

    `pattern` is a regular expression for the whole line. Case, full-width forms, a leading @, stray
    spaces and closing marks do not matter. A plain `def` runs on a thread, so it may block.
    """
    whole = _words(pattern)

    def matches(text: str) -> re.Match[str] | None:
        return next(filter(None, map(whole, _readings(text))), None)

    def make(function: Callable[[Order], Any]) -> Command:
        is_async = iscoroutinefunction(function)

        async def prepare(order: Order) -> Step:
            try:
                async with asyncio.timeout(_TIMEOUT_S):
                    made = await (
                        function(order) if is_async else asyncio.to_thread(function, order)
                    )
            except (Exception, SystemExit) as error:
                raise CommandFailed(describe(error)) from error
            if callable(made):
                return cast(Step, made)
            words = "" if made is None else cut(clean(str(made)).strip(), MAX_REPLY_CHARS)
            return lambda _: Said(words) if words else None

        return Command(places, matches, prepare, help, kind, optional=True)

    return make


@lru_cache(maxsize=16)
def _readings(text: str) -> tuple[str, ...]:
    if len(text) > _LONGEST_LINE:
        return ()
    led = _LEADING_MENTION.match(text.replace("＠", "@"))
    unled = (text[led.end() :], text) if led else (text,)
    spaced = [" ".join(normalize("NFKC", each).split()).lstrip("@ ") for each in unled]
    trimmed = [each.rstrip(" !?.~。…") for each in spaced]
    return tuple(dict.fromkeys([*trimmed, *spaced, *(each.replace(" ", "") for each in trimmed)]))


def bare(text: str, aliases: tuple[str, ...], *, to_twin: bool) -> str:
    """Without the @ or the name that calls the twin. An @ to someone else stays."""
    if to_twin and "@" in text:
        led = _LEADING_MENTION.match(text)
        text = text[led.end() :] if led else _TRAILING_MENTION.sub("", text)
    text = text.strip()
    called = next((alias for alias in aliases if text.startswith(alias)), None)
    return text.removeprefix(called).lstrip(" ，,") if called else text


def _words(pattern: str) -> Callable[[str], re.Match[str] | None]:
    return re.compile(pattern, re.IGNORECASE | re.DOTALL).fullmatch


def _at_once(step: Callable[[Order, Tx], Said]) -> Callable[[Order], Awaitable[Step]]:
    async def prepare(order: Order) -> Step:
        return partial(step, order)

    return prepare


def _call_owner(order: Order, tx: Tx) -> Said:
    (account, chat), at = order.key, order.heard_at
    title = f"{who(order.line, chat, in_group=order.in_group)}在找你本人。"
    people = [order.line.sender]
    order.owner.tell_now_and_then(tx, account, title, occasion=f"call:{chat}", at=at, people=people)
    return Said("好，我去叫本人，不一定马上能看到。")


def _switch(order: Order, tx: Tx, *, paused: bool) -> Said:
    chats.set_switch(tx, paused=paused)
    return Said("已全部暂停。回「恢复」继续。" if paused else "已恢复。")


def _decide(order: Order, tx: Tx, *, send: bool) -> Said:
    number, text = order.found["number"], order.found.groupdict().get("text")
    if number is None:
        waiting = [row.seq for row in order.drafts.lately(tx, order.accounts, order.heard_at)]
        if len(waiting) != 1:
            listed = "、".join(map(str, waiting))
            return Said(
                f"是哪一条？请带上编号：{listed}。" if waiting else "现在没有等你看的草稿。"
            )
        number = waiting[0]
    if len(text or "") > MAX_REPLY_CHARS:
        return Said(f"没有发：一条最多 {MAX_REPLY_CHARS} 字。")
    try:
        order.drafts.decide(tx, order.accounts, int(number), Decision(send=send, text=text))
    except BadInput:
        return Said(f"草稿 {number} 没有动：它不存在、处理过或过期了，或者那个聊天现在不能发言。")
    return Said(f"草稿 {number} 已交去发送。" if send else f"草稿 {number} 已作废。")


async def _ask_patiently(order: Order, request: Request[CommandAnswer]) -> CommandAnswer:
    """A restart of that service must not swallow 忘记我 or 确认. Asking twice does no harm."""
    while True:
        try:
            return await order.node.bus.ask(request, timeout_s=10)
        except Outage:
            if order.node.clock.now() - order.heard_at > _PATIENCE:
                raise
        await asyncio.sleep(0.5)


async def _ask_memory(order: Order, *, as_owner: bool) -> Step:
    account, *also = (as_owner and order.accounts) or [order.key[0]]
    request = MemoryCommand(
        account=account,
        also=tuple(also),
        text=order.line.text,
        person=None if as_owner else order.line.sender,
    )
    answer = await _ask_patiently(order, request)
    asked = PERSONAL_COMMAND.fullmatch(order.line.text)

    def step(tx: Tx) -> Said:
        if asked and asked["forget"]:
            summaries.start_afresh(tx, order.key, order.line.id)
        return Said(answer.text, dict(answer.people))

    return step


async def _decide_action(order: Order) -> Step:
    accounts, number = tuple(order.accounts), order.found["number"]
    word = DecideAction(accounts=accounts, number=number, confirm=bool(order.found["yes"]))
    answer = await _ask_patiently(order, word)
    return lambda _: Said(answer.text)


_ANYONE = Place.GROUP | Place.PRIVATE
COMMANDS: dict[str, Command] = {
    HUSH: Command(_ANYONE, _words(rf"(?:你先?)?闭嘴{_END}"), None, "闭嘴（安静一会儿）、叫本人"),
    "call_owner": Command(_ANYONE, _words(rf"叫本人(?:出?来)?{_END}"), _at_once(_call_owner)),
    "my_memories": Command(
        Place.PRIVATE,
        partial(is_memory_command, in_owner_chat=False),
        partial(_ask_memory, as_owner=False),
        "你记得我什么、忘记我",
    ),
    "memories": Command(
        Place.OWNER_CHAT,
        partial(is_memory_command, in_owner_chat=True),
        partial(_ask_memory, as_owner=True),
        "记忆",
    ),
    "pause": Command(
        Place.OWNER_CHAT, _words(f"(?:暂停|pause){_END}"), _at_once(partial(_switch, paused=True))
    ),
    "resume": Command(
        Place.OWNER_CHAT, _words(f"(?:恢复|resume){_END}"), _at_once(partial(_switch, paused=False))
    ),
    "approve": Command(
        Place.OWNER_CHAT,
        _words(f"(?:发送?|send)(?:{_NUMBER})?{_END}"),
        _at_once(partial(_decide, send=True)),
        "发 编号、改 编号 新的话、不发 编号（草稿）",
    ),
    "edit": Command(
        Place.OWNER_CHAT,
        _words(rf"(?:改|edit)(?:{_NUMBER}(?=[\s:：]|$))?+[\s:：]++(?P<text>\S.*)"),
        _at_once(partial(_decide, send=True)),
    ),
    "confirm": Command(
        Place.OWNER_CHAT,
        _words(f"(?:(?P<yes>确认|confirm)|拒绝|deny){_NUMBER}{_END}"),
        _decide_action,
        "确认 编号、拒绝 编号（等你确认的操作）",
    ),
    "discard": Command(
        Place.OWNER_CHAT,
        _words(f"(?:不发|discard)(?:{_NUMBER})?{_END}"),
        _at_once(partial(_decide, send=False)),
    ),
}
