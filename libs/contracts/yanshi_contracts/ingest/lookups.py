"""What other services ask of ingest: tallies, chats by name, and an account's nickname."""

from typing import ClassVar

from pydantic import AwareDatetime

from yanshi_contracts.common.base import Contract, Request, Service
from yanshi_contracts.ingest.contacts import Contact


class Talker(Contract):
    id: str
    name: str
    messages: int
    stickers: int
    """Among those messages."""


class Tally(Contract):
    talkers: tuple[Talker, ...] = ()


class CountTalk(Request[Tally]):
    """Who said how much? Imported history counts. The twin, notices and the erased do not."""

    subject: ClassVar[str] = "yanshi.request.count_talk.v1"
    answered_by: ClassVar[Service] = Service.INGEST
    answer: ClassVar[type[Contract]] = Tally

    account: str
    chat: str
    since: AwareDatetime
    before: AwareDatetime


class FoundChat(Contact):
    account: str


class FoundChats(Contract):
    items: tuple[FoundChat, ...] = ()


class FindChats(Request[FoundChats]):
    """The chats with just this id, name or remark, or else a few whose names hold it."""

    subject: ClassVar[str] = "yanshi.request.find_chats.v1"
    answered_by: ClassVar[Service] = Service.INGEST
    answer: ClassVar[type[Contract]] = FoundChats

    accounts: tuple[str, ...]
    name: str


class Nickname(Contract):
    name: str | None = None


class FindNickname(Request[Nickname]):
    """What an account is called on its app, if its endpoint has said."""

    subject: ClassVar[str] = "yanshi.request.find_nickname.v1"
    answered_by: ClassVar[Service] = Service.INGEST
    answer: ClassVar[type[Contract]] = Nickname

    account: str


class FoundName(Contact):
    is_namesake: bool = False
    """It has no remark, and calls itself what the owner calls someone else."""


class FoundNames(Contract):
    items: tuple[FoundName, ...] = ()


class FindNames(Request[FoundNames]):
    """The names and remarks of these people and groups, as far as they are known."""

    subject: ClassVar[str] = "yanshi.request.find_names.v1"
    answered_by: ClassVar[Service] = Service.INGEST
    answer: ClassVar[type[Contract]] = FoundNames

    account: str
    ids: tuple[str, ...]


class FoundMedia(Contract):
    media: str | None
    """Its SHA-256 in the media store, or null if it was not fetched."""


class FindMedia(Request[FoundMedia]):
    """The picture or file of this message."""

    subject: ClassVar[str] = "yanshi.request.find_media.v1"
    answered_by: ClassVar[Service] = Service.INGEST
    answer: ClassVar[type[Contract]] = FoundMedia

    account: str
    chat: str
    message: str
