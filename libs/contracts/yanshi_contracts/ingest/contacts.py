"""What people and groups are called. A name is for showing: only the id says who it is."""

from collections.abc import Iterable
from typing import ClassVar

from yanshi_contracts.common.base import Contract, Event, Service

MAX_NAME_CHARS = 200


class Contact(Contract):
    """A person, a group, or a member of one."""

    id: str
    name: str
    """For a member, the name that the group sees."""
    remark: str = ""
    """The owner's own label, which no model is shown."""


def the_one_called(name: str, contacts: Iterable[Contact]) -> str | None:
    """Returns the id of the contact with this name or remark, unless there are several."""
    ids = {each.id for each in contacts if name and name in (each.name, each.remark)}
    return ids.pop() if len(ids) == 1 else None


class NamesWanted(Event):
    """A chat spoke. The outbox looks it up, unless it did so lately."""

    subject: ClassVar[str] = "yanshi.event.names.wanted.v1"
    consumers: ClassVar[tuple[Service, ...]] = (Service.OUTBOX,)

    account: str
    chat: str
    changed: bool
    """Its name or its members are known to have changed."""


class NamesLearnt(Event):
    """The endpoint gave the names of a chat and its members."""

    subject: ClassVar[str] = "yanshi.event.names.learnt.v1"
    consumers: ClassVar[tuple[Service, ...]] = (Service.INGEST,)

    account: str
    chat: Contact
    members: tuple[Contact, ...] = ()


class GroupNamed(Event):
    """A group's own name is known, or has changed. It is never the owner's remark."""

    subject: ClassVar[str] = "yanshi.event.group.named.v1"
    consumers: ClassVar[tuple[Service, ...]] = (Service.JUDGE,)

    account: str
    chat: str
    name: str
