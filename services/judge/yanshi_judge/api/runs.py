"""Runs, and what they cost."""

from datetime import date, datetime, time, timedelta
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from fastapi import APIRouter, Query

from yanshi_contracts.common.base import Page, SaidAt
from yanshi_contracts.common.model_calls import ChatUsage
from yanshi_contracts.judge.listings import VerdictCount
from yanshi_contracts.judge.turns import Coverage, JudgedRun, Run, Verdict
from yanshi_judge.chats import usage_store
from yanshi_judge.messages import store as line_store
from yanshi_judge.runs import listing_store
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import BadInput, NotFound
from yanshi_runtime.http.routing import Paging
from yanshi_runtime.settings.root import Settings


def add_routes(router: APIRouter, database: Database, settings: Settings, clock: Clock) -> None:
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
        The guard `none` picks the runs that no guard decided.
        """
        wanted = listing_store.RunFilter(
            account, chat, message, id, with_snapshot, verdict, guard, outcome, since, until, last
        )

        def read(tx: Tx) -> Page[Run]:
            if message and not chat:
                tx.expect_slow()
            found = paging.page(tx, listing_store.matching(wanted), lambda seq: seq)
            return Page(items=listing_store.listed(tx, found.items), next=found.next)

        return await database.read(read)

    @router.get("/accounts/{account}/verdicts")
    async def count_verdicts(account: str, day: date | None = None) -> Page[VerdictCount]:
        """How many windows had each verdict and guard, today unless `day` is given."""
        zone = ZoneInfo(settings.account(account).timezone)
        day = day or usage_store.day_of(settings, account, clock.now())
        if not 1970 <= day.year < 3000:
            raise BadInput("judge.runs.day_out_of_range")
        start = datetime.combine(day, time(), zone)
        end = start + timedelta(days=1)
        owner_chats = [chat for home, chat in settings.owner_chats() if home == account]
        counts = await database.read(
            lambda tx: listing_store.count_verdicts(tx, account, start, end, owner_chats)
        )
        return Page(items=counts)

    @router.get("/accounts/{account}/runs/{run}/judgement")
    async def get_judgement(account: str, run: str) -> JudgedRun:
        """The judge's part of a run."""
        judged = await database.read(lambda tx: listing_store.judged(tx, account, run))
        if judged is None:
            raise NotFound("judge.runs.no_run", run=repr(run))
        return judged

    @router.get("/accounts/{account}/coverage")
    async def list_coverage(account: str, paging: Paging) -> Page[Coverage]:
        """The live messages that the judge has heard, for an audit."""
        query = line_store.coverage(account)
        return await database.read(lambda tx: paging.page(tx, query, Coverage))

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
        day = day or usage_store.day_of(settings, account, clock.now())
        found = await database.read(
            lambda tx: usage_store.on_day(tx, account, day, chat, by_chat=by == "chat")
        )
        end = paging.after + paging.limit
        return Page(items=found[paging.after : end], next=str(end) if end < len(found) else None)
