"""Drafts that wait for the owner, in a chat whose mode is `approve`."""

from typing import Annotated, Literal

from pydantic import AwareDatetime, Field

from yanshi_contracts.common.base import Body, Contract
from yanshi_contracts.judge.turns import MAX_REPLY_CHARS
from yanshi_contracts.outbox.sends import Bubble

OwnersText = Annotated[str, Field(pattern=r"^\s*[^\s\x00][^\x00]*$", max_length=MAX_REPLY_CHARS)]


class HeldDraft(Contract):
    number: int
    """The number of its item in the inbox."""
    run: str
    chat: str
    bubbles: tuple[Bubble, ...]
    state: Literal["waiting", "approved", "edited", "discarded", "lapsed"]
    expires_at: AwareDatetime
    sent_in: str | None
    """The run that its approval opened."""


class Decision(Body):
    send: bool
    text: OwnersText | None = None
    """The owner's own words, to be sent in place of the draft."""


class Opened(Contract):
    run: str
    """It starts once the chat's present turn, if any, has ended."""
