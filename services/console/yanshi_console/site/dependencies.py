"""What a route asks FastAPI for: a visit that has passed the host, session and CSRF checks."""

from collections.abc import AsyncIterator
from dataclasses import dataclass, field, replace
from typing import Annotated
from urllib.parse import urlencode

from fastapi import Depends, HTTPException, Request

from yanshi_console.auth import guard
from yanshi_console.auth.sessions import Sessions
from yanshi_console.auth.signed_tokens import SIGN_IN, Passes, same
from yanshi_console.site.client import Api
from yanshi_console.site.visit import Visit
from yanshi_contracts.ingest.browsing import ListedAccount
from yanshi_runtime.clock import Clock
from yanshi_runtime.errors import BadInput, TooLarge
from yanshi_runtime.http.auth import MAX_BODY_BYTES

_MAX_FIELDS = 5000
_MAX_SIGN_IN_BYTES = 4096


@dataclass(frozen=True)
class Access:
    """What decides who gets in, and the API that they then reach."""

    hosts: tuple[str, ...]
    passes: Passes
    sessions: Sessions
    api: Api
    clock: Clock
    throttle: guard.Throttle = field(default_factory=guard.Throttle)


async def _access(request: Request) -> Access:
    access: Access = request.app.state.access
    return access


SiteAccess = Annotated[Access, Depends(_access)]


async def _any_visit(request: Request, access: SiteAccess) -> AsyncIterator[Visit]:
    if refused := getattr(request.state, "refused", None):
        # The page of a form that was refused. That form has passed every check.
        request.state.visit = replace(refused, request=request)
        yield request.state.visit
        return
    visit = request.state.visit = Visit(request, access.api, (), guard.address_of(request))
    has_token = _has_token(request, access)
    if not has_token and not guard.is_known_host(request.headers.get("host", ""), access.hosts):
        raise HTTPException(421, visit.t("error.host"))
    session = request.cookies.get(guard.session_cookie(request), "")
    if has_token or await access.sessions.holds(session):
        visit.accounts = await access.api.items("/accounts", ListedAccount)
        visit.csrf_token = access.passes.csrf_token(session)
    try:
        yield visit
    finally:
        await request.close()


AnyVisit = Annotated[Visit, Depends(_any_visit)]
"""By a known host name, but perhaps by a stranger."""


async def signed_in(visit: AnyVisit, access: SiteAccess) -> Visit:
    """Sends a stranger to sign in, and refuses a POST that lacks its session's CSRF token."""
    request = visit.request
    if not visit.accounts:
        wanted = visit.here if request.method == "GET" else "/"
        query = "" if wanted == "/" else f"?{urlencode({'next': wanted})}"
        raise HTTPException(303, headers={"Location": SIGN_IN + query})
    if request.method in ("GET", "HEAD"):
        return visit
    _refuse_other_sites(visit)
    if not _has_token(request, access):
        # An upload has its token in a header, so that its body is left to stream.
        given = request.headers.get("x-csrf-token")
        if not given:
            await _read_form(visit, MAX_BODY_BYTES)
        if not same(given or visit.text("_csrf"), visit.csrf_token):
            raise HTTPException(403, visit.t("error.csrf"))
    return visit


PageVisit = Annotated[Visit, Depends(signed_in)]
"""For a GET, or an upload that reads its own body."""


async def _with_form(visit: PageVisit) -> Visit:
    await _read_form(visit, MAX_BODY_BYTES)
    visit.here = guard.local_address(visit.text("_page"))
    return visit


FormVisit = Annotated[Visit, Depends(_with_form)]
"""If its route raises `BadInput` or `Outage`, the form's page comes back with what was typed."""


async def _with_sign_in_form(visit: AnyVisit) -> Visit:
    _refuse_other_sites(visit)
    await _read_form(visit, _MAX_SIGN_IN_BYTES)
    return visit


SignInForm = Annotated[Visit, Depends(_with_sign_in_form)]


def _has_token(request: Request, access: Access) -> bool:
    """No other site can make a browser send the token, so it needs no Host or CSRF check."""
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return scheme.lower() == "bearer" and access.passes.is_admin_token(token.strip())


def _refuse_other_sites(visit: Visit) -> None:
    if guard.is_from_another_site(visit.request):
        raise HTTPException(403, visit.t("error.csrf"))


async def _read_form(visit: Visit, limit: int) -> None:
    request = visit.request
    if "transfer-encoding" in request.headers:
        raise BadInput("A form needs a Content-Length.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise TooLarge(visit.t("error.too_large", kib=limit // 1024))
    try:
        visit.form = await request.form(max_fields=_MAX_FIELDS, max_part_size=limit)
    except Exception as error:
        raise BadInput(visit.t("error.form")) from error
