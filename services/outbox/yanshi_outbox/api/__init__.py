"""The outbox's part of the API."""

from collections.abc import Mapping

from fastapi import APIRouter

from yanshi_channels.driving.base import Driver
from yanshi_outbox.api import login, sends
from yanshi_outbox.downloads import Downloads
from yanshi_outbox.health import Health
from yanshi_outbox.sessions import Sessions
from yanshi_runtime.node import Node


def routes(
    node: Node,
    downloads: Downloads,
    sessions: Sessions,
    drivers: Mapping[str, Driver],
    health: Health,
) -> APIRouter:
    router = APIRouter()
    sends.add_routes(router, node, downloads)
    login.add_routes(router, node, sessions, drivers, health)
    return router
