"""What every driver does, and what it does where its endpoint has no such call."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import httpx2

from yanshi_channels.driving.login import Login, ReplyTokens
from yanshi_channels.driving.result import Result
from yanshi_contracts.common.words import Phrase, phrase
from yanshi_contracts.ingest.contacts import Contact
from yanshi_contracts.ingest.messages import Kind
from yanshi_contracts.outbox.endpoints import LoginStep
from yanshi_contracts.outbox.sends import Bubble
from yanshi_runtime.errors import SetupError, WordedError
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.telemetry.logs import Log

_EVERYONE = ("notify@all", "all")

log = Log("yanshi.outbox")


class EndpointError(WordedError):
    """A call other than a send failed. It omits the endpoint's words, which may quote a secret."""


class Unreachable(EndpointError):
    """No connection was made, or no answer came."""


class Refused(EndpointError):
    """The endpoint will not take the credentials in the settings."""


class LoggedOut(EndpointError):
    """Trying again will not help before a new login."""


FAILURES = (EndpointError, AttributeError, LookupError, TypeError, ValueError)
"""What a driver's call may raise, with the errors of reading an answer of the wrong shape."""


def failure_reason(error: Exception) -> Phrase:
    """Returns why a call failed, in words that hold no secret."""
    if isinstance(error, EndpointError):
        return error.phrase
    return phrase("channels.driving.misshapen")


def log_failure(action: str, error: Exception, **fields: object) -> None:
    """Log a failed call. An error that no driver raised may be a bug, so it has its stack."""
    if isinstance(error, EndpointError):
        log.warning(action, error=str(error), **fields)
    else:
        log.bug(action, error, **fields)


@dataclass(frozen=True)
class Outgoing:
    """One bubble on its way to a chat."""

    id: str
    chat: str
    bubble: Bubble
    data: bytes = b""
    """The bytes of the bubble's attachment."""
    topic: str | None = None


@dataclass(frozen=True, kw_only=True)
class DriverParts:
    """What the outbox gives a driver."""

    settings: Settings
    client: httpx2.AsyncClient
    has_replicas: bool
    reply_tokens: ReplyTokens
    link_to_media: Callable[[str], str]
    """Makes a short-lived public link to a stored file."""


class FrameSink(Protocol):
    """What a driver's `listen` reports to."""

    cursor: str

    async def connected(self) -> None: ...

    async def hand_over(self, frames: Sequence[str], *, cursor: str | None = None) -> None:
        """Stores frames for ingest. A `cursor` is stored once ingest has the frames on disk."""


class Driver(ABC):
    """Calls one account's endpoint."""

    kinds: frozenset[Kind] = frozenset()
    """What it can send besides text."""
    can_quote = False
    has_buttons = False
    shows_typing = False
    listens = False
    """Whether we open the connection that messages come by."""

    def __init__(self, parts: DriverParts, login: Login) -> None:
        self.parts = parts
        self.login = login
        self.account = login.account
        self.app = login.account.channel.app
        self.client = parts.client
        self.set_up()

    def set_up(self) -> None:  # noqa: B027
        """Check the account's settings."""

    def address(self, *schemes: str, example: str) -> str:
        """Returns the account's `base_url`, which must have one of these schemes."""
        url = self.account.base_url or ""
        if url.partition(":")[0] not in schemes:
            key = f"accounts.{self.login.name}.base_url"
            raise SetupError("channels.driving.bad_address", key=key, example=example)
        return url.rstrip("/")

    def fit(self, chat: str, bubble: Bubble) -> Bubble:
        """Returns the bubble without what this endpoint cannot send, before any attempt."""
        if bubble.kind in self.kinds and self.can_reuse(bubble.sticker):
            return bubble.model_copy(update={"quote": None, "mentions": (), "buttons": ()})
        # A comma would make one id several, and nothing may call a whole group.
        people = [m for m in bubble.mentions if m.id not in _EVERYONE and "," not in m.id]
        quote = bubble.quote if self.can_quote and bubble.quote and bubble.quote.id else None
        is_private = self.app.group_by_id(chat) is False
        return Bubble(
            text=bubble.text,
            quote=quote,
            mentions=() if is_private else tuple(people),
            buttons=bubble.buttons if self.has_buttons else (),
            by_owner=bubble.by_owner,
        )

    def can_reuse(self, sticker: str | None) -> bool:
        return True

    @abstractmethod
    async def send(self, outgoing: Outgoing) -> Result: ...

    async def show_typing(self, chat: str, topic: str | None) -> None:  # noqa: B027
        """Shows the chat that a message is on its way."""

    def advice(self) -> tuple[Phrase, ...]:
        """Returns what the owner could still set at the endpoint."""
        return ()

    async def is_online(self) -> bool | None:
        """Asks whether the account is online. Returns None where the endpoint does not say."""
        return None

    async def identify(self) -> None:  # noqa: B027
        """Ask who is logged in, and keep the answer in the login."""

    async def listen(self, sink: FrameSink) -> None:
        """Runs until the connection fails, and raises `EndpointError` then."""
        raise EndpointError("channels.driving.no_listening")

    async def download(self, kind: str, handle: Mapping[str, str]) -> bytes:
        raise EndpointError("channels.driving.no_downloads")

    async def look_up(self, chat: str) -> tuple[Contact, Sequence[Contact]] | None:
        """Returns a chat and its members, or None where the endpoint has no names."""
        return None

    async def start_login(self, *, again: bool) -> LoginStep:
        raise EndpointError("channels.driving.own_program")

    async def check_login(self, ticket: str, code: str | None) -> LoginStep:
        raise EndpointError("channels.driving.no_login_started")

    async def register_callback(self) -> None:
        raise EndpointError("channels.driving.no_callback")

    async def fetch(self, url: str, upload: bytes | None = None) -> tuple[bytes, httpx2.Headers]:
        """Fetches an address that a message or an answer gave, and so may be anyone's."""
        from yanshi_runtime.http.fetching import NotFetched, fetch

        trusted = list(filter(None, (self.account.base_url, self.account.download_url)))
        limit, hosts = self.parts.settings.media.max_bytes, self.account.channel.media_hosts
        try:
            return await fetch(
                url, trusted=trusted, max_bytes=limit, media_hosts=hosts, upload=upload
            )
        except NotFetched as error:
            raise EndpointError(error.phrase) from None
