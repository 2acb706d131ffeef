"""The coach's notes: contracts that the responder owns."""

import re
from datetime import date
from typing import ClassVar

from pydantic import AwareDatetime

from yanshi_contracts.common.base import Contract, Event, Service

MORNING, EVENING, WEEKLY = "coach:morning", "coach:evening", "coach:weekly"
"""The tags of its schedules."""
ROUTINE_TAGS = (MORNING, EVENING, WEEKLY)
CRISIS = re.compile(
    r"自杀|轻生|自残|割腕|跳楼(?!价|机)|不想活(?![得成在]|的[这那])|活不下去|活着(?:真的?|好)?没(?:有|什么)?意[思义]"
    r"|结束(?:自己的?|我的)?生命|一了百了|伤害自己|(?<![得到累笑困热冷饿])想去?死(?![你我他她])"
    r"|suicid|kill myself|end my life|self.?harm|hurt myself|want to die|no reason to live",
    re.IGNORECASE,
)


class CrisisHeard(Event):
    """A line to a coach showed signs of crisis. It is told whether or not the coach may answer."""

    subject: ClassVar[str] = "yanshi.event.crisis.heard.v1"
    consumers: ClassVar[tuple[Service, ...]] = (Service.RESPONDER,)

    account: str
    chat: str
    sender: str
    at: AwareDatetime
    """When the line was archived."""


class Coaching(Contract):
    has_begun: bool = False
    answers: tuple[str, ...] = ()
    """To the opening questions."""
    goal: str = ""
    quarter: str = ""
    month: str = ""
    week: str = ""
    review_due: date | None = None
    """The day whose review was asked for, and is not clear yet."""
    stopped: bool = False
    crisis: bool = False
    """There were signs of one. Coaching stays off until the person asks for it."""
    crisis_heard_at: AwareDatetime | None = None
    """When a phrase of crisis was last heard."""


class CoachedChat(Coaching):
    account: str
    chat: str


class Review(Contract):
    day: date
    mood: int | None
    """From 1 to 5."""
    today_done: str
    next_todo: str
    needs_human: bool
    """The coach was unsure, and asked."""
