"""The API of long work on exports, and of reading the archive in bulk."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic_core import to_json

from yanshi_contracts.common.base import Id, Page
from yanshi_contracts.ingest.history import (
    LATEST_SECOND,
    RecordId,
    Second,
    StoredLine,
)
from yanshi_contracts.ingest.imports import LastErasure
from yanshi_contracts.ingest.long_tasks import (
    ChatReport,
    FileReportAsk,
    FilesImported,
    FilesPreviewed,
    ImportAsk,
    ReportAsk,
)
from yanshi_ingest.imports import record_store, store
from yanshi_ingest.imports.announcer import Announcer
from yanshi_ingest.imports.store import LineFilter
from yanshi_runtime.database.base import Database
from yanshi_runtime.http.routing import NO_CHANGE
from yanshi_runtime.processes.streamed_task import UPLOAD, StreamedTask, steps_of
from yanshi_runtime.service.idle import wait_for_idle_loop
from yanshi_runtime.settings.root import Settings

A = "/accounts/{account}"
_BULK_LINES = 1000


def add_routes(
    router: APIRouter, settings: Settings, database: Database, announcer: Announcer
) -> None:
    tasks = StreamedTask(settings)

    @router.post(f"{A}/uploads/import", openapi_extra=UPLOAD, **steps_of(FilesImported))
    async def import_files(
        account: str, ask: Annotated[ImportAsk, Query()], request: Request
    ) -> Response:
        """Import exports, as `yanshi import` does. Sending them again adds nothing twice."""
        return tasks.run(
            "yanshi_history.tasks.entry_points:import_upload", account, ask, upload=request
        )

    @router.post(
        f"{A}/uploads/preview", openapi_extra=UPLOAD | NO_CHANGE, **steps_of(FilesPreviewed)
    )
    async def preview_files(
        account: str, ask: Annotated[ImportAsk, Query()], request: Request
    ) -> Response:
        """What importing these exports would do. Nothing is stored."""
        return tasks.run(
            "yanshi_history.tasks.entry_points:preview_upload", account, ask, upload=request
        )

    @router.post(f"{A}/uploads/report", openapi_extra=UPLOAD | NO_CHANGE, **steps_of(ChatReport))
    async def report_on_files(
        account: str, ask: Annotated[FileReportAsk, Query()], request: Request
    ) -> Response:
        """The chat report of exports, of which nothing is kept."""
        return tasks.run(
            "yanshi_history.tasks.entry_points:report_upload", account, ask, upload=request
        )

    @router.post(f"{A}/report", openapi_extra=NO_CHANGE, **steps_of(ChatReport))
    async def report_on_archive(account: str, ask: ReportAsk) -> Response:
        """The chat report of the archive. It calls no model."""
        return tasks.run("yanshi_history.tasks.entry_points:report", account, ask)

    @router.get(f"{A}/lines", response_model=Page[StoredLine])
    async def list_lines(
        account: str,
        chat: Id | None = None,
        since: Second = 0,
        until: Second = LATEST_SECOND,
        import_id: RecordId | None = None,
        live: bool = False,
        limit: Annotated[int, Query(ge=1, le=10_000)] = 100,
        cursor: Annotated[str, Query(pattern=r"^[0-9]{0,18}$")] = "",
    ) -> Response:
        """The archive in brief, by chat and then time: all of it, one import, or no import."""
        if limit >= _BULK_LINES:
            await wait_for_idle_loop()
        wanted = LineFilter(
            account, chat, since, until, int(import_id) if import_id else None, live
        )
        lines, last = await database.read(
            lambda tx: store.in_order(tx, wanted, int(cursor or 0), limit)
        )
        if len(lines) >= _BULK_LINES:
            announcer.hold_back()
        page = {"items": lines, "next": str(last) if last else None}
        return Response(to_json(page), media_type="application/json")

    @router.get(f"{A}/erasures/last")
    async def get_last_erasure(account: str) -> LastErasure:
        """A report or a draft from before this time may hold words that are gone."""
        return LastErasure(
            at=await database.read(lambda tx: record_store.last_erasure(tx, account))
        )
