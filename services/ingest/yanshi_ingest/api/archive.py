"""Adding to the archive and erasing from it, its contacts, and what could not be read."""

from typing import Annotated

from fastapi import APIRouter, Query
from sqlalchemy import func, literal_column, or_, select

from yanshi_channels.sandbox import decoder as sandbox
from yanshi_contracts.common.base import Id, Page
from yanshi_contracts.common.erasure import Erased
from yanshi_contracts.ingest.browsing import Said, Saying
from yanshi_contracts.ingest.contacts import Contact
from yanshi_contracts.ingest.messages import History, HistoryAdded
from yanshi_contracts.outbox.endpoints import ReceiveStatus, Redecoded
from yanshi_ingest.archive.erasure_leader import erase_everywhere
from yanshi_ingest.archive.groups import Groups
from yanshi_ingest.archive.store import Archive
from yanshi_ingest.browsing.shown import holding
from yanshi_ingest.contacts.store import ITSELF
from yanshi_ingest.receiving.intake import Intake
from yanshi_ingest.receiving.logins import Logins
from yanshi_ingest.receiving.payloads import Reading
from yanshi_ingest.tables import contacts, undecoded
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import BadInput
from yanshi_runtime.http.routing import NO_CHANGE, Paging
from yanshi_runtime.service.context import ServiceContext
from yanshi_runtime.service.idle import wait_for_idle_loop


def add_routes(
    router: APIRouter, context: ServiceContext, archive: Archive, intake: Intake, logins: Logins
) -> None:
    @router.get("/accounts/{account}/contacts")
    async def list_contacts(
        account: str,
        paging: Paging,
        chat: str = ITSELF,
        q: Annotated[str, Query(max_length=200)] = "",
    ) -> Page[Contact]:
        """The people and groups that have spoken or, with `chat`, that group's members.

        `q` finds part of a name, remark or id. Without `chat`, it looks in every group too.
        """
        c = contacts.c

        def page(tx: Tx) -> Page[Contact]:
            if not q:
                query = select(contacts).filter_by(account=account, chat=chat)
                return paging.page(tx, query, Contact)
            tx.expect_slow()
            # Not bare: reading the table through is quicker than by way of an index.
            where = [c.account == account, c.chat == chat] if chat else [c.account + "" == account]
            called = or_(*(holding(tx, each, q) for each in (c.name, c.remark, c.id)))
            firsts = (
                select(func.min(c.seq))
                .where(called, *where)
                .group_by(c.id.concat(literal_column("''")))
            )
            return paging.page(tx, select(contacts).where(c.seq.in_(firsts)), Contact)

        return await context.database.read(page)

    @router.get("/accounts/{account}/hearing")
    async def hearing(account: str) -> ReceiveStatus:
        """Whether anything arrives, and how much of it could not be read."""
        await logins.refresh()
        kept = await context.database.read(
            lambda tx: tx.count(undecoded, undecoded.c.account == account)
        )
        return ReceiveStatus(last_heard_at=logins.heard_at(account), undecoded=kept)

    @router.post("/accounts/{account}/redecode")
    async def redecode(account: str, paging: Paging) -> Redecoded:
        """Read some of the payloads that were kept raw again. Repeat while there is a `next`."""
        await logins.refresh()
        return await context.database.write(
            lambda tx: intake.redecode(tx, account, after=paging.after, limit=paging.limit)
        )

    @router.post("/accounts/{account}/messages")
    async def add_history(account: str, history: History) -> HistoryAdded:
        """Archive and index old messages. They are never answered."""
        await wait_for_idle_loop()
        added = await context.database.write(
            lambda tx: archive.add_history(tx, account, history.items)
        )
        return HistoryAdded(added=added, skipped=len(history.items) - added)

    @router.post("/accounts/{account}/chats/{chat}/messages", openapi_extra=NO_CHANGE)
    async def say(account: str, chat: Id, saying: Saying) -> Said:
        """Say something in the sandbox, as anyone. It is heard like a live message."""
        if not context.settings.account(account).channel.is_sandbox:
            raise BadInput("Only a sandbox account can be spoken into. This one hears WeChat.")
        me = logins.me(account).id or account
        groups = Groups(context.settings)
        in_group = await context.database.read(lambda tx: groups.has(tx, account, chat))
        line = sandbox.said(saying, chat, in_group=in_group, me=me, at=context.clock.now())
        await context.database.write(lambda tx: intake.add(tx, [Reading(account, [line])]))
        return Said(id=line.id)

    @router.delete("/accounts/{account}/people/{person}")
    async def erase_person(account: str, person: Id) -> Erased:
        """Erase what a person said, and all that was derived from it, in every service."""
        return Erased(person=person, at=await erase_everywhere(context, account, person))
