"""The archive's chats and conversations, and lines for the sandbox."""

from pydantic import Field

from yanshi_contracts.common.base import Body, Contract, Id, Page
from yanshi_contracts.ingest.contacts import MAX_NAME_CHARS
from yanshi_contracts.ingest.messages import MAX_EVENT_TEXT_CHARS, ListedMessage


class ListedChat(Contract):
    id: str
    name: str
    """The owner's remark, or else what it calls itself. Empty if neither is known."""
    in_group: bool
    messages: int
    last: ListedMessage
    """With the start of its text."""


class ChatList(Page[ListedChat]):
    """The most lately active first."""

    total: int


class Conversation(Contract):
    items: list[ListedMessage]
    """By the time that they were said, oldest first."""
    has_earlier: bool
    has_later: bool
    mark: str
    """As the `cursor` of this chat's `messages`, it gives what has been archived since."""


class Found(Page[ListedMessage]):
    """The last archived first. While there is a `next`, a missing message proves nothing."""

    searched: float
    """The share of the archive that has been searched, up to 1."""


class SandboxLine(Body):
    """A line for a chat of a sandbox account. An id like a WeChat group's makes it a group."""

    text: str = Field(pattern=r"\S", max_length=MAX_EVENT_TEXT_CHARS)
    id: Id | None = None
    """Saying one id twice says it once."""
    sender: Id | None = None
    """Anyone. By default the chat's own person, who in an owner's chat is the owner."""
    sender_name: str = Field(default="", max_length=MAX_NAME_CHARS)
    from_me: bool = False
    """The owner typed it on the account, so the twin steps back."""
    mentions_me: bool = False
    quotes: Id | None = None


class SandboxLineAdded(Contract):
    id: str
