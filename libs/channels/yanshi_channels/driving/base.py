"""What every driver does, and what it does where its endpoint has no such call."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import httpx2

from yanshi_channels.driving.result import Result
from yanshi_channels.driving.session import ReplyTokens, Session
from yanshi_contracts.ingest.contacts import Contact
from yanshi_contracts.ingest.messages import Kind
from yanshi_contracts.outbox.endpoints import LoginStep
from yanshi_contracts.outbox.sends import Bubble
from yanshi_runtime.errors import SetupError
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.telemetry.logs import Log

_EVERYONE = ("notify@all", "all")

log = Log("yanshi.outbox")


class EndpointError(Exception):
    """A call other than a send failed. The endpoint's own words may quote a secret: not these."""


class Unreachable(EndpointError):
    pass


class Refused(EndpointError):
    """The endpoint will not take the credentials in the settings."""


class LoggedOut(EndpointError):
    """Trying again will not help before a new login."""


FAILURES = (EndpointError, AttributeError, LookupError, TypeError, ValueError)
"""With what reading an answer of the wrong shape raises."""


def why(error: Exception) -> str:
    is_ours = isinstance(error, EndpointError)
    return str(error) if is_ours else "the endpoint's answer was not of the expected shape"


def log_failure(action: str, error: Exception, **fields: object) -> None:
    """Log a failed call. An error that no driver raised may be a bug, so it has its stack."""
    if isinstance(error, EndpointError):
        log.warning(action, error=str(error), **fields)
    else:
        log.bug(action, error, **fields)


@dataclass(frozen=True)
class Outgoing:
    id: str
    chat: str
    bubble: Bubble
    data: bytes = b""
    """Its attachment."""


@dataclass(frozen=True, kw_only=True)
class Host:
    """What the outbox gives a driver."""

    settings: Settings
    client: httpx2.AsyncClient
    has_replicas: bool
    reply_tokens: ReplyTokens
    link_to_media: Callable[[str], str]
    """Makes a short-lived public link to a stored file."""


class Line(Protocol):
    """What a driver's `listen` reports to."""

    cursor: str

    async def connected(self) -> None: ...

    async def hand_over(self, frames: Sequence[str], *, cursor: str | None = None) -> None:
        """With a `cursor`, this returns once ingest has the frames on disk, and it has moved."""


class Driver(ABC):
    kinds: frozenset[Kind] = frozenset()
    """What it can send besides text."""
    can_quote = False
    listens = False
    """Whether we open the connection that messages come by."""

    def __init__(self, host: Host, session: Session) -> None:
        self.host = host
        self.session = session
        self.account = session.account
        self.app = session.account.channel.app
        self.client = host.client
        self.set_up()

    def set_up(self) -> None:  # noqa: B027
        """Check the account's settings."""

    def address(self, *schemes: str, example: str) -> str:
        url = self.account.base_url or ""
        if url.partition(":")[0] not in schemes:
            key = f"accounts.{self.session.name}.base_url"
            raise SetupError(f"{key} is missing or wrong. It looks like {example}")
        return url.rstrip("/")

    def fit(self, chat: str, bubble: Bubble) -> Bubble:
        """Leave out what this endpoint cannot send. It is decided before any attempt."""
        if bubble.kind in self.kinds and self.can_reuse(bubble.sticker):
            return bubble.model_copy(update={"quote": None, "mentions": ()})
        # A comma would make one id several, and nothing may call a whole group.
        people = [m for m in bubble.mentions if m.id not in _EVERYONE and "," not in m.id]
        quote = bubble.quote if self.can_quote and bubble.quote and bubble.quote.id else None
        is_private = self.app.group_by_id(chat) is False
        return Bubble(text=bubble.text, quote=quote, mentions=() if is_private else tuple(people))

    def can_reuse(self, sticker: str | None) -> bool:
        return True

    @abstractmethod
    async def send(self, outgoing: Outgoing) -> Result: ...

    async def is_online(self) -> bool | None:
        """None where the endpoint does not say."""
        return None

    async def identify(self) -> None:  # noqa: B027
        """Ask who is logged in, and keep it in the session."""

    async def listen(self, line: Line) -> None:
        """Runs until the connection fails, and raises `EndpointError` then."""
        raise EndpointError("this endpoint calls Yanshi, not the other way")

    async def download(self, kind: str, handle: Mapping[str, str]) -> bytes:
        raise EndpointError("this endpoint has no downloads")

    async def look_up(self, chat: str) -> tuple[Contact, Sequence[Contact]] | None:
        """A chat and its members, or None where the endpoint has no names."""
        return None

    async def start_login(self, *, again: bool) -> LoginStep:
        raise EndpointError(
            "this endpoint is logged in through its own program, not through Yanshi"
        )

    async def check_login(self, ticket: str, code: str | None) -> LoginStep:
        raise EndpointError("no login was started")

    async def register_callback(self) -> None:
        raise EndpointError("this endpoint needs no callback")

    async def fetch(self, url: str, upload: bytes | None = None) -> tuple[bytes, httpx2.Headers]:
        """An address that a message or an answer gave, and so may be anyone's."""
        from yanshi_runtime.http.fetching import NotFetched, fetch

        trusted = list(filter(None, (self.account.base_url, self.account.download_url)))
        limit, hosts = self.host.settings.media.max_bytes, self.account.channel.media_hosts
        try:
            return await fetch(
                url, trusted=trusted, max_bytes=limit, media_hosts=hosts, upload=upload
            )
        except NotFetched as error:
            raise EndpointError(str(error)) from None
