"""The owner's reading across chats, for the twin in the owner's chat and for `yanshi mcp`."""

from datetime import date
from enum import StrEnum
from typing import Annotated, ClassVar

from pydantic import AwareDatetime, ConfigDict, Field

from yanshi_contracts.common.base import Contract, Request, Service
from yanshi_contracts.common.words import Language, Phrase, phrase

ChatName = Annotated[str, Field(min_length=1, max_length=200)]
SearchText = Annotated[str, Field(pattern=r"\S", max_length=200)]
PastDay = Annotated[date, Field(ge=date(2000, 1, 1), lt=date(3000, 1, 1))]


class View(StrEnum):
    """A way to read. Its value is also the name of its tool."""

    INBOX = "inbox"
    DIGEST = "digest"
    CHAT = "read_chat"
    SEARCH = "search_chats"

    @property
    def about(self) -> Phrase:
        """What a model is told of the tool."""
        return phrase(f"contracts.judge.view.{self.value}")


class ReadingQuery(Contract):
    # FastAPI warns of a query whose model is built late.
    model_config = ConfigDict(defer_build=False)

    chat: ChatName | None = None
    """A remark, name or id. `read_chat` needs it, and it narrows `search_chats`."""
    words: SearchText | None = None
    """For `search_chats`, with spaces between. A line must hold them all."""
    day: PastDay | None = None
    """For `digest`, today by default. For `read_chat`, the last day to be shown."""
    language: Language = "zh"
    max_chars: int = Field(default=12_000, ge=200, le=20_000)


class Reading(Contract):
    text: str
    """Each line with its chat, time and speaker. It says what was left out."""
    sources: tuple[str, ...] = ()
    """The names of the chats that it quotes."""
    people: dict[str, AwareDatetime] = Field(default={})
    """Whose words or names it holds, and when the earliest of them was heard."""


class ReadChats(Request[Reading]):
    """Read the chats that are on, of each account whose owner's chat this is."""

    subject: ClassVar[str] = "yanshi.request.read_chats.v1"
    answered_by: ClassVar[Service] = Service.JUDGE
    answer: ClassVar[type[Contract]] = Reading

    account: str
    chat: str
    view: View
    query: ReadingQuery
