"""Ingest's part of the API."""

from fastapi import APIRouter

from yanshi_ingest.api import archive, browsing, history, unread
from yanshi_ingest.archive import Archive
from yanshi_ingest.history.announcer import Announcer
from yanshi_ingest.intake import Intake
from yanshi_ingest.logins import Logins
from yanshi_runtime.node import Node


def routes(
    node: Node, writer: Archive, intake: Intake, logins: Logins, announcer: Announcer
) -> APIRouter:
    router = APIRouter()
    browsing.add_routes(router, node)
    archive.add_routes(router, node, writer, intake, logins)
    history.add_routes(router, node, announcer)
    unread.add_routes(router, node)
    return router
