"""`[accounts.NAME]`: a WeChat login and its endpoint."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo, available_timezones

from pydantic import Field, ModelWrapValidatorHandler, SecretStr, field_validator, model_validator

from yanshi_contracts.common.faults import Invalid
from yanshi_contracts.common.forms import Hours, Names
from yanshi_runtime.channels import Channel, Endpoint, channel
from yanshi_runtime.errors import SetupError
from yanshi_runtime.settings.section import HttpAddress, Section, TypedAddress

SANDBOX = "sandbox"
"""An account of this name always exists. It talks to nobody but `yanshi chat`."""


class Limits(Section):
    """`[accounts.NAME.limits]`: what `pacing = "human"` allows."""

    per_minute: int = Field(default=20, ge=1)
    """Sends in any minute. GeWe advises 20 to 40."""
    per_chat_minute: int = Field(default=10, ge=1)
    """Sends to one chat in any minute."""
    chats_per_minute: int = Field(default=10, ge=1)
    """Different chats in any minute. GeWe calls more than 10 to 15 risky."""
    per_day: int = Field(default=500, ge=1)
    """Sends in any 24 hours."""
    quiet_hours: Hours = "01:00-06:00"
    """When the twin starts no talk, in the account's time zone. Empty for never."""
    silent_hours: Hours = ""
    """When it does not even answer."""


class _NamedEndpoint(Section, extra="ignore"):
    endpoint: Endpoint


class Account(Section):
    """The keys that every endpoint takes. A channel's own model adds to them."""

    endpoint: Endpoint
    """Which kind of service reaches the chat app for this account."""
    base_url: Annotated[str, Field(pattern=r"^(http|ws)s?://[^\s/]+\S*$"), TypedAddress] | None = (
        None
    )
    """The endpoint's API address; for OneBot, its websocket. iLink, Telegram and Feishu need
    none."""
    download_url: HttpAddress | None = None
    """Where the endpoint serves media from, if that is a private address beside `base_url`."""
    token: SecretStr | None = None
    """The endpoint's token or key. `yanshi login` gets one for WeChatPadPro and iLink."""
    app_id: str | None = None
    """GeWe's logged-in device. `yanshi login` makes one and keeps it. For Lark, the App ID."""
    proxy: SecretStr | None = None
    """A `socks5://` address near the owner, through which the endpoint logs in. For Telegram,
    the SOCKS5 or HTTP proxy for all of this account's calls."""
    self_id: str | None = None
    """The account's own WeChat id, for an endpoint whose callbacks leave it out."""
    hook_secret: SecretStr | None = Field(default=None, min_length=1)
    """The last part of the callback URL. `yanshi up` makes one when absent."""
    owner_ids: Names[str] = ()
    """For a spare account or a bot, the ids of its owner. `yanshi login` finds a bot's."""
    owner_chat: str | None = Field(default=None, pattern=r"^[^/]+/.+$")
    """`ACCOUNT/CHAT`: where the owner talks with the twin."""
    timezone: str = "Asia/Shanghai"
    """The zone of the times that models see."""
    pacing: Literal["human", "off"] = "human"
    """`human` spaces sends as a person would. `off` is for benchmarks."""
    limits: Limits = Limits()
    send_timeout_s: float = Field(default=30, gt=0, le=120)
    """How long to wait for the endpoint's answer before a send becomes `unknown`."""

    @property
    def channel(self) -> Channel:
        return channel(self.endpoint)

    @model_validator(mode="wrap")
    @classmethod
    def _as_its_channels(cls, given: Any, read: ModelWrapValidatorHandler["Account"]) -> "Account":
        if cls is Account and isinstance(given, dict) and "endpoint" in given:
            model = channel(_NamedEndpoint.model_validate(given).endpoint).settings
            if model is not Account:
                return model.model_validate(given)
        return read(given)

    @field_validator("timezone")
    @classmethod
    def _is_known_zone(cls, name: str) -> str:
        try:
            return ZoneInfo(name).key
        except (LookupError, OSError, ValueError):
            for known in available_timezones():
                if known.lower() == name.lower():
                    return known
            raise Invalid("contracts.common.cause.time_zone") from None

    @field_validator("owner_chat")
    @classmethod
    def _without_spaces(cls, named: str | None) -> str | None:
        return named and "/".join(part.strip() for part in named.split("/", 1))


def check_shared_callbacks(accounts: Mapping[str, Account]) -> None:
    """Refuses accounts that share a token but not a hook secret.

    A token has one callback URL. An ingest that has no tokens goes by hook secrets.
    """
    firsts: dict[SecretStr, str] = {}
    for name, account in accounts.items():
        if account.channel.callbacks and account.token is not None:
            first = firsts.setdefault(account.token, name)
            if account.hook_secret != accounts[first].hook_secret:
                raise SetupError("runtime.settings.shared_token", first=first, second=name)
