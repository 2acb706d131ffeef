"""The twin's day, as the diary gathers it."""

from datetime import date
from enum import StrEnum
from typing import ClassVar

from pydantic import AwareDatetime

from yanshi_contracts.common.base import Contract, Request, Service

MAX_ITEMS = 200
MAX_ITEM_CHARS = 60


class Topic(StrEnum):
    TALKED = "talked"
    PROMISED = "promised"
    DECLINED = "declined"
    NEEDS_OWNER = "needs_owner"


class Item(Contract):
    topic: Topic
    chat: str
    who: str
    text: str
    at: AwareDatetime
    messages: tuple[str, ...]
    """The ids of the messages that show it. An item of the inbox may have none."""
    people: dict[str, AwareDatetime]
    in_group: bool = False
    number: int | None = None
    """In the inbox, for what needs the owner."""


class Day(Contract):
    items: tuple[Item, ...] = ()
    open_left_out: int = 0
    """How many open items of the inbox are not among `items`."""


class Diary(Contract):
    items: tuple[Item, ...] = ()
    day: date


class Span(Contract):
    account: str
    after: AwareDatetime
    until: AwareDatetime


class DayRuns(Span, Request[Day]):
    """Whom the twin talked to, what it declined, and what still waits for the owner."""

    subject: ClassVar[str] = "yanshi.request.day_runs.v1"
    answered_by: ClassVar[Service] = Service.JUDGE
    answer: ClassVar[type[Contract]] = Day

    promised: tuple[Item, ...] = ()
    """The day's promises. The answer has those of the chats that the diary may tell of."""


class DayPromises(Span, Request[Day]):
    """The twin's own promises that were learnt then, and are still open."""

    subject: ClassVar[str] = "yanshi.request.day_promises.v1"
    answered_by: ClassVar[Service] = Service.MEMORY
    answer: ClassVar[type[Contract]] = Day
