"""Commands: lines that a rule answers, with no model call.

A command is a pattern and a function. Its line gets a turn to itself, with a snapshot. The function
may ask other services, and returns a step. That runs in the transaction that records the verdict,
so exactly once, and gives the words to say. For words that no line asked for, see
`TurnScheduler.enqueue_turn`.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import Flag, auto
from functools import lru_cache
from inspect import iscoroutinefunction
from typing import Any, cast

from yanshi_contracts.common.words import Language, Phrase
from yanshi_contracts.ingest.messages import Kind
from yanshi_contracts.judge.turns import MAX_REPLY_CHARS, Line, Snapshot
from yanshi_contracts.outbox.sends import Button
from yanshi_judge.chats import store as chats
from yanshi_judge.chats.editor import ChatEditor
from yanshi_judge.chats.store import ChatKey
from yanshi_judge.inbox.answering import Answers
from yanshi_judge.inbox.showing import ItemViews
from yanshi_judge.schedules.calendar import Calendar, Calendars
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.owner_chat import accounts_of
from yanshi_runtime.erasure.tombstones import People
from yanshi_runtime.errors import describe
from yanshi_runtime.messaging.bus import Bus
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.text.incoming import clean, cut, normalised

_LONGEST_LINE = 500
_TIMEOUT_S = 30
_NAME_END = r"\u2000-\u200a"
"""Spaces that no keyboard types. Where an app ends an @ with one, the name may hold plain ones."""
_LEADING_MENTION = re.compile(rf"\s*@(?:[^@{_NAME_END}\n]{{1,40}}[{_NAME_END}]|\S+\s)")
_TRAILING_MENTION = re.compile(rf"@[^@{_NAME_END}\n]{{1,40}}[{_NAME_END}]?$")


class Place(Flag):
    GROUP = auto()
    PRIVATE = auto()
    OWNER_CHAT = auto()

    @staticmethod
    def of(*, in_group: bool, from_owner: bool) -> "Place":
        return Place.OWNER_CHAT if from_owner else Place.GROUP if in_group else Place.PRIVATE


class CommandFailed(Exception):
    """A command raised or timed out. The message is fit for a log."""


@dataclass(frozen=True)
class CommandParts:
    """The parts of the judge that commands use."""

    settings: Settings
    clock: Clock
    bus: Bus
    database: Database
    answers: Answers
    item_views: ItemViews
    chat_editor: ChatEditor
    calendars: Calendars


@dataclass(frozen=True)
class CommandContext:
    """A command's line, and what may be used to carry it out."""

    parts: CommandParts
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
        """The time, in the account's zone."""
        return self.parts.settings.local_time(self.key[0], self.parts.clock.now())

    async def calendar(self) -> Calendar:
        return await self.parts.calendars.around(self.now.year)

    @property
    def accounts(self) -> list[str]:
        """In the owner's chat, the accounts that it speaks for."""
        return accounts_of(self.parts.settings, self.key)

    def language(self, tx: Tx) -> Language:
        return chats.settings_of(tx, [self.key])[self.key].language or "zh"

    def reply(self, tx: Tx, words: Phrase, people: People | None = None) -> "FixedReply":
        """Returns words of the catalogue, in the chat's language."""
        return FixedReply(words.say(self.language(tx)), people or {})

    def step(self, words: Phrase) -> "Step":
        """Returns a step that only says these words."""
        return lambda tx: self.reply(tx, words)


@dataclass(frozen=True)
class FixedReply:
    text: str
    people: People = field(default_factory=dict)
    """Others whose words the text carries."""
    buttons: tuple[Button, ...] = ()


@dataclass(frozen=True)
class ModelReply:
    """In place of fixed words: the reply model writes them from this."""

    snapshot: Snapshot
    people: People


Step = Callable[[Tx], FixedReply | ModelReply | None]


@dataclass(frozen=True)
class Command:
    places: Place
    matches: Callable[[str], Any]
    prepare: Callable[[CommandContext], Awaitable[Step]] | None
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
) -> Callable[[Callable[[CommandContext], Any]], Command]:
    """Makes a command of a function that returns its words, a step, or None for silence.

    `pattern` is a regular expression for the whole line. Case, full-width forms, a leading @, stray
    spaces and closing marks do not matter. A plain `def` runs on a thread, so it may block.
    """
    whole = whole_line(pattern)

    def matches(text: str) -> re.Match[str] | None:
        return next(filter(None, map(whole, _readings(text))), None)

    def make(function: Callable[[CommandContext], Any]) -> Command:
        is_async = iscoroutinefunction(function)

        async def prepare(call: CommandContext) -> Step:
            try:
                async with asyncio.timeout(_TIMEOUT_S):
                    made = await (function(call) if is_async else asyncio.to_thread(function, call))
            except (Exception, SystemExit) as error:
                raise CommandFailed(describe(error)) from error
            if callable(made):
                return cast(Step, made)
            words = "" if made is None else cut(clean(str(made)).strip(), MAX_REPLY_CHARS)
            return lambda _: FixedReply(words) if words else None

        return Command(places, matches, prepare, help, kind, optional=True)

    return make


@lru_cache(maxsize=16)
def _readings(text: str) -> tuple[str, ...]:
    if len(text) > _LONGEST_LINE:
        return ()
    led = _LEADING_MENTION.match(text.replace("＠", "@"))
    unled = (text[led.end() :], text) if led else (text,)
    spaced = [" ".join(normalised(each).split()).lstrip("@ ") for each in unled]
    trimmed = [each.rstrip(" !?.~。…") for each in spaced]
    return tuple(dict.fromkeys([*trimmed, *spaced, *(each.replace(" ", "") for each in trimmed)]))


def forget_lines() -> None:
    """Empties the cache of the lines that were last read as commands."""
    _readings.cache_clear()


def bare(text: str, aliases: tuple[str, ...], *, to_twin: bool) -> str:
    """Returns the text less the @ or the name that calls the twin. An @ to someone else stays."""
    if to_twin and "@" in text:
        led = _LEADING_MENTION.match(text)
        text = text[led.end() :] if led else _TRAILING_MENTION.sub("", text)
    text = text.strip()
    called = next((alias for alias in aliases if text.startswith(alias)), None)
    return text.removeprefix(called).lstrip(" ，,") if called else text


def whole_line(pattern: str) -> Callable[[str], re.Match[str] | None]:
    return re.compile(pattern, re.IGNORECASE | re.DOTALL).fullmatch
