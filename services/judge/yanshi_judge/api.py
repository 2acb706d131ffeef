"""The judge's part of the API."""

from fastapi import APIRouter
from sqlalchemy import select

from yanshi_contracts.base import Id, Page
from yanshi_contracts.personas import ChatChange, ChatSettings, Persona, PersonaBody
from yanshi_contracts.turns import Coverage, JudgedRun, Run
from yanshi_judge import chats
from yanshi_judge.lines import IS_WAITING
from yanshi_judge.tables import lines, personas, runs
from yanshi_runtime.database.tables import holds
from yanshi_runtime.errors import NotFound
from yanshi_runtime.node import Node
from yanshi_runtime.web import Paging


def routes(node: Node) -> APIRouter:
    router = APIRouter()
    database = node.database

    @router.get("/personas")
    async def list_personas(paging: Paging) -> Page[Persona]:
        return await database.read(lambda tx: paging.page(tx, select(personas), Persona))

    @router.put("/personas/{name}")
    async def put_persona(name: Id, body: PersonaBody) -> Persona:
        """A change makes a new version. Earlier runs keep the one that they had."""
        return await database.write(lambda tx: chats.put_persona(tx, name, body))

    @router.get("/accounts/{account}/chats/{chat}")
    async def get_chat(account: str, chat: Id) -> ChatSettings:
        key = (account, chat)
        return await database.read(lambda tx: chats.settings_of(tx, [key])[key])

    @router.put("/accounts/{account}/chats/{chat}")
    async def put_chat(account: str, chat: Id, change: ChatChange) -> ChatSettings:
        """The chat `*` sets the account's defaults."""
        return await database.write(lambda tx: chats.change_chat(node, tx, (account, chat), change))

    @router.get("/accounts/{account}/runs")
    async def list_runs(
        account: str, paging: Paging, chat: str | None = None, message: str | None = None
    ) -> Page[Run]:
        """Windows and their verdicts. `message` picks the one that covers that message."""
        query = select(runs.c.seq, *(runs.c[name] for name in Run.model_fields))
        query = query.where(runs.c.account == account)
        if chat:
            query = query.where(runs.c.chat == chat)
        if message:
            query = query.where(holds(runs.c.messages, message))
        return await database.read(lambda tx: paging.page(tx, query, Run))

    @router.get("/accounts/{account}/runs/{run}/judgement")
    async def get_judgement(account: str, run: str) -> JudgedRun:
        """The judge's part of a run."""
        query = select(runs).where(runs.c.id == run, runs.c.account == account)
        row = await database.read(lambda tx: tx.row(query))
        if row is None:
            raise NotFound(f"There is no run {run!r}.")
        return JudgedRun(**{**row._mapping, "model_calls": row.model_calls or ()})

    @router.get("/accounts/{account}/coverage")
    async def list_coverage(account: str, paging: Paging) -> Page[Coverage]:
        """The live messages that the judge has heard, for an audit."""
        query = select(
            lines.c.seq,
            lines.c.id.label("message"),
            lines.c.chat,
            lines.c.needs_cover,
            IS_WAITING.label("waiting"),
        ).where(lines.c.account == account)
        return await database.read(lambda tx: paging.page(tx, query, Coverage))

    return router
