"""Wiring for the console, which holds no state."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import partial

from starlette.types import ASGIApp, Receive, Scope, Send

from yanshi_console.gateway.proxy import forward
from yanshi_console.gateway.upstreams import Upstreams
from yanshi_contracts.common.base import Service
from yanshi_runtime.clock import Clock
from yanshi_runtime.http.auth import AuthMiddleware, OnFirstUse
from yanshi_runtime.service.hosting import Hosted
from yanshi_runtime.settings.root import Settings

_NOT_PAGES = ("/api/", "/healthz", "/readyz", "/metrics")


@asynccontextmanager
async def console(
    settings: Settings, local: Mapping[Service, Hosted], *, gather_metrics: bool = False
) -> AsyncIterator[ASGIApp]:
    """Yields the console's app. The services that are not `local` are found by their settings."""
    upstreams = Upstreams(settings, {service: hosted.app for service, hosted in local.items()})
    open_routes: dict[str, ASGIApp] = {
        "/hooks/": partial(forward, upstreams, Service.INGEST),
        "/media/": partial(forward, upstreams, Service.OUTBOX),
        "/calendar/": partial(forward, upstreams, Service.RESPONDER),
    }
    for hosted in local.values():
        open_routes |= hosted.open_routes
    if gather_metrics:
        from yanshi_console.gateway.metrics import all_metrics

        open_routes["/metrics"] = partial(all_metrics, upstreams)

    def own_api() -> ASGIApp:
        from yanshi_console.api.routes import routes
        from yanshi_runtime.http.routing import create_api

        app = create_api(settings, routes(settings, upstreams))
        app.router.default = partial(forward, upstreams, None)
        return app

    token = settings.required_admin_token()
    api_app = AuthMiddleware(
        OnFirstUse(own_api), admin_token=token, ready=upstreams.ready, open_routes=open_routes
    )

    def own_site() -> ASGIApp:
        from yanshi_console.site.app import create_site

        return create_site(settings, api_app, Clock())

    site, not_pages = OnFirstUse(own_site), (*open_routes, *_NOT_PAGES)

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        await (api_app if scope["path"].startswith(not_pages) else site)(scope, receive, send)

    try:
        yield app
    finally:
        await upstreams.close()
