"""The API of history in bulk."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic_core import to_json

from yanshi_contracts.common.base import Id, Page
from yanshi_contracts.common.erasure import WordsWithdrawn
from yanshi_contracts.ingest.history import (
    LATEST_SECOND,
    BatchImported,
    ExportedName,
    HistoryHeld,
    ImportBatch,
    NameLink,
    NameLinked,
    Second,
    StoredLine,
    Undone,
)
from yanshi_contracts.ingest.long_tasks import (
    ChatReport,
    FileReportAsk,
    FilesImported,
    ImportAsk,
    ReportAsk,
)
from yanshi_contracts.ingest.messages import HistoryArchived
from yanshi_ingest.imports import link_store
from yanshi_ingest.imports.announcer import Announcer
from yanshi_runtime.database.tables import journal
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import Tombstones
from yanshi_runtime.errors import BadInput
from yanshi_runtime.http.routing import NO_CHANGE
from yanshi_runtime.processes.streamed_task import UPLOAD, StreamedTask, steps_of
from yanshi_runtime.service.context import ServiceContext
from yanshi_runtime.service.idle import wait_for_idle_loop

A = "/accounts/{account}"
_BULK_LINES = 1000


def add_routes(router: APIRouter, context: ServiceContext, announcer: Announcer) -> None:
    apart = StreamedTask(context.settings)

    @router.post(f"{A}/uploads/import", openapi_extra=UPLOAD, **steps_of(FilesImported))
    async def import_files(
        account: str, ask: Annotated[ImportAsk, Query()], request: Request
    ) -> Response:
        """Import exports, as `yanshi import` does. Sending them again adds nothing twice."""
        return apart.run(
            "yanshi_history.tasks.entry_points:import_upload", account, ask, upload=request
        )

    @router.post(f"{A}/uploads/report", openapi_extra=UPLOAD | NO_CHANGE, **steps_of(ChatReport))
    async def report_on_files(
        account: str, ask: Annotated[FileReportAsk, Query()], request: Request
    ) -> Response:
        """The chat report of exports, of which nothing is kept."""
        return apart.run(
            "yanshi_history.tasks.entry_points:report_upload", account, ask, upload=request
        )

    @router.post(f"{A}/report", openapi_extra=NO_CHANGE, **steps_of(ChatReport))
    async def report_on_archive(account: str, ask: ReportAsk) -> Response:
        """The chat report of the archive. It calls no model."""
        return apart.run("yanshi_history.tasks.entry_points:report", account, ask)

    @router.get(f"{A}/imports")
    async def get_history_held(account: str) -> HistoryHeld:
        from yanshi_ingest.imports.store import has_history

        return HistoryHeld(
            has_history=await context.database.read(lambda tx: has_history(tx, account))
        )

    @router.post(f"{A}/imports")
    async def import_batch(account: str, batch: ImportBatch) -> BatchImported:
        """Archive part of an export, less what is there already. It is never answered."""
        from yanshi_ingest.imports import importer  # An idle process does not carry it.

        try:
            await wait_for_idle_loop()
            return await importer.add_batch(context, account, batch)
        finally:
            if len(batch.lines) >= _BULK_LINES or batch.began_at is not None:
                announcer.hold_back()
            announcer.wake()

    @router.get(f"{A}/lines", response_model=Page[StoredLine])
    async def list_lines(
        account: str,
        chat: Id | None = None,
        since: Second = 0,
        until: Second = LATEST_SECOND,
        limit: Annotated[int, Query(ge=1, le=10_000)] = 100,
        cursor: Annotated[str, Query(pattern=r"^[0-9]{0,18}$")] = "",
    ) -> Response:
        """The archive in brief, by chat and then time, for whatever counts it."""
        from yanshi_ingest.imports import store

        if limit >= _BULK_LINES:
            await wait_for_idle_loop()
        rows = await context.database.read(
            lambda tx: store.in_order(tx, account, chat, since, until, int(cursor or 0), limit)
        )
        if len(rows) >= _BULK_LINES:
            announcer.hold_back()
        following = str(rows[-1].seq) if len(rows) == limit else None
        page = {"items": [row[:-1] for row in rows], "next": following}
        return Response(to_json(page), media_type="application/json")

    @router.delete(f"{A}/chats/{{chat}}/imports")
    async def undo_imports(account: str, chat: Id) -> Undone:
        """Remove this chat's imported lines, its name links, and what was learnt from them."""
        from yanshi_ingest.imports.undoing import undo

        return Undone(removed=await undo(context, account, chat))

    @router.get(f"{A}/chats/{{chat}}/names")
    async def list_names(account: str, chat: Id) -> Page[ExportedName]:
        """Those in this chat's imported history who are known only by name."""
        return Page(
            items=await context.database.read(lambda tx: link_store.unlinked(tx, account, chat))
        )

    @router.put(f"{A}/chats/{{chat}}/names/{{name}}")
    async def link_name(account: str, chat: Id, name: Id, link: NameLink) -> NameLink:
        """Say which member is behind a name, in this import and in later ones."""
        if link.person in context.settings.account(account).owner_ids:
            raise BadInput("That id is the owner's. Say who the owner is with --me, on import.")

        def work(tx: Tx) -> None:
            now = context.clock.now()
            was_erased = (account, link.person) in Tombstones.load(tx).erased_at
            if was_erased:
                context.withdraw(tx, [WordsWithdrawn(account=account, person=name, at=now)])
                link_store.blank_lines(tx, account, chat, name, now)
            link_store.link(tx, account, chat, name, link.person)
            if not was_erased:
                linked = NameLinked(account=account, chat=chat, name=name, **vars(link), at=now)
                context.journal.emit(tx, [linked])

        # Lines still on their way to memory under the name would arrive after the link.
        announcer.hold_back()
        await context.handled(journal.c.subject == HistoryArchived.subject, timeout_s=30)
        await context.database.write(work)
        return link
