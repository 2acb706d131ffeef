"""Ingest's part of the API."""

from fastapi import APIRouter

from yanshi_ingest.api import archive, browsing, history, imports, links, pairing, relations, unread
from yanshi_ingest.archive.erasure_leader import ErasureLeader
from yanshi_ingest.archive.group_store import Groups
from yanshi_ingest.archive.writer import Archive
from yanshi_ingest.corrections.editor import Editor
from yanshi_ingest.corrections.linker import Linker
from yanshi_ingest.corrections.mover import Mover
from yanshi_ingest.corrections.placement import Placement
from yanshi_ingest.imports.announcer import Announcer
from yanshi_ingest.imports.importer import Importer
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
    relations.add_routes(router, settings, database)
    history.add_routes(router, settings, database, announcer)
    _add_import_routes(router, context, announcer)
    unread.add_routes(router, database)
    pairing.add_routes(router, settings, database, context.clock)
    return router


def _add_import_routes(router: APIRouter, context: ServiceContext, announcer: Announcer) -> None:
    """Builds the parts for imports here, so that an idle process does not load them."""
    settings, database, clock = context.settings, context.database, context.clock
    groups = Groups(settings)
    editor = Editor(database, clock, context.journal, announcer)
    importer = Importer(settings, database, clock, editor)
    linker = Linker(settings, database, clock, context.journal, context.withdraw, announcer, editor)
    mover = Mover(database, clock, groups, importer, editor, linker)
    placement = Placement(database, groups, mover, linker)
    imports.add_routes(router, database, announcer, importer, editor, mover, placement)
    links.add_routes(router, database, placement)
