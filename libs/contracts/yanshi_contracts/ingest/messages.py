"""What was said: the contracts that ingest owns."""

from enum import StrEnum
from typing import ClassVar

from pydantic import AwareDatetime, Field

from yanshi_contracts.common.base import Body, Contract, Event, Id, SaidAt, Service

MAX_EVENT_TEXT_CHARS = 8000
"""The archive keeps a longer text whole. Events carry this much of it, and mark the cut."""


class Origin(StrEnum):
    OTHER = "other"
    OWNER = "owner"
    TWIN = "twin"
    UNSURE = "unsure"
    """From the account, and matching a send that is in flight or `unknown`."""


class Kind(StrEnum):
    """A message's `kind` is one of these. Readers must bear one that a later release adds."""

    TEXT = "text"
    IMAGE = "image"
    VOICE = "voice"
    VIDEO = "video"
    STICKER = "sticker"
    LINK = "link"
    FILE = "file"
    MINIPROGRAM = "miniprogram"
    LOCATION = "location"
    CARD = "card"
    TRANSFER = "transfer"
    RED_PACKET = "red_packet"
    PAT = "pat"
    REVOKE = "revoke"
    JOIN = "join"
    LEAVE = "leave"
    FORWARD = "forward"
    FRIEND_REQUEST = "friend_request"
    SYSTEM = "system"
    OTHER = "other"


_LABELS = {
    Kind.IMAGE: "图片",
    Kind.VOICE: "语音",
    Kind.VIDEO: "视频",
    Kind.STICKER: "表情",
    Kind.LINK: "链接",
    Kind.FILE: "文件",
    Kind.MINIPROGRAM: "小程序",
    Kind.LOCATION: "位置",
    Kind.CARD: "名片",
    Kind.TRANSFER: "转账",
    Kind.RED_PACKET: "红包",
    Kind.PAT: "拍一拍",
    Kind.REVOKE: "撤回了一条消息",
    Kind.JOIN: "入群",
    Kind.LEAVE: "退群",
    Kind.FORWARD: "聊天记录",
    Kind.FRIEND_REQUEST: "好友申请",
    Kind.SYSTEM: "系统消息",
    Kind.OTHER: "其他消息",
}


def short_form(kind: Kind, *details: str | None) -> str:
    """How a message that is not text reads, whichever endpoint it came from."""
    return " ".join([f"[{_LABELS[kind]}]", *filter(None, details)])


class Quote(Contract):
    """An earlier message, as the one that quotes it shows it."""

    id: str | None = None
    sender: str = ""
    sender_name: str = ""
    text: str = ""
    sources: tuple[str, ...] = ()
    """Of a line of the twin's, the people whose words it may carry."""


class Joined(Contract):
    """Who has joined a group, as far as the endpoint says."""

    names: tuple[str, ...] = ()
    includes_me: bool = False


class ChatMoved(Contract):
    """A group goes on under a new id."""

    old: str
    new: str


class Message(Contract):
    id: str
    """The endpoint's own message id."""
    chat: str
    sender: str
    sender_name: str = ""
    kind: str = "text"
    text: str
    """What was typed, or a short form such as `[图片]` or `[链接] title`."""
    at: AwareDatetime
    from_me: bool = False
    mentions_me: bool = False
    quotes: str | None = None
    revokes: str | None = None
    sticker: str | None = None
    """The id by which the same account can send this sticker again."""
    origin: Origin = Origin.OTHER
    imported: bool = False


class ListedMessage(Message):
    """A message as the archive shows it."""

    revoked: bool = False
    media: str | None = None
    """The SHA-256 of its image, voice, video or file, once that is fetched."""


class ArchivedMessage(Message):
    """A message as other services hear of it."""

    account: str
    in_group: bool
    automated: bool = False
    """From an official or built-in account, which would answer any reply."""
    archived_at: AwareDatetime
    """By ingest's clock, which also dates erasures."""
    sources: tuple[str, ...] = ()
    """Others whose words it may carry, such as those whom a reply answered."""
    addresses_me: bool = False
    """It quotes or pats the account. A real @ is `mentions_me`."""
    quoted: Quote | None = None
    """Only the event has these words. Whoever keeps them drops them on an erasure or a revoke."""
    joined: Joined | None = None
    owner_chat: bool = False
    """It is in an owner's chat, where a line of origin `owner` is said to the twin."""
    sent_for_owner: bool = False
    """Yanshi sent it as the owner's own words. They did not type it, so nothing steps back."""
    describing: bool = False
    """If its chat is switched on, a `MessageDescribed` follows."""
    edited: bool = False
    """It has new text, which replaces what was stored under its id. Nothing answers it."""
    topic: str | None = None
    moved: ChatMoved | None = None


class MessageArchived(ArchivedMessage, Event):
    """A live message is on disk."""

    subject: ClassVar[str] = "yanshi.event.message.archived.v1"
    consumers: ClassVar[tuple[Service, ...]] = (Service.JUDGE, Service.MEMORY)

    trace: str
    starts_off: bool = False
    """Anyone can open its chat, which therefore takes no mode from `*`."""


class HistoryArchived(ArchivedMessage, Event):
    """A message was imported, or given words by a model. The judge never hears of it."""

    subject: ClassVar[str] = "yanshi.event.history.archived.v1"
    consumers: ClassVar[tuple[Service, ...]] = (Service.MEMORY,)


class MessageDescribed(Event):
    """A model has put an image or a voice message into words, or never will."""

    subject: ClassVar[str] = "yanshi.event.message.described.v1"
    consumers: ClassVar[tuple[Service, ...]] = (Service.INGEST, Service.JUDGE)

    account: str
    chat: str
    id: str
    sender: str
    archived_at: AwareDatetime
    text: str | None
    """The message's whole new text, such as `[图片] 一只橘猫`. Null leaves the old one."""
    keeps_caption: bool = False
    """Words after the old text's short form are its sender's, and stay."""

    def applied_to(self, old: str) -> str:
        """Returns the message's text with this description. Applying it twice changes nothing."""
        if self.text is None:
            return old
        label, _, words = self.text.partition(" ")
        if not self.keeps_caption or old in (label, self.text):
            return self.text
        return old.removesuffix(f"（{words}）") + f"（{words}）"


class SendEchoed(Event):
    """The account was heard saying the text of a send whose outcome was not known."""

    subject: ClassVar[str] = "yanshi.event.send.echoed.v1"
    consumers: ClassVar[tuple[Service, ...]] = (Service.OUTBOX,)

    send: str
    message: str


class HistoryItem(Body):
    id: Id
    chat: Id
    sender: Id
    sender_name: str = Field(default="", max_length=200)
    at: SaidAt
    text: str
    from_me: bool = False


class History(Body):
    items: list[HistoryItem] = Field(max_length=1000)


class HistoryAdded(Contract):
    added: int
    skipped: int
    """Already in the archive, or from someone who was erased."""
