"""The owner's ratings of replies, and how ready a chat is for the twin to speak alone."""

from datetime import date

from pydantic import AwareDatetime

from yanshi_contracts.common.base import Body, Contract, Id
from yanshi_contracts.common.words import Phrase
from yanshi_contracts.judge.chats import Mode
from yanshi_contracts.judge.owner.approvals import OwnersText


class Rating(Body):
    """What the owner thinks of one of the twin's replies. A later rating replaces an earlier."""

    run: Id
    like: bool
    answer: OwnersText | None = None
    """What the owner would have said. It is never sent."""
    is_twins_answer: bool = False
    """The answer is another of the twin's drafts, which the owner prefers."""


class UnratedReply(Contract):
    """A reply or a shadow draft of which the owner has said nothing yet."""

    run: str
    chat: str
    heard: str
    draft: str
    at: AwareDatetime


class OtherDraft(Contract):
    text: str | None
    """Null if the model gave none, or the same again."""


class Figures(Contract):
    """How the twin did over some weeks. A share is null where nothing was counted."""

    turns: int
    """The drafts that the owner decided, or answered in their place."""
    unedited: int
    """Those among them that went out as they were, or that the owner typed word for word."""
    rated: int
    liked: int
    written: int
    """The turns in which the model wrote, in any mode."""
    stopped: int
    """Those among them in which the check let no draft through."""
    agreement: float | None
    """Of the moments at which the twin or the owner spoke, the share at which both would."""
    kept: float | None
    """Of the turns and the rated replies, the share that was unedited or liked."""
    nearness: float | None
    """How alike in form the twin's drafts and the owner's own answers were, from 0 to 1."""
    stop_rate: float | None


class Week(Figures):
    starts_on: date


class Readiness(Figures):
    """A chat's figures over the last twelve weeks, and the mode that they advise."""

    chat: str
    mode: Mode
    """The one in force. Only the owner changes it."""
    advice: Mode
    has_enough: bool
    """False while there is too little to tell, and the advice is therefore `shadow`."""
    reason: str
    reason_phrase: Phrase
    weeks: tuple[Week, ...]
    """Those in which anything was counted, oldest first."""


class Studied(Contract):
    """What came of looking for a pattern in a chat's lessons."""

    item: str | None
    """The number under which a change waits in the inbox."""
    outcome: Phrase
