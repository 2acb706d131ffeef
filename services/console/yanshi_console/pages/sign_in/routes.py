"""The routes that begin and end a session."""

from datetime import timedelta

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.auth.guard import local_address, session_cookie
from yanshi_console.auth.signed_tokens import SIGN_IN, Pass, serial_of
from yanshi_console.site.client import path
from yanshi_console.site.dependencies import AnyVisit, FormVisit, SignInForm, SiteAccess
from yanshi_console.site.preferences import set_cookie
from yanshi_console.site.visit import Visit
from yanshi_runtime.errors import BadInput, Outage
from yanshi_runtime.telemetry.logs import Log

router = APIRouter()
open_router = APIRouter()
"""The only routes that need no session."""

_log = Log("yanshi.console")
_ENTER = "/enter"


@open_router.get(SIGN_IN)
async def by_link(visit: AnyVisit, access: SiteAccess) -> Response:
    if visit.accounts:
        return _go_on(visit)
    code = visit.query.get("code")
    if code is None or visit.request.method == "HEAD":
        return await _ask(visit)
    if not access.passes.admits(Pass.LINK, code, access.clock.now()):
        return await _ask(visit, 401, visit.t("sign_in.old_link"))
    try:
        # A service remembers it, so that it is spent for every replica and after a restart.
        await visit.api.call("POST", path("sign-ins", serial_of(code)))
    except BadInput:
        return await _ask(visit, 401, visit.t("sign_in.old_link"))
    except Outage:
        return await _ask(visit, 503, visit.t("sign_in.link_down"))
    return _admit(visit, access, "link")


@open_router.post(SIGN_IN)
async def by_token(visit: SignInForm, access: SiteAccess) -> Response:
    if wait_s := access.throttle.wait_s(access.clock.now()):
        response = await _ask(visit, 429, visit.t("sign_in.wait", n=wait_s))
        response.headers["Retry-After"] = str(wait_s)
        return response
    if access.passes.is_admin_token(visit.text("token")):
        return _admit(visit, access, "token")
    access.throttle.fail(access.clock.now())
    _log.warning("console.wrong_token")
    return await _ask(visit, 401, visit.t("sign_in.wrong"))


@router.post("/sign-out")
async def sign_out(visit: FormVisit, access: SiteAccess) -> Response:
    name, notice = session_cookie(visit.request), None
    try:
        await access.sessions.end(visit.request.cookies.get(name, ""))
    except Outage:
        notice = "sign_in.out_only_here"
    response = visit.done(notice, to=SIGN_IN)
    set_cookie(visit.request, response, name, "", timedelta(0))
    return response


def _admit(visit: Visit, access: SiteAccess, way: str) -> Response:
    _log.info("console.signed_in", way=way)
    response, name = _go_on(visit), session_cookie(visit.request)
    session = access.passes.issue(Pass.SESSION, access.clock.now())
    set_cookie(visit.request, response, name, session, Pass.SESSION.value)
    return response


def _go_on(visit: Visit) -> Response:
    return visit.done(None, to=local_address(visit.query.get("next", _ENTER)))


async def _ask(visit: Visit, status: int = 200, cause: str = "") -> Response:
    return await visit.render("sign_in/page.html", status=status, cause=cause)
