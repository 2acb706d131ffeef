"""The outbox's part of the API."""

from collections.abc import Mapping

from fastapi import APIRouter

from yanshi_channels.driving.base import Driver
from yanshi_outbox.accounts.health import Health
from yanshi_outbox.accounts.logins import Logins
from yanshi_outbox.api import access, login, sends
from yanshi_outbox.media.downloads import Downloads
from yanshi_runtime.service.context import ServiceContext


def routes(
    context: ServiceContext,
    downloads: Downloads,
    logins: Logins,
    drivers: Mapping[str, Driver],
    health: Health,
) -> APIRouter:
    router = APIRouter()
    sends.add_routes(router, context.database, context.clock, downloads)
    login.add_routes(router, context.database, context.clock, logins, drivers, health)
    access.add_routes(router, context.database, context.clock)
    return router
