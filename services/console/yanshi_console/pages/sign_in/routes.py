"""The routes that begin and end a session."""

from datetime import timedelta

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.auth.guard import local_address, session_cookie
from yanshi_console.auth.signed_tokens import SIGN_IN, TokenKind, serial_of
from yanshi_console.site.client import path
from yanshi_console.site.dependencies import (
    Access,
    AnyRequest,
    FormRequest,
    SignInRequest,
    SiteAccess,
)
from yanshi_console.site.page_request import PageRequest
from yanshi_console.site.preferences import set_cookie
from yanshi_runtime.errors import BadInput, Outage
from yanshi_runtime.telemetry.logs import Log

router = APIRouter()
open_router = APIRouter()
"""The only routes that need no session."""

_log = Log("yanshi.console")
_ENTER = "/enter"


@open_router.get(SIGN_IN)
async def by_link(request: AnyRequest, access: SiteAccess) -> Response:
    code = request.query.get("code")
    if code is None or request.http.method == "HEAD":
        return _go_on(request) if request.accounts else await _ask(request)
    # Spent even by someone who is signed in, or the link would still let another in.
    status, cause = await _spend(request, access, code)
    if request.accounts:
        return _go_on(request)
    return await _ask(request, status, cause) if cause else _admit(request, access, "link")


async def _spend(request: PageRequest, access: Access, code: str) -> tuple[int, str]:
    """Uses a link up. Returns the status, and the cause if the link lets nobody in."""
    if not access.tokens.is_valid(TokenKind.LINK, code, access.clock.now()):
        return 401, request.t("sign_in.old_link")
    try:
        # A service remembers it, so that it is spent for every replica and after a restart.
        await request.api.call("POST", path("sign-ins", serial_of(code)))
    except BadInput:
        return 401, request.t("sign_in.old_link")
    except Outage:
        return 503, request.t("sign_in.link_down")
    return 200, ""


@open_router.post(SIGN_IN)
async def by_token(request: SignInRequest, access: SiteAccess) -> Response:
    if wait_s := access.throttle.wait_s(access.clock.now()):
        response = await _ask(request, 429, request.t("sign_in.wait", n=wait_s))
        response.headers["Retry-After"] = str(wait_s)
        return response
    if access.tokens.is_admin_token(request.text("token")):
        return _admit(request, access, "token")
    access.throttle.fail(access.clock.now())
    _log.warning("console.wrong_token")
    return await _ask(request, 401, request.t("sign_in.wrong"))


@router.post("/sign-out")
async def sign_out(request: FormRequest, access: SiteAccess) -> Response:
    name, notice = session_cookie(request.http), None
    try:
        await access.sessions.end(request.http.cookies.get(name, ""))
    except Outage:
        notice = "sign_in.out_only_here"
    response = request.done(notice, to=SIGN_IN)
    set_cookie(request.http, response, name, "", timedelta(0))
    return response


def _admit(request: PageRequest, access: SiteAccess, way: str) -> Response:
    _log.info("console.signed_in", way=way)
    response, name = _go_on(request), session_cookie(request.http)
    session = access.tokens.issue(TokenKind.SESSION, access.clock.now())
    set_cookie(request.http, response, name, session, TokenKind.SESSION.value)
    return response


def _go_on(request: PageRequest) -> Response:
    return request.done(None, to=local_address(request.query.get("next", _ENTER)))


async def _ask(request: PageRequest, status: int = 200, cause: str = "") -> Response:
    return await request.render("sign_in/page.html", status=status, cause=cause)
