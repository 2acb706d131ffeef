"""Ingest's part of the API."""

from fastapi import APIRouter
from sqlalchemy import exists, select

from yanshi_contracts.base import Id, Page
from yanshi_contracts.contacts import Contact
from yanshi_contracts.endpoints import Hearing, Redecoded
from yanshi_contracts.erasure import Erased, PersonErased
from yanshi_contracts.messages import History, HistoryAdded, ListedMessage
from yanshi_ingest import upkeep
from yanshi_ingest.archive import Archive
from yanshi_ingest.contacts import ITSELF
from yanshi_ingest.history import names
from yanshi_ingest.intake import Intake
from yanshi_ingest.logins import Logins
from yanshi_ingest.tables import contacts, messages, undecoded
from yanshi_runtime.database.tables import journal
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure import bury
from yanshi_runtime.idle import give_way
from yanshi_runtime.node import Node
from yanshi_runtime.web import Paging

_ERASURE_TIMEOUT_S = 30
_revokes = messages.alias("revokes")
_IS_REVOKED = exists().where(
    _revokes.c.account == messages.c.account,
    _revokes.c.chat == messages.c.chat,
    _revokes.c.revokes == messages.c.id,
)


def routes(node: Node, archive: Archive, intake: Intake, logins: Logins) -> APIRouter:
    router = APIRouter()

    @router.get("/accounts/{account}/messages")
    async def list_messages(
        account: str, paging: Paging, chat: str | None = None
    ) -> Page[ListedMessage]:
        """The archive, in the order that it was written."""
        query = select(messages, _IS_REVOKED.label("revoked")).where(
            messages.c.account == account, messages.c.erased_at.is_(None)
        )
        if chat:
            query = query.where(messages.c.chat == chat)
        return await node.database.read(lambda tx: paging.page(tx, query, ListedMessage))

    @router.get("/accounts/{account}/contacts")
    async def list_contacts(account: str, paging: Paging, chat: str = ITSELF) -> Page[Contact]:
        """The people and groups that have spoken or, with `chat`, that group's members."""
        query = select(contacts).where(contacts.c.account == account, contacts.c.chat == chat)
        return await node.database.read(lambda tx: paging.page(tx, query, Contact))

    @router.get("/accounts/{account}/hearing")
    async def hearing(account: str) -> Hearing:
        """Whether anything arrives, and how much of it could not be read."""
        await logins.refresh()
        kept = await node.database.read(
            lambda tx: tx.count(undecoded, undecoded.c.account == account)
        )
        return Hearing(last_heard_at=logins.heard_at(account), undecoded=kept)

    @router.post("/accounts/{account}/redecode")
    async def redecode(account: str, paging: Paging) -> Redecoded:
        """Read some of the payloads that were kept raw again. Repeat while there is a `next`."""
        await logins.refresh()
        return await node.database.write(
            lambda tx: intake.redecode(tx, account, after=paging.after, limit=paging.limit)
        )

    @router.post("/accounts/{account}/messages")
    async def add_history(account: str, history: History) -> HistoryAdded:
        """Archive and index old messages. They are never answered."""
        await give_way()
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
            upkeep.erase(node.settings, tx, erased)
            aliases = names.linked_to(tx, account, person)
            by_name = [erased.model_copy(update={"person": alias}) for alias in aliases]
            node.journal.emit(tx, [erased, *by_name])
            return erased

        erased = await node.database.write(begin)
        await node.handled(journal.c.subject == erased.subject, timeout_s=_ERASURE_TIMEOUT_S)
        return Erased(person=person, at=erased.at)

    return router
