"""Ingest's part of the API."""

from fastapi import APIRouter
from sqlalchemy import select

from yanshi_contracts.base import Id, Page
from yanshi_contracts.erasure import Erased, PersonErased
from yanshi_contracts.messages import History, HistoryAdded, Message
from yanshi_ingest import upkeep
from yanshi_ingest.archive import Archive
from yanshi_ingest.tables import messages
from yanshi_runtime.database.tables import journal
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure import bury
from yanshi_runtime.node import Node
from yanshi_runtime.web import Paging

_ERASURE_TIMEOUT_S = 30


def routes(node: Node, archive: Archive) -> APIRouter:
    router = APIRouter()

    @router.get("/accounts/{account}/messages")
    async def list_messages(account: str, paging: Paging, chat: str | None = None) -> Page[Message]:
        """The archive, in the order that it was written."""
        query = select(messages).where(
            messages.c.account == account, messages.c.erased_at.is_(None)
        )
        if chat:
            query = query.where(messages.c.chat == chat)
        return await node.database.read(lambda tx: paging.page(tx, query, Message))

    @router.post("/accounts/{account}/messages")
    async def add_history(account: str, history: History) -> HistoryAdded:
        """Archive and index old messages. They are never answered."""
        added = await node.database.write(
            lambda tx: archive.add_history(tx, account, history.items)
        )
        return HistoryAdded(added=added, skipped=len(history.items) - added)

    @router.delete("/accounts/{account}/people/{person}")
    async def erase_person(account: str, person: Id) -> Erased:
        """Erase what a person said, and all that was derived from it, in every service."""

        def begin(tx: Tx) -> PersonErased:
            erased = PersonErased(account=account, person=person, at=node.clock.now())
            bury(tx, erased)
            upkeep.erase(tx, erased)
            node.journal.emit(tx, [erased])
            return erased

        erased = await node.database.write(begin)
        await node.handled(journal.c.subject == erased.subject, timeout_s=_ERASURE_TIMEOUT_S)
        return Erased(person=person, at=erased.at)

    return router
