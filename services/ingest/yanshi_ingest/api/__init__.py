"""Ingest's part of the API."""

from fastapi import APIRouter

from yanshi_ingest.api import archive, browsing, history, unread
from yanshi_ingest.archive.store import Archive
from yanshi_ingest.imports.announcer import Announcer
from yanshi_ingest.receiving.intake import Intake
from yanshi_ingest.receiving.logins import Logins
from yanshi_runtime.service.context import ServiceContext


def routes(
    context: ServiceContext, writer: Archive, intake: Intake, logins: Logins, announcer: Announcer
) -> APIRouter:
    router = APIRouter()
    browsing.add_routes(router, context)
    archive.add_routes(router, context, writer, intake, logins)
    history.add_routes(router, context, announcer)
    unread.add_routes(router, context)
    return router
