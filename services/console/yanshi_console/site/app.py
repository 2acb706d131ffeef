"""The pages' FastAPI app: every page's router behind the checks, and the headers on each answer."""

import importlib
import pkgutil
from functools import partial

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request, Response
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from yanshi_console import pages
from yanshi_console.auth import guard
from yanshi_console.auth.sessions import Sessions
from yanshi_console.auth.signed_tokens import SignedTokens
from yanshi_console.forms.second_taps import AlreadySent
from yanshi_console.gateway.supervisor import ask_to_reload
from yanshi_console.pages.sign_in.routes import open_router
from yanshi_console.site import preferences
from yanshi_console.site.assets import STATIC, asset
from yanshi_console.site.client import Api
from yanshi_console.site.dependencies import Access, SignedInRequest, signed_in
from yanshi_console.site.failures import answer_failure, explain_failures
from yanshi_runtime.clock import Clock
from yanshi_runtime.errors import BadInput, NotFound, Outage
from yanshi_runtime.settings.root import Settings

_METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]


def page_routes() -> APIRouter:
    """Returns the `router` of each page's `routes.py`, as one."""
    routes = APIRouter()
    for page in pkgutil.iter_modules(pages.__path__):
        routes.include_router(
            importlib.import_module(f"{pages.__name__}.{page.name}.routes").router
        )
    return routes


def create_site(settings: Settings, api_app: ASGIApp, clock: Clock) -> ASGIApp:
    token = settings.required_admin_token()
    api, tokens = Api(api_app, token), SignedTokens(token)
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.state.access = Access(
        settings.console_hosts,
        tokens,
        Sessions(tokens, api, clock),
        api,
        clock,
        partial(ask_to_reload, token),
    )
    explained = Depends(explain_failures, scope="function")
    app.add_api_route(STATIC + "{file:path}", asset)
    app.include_router(open_router, dependencies=[explained])
    app.include_router(page_routes(), dependencies=[explained, Depends(signed_in)])
    app.add_api_route("/{address:path}", _no_page, methods=_METHODS)
    for kind in (BadInput, Outage, HTTPException, AlreadySent):
        app.add_exception_handler(kind, answer_failure)
    return _WithHeaders(app)


async def _no_page(request: SignedInRequest) -> Response:
    raise NotFound("console.pages.shared.error.no_page")


class _WithHeaders:
    """Adds the security headers and the preferences' cookies, and lets bodies stream past."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in guard.HEADERS.items():
                    headers.setdefault(name, value)
                preferences.remember(Request(scope), headers)
            await send(message)

        await self._app(scope, receive, send_with_headers)
