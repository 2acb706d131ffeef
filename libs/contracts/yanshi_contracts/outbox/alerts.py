"""Reaching the owner outside WeChat."""

from datetime import datetime
from typing import ClassVar, Self

from pydantic import AwareDatetime, Field

from yanshi_contracts.common.base import Contract, Event, Service
from yanshi_contracts.common.words import Phrase


class Alert(Contract):
    account: str
    cause: str
    """An account's owner is told once for each, so it names the occasion: `budget:2027-01-02`."""
    title: str = Field(max_length=200)
    body: str = Field(default="", max_length=2000)
    at: AwareDatetime
    title_phrase: Phrase | None = None
    body_phrase: Phrase | None = None
    """The title and the body, for either language."""


class OwnerAlerted(Alert, Event):
    """Something needs the owner. The outbox tells them through `alert_urls`."""

    subject: ClassVar[str] = "yanshi.event.owner.alerted.v1"
    consumers: ClassVar[tuple[Service, ...]] = (Service.OUTBOX,)

    people: tuple[str, ...] = ()
    """Those whose words or names it holds. Erasing one of them blanks it."""

    @classmethod
    def worded(
        cls,
        account: str,
        cause: str,
        title: Phrase,
        body: Phrase,
        *,
        at: datetime,
        people: tuple[str, ...] = (),
    ) -> Self:
        """Makes an alert from the catalogue. It reaches the owner's phone in Chinese."""
        return cls(
            account=account,
            cause=cause,
            title=title.say("zh"),
            body=body.say("zh"),
            title_phrase=title,
            body_phrase=body,
            people=people,
            at=at,
        )


class ListedAlert(Alert):
    outcome: str | None
    """`sent`, or why not. Null while it is on its way."""
