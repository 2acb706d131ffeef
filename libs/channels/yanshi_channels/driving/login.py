"""What the outbox keeps for a driver: its account's login, and its reply tokens."""

from collections.abc import Mapping
from datetime import datetime
from enum import StrEnum
from typing import Any, Protocol

from pydantic import AwareDatetime, BaseModel

from yanshi_contracts.common.words import Phrase, verbatim
from yanshi_runtime.settings.accounts import Account


class Offline(StrEnum):
    """How it is known that an account is offline, which says what proves it back."""

    TOLD = "told"
    SEND = "send"
    SOCKET = "socket"
    LOGGED_OUT = "logged_out"


class LoginRecord(BaseModel, frozen=True, hide_input_in_errors=True):
    """What is stored of an account's login and health."""

    basis: str = ""
    """A digest of the settings that name the login. When those change, they win over this."""
    app_id: str | None = None
    token: str | None = None
    base_url: str | None = None
    login_host: str | None = None
    self_id: str | None = None
    self_name: str | None = None
    chats: dict[str, str] = {}
    """Yanshi's id for the newest chats, by the endpoint's own. An erasure takes its person out."""
    extras: dict[str, str] = {}
    """Whatever else a driver keeps of this login."""
    logged_in_at: AwareDatetime | None = None
    login_is_old: bool = False
    """The guard on a new login has ended, whatever the clock says from now on."""
    offline: Offline | None = None
    problem: str | None = None
    problem_phrase: Phrase | None = None
    """`problem`, for either language. A record of 0.1.0 lacks it."""
    refusals: int = 0
    """Sends that were refused since the last that was not."""
    stopped_until: AwareDatetime | None = None
    owner_unreached: bool = False
    """The last send to an owner's chat failed, and the owner was alerted."""

    @property
    def worded_problem(self) -> Phrase | None:
        return self.problem_phrase or (verbatim(self.problem) if self.problem else None)

    @property
    def new_login_at(self) -> datetime | None:
        return None if self.login_is_old else self.logged_in_at


class Login(Protocol):
    """An account's login, as its driver reads and changes it."""

    name: str
    account: Account
    state: LoginRecord

    @property
    def app_id(self) -> str | None: ...

    @property
    def token(self) -> str | None: ...

    @property
    def self_id(self) -> str | None: ...

    async def keep(self, **values: Any) -> None:
        """Store these fields of the state."""

    async def keep_extras(self, **values: str) -> None:
        """Stores these among the state's `extras`, and leaves the others."""

    async def keep_chats(self, chats: Mapping[str, str]) -> None:
        """Adds these to the state's `chats`, where they push out the oldest."""

    async def identified(self, self_id: str, self_name: str | None) -> None: ...


class ReplyTokens(Protocol):
    """For an endpoint that wants a token from a person's newest message back on each reply."""

    async def usable(self, person: str) -> str | None:
        """Returns the token: empty if there has never been one, and None while it is refused."""

    async def keep(self, person: str, token: str, given_ms: int) -> None: ...

    async def refused(self, person: str, token: str) -> None: ...
