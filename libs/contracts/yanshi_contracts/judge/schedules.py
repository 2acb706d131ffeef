"""Turns that wait for their time: contracts that the judge owns."""

from typing import ClassVar, Literal

from pydantic import AwareDatetime, Field

from yanshi_contracts.common.base import Body, Contract, Id, Request, SaidAt, Service

MAX_ASKED_PER_CHAT = 100
"""The most schedules that other services may make in a chat. The API has no limit."""


class Plan(Contract):
    """One of `at` and `cron`, and one of `say` and `compose`."""

    at: SaidAt | None = None
    """Once, at this time."""
    cron: str | None = Field(default=None, max_length=100)
    """Again and again: five fields, in the account's time zone. Every month's 29th, 30th or
    31st is the last day of a month that is too short."""
    starts_at: SaidAt | None = None
    """With `cron`: nothing comes before this time."""
    say: str | None = Field(default=None, min_length=1, max_length=1000)
    """These very words, with no model call."""
    compose: str | None = Field(default=None, min_length=1, max_length=4000)
    """What the chat's persona is to do then, in words of its own."""
    if_late: Literal["say", "skip"] = "say"
    """`say` suits a reminder: for up to a day it still goes out, and says that it is late. `skip`
    suits a greeting: after half an hour it is dropped."""
    max_unanswered: int = Field(default=0, ge=0, le=1000)
    """After this many unanswered turns, the schedule rests until somebody speaks. 0 never rests."""
    tag: str = Field(default="", max_length=100)
    """The maker's own label. A composed turn has it in `Snapshot.task`."""


class PlanBody(Plan, Body):
    pass


class Schedule(Plan):
    id: str
    chat: str
    next_at: AwareDatetime | None
    """Null once it has ended."""
    people: tuple[str, ...] = ()


class Schedules(Contract):
    items: tuple[Schedule, ...] = ()
    """Soonest first."""
    refusal: str | None = None
    """Why nothing was done."""


class MakeSchedule(Request[Schedules]):
    """Answers with the one schedule. The same `key` again changes nothing, even after it ended."""

    subject: ClassVar[str] = "yanshi.request.make_schedule.v1"
    answered_by: ClassVar[Service] = Service.JUDGE
    answer: ClassVar[type[Contract]] = Schedules

    account: str
    chat: Id
    key: Id
    """Unique in its chat."""
    plan: Plan
    people: dict[str, AwareDatetime] = Field(default={})
    """Whose words it rests on, and when they were heard. Erasing one of them ends it."""


class ListSchedules(Request[Schedules]):
    """Lists a chat's schedules that still wait. The chat's own routines are not among them."""

    subject: ClassVar[str] = "yanshi.request.list_schedules.v1"
    answered_by: ClassVar[Service] = Service.JUDGE
    answer: ClassVar[type[Contract]] = Schedules

    account: str
    chat: str


class CancelSchedule(Request[Schedules]):
    """Answers with the schedule as it was, or a refusal if none such waits in this chat."""

    subject: ClassVar[str] = "yanshi.request.cancel_schedule.v1"
    answered_by: ClassVar[Service] = Service.JUDGE
    answer: ClassVar[type[Contract]] = Schedules

    account: str
    chat: str
    id: str
