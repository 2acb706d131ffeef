"""What a route asks FastAPI for: a request that has passed the host, session and CSRF checks."""

from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, field, replace
from typing import Annotated
from urllib.parse import urlencode

from fastapi import Depends, HTTPException, Request

from yanshi_console.auth import guard
from yanshi_console.auth.sessions import Sessions
from yanshi_console.auth.signed_tokens import SIGN_IN, SignedTokens, is_same_secret
from yanshi_console.forms.second_taps import AlreadySent, SentForms
from yanshi_console.gateway.supervisor import PresetChoice
from yanshi_console.site.client import Api
from yanshi_console.site.page_request import PageRequest
from yanshi_contracts.common.accounts import ListedAccount
from yanshi_contracts.common.words import phrase
from yanshi_runtime.clock import Clock
from yanshi_runtime.errors import BadInput, TooLarge
from yanshi_runtime.http.auth import MAX_BODY_BYTES

_MAX_FIELDS = 5000
_MAX_SIGN_IN_BYTES = 4096


@dataclass(frozen=True)
class Access:
    """What decides who gets in, and the API that they then reach."""

    hosts: tuple[str, ...]
    tokens: SignedTokens
    sessions: Sessions
    api: Api
    clock: Clock
    write_preset: Callable[[PresetChoice], Awaitable[bool]]
    """The one write that no API call makes. It returns whether the services are restarting."""
    sent_forms: SentForms = field(default_factory=SentForms)
    throttle: guard.Throttle = field(default_factory=guard.Throttle)


async def _access(http: Request) -> Access:
    access: Access = http.app.state.access
    return access


SiteAccess = Annotated[Access, Depends(_access)]


async def _any_request(http: Request, access: SiteAccess) -> AsyncIterator[PageRequest]:
    if refused := getattr(http.state, "refused", None):
        # The page of a form that was refused. That form has passed every check.
        http.state.page_request = replace(refused, http=http)
        yield http.state.page_request
        return
    request = http.state.page_request = PageRequest(http, access.api, (), guard.address_of(http))
    has_token = _has_token(http, access)
    if not has_token and not guard.is_known_host(http.headers.get("host", ""), access.hosts):
        raise HTTPException(421, phrase("console.pages.shared.error.host"))
    session = http.cookies.get(guard.session_cookie(http), "")
    if has_token or await access.sessions.is_active(session):
        request.accounts = await access.api.items("/accounts", ListedAccount)
        request.csrf_token = access.tokens.csrf_token(session)
    try:
        yield request
    finally:
        await http.close()


AnyRequest = Annotated[PageRequest, Depends(_any_request)]
"""A request to a known host name, perhaps from a stranger."""


async def signed_in(request: AnyRequest, access: SiteAccess) -> PageRequest:
    """Sends a stranger to sign in, and refuses a POST that lacks its session's CSRF token."""
    http = request.http
    if not request.accounts:
        wanted = request.here if http.method == "GET" else "/"
        query = "" if wanted == "/" else f"?{urlencode({'next': wanted})}"
        raise HTTPException(303, headers={"Location": SIGN_IN + query})
    if http.method in ("GET", "HEAD"):
        return request
    _refuse_other_sites(request)
    if not _has_token(http, access):
        # An upload has its token in a header, so that its body is left to stream.
        given = http.headers.get("x-csrf-token")
        if not given:
            await _read_form(request, MAX_BODY_BYTES)
        if not is_same_secret(given or request.text("_csrf"), request.csrf_token):
            raise HTTPException(403, phrase("console.pages.shared.error.csrf"))
    return request


SignedInRequest = Annotated[PageRequest, Depends(signed_in)]
"""A GET, or an upload that reads its own body."""


async def _with_form(request: SignedInRequest, access: SiteAccess) -> AsyncIterator[PageRequest]:
    await _read_form(request, MAX_BODY_BYTES)
    request.here = guard.local_address(request.text("_page"))
    if "x-csrf-token" in request.http.headers:
        # A script sent the form, and reads an answer of its own kind.
        yield request
        return
    sent = access.sent_forms.record_of(guard.address_of(request.http), request.form)
    async with sent.lock:
        if sent.answer is not None:
            raise AlreadySent(sent.answer)
        yield request
        sent.answer = request.success


FormRequest = Annotated[PageRequest, Depends(_with_form, scope="function")]
"""A form. If its route raises `BadInput` or `Outage`, its page comes back with what was typed."""


async def _with_sign_in_form(request: AnyRequest) -> PageRequest:
    _refuse_other_sites(request)
    await _read_form(request, _MAX_SIGN_IN_BYTES)
    return request


SignInRequest = Annotated[PageRequest, Depends(_with_sign_in_form)]


def _has_token(http: Request, access: Access) -> bool:
    """Says whether the admin token was sent. No other site can make a browser send that."""
    scheme, _, token = http.headers.get("authorization", "").partition(" ")
    return scheme.lower() == "bearer" and access.tokens.is_admin_token(token.strip())


def _refuse_other_sites(request: PageRequest) -> None:
    if guard.is_from_another_site(request.http):
        raise HTTPException(403, phrase("console.pages.shared.error.csrf"))


async def _read_form(request: PageRequest, limit: int) -> None:
    http = request.http
    if "transfer-encoding" in http.headers:
        raise BadInput("console.site.no_length")
    if int(http.headers.get("content-length", 0)) > limit:
        raise TooLarge("console.pages.shared.error.too_large", kib=limit // 1024)
    try:
        request.form = await http.form(max_fields=_MAX_FIELDS, max_part_size=limit)
    except Exception as error:
        raise BadInput("console.pages.shared.error.form") from error
