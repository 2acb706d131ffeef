"""One request for a page, with all that its handler and its templates need."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from urllib.parse import parse_qsl, urlencode
from zoneinfo import ZoneInfo

from starlette.datastructures import FormData, QueryParams
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from yanshi_console.site import preferences
from yanshi_console.site.client import Api, Names, path
from yanshi_console.site.parts import gathered
from yanshi_console.site.rendering import templates
from yanshi_console.site.words import say
from yanshi_contracts.common.words import Language
from yanshi_contracts.ingest.browsing import ListedAccount
from yanshi_runtime.errors import NotFound

_WRITING = ("text", "prompt")


@dataclass(frozen=True)
class Refusal:
    """A form that was sent back."""

    action: str
    typed: FormData
    cause: str
    status: int

    @property
    def written(self) -> list[str]:
        """What would be lost if the form is no longer on its page."""
        fields = self.typed.multi_items()
        return [v for name, v in fields if name in _WRITING and isinstance(v, str) and v.strip()]


@dataclass
class Visit:
    request: Request
    api: Api
    accounts: Sequence[ListedAccount]
    """Empty until the visitor has signed in."""
    here: str
    """The page's address. For a form, that of the page it stood on."""
    csrf_token: str = ""
    form: FormData = field(default_factory=FormData)
    refusal: Refusal | None = None

    @property
    def query(self) -> QueryParams:
        return self.request.query_params

    @cached_property
    def language(self) -> Language:
        return preferences.language(self.request)

    @property
    def named_account(self) -> str | None:
        return self.request.path_params.get("account") or self.query.get("account")

    @cached_property
    def chosen(self) -> ListedAccount:
        name = self.named_account or self.accounts[0].name
        if found := next((each for each in self.accounts if each.name == name), None):
            return found
        raise NotFound(self.t("error.no_account", name=name))

    @property
    def account(self) -> str:
        return self.chosen.name

    @cached_property
    def now(self) -> datetime:
        """In the account's zone."""
        return datetime.now(UTC).astimezone(ZoneInfo(self.chosen.timezone))

    def t(self, key: str, /, *, otherwise: str | None = None, **values: object) -> str:
        return say(self.language, key, otherwise=otherwise, **values)

    def options(self, prefix: str, values: Iterable[str]) -> list[tuple[str, str]]:
        """For `ui.select`: each value with the words of `prefix.value`."""
        return [(value, self.t(f"{prefix}.{value}")) for value in values]

    def text(self, name: str) -> str:
        """A field of the form, trimmed, and empty where it is absent."""
        value = self.form.get(name)
        return value.replace("\r\n", "\n").strip() if isinstance(value, str) else ""

    def at(self, *segments: object) -> str:
        """An API address below this account."""
        return path("accounts", self.account, *segments)

    def url(self, address: str, /, **query: object) -> str:
        """A page's address, on this account unless told another. An empty value is left out."""
        base, _, given = address.partition("?")
        values = {"account": self.named_account, **dict(parse_qsl(given)), **query}
        if self.accounts and values["account"] == self.accounts[0].name:
            del values["account"]
        kept = {name: value for name, value in values.items() if value not in (None, "")}
        return f"{base}?{urlencode(kept)}" if kept else base

    def typed(self, action: str) -> FormData | None:
        """What was typed into the form with this action, if it was just refused."""
        refusal = self.refusal
        return refusal.typed if refusal is not None and refusal.action == action else None

    async def render(self, template: str, /, *, status: int = 200, **values: object) -> Response:
        """Awaitable values are read together, and one whose service is down becomes a `Down`."""
        values = await gathered(values)
        shared = {
            "nameless": any(isinstance(each, Names) and each.is_down for each in values.values()),
            "visit": self,
            "t": self.t,
            "url": self.url,
            "theme": preferences.theme(self.request),
            "done": preferences.notice(self.request),
        }
        html = templates().get_template(template).render(shared | values)
        return HTMLResponse(html, self.refusal.status if self.refusal and status == 200 else status)

    def done(self, notice: str | None = "done.saved", *, to: str | None = None) -> Response:
        """Ends a form: back to its page, or `to` another, which shows the words of that key."""
        response = RedirectResponse(to or self.here, 303)
        if notice is not None:
            preferences.leave_notice(self.request, response, notice)
        return response
