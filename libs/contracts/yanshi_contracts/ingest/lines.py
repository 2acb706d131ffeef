"""Lines of the archive, as the judge asks for them when the owner reads across chats."""

from typing import ClassVar

from pydantic import AwareDatetime, Field

from yanshi_contracts.common.base import Contract, Request, Service
from yanshi_contracts.ingest.messages import ListedMessage


class FoundLine(ListedMessage):
    sources: tuple[str, ...] = ()
    """Others whose words it may carry."""


class FoundLines(Contract):
    items: tuple[FoundLine, ...] = ()
    """The latest first, with long texts cut."""
    below: int | None = None
    """Where a search that has not reached the oldest line goes on."""


class FindLines(Request[FoundLines]):
    """People's lines that hold all of `words`, or with no words, the latest lines of `chat`."""

    subject: ClassVar[str] = "yanshi.request.find_lines.v1"
    answered_by: ClassVar[Service] = Service.INGEST
    answer: ClassVar[type[Contract]] = FoundLines

    account: str
    chat: str | None
    limit: int = Field(ge=1, le=200)
    words: tuple[str, ...] = ()
    below: int | None = None
    before: AwareDatetime | None = None
    """Bounds a chat's latest lines."""
