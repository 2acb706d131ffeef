"""Adding to the archive and erasing from it, its contacts, and what could not be read."""

from typing import Annotated

from fastapi import APIRouter, Body, Query
from pydantic import BeforeValidator

from yanshi_channels.sandbox import decoder as sandbox
from yanshi_contracts.common.base import Id, Page
from yanshi_contracts.common.erasure import Erased
from yanshi_contracts.ingest.browsing import SandboxLine, SandboxLineAdded
from yanshi_contracts.ingest.contacts import Contact
from yanshi_contracts.ingest.messages import History, HistoryAdded
from yanshi_contracts.judge.chats import ACCOUNT_DEFAULTS
from yanshi_contracts.judge.owner.inbox import OwnersWords, SendOwnersWords, WordsQueued
from yanshi_contracts.outbox.endpoints import ReceiveStatus, Redecoded
from yanshi_ingest.archive.erasure_leader import ErasureLeader
from yanshi_ingest.archive.group_store import Groups
from yanshi_ingest.archive.writer import Archive
from yanshi_ingest.contacts import store as contact_store
from yanshi_ingest.contacts.store import ITSELF
from yanshi_ingest.receiving import unread_store
from yanshi_ingest.receiving.intake import Intake
from yanshi_ingest.receiving.logins import Logins
from yanshi_ingest.receiving.payloads import DecodedPayload
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.errors import BadInput, Conflict
from yanshi_runtime.http.routing import NO_CHANGE, Paging
from yanshi_runtime.messaging.bus import Bus
from yanshi_runtime.service.idle import wait_for_idle_loop
from yanshi_runtime.settings.root import Settings


def _one_kind_of_line(given: object) -> SandboxLine | OwnersWords:
    """Reads the body as one kind, so that a fault is not also reported against the other."""
    kind = OwnersWords if isinstance(given, dict) and "key" in given else SandboxLine
    return kind.model_validate(given)


_Line = Annotated[SandboxLine | OwnersWords, BeforeValidator(_one_kind_of_line), Body()]


async def _send(bus: Bus, asked: SendOwnersWords) -> WordsQueued:
    if asked.chat == ACCOUNT_DEFAULTS:
        raise BadInput("ingest.api.not_one_chat")
    taken = await bus.ask(asked, timeout_s=10)
    if taken.queued is None:
        raise Conflict("ingest.api.key_taken")
    return taken.queued


def add_routes(
    router: APIRouter,
    settings: Settings,
    database: Database,
    clock: Clock,
    bus: Bus,
    archive: Archive,
    intake: Intake,
    logins: Logins,
    erasure: ErasureLeader,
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
        return await database.read(
            lambda tx: paging.page(tx, contact_store.listing(tx, account, chat, q), Contact)
        )

    @router.get("/accounts/{account}/hearing")
    async def hearing(account: str) -> ReceiveStatus:
        """Whether anything arrives, and how much of it could not be read."""
        await logins.refresh()
        kept = await database.read(lambda tx: unread_store.count(tx, account))
        return ReceiveStatus(last_heard_at=logins.heard_at(account), undecoded=kept)

    @router.post("/accounts/{account}/redecode")
    async def redecode(account: str, paging: Paging) -> Redecoded:
        """Read some of the payloads that were kept raw again. Repeat while there is a `next`."""
        await logins.refresh()
        return await database.write(
            lambda tx: intake.redecode(tx, account, after=paging.after, limit=paging.limit)
        )

    @router.post("/accounts/{account}/messages")
    async def add_history(account: str, history: History) -> HistoryAdded:
        """Archive and index old messages. They are never answered."""
        await wait_for_idle_loop()
        added = await database.write(lambda tx: archive.add_history(tx, account, history.items))
        return HistoryAdded(added=added, skipped=len(history.items) - added)

    @router.post("/accounts/{account}/chats/{chat}/messages", openapi_extra=NO_CHANGE)
    async def say(account: str, chat: Id, saying: _Line) -> SandboxLineAdded | WordsQueued:
        """With `key`, sends the owner's own words to a chat, once for each key.

        Without, says something in the sandbox, as anyone. That is heard like a live message.
        """
        if isinstance(saying, OwnersWords):
            return await _send(bus, SendOwnersWords(account=account, chat=chat, words=saying))
        if not settings.account(account).channel.is_sandbox:
            raise BadInput("ingest.api.not_a_sandbox")
        me = logins.me(account).id or account
        groups = Groups(settings)
        in_group = await database.read(lambda tx: groups.has(tx, account, chat))
        line = sandbox.said(saying, chat, in_group=in_group, me=me, at=clock.now())
        await database.write(lambda tx: intake.add(tx, [DecodedPayload(account, [line])]))
        return SandboxLineAdded(id=line.id)

    @router.delete("/accounts/{account}/people/{person}")
    async def erase_person(account: str, person: Id) -> Erased:
        """Erase what a person said, and all that was derived from it, in every service."""
        return Erased(person=person, at=await erasure.erase(account, person))
