"""Runs, the drafts that they left for the owner, and what they cost."""

from collections import Counter
from datetime import date, datetime, time, timedelta
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from fastapi import APIRouter, Path, Query
from sqlalchemy import ColumnElement, bindparam, func, select

from yanshi_contracts.common.base import Page, SaidAt
from yanshi_contracts.common.model_calls import ChatUsage
from yanshi_contracts.ingest.messages import MAX_EVENT_TEXT_CHARS
from yanshi_contracts.judge.approvals import Decision, HeldDraft
from yanshi_contracts.judge.listings import VerdictCount
from yanshi_contracts.judge.turns import Coverage, JudgedRun, Run, Verdict
from yanshi_judge.chats import usage_store
from yanshi_judge.messages.store import IS_WAITING, some
from yanshi_judge.snapshots.building import MAX_LINES, as_line, readable
from yanshi_judge.tables import lines, runs
from yanshi_judge.turns.drafts import ALL, Drafts
from yanshi_runtime.database.tables import json_contains
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import BadInput, NotFound
from yanshi_runtime.http.routing import Paging
from yanshi_runtime.service.context import ServiceContext

_r = runs.c
_LISTED = select(_r.seq, *(_r[name] for name in Run.model_fields)).where(
    _r.seq.in_(bindparam("seqs"))
)


def add_routes(router: APIRouter, context: ServiceContext, drafts: Drafts) -> None:
    database = context.database

    @router.get("/accounts/{account}/runs")
    async def list_runs(
        account: str,
        paging: Paging,
        chat: str | None = None,
        message: str | None = None,
        id: str | None = None,
        with_snapshot: bool = False,
        verdict: Verdict | None = None,
        guard: str | None = None,
        outcome: str | None = None,
        since: SaidAt | None = None,
        until: SaidAt | None = None,
        last: Annotated[int | None, Query(ge=1, le=1000)] = None,
    ) -> Page[Run]:
        """Windows and their verdicts. `message` picks the one that covers it.

        `since` and `until` bound when it opened. The outcome `no reply` stands for any reason.
        """
        equal = {"chat": chat, "id": id, "verdict": verdict, "guard": guard}
        query = select(_r.seq).filter_by(account=account, **{k: v for k, v in equal.items() if v})
        if message:
            query = query.where(json_contains(_r.messages, message))
        if with_snapshot:
            query = query.where(_r.snapshot.is_not(None))
        if outcome:
            query = query.where(
                func.substr(_r.outcome, 1, len(outcome) + 1).in_([outcome, f"{outcome}:"])
            )
        if since or until:
            query = query.where(*_opened(since, until, in_one_chat=bool(chat)))
        if last:
            newest = query.order_by(_r.seq.desc()).limit(last)
            query = select(_r.seq).where(_r.seq.in_(newest.correlate(None)))

        def read(tx: Tx) -> Page[Run]:
            if message and not chat:
                tx.expect_slow()
            found = paging.page(tx, query, lambda seq: seq)
            rows = {row.seq: row for row in tx.rows(_LISTED, seqs=found.items)}
            return Page(items=[Run(**rows[seq]._mapping) for seq in found.items], next=found.next)

        return await database.read(read)

    @router.get("/accounts/{account}/verdicts")
    async def count_verdicts(account: str, day: date | None = None) -> Page[VerdictCount]:
        """How many windows had each verdict and guard, today unless `day` is given."""
        zone = ZoneInfo(context.settings.account(account).timezone)
        day = day or usage_store.day_of(context.settings, account, context.clock.now())
        if not 1970 <= day.year < 3000:
            raise BadInput("The day must lie between the years 1970 and 3000.")
        start = datetime.combine(day, time(), zone)
        counts = select(_r.verdict, _r.guard, func.count().label("runs")).filter_by(account=account)
        counts = counts.where(*_opened(start, start + timedelta(days=1), in_one_chat=False))
        query = counts.group_by(_r.verdict, _r.guard).order_by(func.count().desc())
        rows = await database.read(lambda tx: tx.rows(query))
        return Page(items=[VerdictCount(**row._mapping) for row in rows])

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
    async def list_drafts(
        account: str,
        paging: Paging,
        chat: str | None = None,
        run: str | None = None,
        state: Literal["waiting"] | None = None,
    ) -> Page[HeldDraft]:
        """Drafts in `approve` mode, or only those that can still be decided."""
        narrowed = {name: value for name, value in (("chat", chat), ("run", run)) if value}
        query = (drafts.undecided() if state else ALL).filter_by(account=account, **narrowed)
        return await database.read(lambda tx: paging.page(tx, query, drafts.shown))

    @router.get("/waiting", include_in_schema=False)
    async def count_waiting() -> dict[str, int]:
        return Counter(
            row.account for row in await database.read(lambda tx: tx.rows(drafts.undecided()))
        )

    @router.post("/accounts/{account}/drafts/{number}")
    async def decide_draft(
        account: str, number: Annotated[int, Path(ge=1, lt=2**63)], decision: Decision
    ) -> HeldDraft:
        """Sends a draft, other words in its place, or nothing. Once, and while it is fresh."""
        return await database.write(lambda tx: drafts.decide(tx, [account], number, decision))

    @router.get("/accounts/{account}/usage")
    async def list_usage(
        account: str,
        paging: Paging,
        day: date | None = None,
        chat: str | None = None,
        by: Literal["chat", "role"] = "chat",
    ) -> Page[ChatUsage]:
        """Tokens and cost by chat and role, today unless `day` is given.

        With `by=role` the chats are added up, as the chat `*`.
        """
        day = day or usage_store.day_of(context.settings, account, context.clock.now())
        found = await database.read(
            lambda tx: usage_store.on_day(tx, account, day, chat, by_chat=by == "chat")
        )
        end = paging.after + paging.limit
        return Page(items=found[paging.after : end], next=str(end) if end < len(found) else None)


def _opened(
    since: datetime | None, until: datetime | None, *, in_one_chat: bool
) -> list[ColumnElement[bool]]:
    def between(at: ColumnElement[datetime]) -> list[ColumnElement[bool]]:
        return [*([at >= since] if since else []), *([at < until] if until else [])]

    # Not the bare column, so that the index of the chat or of the list is the one that is walked.
    conditions = between(func.coalesce(_r.opened_at, _r.opened_at))
    if since and not in_one_chat:
        timed = runs.alias("timed").c
        first = select(func.min(timed.seq + 0)).where(*between(timed.opened_at))
        conditions.append(_r.seq >= first.scalar_subquery())
    return conditions


def _judgement(tx: Tx, account: str, run: str) -> JudgedRun:
    row = tx.row(select(runs).where(runs.c.id == run, runs.c.account == account))
    if row is None:
        raise NotFound(f"There is no run {run!r}.")
    heard = [] if row.snapshot else some(tx, (account, row.chat), row.messages[-MAX_LINES:])
    window = [as_line(line, MAX_EVENT_TEXT_CHARS) for line in readable(heard)]
    return JudgedRun(**{**row._mapping, "window": window, "model_calls": row.model_calls or ()})
