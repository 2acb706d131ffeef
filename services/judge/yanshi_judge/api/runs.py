"""Runs, the drafts that they left for the owner, and what they cost."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, Path, Query
from sqlalchemy import select

from yanshi_contracts.approvals import Decision, HeldDraft
from yanshi_contracts.base import Page
from yanshi_contracts.calls import ChatUsage
from yanshi_contracts.messages import MAX_EVENT_TEXT_CHARS
from yanshi_contracts.turns import Coverage, JudgedRun, Run
from yanshi_judge import usage
from yanshi_judge.drafts import ALL, Drafts
from yanshi_judge.lines import IS_WAITING, some
from yanshi_judge.snapshots import MAX_LINES, as_line, readable
from yanshi_judge.tables import lines, runs
from yanshi_runtime.database.tables import holds
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import NotFound
from yanshi_runtime.node import Node
from yanshi_runtime.web import Paging


def add_routes(router: APIRouter, node: Node, drafts: Drafts) -> None:
    database = node.database

    @router.get("/accounts/{account}/runs")
    async def list_runs(
        account: str,
        paging: Paging,
        chat: str | None = None,
        message: str | None = None,
        id: str | None = None,
        with_snapshot: bool = False,
        last: Annotated[int | None, Query(ge=1, le=1000)] = None,
    ) -> Page[Run]:
        """Windows and their verdicts. `message` picks the one that covers it."""
        query = select(runs.c.seq, *(runs.c[name] for name in Run.model_fields))
        query = query.where(runs.c.account == account)
        if chat:
            query = query.where(runs.c.chat == chat)
        if message:
            query = query.where(holds(runs.c.messages, message))
        if id:
            query = query.where(runs.c.id == id)
        if with_snapshot:
            query = query.where(runs.c.snapshot.is_not(None))
        if last:
            newest = query.with_only_columns(runs.c.seq).order_by(runs.c.seq.desc()).limit(last)
            query = query.where(runs.c.seq.in_(newest.correlate(None)))
        return await database.read(lambda tx: paging.page(tx, query, Run))

    @router.get("/accounts/{account}/runs/{run}/judgement")
    async def get_judgement(account: str, run: str) -> JudgedRun:
        """The judge's part of a run."""
        return await database.read(lambda tx: _judgement(tx, account, run))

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

    @router.get("/accounts/{account}/drafts")
    async def list_drafts(account: str, paging: Paging, chat: str | None = None) -> Page[HeldDraft]:
        query = ALL.filter_by(account=account, **({"chat": chat} if chat else {}))
        return await database.read(lambda tx: paging.page(tx, query, drafts.shown))

    @router.post("/accounts/{account}/drafts/{number}")
    async def decide_draft(
        account: str, number: Annotated[int, Path(ge=1, lt=2**63)], decision: Decision
    ) -> HeldDraft:
        """Sends a draft, other words in its place, or nothing. Once, and while it is fresh."""
        return await database.write(lambda tx: drafts.decide(tx, [account], number, decision))

    @router.get("/accounts/{account}/usage")
    async def list_usage(
        account: str, paging: Paging, day: date | None = None, chat: str | None = None
    ) -> Page[ChatUsage]:
        """Tokens and cost by chat and role, today unless `day` is given."""
        day = day or usage.day_of(node.settings, account, node.clock.now())
        found = await database.read(lambda tx: usage.on_day(tx, account, day, chat))
        end = paging.after + paging.limit
        return Page(items=found[paging.after : end], next=str(end) if end < len(found) else None)


def _judgement(tx: Tx, account: str, run: str) -> JudgedRun:
    row = tx.row(select(runs).where(runs.c.id == run, runs.c.account == account))
    if row is None:
        raise NotFound(f"There is no run {run!r}.")
    heard = [] if row.snapshot else some(tx, (account, row.chat), row.messages[-MAX_LINES:])
    window = [as_line(line, MAX_EVENT_TEXT_CHARS) for line in readable(heard)]
    return JudgedRun(**{**row._mapping, "window": window, "model_calls": row.model_calls or ()})
