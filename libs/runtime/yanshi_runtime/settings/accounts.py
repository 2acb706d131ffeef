"""`[accounts.NAME]`: a WeChat login and its endpoint."""

from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import Field, SecretStr, field_validator

from yanshi_runtime.settings.section import HttpAddress, Section

SANDBOX = "sandbox"
"""An account of this name always exists. It talks to nobody but `yanshi chat`."""


class Account(Section):
    endpoint: Literal["gewe", "sandbox"]
    """Which kind of service reaches WeChat for this account."""
    base_url: HttpAddress | None = None
    """The endpoint's API address."""
    token: SecretStr | None = None
    """The endpoint's API token. Only the outbox needs it."""
    app_id: str | None = None
    """The logged-in device."""
    self_id: str | None = None
    """The account's own WeChat id, for an endpoint whose callbacks leave it out."""
    hook_secret: SecretStr | None = Field(default=None, min_length=1)
    """The last part of the callback URL. `yanshi up` makes one when absent."""
    owner_ids: tuple[str, ...] = ()
    """For a spare account, the WeChat ids of its owner."""
    owner_chat: str | None = Field(default=None, pattern=r"^[^/]+/.+$")
    """`ACCOUNT/CHAT`: where the owner talks with the twin."""
    timezone: str = "Asia/Shanghai"
    """The zone of the times that models see."""
    pacing: Literal["human", "off"] = "human"
    """`human` spaces sends as a person would. `off` is for benchmarks."""
    send_timeout_s: float = Field(default=30, gt=0, le=120)
    """How long to wait for the endpoint's answer before a send becomes `unknown`."""

    @field_validator("timezone")
    @classmethod
    def _is_known_zone(cls, name: str) -> str:
        try:
            return ZoneInfo(name).key
        except (LookupError, OSError, ValueError):
            raise ValueError("it is not a time zone, such as Asia/Shanghai") from None
