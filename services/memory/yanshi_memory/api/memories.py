"""Recall, memories, notes and relationships."""

from collections import Counter
from datetime import datetime, time, timedelta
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
from yanshi_memory.memories import note_store, people_store, promise_store, relationship_store
from yanshi_memory.memories import store as memories
from yanshi_memory.recall.answering import Recaller
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.erasure.eraser import Withdraw
from yanshi_runtime.errors import NotFound
from yanshi_runtime.http.routing import Paging
from yanshi_runtime.settings.root import Settings

A = "/accounts/{account}"


def add_routes(
    router: APIRouter,
    settings: Settings,
    clock: Clock,
    database: Database,
    indexes: Indexes,
    recaller: Recaller,
    withdraw: Withdraw,
) -> None:
    read = database.read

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
            now = settings.local_time(account, clock.now())
            return datetime.combine(now.date() + timedelta(days=1), time(), now.tzinfo)

        due = await read(lambda tx: promise_store.due_times(tx, list(settings.accounts)))
        return Counter(account for account, due_at in due if due_at < tonight(account))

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
        query = memories.listed(
            account,
            chat=chat,
            person=person,
            kind=kind,
            state=state,
            holding=q,
            due_before=due_before,
        )

        return await read(lambda tx: memories.page(tx, paging, query))

    @router.get(f"{A}/memories/{{id}}")
    async def get_memory(account: str, id: Id) -> Memory:
        return await read(lambda tx: memories.with_sources(tx, [memories.find(tx, account, id)])[0])

    @router.get(f"{A}/memories/{{id}}/history")
    async def get_history(account: str, id: Id) -> Page[Memory]:
        """A memory, what it replaced and what replaced it, newest first."""
        versions = await read(
            lambda tx: memories.with_sources(tx, memories.history(tx, account, id))
        )
        return Page(items=versions)

    @router.patch(f"{A}/memories/{{id}}")
    async def change_memory(account: str, id: Id, change: MemoryChange) -> Memory:
        """Correct a memory, make it known to every chat of the account, or settle a promise."""
        now = clock.now()
        current_id = await indexes.write(lambda tx: memories.edit(tx, account, id, change, now))
        return await get_memory(account, current_id)

    @router.delete(f"{A}/memories/{{id}}")
    async def delete_memory(account: str, id: Id) -> Removed:
        """Delete a memory, and those that it superseded."""
        acts = await read(lambda tx: erasure_store.deleting(tx, account, id, clock.now()))
        await indexes.write(lambda tx: withdraw(tx, acts))
        return Removed(id=id)

    @router.get(f"{A}/notes")
    async def list_notes(account: str, paging: Paging) -> Page[Note]:
        return await read(lambda tx: paging.page(tx, note_store.of_account(account), Note))

    @router.put(f"{A}/notes/{{name}}")
    async def put_note(account: str, name: Id, note: NoteBody) -> Note:
        """Give the twin something to know in the chosen chats."""
        return await indexes.write(lambda tx: note_store.put(tx, account, name, note, clock.now()))

    @router.delete(f"{A}/notes/{{name}}")
    async def delete_note(account: str, name: Id) -> Removed:
        if not await indexes.write(lambda tx: note_store.remove(tx, account, name)):
            raise NotFound("memory.memories.no_note", name=name)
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
        return await read(lambda tx: relationship_store.page(tx, paging, account, person))

    @router.put(f"{A}/relationships/{{persona}}/{{person}}")
    async def pin_relationship(
        account: str, persona: Id, person: Id, pins: RelationshipPin
    ) -> RelationshipInFull:
        """Fix parts of a relationship, so that learning leaves them alone."""
        pair, now = relationship_store.Pair(account, persona, person), clock.now()
        return await database.write(lambda tx: relationship_store.pin(tx, pair, pins, now))
