"""Reaching the owner outside WeChat."""

from typing import ClassVar

from pydantic import AwareDatetime, Field

from yanshi_contracts.common.base import Contract, Event, Service


class Alert(Contract):
    account: str
    cause: str
    """An account's owner is told once for each, so it names the occasion: `budget:2027-01-02`."""
    title: str = Field(max_length=200)
    body: str = Field(default="", max_length=2000)
    at: AwareDatetime


class OwnerAlerted(Alert, Event):
    """Something needs the owner. The outbox tells them through `alert_urls`."""

    subject: ClassVar[str] = "yanshi.event.owner.alerted.v1"
    consumers: ClassVar[tuple[Service, ...]] = (Service.OUTBOX,)

    people: tuple[str, ...] = ()
    """Those whose words or names it holds. Erasing one of them blanks it."""


class ListedAlert(Alert):
    outcome: str | None
    """`sent`, or why not. Null while it is on its way."""
