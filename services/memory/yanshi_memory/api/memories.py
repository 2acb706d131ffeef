"""Recall, memories, notes and relationships."""

from collections import Counter
from datetime import datetime, time, timedelta
from types import SimpleNamespace
from typing import Annotated

from fastapi import APIRouter, Query

from yanshi_contracts.common.base import Id, Page, SaidAt
from yanshi_contracts.memory.memories import (
    Kind,
    KnownPerson,
    Memory,
    MemoryChange,
    Note,
    NoteBody,
    RelationshipInFull,
    RelationshipPin,
    Removed,
    State,
)
from yanshi_contracts.memory.recall import MAX_RECALLED, Recall, RecallPage, search_words
from yanshi_memory.index.indexes import Indexes
from yanshi_memory.items import erasure_store
from yanshi_memory.items.times import local_now
from yanshi_memory.memories import note_store, people_store, relationship_store
from yanshi_memory.memories import store as memories
from yanshi_memory.recall.answering import Recaller
from yanshi_memory.recall.audience import room
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import NotFound
from yanshi_runtime.http.routing import Paging
from yanshi_runtime.service.context import ServiceContext

A = "/accounts/{account}"


def add_routes(
    router: APIRouter, context: ServiceContext, indexes: Indexes, recaller: Recaller
) -> None:
    read = context.database.read

    @router.get(f"{A}/recall")
    async def recall(
        account: str,
        chat: Id,
        q: str,
        search: Annotated[str, Query(max_length=1000)] = "",
        k: Annotated[int | None, Query(ge=1, le=1000)] = None,
        limit: Annotated[int, Query(ge=1, le=1000)] = 10,
        before: SaidAt | None = None,
    ) -> RecallPage:
        """What that chat may recall about `q`: the best `k`, or else `limit`, to 100 at most.

        `search` holds further words to look for, with spaces between. The first 32 count.
        """
        ask = Recall(
            account=account,
            chat=chat,
            query=q,
            search=search_words(search),
            k=min(k or limit, MAX_RECALLED),
            before=before,
        )
        found = await recaller.recall(ask)
        return RecallPage(items=list(found.items), partial=found.partial, examples=found.examples)

    @router.get("/waiting", include_in_schema=False)
    async def count_waiting() -> dict[str, int]:
        def tonight(account: str) -> datetime:
            now = local_now(context, account)
            return datetime.combine(now.date() + timedelta(days=1), time(), now.tzinfo)

        due = await read(lambda tx: memories.promised(tx, list(context.settings.accounts)))
        return Counter(row.account for row in due if row.due_at < tonight(row.account))

    @router.get(f"{A}/memories")
    async def list_memories(
        account: str,
        paging: Paging,
        chat: Id | None = None,
        person: Id | None = None,
        kind: Kind | None = None,
        state: State = State.ACTIVE,
        q: Annotated[str, Query(max_length=200)] = "",
        due_before: SaidAt | None = None,
    ) -> Page[Memory]:
        """Memories with their sources. Rejected and superseded ones have a `state` of their own.

        `q` finds part of the text, and `due_before` the promises that are due by then.
        """
        query = memories.of_account(account, chat=chat, person=person, kind=kind, state=state)
        columns = query.selected_columns
        if chat:
            query = query.where(columns.room == room(account, chat))
        if q:
            query = query.where(columns.text.icontains(q, autoescape=True))
        if due_before:
            query = query.where(memories.is_due(account, state, due_before))

        def page(tx: Tx) -> Page[Memory]:
            rows = paging.page(tx, query, SimpleNamespace)
            return Page(items=memories.with_sources(tx, rows.items), next=rows.next)

        return await read(page)

    @router.get(f"{A}/memories/{{id}}")
    async def get_memory(account: str, id: Id) -> Memory:
        return await read(lambda tx: memories.with_sources(tx, [memories.find(tx, account, id)])[0])

    @router.get(f"{A}/memories/{{id}}/history")
    async def get_history(account: str, id: Id) -> Page[Memory]:
        """A memory, what it replaced and what replaced it, newest first."""
        line = await read(lambda tx: memories.with_sources(tx, memories.history(tx, account, id)))
        return Page(items=line)

    @router.patch(f"{A}/memories/{{id}}")
    async def change_memory(account: str, id: Id, change: MemoryChange) -> Memory:
        """Correct a memory, make it known to every chat of the account, or settle a promise."""
        now = context.clock.now()
        standing = await indexes.write(lambda tx: memories.edit(tx, account, id, change, now))
        return await get_memory(account, standing)

    @router.delete(f"{A}/memories/{{id}}")
    async def delete_memory(account: str, id: Id) -> Removed:
        """Delete a memory, and those that it superseded."""
        acts = await read(lambda tx: erasure_store.deleting(tx, account, id, context.clock.now()))
        await indexes.write(lambda tx: context.withdraw(tx, acts))
        return Removed(id=id)

    @router.get(f"{A}/notes")
    async def list_notes(account: str, paging: Paging) -> Page[Note]:
        return await read(lambda tx: paging.page(tx, note_store.of_account(account), Note))

    @router.put(f"{A}/notes/{{name}}")
    async def put_note(account: str, name: Id, note: NoteBody) -> Note:
        """Give the twin something to know in the chosen chats."""
        return await indexes.write(
            lambda tx: note_store.put(tx, account, name, note, context.clock.now())
        )

    @router.delete(f"{A}/notes/{{name}}")
    async def delete_note(account: str, name: Id) -> Removed:
        if not await indexes.write(lambda tx: note_store.remove(tx, account, name)):
            raise NotFound(f"There is no note {name!r}.")
        return Removed(id=name)

    @router.get(f"{A}/people")
    async def list_people(account: str, paging: Paging) -> Page[KnownPerson]:
        """Those whom the twin remembers or has a relationship with, the closest first."""
        skip, limit = paging.after, paging.limit
        found = await read(lambda tx: people_store.known(tx, account, skip=skip, limit=limit + 1))
        return Page(items=found[:limit], next=str(skip + limit) if found[limit:] else None)

    @router.get(f"{A}/relationships")
    async def list_relationships(
        account: str, paging: Paging, person: Id | None = None
    ) -> Page[RelationshipInFull]:
        def page(tx: Tx) -> Page[RelationshipInFull]:
            query = relationship_store.of_account(account, person)
            rows = paging.page(tx, query, SimpleNamespace)
            return Page(items=relationship_store.in_full(tx, rows.items), next=rows.next)

        return await read(page)

    @router.put(f"{A}/relationships/{{persona}}/{{person}}")
    async def pin_relationship(
        account: str, persona: Id, person: Id, pins: RelationshipPin
    ) -> RelationshipInFull:
        """Fix parts of a relationship, so that learning leaves them alone."""
        pair, now = relationship_store.Pair(account, persona, person), context.clock.now()
        return await context.database.write(lambda tx: relationship_store.pin(tx, pair, pins, now))
