"""The twin's day, as the diary gathers it."""

from datetime import date
from enum import StrEnum
from typing import ClassVar

from pydantic import AwareDatetime, Field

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
    messages: tuple[str, ...] = Field(min_length=1)
    """The ids of the messages that show it."""
    people: dict[str, AwareDatetime]


class Day(Contract):
    items: tuple[Item, ...] = ()


class Diary(Day):
    day: date


class Span(Contract):
    account: str
    after: AwareDatetime
    until: AwareDatetime


class DayRuns(Span, Request[Day]):
    """Whom the twin talked to, what it declined, and what it passed on to the owner."""

    subject: ClassVar[str] = "yanshi.request.day_runs.v1"
    answered_by: ClassVar[Service] = Service.JUDGE
    answer: ClassVar[type[Contract]] = Day


class DayPromises(Span, Request[Day]):
    """The twin's own promises that were learnt then, and are still open."""

    subject: ClassVar[str] = "yanshi.request.day_promises.v1"
    answered_by: ClassVar[Service] = Service.MEMORY
    answer: ClassVar[type[Contract]] = Day
