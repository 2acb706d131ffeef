"""The outbox's part of the API."""

from collections.abc import Mapping

from fastapi import APIRouter

from yanshi_channels.driving.base import Driver
from yanshi_outbox.accounts.health import Health
from yanshi_outbox.accounts.sessions import Sessions
from yanshi_outbox.api import login, sends
from yanshi_outbox.media.downloads import Downloads
from yanshi_runtime.service.context import ServiceContext


def routes(
    context: ServiceContext,
    downloads: Downloads,
    sessions: Sessions,
    drivers: Mapping[str, Driver],
    health: Health,
) -> APIRouter:
    router = APIRouter()
    sends.add_routes(router, context, downloads)
    login.add_routes(router, context, sessions, drivers, health)
    return router
