"""The one way in to every page: the guard, then the route, then the headers."""

import importlib
import pkgutil
from dataclasses import replace
from urllib.parse import unquote, urlencode

from pydantic import ValidationError
from starlette.datastructures import FormData
from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from yanshi_console import pages
from yanshi_console.passes import SIGN_IN, Passes, same
from yanshi_console.site import guard, preferences
from yanshi_console.site.assets import STATIC, asset
from yanshi_console.site.causes import faults_in
from yanshi_console.site.client import Api
from yanshi_console.site.routing import Route
from yanshi_console.site.sessions import Sessions
from yanshi_console.site.signing_in import sign_in_pages
from yanshi_console.site.visit import Refusal, Visit
from yanshi_contracts.browsing import ListedAccount
from yanshi_runtime.clock import Clock
from yanshi_runtime.door import problem_for
from yanshi_runtime.errors import BadInput, NotFound, Outage, TooLarge
from yanshi_runtime.logs import Log
from yanshi_runtime.settings.root import Settings

_log = Log("yanshi.console")
_MAX_FIELDS = 5000


def route_table() -> list[Route]:
    """Of the pages that need a session."""
    found = (each.name for each in pkgutil.iter_modules(pages.__path__) if each.ispkg)
    tables = [importlib.import_module(f"{pages.__name__}.{name}").pages for name in found]
    return [route for each in tables for route in each.routes]


class Site:
    def __init__(self, settings: Settings, api: ASGIApp, clock: Clock) -> None:
        token = settings.required_admin_token()
        self._hosts = settings.console_hosts
        self._api, self._passes = Api(api, token), Passes(token)
        self._sessions = Sessions(self._passes, self._api, clock)
        self._routes = sign_in_pages(self._passes, self._sessions, clock).routes + route_table()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            is_asset = scope["path"].startswith(STATIC)
            response = asset(request) if is_asset else await self._answer(request)
            for name, value in guard.HEADERS.items():
                response.headers.setdefault(name, value)
            preferences.remember(request, response)
            await response(scope, receive, send)
        except ClientDisconnect:
            pass
        finally:
            await request.close()

    async def _answer(self, request: Request) -> Response:
        visit = Visit(request, self._api, (), _address(request))
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        # No other site can make a browser send the token, so it needs no Host or CSRF check.
        has_token = scheme.lower() == "bearer" and self._passes.is_admin_token(token.strip())
        if not has_token and not guard.is_known_host(request.headers.get("host", ""), self._hosts):
            return await _error(visit, 421, visit.t("error.host"))
        session = request.cookies.get(guard.session_cookie(request), "")
        is_sign_in = request.scope["path"] == SIGN_IN
        if has_token or await self._sessions.holds(session):
            visit.accounts = await self._api.items("/accounts", ListedAccount)
            visit.csrf_token = self._passes.csrf_token(session)
        elif not is_sign_in:
            return _to_sign_in(request)
        try:
            if request.method == "POST":
                return await self._take_form(visit, needs_csrf=not (has_token or is_sign_in))
            return await self._run(visit)
        except (BadInput, Outage) as error:
            return await _error(visit, problem_for(error).status_code, str(error))
        except ClientDisconnect:
            raise
        except Exception as error:
            _log.bug("console.page_failed", error)
            return await _error(visit, 500, visit.t("error.bug"))

    def _find(self, visit: Visit) -> tuple[Route, dict[str, str]]:
        method = "GET" if visit.request.method == "HEAD" else visit.request.method
        for route in self._routes:
            if route.method == method and (hit := route.pattern.match(visit.request.scope["path"])):
                return route, hit.groupdict()
        raise NotFound(visit.t("error.no_page"))

    async def _run(self, visit: Visit) -> Response:
        route, values = self._find(visit)
        visit.request.scope["path_params"] = values
        try:
            return await route.handler(visit, **values)
        except ValidationError as error:
            raise BadInput(faults_in(error)) from None

    async def _take_form(self, visit: Visit, *, needs_csrf: bool) -> Response:
        request, limit = visit.request, self._find(visit)[0].max_bytes
        if guard.is_from_another_site(request):
            return await _error(visit, 403, visit.t("error.csrf"))
        if limit is not None:
            visit.form = await _read_form(visit, limit)
        given = request.headers.get("x-csrf-token") or visit.text("_csrf")
        if needs_csrf and not same(given, visit.csrf_token):
            return await _error(visit, 403, visit.t("error.csrf"))
        action, visit.here = visit.here, guard.local_address(visit.text("_page"))
        try:
            return await self._run(visit)
        except (BadInput, Outage) as error:
            if not visit.text("_page") or not visit.accounts:
                raise
            visit.refusal = Refusal(action, visit.form, str(error))
            response = await self._run(replace(visit, request=_as_get(visit)))
            response.status_code = problem_for(error).status_code
            return response


async def _read_form(visit: Visit, limit: int) -> FormData:
    request = visit.request
    if "transfer-encoding" in request.headers:
        raise BadInput("A form needs a Content-Length.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise TooLarge(visit.t("error.too_large", kib=limit // 1024))
    try:
        return await request.form(max_fields=_MAX_FIELDS, max_part_size=limit)
    except Exception as error:
        raise BadInput(visit.t("error.form")) from error


def _address(request: Request) -> str:
    query = request.scope["query_string"]
    address: bytes = request.scope["raw_path"] + (b"?" + query if query else b"")
    return guard.local_address(address.decode("latin-1"))


def _as_get(visit: Visit) -> Request:
    path, _, query = visit.here.partition("?")
    changes = {"method": "GET", "path": unquote(path), "query_string": query.encode()}
    return Request({**visit.request.scope, **changes})


def _to_sign_in(request: Request) -> Response:
    wanted = _address(request) if request.method == "GET" else "/"
    query = "" if wanted == "/" else f"?{urlencode({'next': wanted})}"
    return RedirectResponse(SIGN_IN + query, 303)


async def _error(visit: Visit, status: int, cause: str) -> Response:
    if visit.named_account not in (None, *(each.name for each in visit.accounts)):
        # The page's frame needs an account that exists.
        scope = {**visit.request.scope, "query_string": b"", "path_params": {}}
        visit = replace(visit, request=Request(scope))
    return await visit.render("shared/error.html", status=status, code=status, cause=cause)
