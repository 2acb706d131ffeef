"""Erasing a person, which every service takes part in."""

from typing import ClassVar

from pydantic import AwareDatetime

from yanshi_contracts.base import STATEFUL_SERVICES, Contract, Event, Service


class PersonErased(Event):
    """Nothing that this person said up to this time may be kept, or come back."""

    subject: ClassVar[str] = "yanshi.event.person.erased.v1"
    consumers: ClassVar[tuple[Service, ...]] = STATEFUL_SERVICES

    account: str
    """Or `ACCOUNT/CHAT`, for what an owner's chat there was told of another account's person."""
    person: str
    at: AwareDatetime


class Erased(Contract):
    person: str
    at: AwareDatetime
