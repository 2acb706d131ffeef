"""What a decoder gives back."""

from pydantic import BaseModel, Field

from yanshi_contracts.base import Id, SaidAt


class Decoded(BaseModel, frozen=True):
    id: Id
    chat: Id
    sender: Id
    sender_name: str = Field(default="", max_length=200)
    kind: str = "text"
    text: str
    at: SaidAt
    from_me: bool = False
    mentions_me: bool = False
    quotes: Id | None = None
    revokes: Id | None = None
    self_id: Id | None = None
    """The account's own id, where the payload gives it."""


class Unreadable(Exception):
    """The payload is kept raw, with this reason."""
