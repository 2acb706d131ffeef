"""The open promises that memory holds, for speaking first."""

from typing import ClassVar

from pydantic import AwareDatetime

from yanshi_contracts.common.base import Contract, Request, Service


class Promise(Contract):
    id: str
    chat: str
    text: str
    due_at: AwareDatetime
    people: dict[str, AwareDatetime]
    """Whose words it rests on, and when they were heard."""


class Promises(Contract):
    items: tuple[Promise, ...] = ()


class PromisesDue(Request[Promises]):
    """Which open promises, made in these very chats, fell due in this span?"""

    subject: ClassVar[str] = "yanshi.request.promises_due.v1"
    answered_by: ClassVar[Service] = Service.MEMORY
    answer: ClassVar[type[Contract]] = Promises

    account: str
    chats: tuple[str, ...]
    after: AwareDatetime
    until: AwareDatetime
