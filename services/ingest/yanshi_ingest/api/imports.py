"""The API of imports: adding them in batches, and listing, moving and undoing each."""

from typing import Annotated

from fastapi import APIRouter, Query

from yanshi_contracts.common.base import Id
from yanshi_contracts.ingest.history import BatchImported, ImportBatch, RecordId, Second, Undone
from yanshi_contracts.ingest.imports import (
    HistoryHeld,
    ImportMove,
    ImportMoved,
    ImportStart,
    ImportStarted,
    Samples,
)
from yanshi_ingest.corrections.editor import Editor
from yanshi_ingest.corrections.mover import Mover
from yanshi_ingest.corrections.placement import Placement
from yanshi_ingest.imports import record_store, sample_store, store
from yanshi_ingest.imports.announcer import Announcer
from yanshi_ingest.imports.importer import Importer
from yanshi_ingest.imports.store import LineFilter
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.http.routing import NO_CHANGE, Paging

A = "/accounts/{account}"
_BULK_LINES = 1000


def add_routes(
    router: APIRouter,
    database: Database,
    announcer: Announcer,
    importer: Importer,
    editor: Editor,
    mover: Mover,
    placement: Placement,
) -> None:
    @router.get(f"{A}/imports")
    async def list_imports(account: str, paging: Paging, chat: Id | None = None) -> HistoryHeld:
        """The imports: all, or those that are in `chat` or were moved out of it."""

        def read(tx: Tx) -> HistoryHeld:
            page = paging.page(tx, record_store.listing(account, chat), record_store.listed)
            return HistoryHeld(
                items=page.items, next=page.next, has_history=store.has_history(tx, account)
            )

        return await database.read(read)

    @router.get(f"{A}/imports/samples")
    async def list_samples(
        account: str,
        since: Second,
        until: Second,
        fingerprint: Id,
        chat: Id | None = None,
        cursor: Annotated[str, Query(pattern=r"^[0-9]{0,18}$")] = "",
    ) -> Samples:
        """A few lines of each import and live chat in the period of a file that names `chat`."""
        period = LineFilter(account, chat, since, until)
        return await database.read(
            lambda tx: sample_store.samples(tx, period, fingerprint, int(cursor or 0))
        )

    @router.post(f"{A}/imports/start")
    async def start_import(account: str, start: ImportStart) -> ImportStarted:
        """Open the record of an import, and move and correct earlier imports of its talk."""
        return await mover.start(account, start)

    @router.post(f"{A}/imports")
    async def import_batch(account: str, batch: ImportBatch) -> BatchImported:
        """Archive part of an export, less what is there already. It is never answered."""
        try:
            return await importer.add(account, batch)
        finally:
            if len(batch.lines) >= _BULK_LINES or not batch.is_last:
                announcer.hold_back()
            announcer.wake()

    @router.post(f"{A}/imports/preview", openapi_extra=NO_CHANGE)
    async def preview_batch(account: str, batch: ImportBatch) -> BatchImported:
        """Count what a batch would add. Nothing is stored."""
        return await importer.preview(account, batch)

    @router.put(f"{A}/imports/{{id}}")
    async def move_import(account: str, id: RecordId, move: ImportMove) -> ImportMoved:
        """Move an import, and those that overlap it, to another chat. Each gets a new id."""
        return ImportMoved(moved=await placement.move(account, int(id), move.chat))

    @router.delete(f"{A}/imports/{{id}}")
    async def undo_import(account: str, id: RecordId) -> Undone:
        """Remove the lines that no other import holds, and what was learnt from them."""
        record = await database.read(lambda tx: record_store.get(tx, account, int(id)))
        return Undone(removed=await editor.undo(record))

    @router.delete(f"{A}/chats/{{chat}}/imports")
    async def undo_imports(account: str, chat: Id) -> Undone:
        """Remove this chat's imported lines, its name links, and what was learnt from them."""
        return Undone(removed=await editor.undo_all(account, chat))
