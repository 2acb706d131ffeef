"""What a decoder gives back, and the readings of ids and times that they share."""

from datetime import UTC, datetime
from typing import Any, NamedTuple

from pydantic import BaseModel, Field

from yanshi_contracts.common.base import Id, SaidAt
from yanshi_contracts.ingest.contacts import MAX_NAME_CHARS, Contact
from yanshi_contracts.ingest.messages import ChatMoved, Joined, Kind, Quote, short_form
from yanshi_contracts.outbox.endpoints import Signal
from yanshi_runtime.errors import WordedError
from yanshi_runtime.telemetry.logs import Log
from yanshi_runtime.text.incoming import cut

MALFORMED = (ArithmeticError, AttributeError, LookupError, OSError, TypeError, ValueError)
"""What reading a payload of the wrong shape raises."""
MAX_DETAIL_CHARS = 300

_MILLISECONDS_FROM = 10**11
_MAX_HANDLE_CHARS = 200_000

log = Log("yanshi.ingest")


class Me(NamedTuple):
    """The account, as far as it is known."""

    id: str | None = None
    name: str | None = None


class Media(NamedTuple):
    size: int
    handle: dict[str, str]


class Decoded(BaseModel, frozen=True):
    id: Id
    chat: Id
    """A private chat has the id of its person, since audiences and erasure go by that."""
    in_group: bool
    sender: Id
    sender_name: str = Field(default="", max_length=MAX_NAME_CHARS)
    kind: str = "text"
    text: str
    at: SaidAt
    from_me: bool = False
    mentions_me: bool = False
    addresses_me: bool = False
    quotes: Id | None = None
    quoted: Quote | None = None
    revokes: Id | None = None
    sticker: Id | None = None
    sources: tuple[Id, ...] = Field(default=(), max_length=500)
    media: Media | None = None
    joined: Joined | None = None
    edited: bool = False
    """The message again, with the text that its sender has changed it to."""
    topic: Id | None = None
    moved: ChatMoved | None = None
    unnamed_mentions: tuple[str, ...] = ()
    """Ids that the text has after an @, for want of a name."""
    automated: bool = False
    """From an official or built-in account, or in a chat with one."""
    from_bot: bool = False
    """From the account, on an endpoint where no person can type as it."""
    is_untyped: bool = False
    """From the account, but by the app's own automation, such as an away message."""
    is_echo: bool = False
    """The payload shows it to be a send of ours, which the outbox's word has archived already."""
    self_id: Id | None = None
    """The account's own id, where the payload gives it."""


class Unreadable(WordedError):
    """The payload is kept raw, with this reason. It is raised, or listed beside what was read."""


DecodedItem = Decoded | Contact | Signal | Unreadable
Fields = dict[str, Any]
"""Some of the fields of a `Decoded`."""

UNKNOWN_KIND = "channels.decoding.unknown_kind"


def misread(error: Exception) -> Unreadable:
    """Log the stack of an error that no decoder raised on purpose, since it may be a bug."""
    log.bug("payload.unread", error)
    return Unreadable("channels.decoding.malformed")


def shown(kind: Kind, *details: str | None, **fields: Any) -> Fields:
    """Returns the kind and the short form of a message that is not plain text."""
    short = (cut(each.strip(), MAX_DETAIL_CHARS) for each in details if each)
    return {"kind": kind.value, "text": short_form(kind, *short), **fields}


def patted(*, me: bool) -> Fields:
    return shown(Kind.PAT, "拍了拍你" if me else "拍了拍别人", addresses_me=me)


def quoting(id: str | None, sender: str = "", name: str = "", text: str = "") -> Fields:
    quoted = Quote(
        id=id,
        sender=sender[:MAX_NAME_CHARS],
        sender_name=name[:MAX_NAME_CHARS],
        text=cut(text, MAX_DETAIL_CHARS),
    )
    return {"quotes": id, "quoted": quoted}


def media(size: object, /, **handle: object) -> Media:
    """Returns a download's handle, less any part too long for an event, so the message stays."""
    texts = {key: str(value) for key, value in handle.items() if value}
    room, kept = _MAX_HANDLE_CHARS, {}
    for key, text in texts.items():
        room -= len(text.encode())
        if room >= 0:
            kept[key] = text
    return Media(number(size), kept)


def with_raw_if_unknown(message: Decoded) -> list[DecodedItem]:
    return [message, Unreadable(UNKNOWN_KIND)] if message.kind == Kind.OTHER else [message]


def exact_id(value: object) -> str:
    if type(value) not in (int, str):
        raise Unreadable("channels.decoding.inexact_id")
    return str(value)


def number(value: object) -> int:
    """Reads a size or a length, which is 0 where a message leaves it out or spoils it."""
    text = str(value).strip()
    return int(text) if text.isdecimal() and len(text) < 16 else 0


def moment(value: Any) -> datetime:
    count = int(value)
    return datetime.fromtimestamp(count / 1000 if count > _MILLISECONDS_FROM else count, UTC)
