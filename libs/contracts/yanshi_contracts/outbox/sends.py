"""Did it go out: the contracts that the outbox owns."""

from enum import StrEnum
from typing import ClassVar, Literal

from pydantic import AwareDatetime, Field, model_validator

from yanshi_contracts.common.base import Contract, Event, Request, Service
from yanshi_contracts.common.words import Phrase
from yanshi_contracts.ingest.messages import Kind, Quote
from yanshi_contracts.outbox.media import MEDIA_HASH

FILE_NAME = r"^[^\x00-\x1f/\\]+$"

_LONGEST_UTF16 = 4096
"""Of one message, in the app that takes the least."""
_PART_CHARS = _LONGEST_UTF16 // 2


class Mention(Contract):
    id: str
    name: str


class Attachment(Contract):
    kind: Literal["image", "file"]
    media: str = Field(pattern=MEDIA_HASH)
    """Its SHA-256 in the media store."""
    name: str = Field(default="file", min_length=1, max_length=200, pattern=FILE_NAME)


class Button(Contract):
    """A press arrives once, as a message of the owner's in that chat with `command` as its text."""

    label: str = Field(min_length=1, max_length=20)
    command: str = Field(min_length=1, max_length=16)
    """Short, since Telegram carries 64 bytes."""


class Bubble(Contract):
    """One message of a reply. What its endpoint cannot send goes out as the text alone."""

    text: str
    """With a sticker or an attachment, this is said only in its place."""
    quote: Quote | None = None
    mentions: tuple[Mention, ...] = ()
    sticker: str | None = None
    """The `sticker` of a message that the same account has heard."""
    attachment: Attachment | None = None
    buttons: tuple[Button, ...] = Field(default=(), max_length=8)
    """For the owner's chat. A channel without buttons leaves them out."""
    by_owner: bool = False
    """These are the owner's own words, and are archived as theirs."""

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: object) -> object:
        return {"text": value} if isinstance(value, str) else value

    @property
    def kind(self) -> Kind:
        if self.attachment is not None:
            return Kind(self.attachment.kind)
        return Kind.TEXT if self.sticker is None else Kind.STICKER

    @property
    def written(self) -> str:
        """The text as a draft shows it, with a plain space after each @ that leads it."""
        return self.with_mentions(" ")

    def with_mentions(self, after_mention: str) -> str:
        """The text, led by each @ that it does not hold already."""
        missing = (each for each in self.mentions if f"@{each.name}" not in self.text)
        return "".join(f"@{each.name}{after_mention}" for each in missing) + self.text

    def in_parts(self) -> list["Bubble"]:
        """Returns it as bubbles that every app takes, parted at the ends of lines if it can be.

        The last one has the buttons, and all else that is not text.
        """
        if len(self.text.encode("utf-16-le", "surrogatepass")) // 2 <= _LONGEST_UTF16:
            return [self]
        parts, rest = [], self.text
        while len(rest) > _PART_CHARS:
            end = rest.rfind("\n", _PART_CHARS // 2, _PART_CHARS) + 1 or _PART_CHARS
            parts.append(Bubble(text=rest[:end].removesuffix("\n"), by_owner=self.by_owner))
            rest = rest[end:]
        return [*parts, self.model_copy(update={"text": rest})]


class SendState(StrEnum):
    PENDING = "pending"
    SENDING = "sending"
    SENT = "sent"
    FAILED = "failed"
    UNKNOWN = "unknown"


def send_id(run: str, position: int) -> str:
    return f"{run}-{position}"


class Send(Contract):
    id: str
    run: str
    chat: str
    text: str
    state: SendState
    reason: str
    reason_phrase: Phrase | None = None
    """`reason`, for either language. A send of 0.1.0 lacks it."""
    message: str | None
    """The endpoint's id for a send that it accepted."""
    evidence: tuple[str, ...] = ()
    """What was learnt of an `unknown` afterwards. It never changes the state."""
    evidence_phrases: tuple[Phrase, ...] = ()
    started_at: AwareDatetime | None
    settled_at: AwareDatetime | None


class SendSettled(Event):
    """A bubble reached its final state."""

    subject: ClassVar[str] = "yanshi.event.send.settled.v1"
    consumers: ClassVar[tuple[Service, ...]] = (Service.JUDGE, Service.INGEST)

    send: str
    run: str
    account: str
    chat: str
    trace: str
    text: str
    """What the chat shows: the words, or a short form such as `[表情]`."""
    kind: str = "text"
    quotes: str | None = None
    sticker: str | None = None
    state: SendState
    message: str | None
    at: AwareDatetime
    opened_at: AwareDatetime
    answers: tuple[str, ...]
    outcome: SendState | None
    """Set on a reply's last bubble, to how the reply as a whole ended."""
    by_owner: bool = False
    """The owner's own words went out, or may have."""
    refused: bool = False
    """The endpoint turned it down, so another try would fail too, and count toward the breaker."""


class GuardEnds(Contract):
    ends: tuple[AwareDatetime, ...]
    """For each time that was asked about, the first from then on at which no guard holds."""


class FindGuardEnds(Request[GuardEnds]):
    """Until when would the guards against a ban hold an unprompted turn at each of these times?"""

    subject: ClassVar[str] = "yanshi.request.find_holds.v1"
    answered_by: ClassVar[Service] = Service.OUTBOX
    answer: ClassVar[type[Contract]] = GuardEnds

    account: str
    times: tuple[AwareDatetime, ...]
