"""The coach's notes: contracts that the responder owns."""

from datetime import date

from yanshi_contracts.base import Contract

MORNING, EVENING, WEEKLY = "coach:morning", "coach:evening", "coach:weekly"
"""The tags of its schedules."""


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
