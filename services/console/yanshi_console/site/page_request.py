"""One request for a page, with all that its handler and its templates need."""

import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from urllib.parse import parse_qsl, urlencode
from zoneinfo import ZoneInfo

from starlette.datastructures import FormData, QueryParams
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from yanshi_console.auth.guard import address_of
from yanshi_console.site import preferences
from yanshi_console.site.client import Api, path
from yanshi_console.site.names import Names, read_names
from yanshi_console.site.parts import gathered
from yanshi_console.site.rendering import templates
from yanshi_console.site.words import say
from yanshi_contracts.common.accounts import ListedAccount
from yanshi_contracts.common.words import Language, Phrase
from yanshi_runtime.channels import Channel, channel
from yanshi_runtime.errors import NotFound

_READABLE_ID_CHARS = 8


@dataclass(frozen=True)
class Refusal:
    """A form that was not saved, with what was typed into it."""

    action: str
    typed: FormData
    cause: Phrase | None
    """None where the form only asked to try what it holds."""
    status: int

    @property
    def written(self) -> list[str]:
        """The texts that would be lost if the form is no longer on its page."""
        names = {"text", *map(str, self.typed.getlist("_writing"))}
        fields = self.typed.multi_items()
        return [v for name, v in fields if name in names and isinstance(v, str) and v.strip()]


@dataclass
class PageRequest:
    http: Request
    api: Api
    accounts: Sequence[ListedAccount]
    """Empty until the visitor has signed in."""
    here: str
    """The page's address. For a form, that of the page it stood on."""
    csrf_token: str = ""
    form: FormData = field(default_factory=FormData)
    refusal: Refusal | None = None
    labels: dict[str, str] = field(default_factory=dict)
    """What the refused form calls its fields. Its macros add to this as they are rendered."""
    success: Response | None = None
    """The answer with which the form was ended."""

    @property
    def query(self) -> QueryParams:
        return self.http.query_params

    @cached_property
    def language(self) -> Language:
        return preferences.language(self.http)

    @property
    def named_account(self) -> str | None:
        return self.http.path_params.get("account") or self.query.get("account")

    @cached_property
    def chosen(self) -> ListedAccount:
        name = self.named_account or self.accounts[0].name
        if found := next((each for each in self.accounts if each.name == name), None):
            return found
        raise NotFound("console.pages.shared.error.no_account", name=name)

    @property
    def account(self) -> str:
        return self.chosen.name

    @property
    def channel(self) -> Channel:
        return channel(self.chosen.endpoint)

    @cached_property
    def nonce(self) -> str:
        """Tells this showing of the page from any other."""
        return secrets.token_hex(8)

    @cached_property
    def now(self) -> datetime:
        """The time in the account's zone."""
        return datetime.now(UTC).astimezone(ZoneInfo(self.chosen.timezone))

    def t(self, key: str, /, *, otherwise: str | None = None, **values: object) -> str:
        """Returns the words of a page's key, in the reader's language."""
        return say(self.language, key, otherwise=otherwise, **values)

    def options(self, prefix: str, values: Iterable[str]) -> list[tuple[str, str]]:
        """Returns each value with the words of `prefix.value`, for `ui.select`."""
        return [(value, self.t(f"{prefix}.{value}")) for value in values]

    def text(self, name: str) -> str:
        """Returns a field of the form, trimmed, or "" where the field is absent."""
        value = self.form.get(name)
        return value.replace("\r\n", "\n").strip() if isinstance(value, str) else ""

    def at(self, *segments: object) -> str:
        """Returns an API address below this account."""
        return path("accounts", self.account, *segments)

    async def names(
        self, ids: Iterable[str | None], chat: str | None = None, *, account: str | None = None
    ) -> Names:
        """Returns what these people and chats are called, in `chat` if one is given."""
        account = account or self.account
        names = await read_names(self.api, account, ids, chat)
        names.unnamed = self.unnamed
        for each in self.accounts:
            if each.name == account:
                names |= channel(each.endpoint).app.built_in_names
        return names

    def unnamed(self, id: str) -> str:
        """Returns what to call an id that has no name: a short id itself, or else its end."""
        own = id.partition("@")[0]
        if len(id) <= _READABLE_ID_CHARS or not id.isascii():
            return id
        return self.t("label.unnamed", tail=own[-4:])

    def url(self, address: str, /, **query: object) -> str:
        """Returns a page's address, on this account by default. Empty values are left out."""
        base, _, given = address.partition("?")
        values = {"account": self.named_account, **dict(parse_qsl(given)), **query}
        if self.accounts and values["account"] == self.accounts[0].name:
            del values["account"]
        kept = {name: value for name, value in values.items() if value not in (None, "")}
        return f"{base}?{urlencode(kept)}" if kept else base

    def typed(self, action: str) -> FormData | None:
        """Returns what was typed into the form with this action, if that form just failed."""
        refusal = self.refusal
        return refusal.typed if refusal is not None and refusal.action == action else None

    def keep_form(self) -> None:
        """Has the page that this form's route renders show what was typed, as yet unsaved."""
        self.refusal = Refusal(address_of(self.http), self.form, None, 200)

    async def render(self, template: str, /, *, status: int = 200, **values: object) -> Response:
        """Renders a page. Awaitable values are read together, and an outage becomes a `Down`."""
        values = await gathered(values)
        shared = {
            "nameless": any(isinstance(each, Names) and each.is_down for each in values.values()),
            "request": self,
            "t": self.t,
            "url": self.url,
            "theme": preferences.theme(self.http),
            "done": preferences.notice(self.http),
        }
        html = templates().get_template(template).render(shared | values)
        if self.refusal and status == 200:
            status = self.refusal.status
        return HTMLResponse(html, status)

    def done(self, notice: str | None = "done.saved", *, to: str | None = None) -> Response:
        """Ends a form: back to its page, or `to` another, which shows the words of that key."""
        response = RedirectResponse(to or self.here, 303)
        if notice is not None:
            preferences.leave_notice(self.http, response, notice)
        self.success = response
        return response
