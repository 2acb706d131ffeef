"""The top level of `yanshi.toml`."""

import hmac
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import quote
from zoneinfo import ZoneInfo

from pydantic import Field, SecretStr, ValidationInfo, field_validator

from yanshi_contracts.common.base import Service
from yanshi_contracts.common.faults import Invalid
from yanshi_contracts.common.forms import Names
from yanshi_runtime.errors import NotFound, SetupError
from yanshi_runtime.settings.accounts import SANDBOX, Account
from yanshi_runtime.settings.media import Media
from yanshi_runtime.settings.memory import Memory
from yanshi_runtime.settings.models import Models
from yanshi_runtime.settings.routines import Coach, Diary
from yanshi_runtime.settings.section import HttpAddress, Section
from yanshi_runtime.settings.tools import Tools

# A counted `\w` would compile to megabytes.
AccountName = Annotated[str, Field(pattern=r"^[\w-]+$", max_length=64)]


class Settings(Section):
    admin_token: SecretStr | None = Field(default=None, min_length=1)
    """Every API call needs it. `yanshi up` makes one when absent."""
    host: str = "127.0.0.1"
    """The address to listen on."""
    port: int = Field(default=8520, ge=1, le=65535)
    """The port to listen on."""
    console_hosts: Names[str] = ()
    """Host names, besides loopback's, by which a browser may reach the console."""
    public_url: HttpAddress | None = None
    """The address at which a hosted endpoint reaches Yanshi, for callbacks and media links."""
    public_port: int | None = Field(default=None, ge=1, le=65535)
    """Opens a second listener that serves callbacks and signed media links, and nothing else."""
    public_host: str = "127.0.0.1"
    """The address of that listener. Loopback suits a tunnel or a reverse proxy."""
    alert_urls: tuple[SecretStr, ...] = ()
    """Apprise URLs, such as `bark://…`, at which the owner is alerted outside WeChat."""
    data_dir: Path = Path("yanshi-data")
    """Where the databases and the index are kept. A relative path starts at the settings file."""
    log_level: Literal["info", "warning", "error"] = "info"
    """The least that is logged."""
    retention_days: int = Field(default=90, ge=0, le=36_500)
    """When runs, payloads, alerts, usage and changes go; 0 is never. The archive stays for ever."""
    commands_dir: Path | None = None
    """A folder of your own commands. A relative path starts at the settings file."""
    days_off: Names[date] = ()
    """More days off than the holiday schedules that Yanshi knows."""
    make_up_workdays: Names[date] = ()
    """More weekend days that are worked. A year with any counts as published."""
    database_url: SecretStr | None = None
    """A `postgresql://` URL. Without it, each service has a SQLite file."""
    nats_url: SecretStr | None = None
    """A NATS server with JetStream, or several with commas. Without it, `yanshi up` starts one."""
    nats_storage: Literal["file", "memory"] = "file"
    """Where the server at `nats_url` keeps the stream. Losing it loses nothing."""
    nats_replicas: int = Field(default=1, ge=1, le=5)
    """How many servers of a NATS cluster hold the stream."""
    qdrant_url: HttpAddress | None = None
    """A Qdrant server. Without it, the index is embedded, and memory has one replica."""
    qdrant_api_key: SecretStr | None = None
    """The Qdrant server's key."""
    services: dict[Service, HttpAddress] = Field(default={})
    """Where the console finds each of the other services, and where commands find the console."""
    accounts: dict[AccountName, Account] = Field(default={}, validate_default=True)
    models: Models = Models()
    media: Media = Media()
    memory: Memory = Memory()
    tools: Tools = Tools()
    coach: Coach = Coach()
    diary: Diary = Diary()

    @field_validator("accounts")
    @classmethod
    def _with_sandbox(
        cls, accounts: dict[str, Account], info: ValidationInfo
    ) -> dict[str, Account]:
        token: SecretStr | None = info.data.get("admin_token")
        if token is None:
            return accounts
        secret = hmac.digest(token.get_secret_value().encode(), b"sandbox hook", "sha256").hex()
        sandbox = Account(endpoint="sandbox", hook_secret=SecretStr(secret), pacing="off")
        return {SANDBOX: sandbox} | accounts

    @field_validator("database_url")
    @classmethod
    def _is_postgresql(cls, url: SecretStr | None) -> SecretStr | None:
        schemes = ("postgresql://", "postgres://", "postgresql+asyncpg://")
        if url is not None and not url.get_secret_value().startswith(schemes):
            raise Invalid("runtime.settings.not_postgresql")
        return url

    def account(self, name: str) -> Account:
        if name not in self.accounts:
            raise NotFound("runtime.settings.no_account", name=name, accounts=list(self.accounts))
        return self.accounts[name]

    def local_time(self, account: str, at: datetime) -> datetime:
        """Returns `at` in the account's zone, or in UTC for work that outlived its account."""
        known = self.accounts.get(account)
        return at.astimezone(ZoneInfo(known.timezone if known else "UTC"))

    def owner_chat_of(self, name: str) -> tuple[str, str] | None:
        """Returns the account and the chat in which this account's owner is reached."""
        named = self.accounts[name].owner_chat if name in self.accounts else None
        account, _, chat = (named or "").partition("/")
        return (account, chat) if named else None

    def owner_chats(self) -> set[tuple[str, str]]:
        return set(filter(None, map(self.owner_chat_of, self.accounts)))

    def is_guarded(self, account: str, chat: str) -> bool:
        """Whether the guards against a ban hold an unprompted turn in this chat."""
        is_paced = account in self.accounts and self.accounts[account].pacing == "human"
        return is_paced and (account, chat) not in self.owner_chats()

    def callback_url(self, name: str) -> str | None:
        """Where a hosted endpoint posts. The accounts of one token share the first one's URL."""
        account = self.account(name)
        first, owner = next(
            (each, other)
            for each, other in self.accounts.items()
            if (other.endpoint, other.token) == (account.endpoint, account.token)
        )
        if self.public_url is None or owner.hook_secret is None:
            return None
        secret = quote(owner.hook_secret.get_secret_value(), safe="")
        return f"{self.public_url.rstrip('/')}/hooks/{quote(first)}/{secret}"

    def required_admin_token(self) -> str:
        if self.admin_token is None:
            raise SetupError("runtime.settings.no_admin_token")
        return self.admin_token.get_secret_value()
