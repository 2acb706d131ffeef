"""Statements about the owner, who is who, and circles."""

from typing import Annotated

from fastapi import APIRouter, Query

from yanshi_contracts.common.base import MAX_IDS, Id, Page
from yanshi_contracts.judge.chats import ACCOUNT_DEFAULTS, ChatChange
from yanshi_contracts.judge.owner.about import (
    Circle,
    Confirmation,
    Relation,
    Statement,
    StatementBody,
)
from yanshi_judge.about import relation_store, store
from yanshi_judge.chats import store as chats
from yanshi_judge.chats.editor import ChatEditor
from yanshi_judge.chats.kinds import is_group
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import BadInput, NotFound
from yanshi_runtime.http.routing import Paging
from yanshi_runtime.settings.root import Settings

A = "/accounts/{account}"


def add_routes(
    router: APIRouter, settings: Settings, clock: Clock, database: Database, editor: ChatEditor
) -> None:
    @router.get(f"{A}/about")
    async def list_statements(account: str, paging: Paging) -> Page[Statement]:
        """What the owner has told the twin of their life, with the statements that have ended."""
        return await database.read(lambda tx: paging.page(tx, store.listing(account), Statement))

    @router.get(f"{A}/about/{{name}}")
    async def get_statement(account: str, name: Id) -> Statement:
        for each in await database.read(lambda tx: store.all_of(tx, account)):
            if each.name == name:
                return each
        raise NotFound("judge.about.unknown", name=name)

    @router.put(f"{A}/about/{{name}}")
    async def put_statement(account: str, name: Id, body: StatementBody) -> Statement:
        """Makes or replaces a statement, which is in each prompt of its audience until its end."""
        return await database.write(lambda tx: store.put(tx, account, name, body, clock.now()))

    @router.delete(f"{A}/about/{{name}}")
    async def delete_statement(account: str, name: Id) -> Statement:
        if removed := await database.write(lambda tx: store.remove(tx, account, name)):
            return removed
        raise NotFound("judge.about.unknown", name=name)

    @router.get(f"{A}/circles")
    async def list_circles(account: str) -> Page[Circle]:
        """The circles that have a chat. A chat joins one by its setting `circle`."""
        return Page(items=await database.read(lambda tx: chats.circles_of(tx, account)))

    @router.get(f"{A}/relations")
    async def list_relations(
        account: str,
        paging: Paging,
        person: Annotated[list[Id], Query(max_length=MAX_IDS, default_factory=list)],
    ) -> Page[Relation]:
        """What people are to the owner, as the owner confirmed it. `person` picks some."""
        query = relation_store.listing(account, person)
        return await database.read(lambda tx: paging.page(tx, query, Relation))

    @router.put(f"{A}/relations")
    async def confirm_relations(account: str, confirmation: Confirmation) -> Page[Relation]:
        """Replaces what is known of these chats: of all of them, or on an error of none."""

        def write(tx: Tx) -> Page[Relation]:
            chats.lock_chats(tx, [(account, each.chat) for each in confirmation.items])
            kept = []
            for each in confirmation.items:
                relation = Relation(person=each.chat, **each.model_dump(exclude={"chat", "circle"}))
                if each.chat != ACCOUNT_DEFAULTS and not is_group(tx, settings, account, each.chat):
                    relation_store.put(tx, account, relation)
                    kept.append(relation)
                elif relation != Relation(person=each.chat):
                    raise BadInput("judge.about.not_a_person", chat=each.chat)
                if "circle" in each.model_fields_set:
                    editor.change(tx, (account, each.chat), ChatChange(circle=each.circle))
            return Page(items=kept)

        return await database.write(write)
