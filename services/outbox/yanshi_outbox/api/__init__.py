"""The outbox's part of the API."""

from collections.abc import Mapping

from fastapi import APIRouter

from yanshi_channels.driving.base import Driver
from yanshi_outbox.accounts.health import Health
from yanshi_outbox.accounts.logins import Logins
from yanshi_outbox.api import access, attachments, login, sends
from yanshi_outbox.media.downloads import Downloads
from yanshi_runtime.media.store import MediaStore
from yanshi_runtime.service.context import ServiceContext


def routes(
    context: ServiceContext,
    downloads: Downloads,
    logins: Logins,
    drivers: Mapping[str, Driver],
    health: Health,
    media: MediaStore,
) -> APIRouter:
    router = APIRouter()
    sends.add_routes(router, context.database, context.clock, downloads)
    login.add_routes(router, context.database, context.clock, logins, drivers, health)
    access.add_routes(router, context.database, context.clock)
    attachments.add_routes(router, media)
    return router
