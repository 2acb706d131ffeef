"""Media: ingest hears of it, and the outbox fetches it. Events carry its hash, never its bytes."""

from typing import ClassVar

from pydantic import AwareDatetime

from yanshi_contracts.common.base import Event, Service

MEDIA_HASH = r"^[0-9a-f]{64}$"


class MediaHeard(Event):
    """A live message has media. It is fetched only if its chat is switched on."""

    subject: ClassVar[str] = "yanshi.event.media.heard.v1"
    consumers: ClassVar[tuple[Service, ...]] = (Service.OUTBOX,)

    account: str
    chat: str
    id: str
    sender: str
    kind: str
    at: AwareDatetime
    archived_at: AwareDatetime
    size: int
    """In bytes, as the message claims; 0 if it does not say."""
    handle: dict[str, str]
    """What the endpoint's driver needs to ask for it."""
    describing: bool


class MediaStored(Event):
    """A message's media is in the store, under this hash."""

    subject: ClassVar[str] = "yanshi.event.media.stored.v1"
    consumers: ClassVar[tuple[Service, ...]] = (Service.INGEST,)

    account: str
    chat: str
    id: str
    media: str
