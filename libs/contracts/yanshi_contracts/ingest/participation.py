"""How the owner has taken part in a group, counted from the archive."""

from typing import ClassVar

from yanshi_contracts.common.base import Contract, Request, Service


class Answered(Contract):
    """One member's lines, and how many of them the owner answered."""

    lines: int
    answers: int


class Participation(Contract):
    """Counts over a group's latest lines, live and imported. The twin's lines are left out."""

    lines: int = 0
    owner_lines: int = 0
    owner_days: int = 0
    """On how many days the owner spoke."""
    owner_hours: tuple[int, ...] = (0,) * 24
    """The owner's lines in each hour of the day, in UTC."""
    members: dict[str, Answered] = {}  # noqa: RUF012


class CountParticipation(Request[Participation]):
    """How much does the owner say in this group, after whom, and at what hours?"""

    subject: ClassVar[str] = "yanshi.request.count_participation.v1"
    answered_by: ClassVar[Service] = Service.INGEST
    answer: ClassVar[type[Contract]] = Participation

    account: str
    chat: str
