"""One account of a running Yanshi, as the commands on history use it."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from urllib.parse import quote
from zoneinfo import ZoneInfo

from yanshi_cli.client import Client
from yanshi_contracts.history import StoredLine
from yanshi_runtime.errors import NotFound, SetupError
from yanshi_runtime.settings.accounts import SANDBOX
from yanshi_runtime.settings.root import Settings

_PAGE_LINES = 8000
_NOTES_TO_SELF = "filehelper"


class Archive:
    def __init__(self, settings: Settings, account: str | None) -> None:
        self.settings = settings
        self.client = Client(settings)
        self.account = account or _the_only_account(settings)
        try:
            self.setup = settings.account(self.account)
        except NotFound as error:
            raise SetupError(str(error)) from None
        self.zone = ZoneInfo(self.setup.timezone)

    def path(self, *parts: str) -> str:
        return "/".join(["/accounts", *(quote(part, safe="") for part in (self.account, *parts))])

    def page(self, **filters: Any) -> Any:
        given = {name: value for name, value in filters.items() if value is not None}
        return self.client.call("GET", self.path("lines"), **given)

    def lines(self, **filters: Any) -> Iterator[StoredLine]:
        """By chat, then time. The next page is fetched while this one is used."""
        with ThreadPoolExecutor(1) as thread:
            page = self.page(limit=_PAGE_LINES, **filters)
            while page["next"]:
                coming = thread.submit(self.page, limit=_PAGE_LINES, cursor=page["next"], **filters)
                yield from page["items"]
                page = coming.result()
            yield from page["items"]

    def talk(self, chats: Sequence[str]) -> Iterator[StoredLine]:
        """Of these chats, or of all. What the owner tells the twin or themselves is not talk."""
        for chat in dict.fromkeys(map(self.find_chat, chats)):
            yield from self.lines(chat=chat)
        if not chats:
            own = {chat for account, chat in self.settings.owner_chats() if account == self.account}
            own.add(_NOTES_TO_SELF)
            yield from (line for line in self.lines() if line[0] not in own)

    def names(self) -> dict[str, str]:
        """Of people and groups, as they call themselves."""
        return {each["id"]: each["name"] for each in self.client.items(self.path("contacts"))}

    def find_chat(self, wanted: str) -> str:
        """By id, or by a name that only one chat has."""
        if self.page(chat=wanted, limit=1)["items"]:
            return wanted
        contacts = self.client.items(self.path("contacts"))
        found: list[str] = [c["id"] for c in contacts if wanted in (c["name"], c["remark"])]
        if len(found) > 1:
            raise SetupError(
                f"Several chats are called {wanted!r}. Give one id: {', '.join(found)}."
            )
        if not found:
            raise SetupError(f"The account {self.account} has no chat {wanted!r}. Check --chat.")
        return found[0]


def _the_only_account(settings: Settings) -> str:
    real = [name for name in settings.accounts if name != SANDBOX]
    if len(real) > 1:
        raise SetupError(f"Choose an account with --account: {', '.join(real)}.")
    return real[0] if real else SANDBOX
