"""Ingest's part of the API."""

from fastapi import APIRouter

from yanshi_ingest.api import archive, browsing, history, pairing, relations, unread
from yanshi_ingest.archive.erasure_leader import ErasureLeader
from yanshi_ingest.archive.group_store import Groups
from yanshi_ingest.archive.writer import Archive
from yanshi_ingest.imports.announcer import Announcer
from yanshi_ingest.receiving.intake import Intake
from yanshi_ingest.receiving.logins import Logins
from yanshi_runtime.service.context import ServiceContext


def routes(
    context: ServiceContext,
    writer: Archive,
    intake: Intake,
    logins: Logins,
    erasure: ErasureLeader,
    announcer: Announcer,
) -> APIRouter:
    router = APIRouter()
    settings, database = context.settings, context.database
    browsing.add_routes(router, database, Groups(settings))
    archive.add_routes(
        router, settings, database, context.clock, context.bus, writer, intake, logins, erasure
    )
    history.add_routes(router, context, announcer)
    relations.add_routes(router, settings, database)
    unread.add_routes(router, database)
    pairing.add_routes(router, settings, database, context.clock)
    return router
