"""One account of a running Yanshi, as work on history uses it."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any
from urllib.parse import quote
from zoneinfo import ZoneInfo

from yanshi_contracts.ingest.history import StoredLine
from yanshi_contracts.judge.chats import Mode
from yanshi_contracts.memory.distilling import Offer
from yanshi_contracts.outbox.endpoints import AccountStatus
from yanshi_history.tasks.chat_names import chat_id
from yanshi_history.tasks.input_files import Progress
from yanshi_runtime.errors import NotFound, SetupError
from yanshi_runtime.http.api_client import ApiClient
from yanshi_runtime.settings.accounts import SANDBOX
from yanshi_runtime.settings.models import Role
from yanshi_runtime.settings.root import Settings

_PAGE_LINES = 8000
_CHATS_AT_ONCE = 100


class Archive:
    def __init__(self, settings: Settings, account: str | None, progress: Progress) -> None:
        self.settings = settings
        self.client = ApiClient(settings)
        self.progress = progress
        self.account = account or _the_only_account(settings)
        try:
            self.setup = settings.account(self.account)
        except NotFound as error:
            raise SetupError(error.phrase) from None
        self.zone = ZoneInfo(self.setup.timezone)

    def path(self, *parts: str) -> str:
        return "/".join(["/accounts", *(quote(part, safe="") for part in (self.account, *parts))])

    def page(self, **filters: Any) -> Any:
        given = {name: value for name, value in filters.items() if value is not None}
        return self.client.call("GET", self.path("lines"), **given)

    def lines(self, **filters: Any) -> Iterator[StoredLine]:
        """By chat, then time. The next page is fetched while this one is used."""
        with ThreadPoolExecutor(1) as thread, self.progress("gathering") as advance:
            count = 0
            page = self.page(limit=_PAGE_LINES, **filters)
            while page["next"]:
                coming = thread.submit(self.page, limit=_PAGE_LINES, cursor=page["next"], **filters)
                yield from page["items"]
                advance(count := count + _PAGE_LINES)
                page = coming.result()
            yield from page["items"]

    def talk(self, chats: Sequence[str]) -> Iterator[StoredLine]:
        """Of these chats, or of all. What the owner tells the twin or themselves is not talk."""
        for chat in dict.fromkeys(map(self.find_chat, chats)):
            yield from self.lines(chat=chat)
        if not chats:
            own = {chat for account, chat in self.settings.owner_chats() if account == self.account}
            is_automated = self.setup.channel.app.is_automated
            yield from (
                line for line in self.lines() if not (line[0] in own or is_automated(line[0]))
            )

    def names(self) -> dict[str, str]:
        """Of people and groups, as they call themselves."""
        return {each["id"]: each["name"] for each in self.client.items(self.path("contacts"))}

    def groups(self) -> set[str]:
        """The ids of the chats that are groups."""
        return {each["id"] for each in self.client.items(self.path("chats")) if each["in_group"]}

    def live_id(self, chat: str) -> str:
        """Returns the id under which this account hears a chat that an export names."""
        app = self.setup.channel.app
        if app.bot_chat_prefix and self.setup.owner_ids and chat == self._own_id:
            return app.bot_chat_prefix + self.setup.owner_ids[0]
        return app.id_of_exported(chat)

    @cached_property
    def _own_id(self) -> str | None:
        return AccountStatus.model_validate(self.client.call("GET", self.path("status"))).self_id

    def is_group(self, chat: str) -> bool:
        by_id = self.setup.channel.app.group_by_id(chat)
        return chat in self.groups() if by_id is None else by_id

    def off(self, chats: Iterable[str]) -> set[str]:
        """Those of `chats` that no model sees unless the owner says so."""
        return {each["chat"] for each in self._settings_of(chats) if each["mode"] == Mode.OFF}

    def circles(self, chats: Iterable[str]) -> dict[str, str]:
        """Returns the circle of each of `chats` that is in one."""
        return {each["chat"]: each["circle"] for each in self._settings_of(chats) if each["circle"]}

    def _settings_of(self, chats: Iterable[str]) -> Iterator[Any]:
        ids, path = sorted(chats), self.path("settings")
        for start in range(0, len(ids), _CHATS_AT_ONCE):
            yield from self.client.items(path, chat=ids[start : start + _CHATS_AT_ONCE])

    def offer(self, role: Role, off_chats: int, tokens_in: int, tokens_out: int) -> Offer:
        model = self.settings.models.resolve(role)
        assert model is not None and model.model is not None
        price = self.settings.models.prices.get(model.model)
        cost = (tokens_in * price.input + tokens_out * price.output) / 1e6 if price else None
        return Offer(
            off_chats=off_chats,
            model=model.model,
            tokens_in=tokens_in,
            tokens_out=tokens_out,
            cost=cost,
        )

    def find_chat(self, wanted: str) -> str:
        return chat_id(self.client, [self.account], wanted)


def _the_only_account(settings: Settings) -> str:
    real = [name for name in settings.accounts if name != SANDBOX]
    if len(real) > 1:
        raise SetupError("history.tasks.choose_account", accounts=real)
    return real[0] if real else SANDBOX
