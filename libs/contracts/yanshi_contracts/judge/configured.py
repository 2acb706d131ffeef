"""How the judge tells other services which chats are switched on, and as which persona."""

from typing import ClassVar

from pydantic import AwareDatetime

from yanshi_contracts.common.base import Event, Service
from yanshi_contracts.judge.chats import Mode


class ChatConfigured(Event):
    """A chat's own settings changed. A null falls back to the chat `*`, and then to `off`."""

    subject: ClassVar[str] = "yanshi.event.chat.configured.v1"
    consumers: ClassVar[tuple[Service, ...]] = (Service.MEMORY, Service.OUTBOX)

    account: str
    chat: str
    version: int
    """Grows with each change to this chat, from 1, so that a late event undoes nothing."""
    at: AwareDatetime
    mode: Mode | None
    persona: str | None
    blocked: tuple[str, ...] | None = None
    """These add to those of the chat `*`."""
    circle: str | None = None
    """It never falls back: a chat is in a circle only by its own setting."""


class PersonaRenamed(Event):
    """The owner renamed a persona. Each chat that speaks as it has a `ChatConfigured` too."""

    subject: ClassVar[str] = "yanshi.event.persona.renamed.v1"
    consumers: ClassVar[tuple[Service, ...]] = (Service.MEMORY,)

    old: str
    new: str
    at: AwareDatetime
