"""Signing in, by a one-time link or the admin token, and out."""

from datetime import timedelta

from starlette.responses import Response

from yanshi_console.passes import SIGN_IN, Pass, Passes, serial_of
from yanshi_console.site.client import path
from yanshi_console.site.guard import Throttle, local_address, session_cookie
from yanshi_console.site.preferences import set_cookie
from yanshi_console.site.routing import Pages
from yanshi_console.site.sessions import Sessions
from yanshi_console.site.visit import Visit
from yanshi_runtime.clock import Clock
from yanshi_runtime.errors import BadInput, Outage
from yanshi_runtime.logs import Log

_log = Log("yanshi.console")
_ENTER = "/enter"


def sign_in_pages(passes: Passes, sessions: Sessions, clock: Clock) -> Pages:
    pages, throttle = Pages(), Throttle()

    def admit(visit: Visit, way: str) -> Response:
        _log.info("console.signed_in", way=way)
        response = visit.done(None, to=local_address(visit.query.get("next", _ENTER)))
        session = passes.issue(Pass.SESSION, clock.now())
        name = session_cookie(visit.request)
        set_cookie(visit.request, response, name, session, Pass.SESSION.value)
        return response

    async def ask(visit: Visit, status: int = 200, cause: str = "") -> Response:
        return await visit.render("sign_in/page.html", status=status, cause=cause)

    @pages.get(SIGN_IN)
    async def by_link(visit: Visit) -> Response:
        if visit.accounts:
            return visit.done(None, to=local_address(visit.query.get("next", _ENTER)))
        code = visit.query.get("code")
        if code is None or visit.request.method == "HEAD":
            return await ask(visit)
        if not passes.admits(Pass.LINK, code, clock.now()):
            return await ask(visit, 401, visit.t("sign_in.old_link"))
        try:
            # A service remembers it, so that it is spent for every replica and after a restart.
            await visit.api.call("POST", path("sign-ins", serial_of(code)))
        except BadInput:
            return await ask(visit, 401, visit.t("sign_in.old_link"))
        except Outage:
            return await ask(visit, 503, visit.t("sign_in.link_down"))
        return admit(visit, "link")

    @pages.post(SIGN_IN, max_bytes=4096)
    async def by_token(visit: Visit) -> Response:
        if wait_s := throttle.wait_s(clock.now()):
            response = await ask(visit, 429, visit.t("sign_in.wait", n=wait_s))
            response.headers["Retry-After"] = str(wait_s)
            return response
        if passes.is_admin_token(visit.text("token")):
            return admit(visit, "token")
        throttle.fail(clock.now())
        _log.warning("console.wrong_token")
        return await ask(visit, 401, visit.t("sign_in.wrong"))

    @pages.post("/sign-out")
    async def sign_out(visit: Visit) -> Response:
        name, notice = session_cookie(visit.request), None
        try:
            await sessions.end(visit.request.cookies.get(name, ""))
        except Outage:
            notice = "sign_in.out_only_here"
        response = visit.done(notice, to=SIGN_IN)
        set_cookie(visit.request, response, name, "", timedelta(0))
        return response

    return pages
