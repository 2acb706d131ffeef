"""The calls whose answers span services."""

import asyncio
from collections import Counter
from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, Query, Request
from pydantic import RootModel

from yanshi_console.api import replay, set_aside, setup
from yanshi_console.api.changes import CURSOR, merged_changes
from yanshi_console.api.openapi import merged
from yanshi_console.gateway.upstreams import Upstreams
from yanshi_contracts.common.accounts import ListedAccount
from yanshi_contracts.common.audit import Audit, BacklogReport, Change
from yanshi_contracts.common.base import STATEFUL_SERVICES, Page, Service
from yanshi_contracts.judge.runs import RunInFull
from yanshi_contracts.judge.turns import Draft, JudgedRun
from yanshi_contracts.outbox.sends import Send
from yanshi_runtime.http.auth import API
from yanshi_runtime.settings.accounts import SANDBOX
from yanshi_runtime.settings.root import Settings

_Counts = RootModel[dict[str, int]]
_ASKING_THE_OWNER = (Service.JUDGE, Service.MEMORY, Service.OUTBOX)


def routes(settings: Settings, upstreams: Upstreams) -> APIRouter:
    router = APIRouter()

    @router.get("/accounts")
    async def list_accounts() -> Page[ListedAccount]:
        """In the order of the settings file, with the sandbox last."""
        named = sorted(settings.accounts.items(), key=lambda pair: pair[0] == SANDBOX)
        return Page(items=[ListedAccount(name=name, **vars(each)) for name, each in named])

    async def backlog_reports() -> dict[Service, BacklogReport]:
        # In the order that work flows, so that none slips past between two reads.
        return {
            each: await upstreams.read(each, "/backlog", BacklogReport)
            for each in STATEFUL_SERVICES
        }

    @router.get("/audit")
    async def audit() -> Audit:
        """What is unsettled or overdue now. `yanshi audit` also checks every stored row."""
        found = await backlog_reports()
        if not any(report.backlog for report in found.values()):
            # A settled send flows back to ingest and on to memory, which were read before it.
            found = await backlog_reports()
        ingest = found[Service.INGEST]
        return Audit(
            archived=ingest.archived,
            backlog=sum(report.backlog for report in found.values()),
            backlogs={service: report.backlog for service, report in found.items()},
            violations=tuple(each for report in found.values() for each in report.violations),
            undecoded=ingest.undecoded,
            gaps=ingest.gaps,
        )

    @router.get("/waiting")
    async def count_waiting() -> dict[str, int]:
        """By account: open inbox items, promises due and recent alerts."""
        reads = (upstreams.read(each, "/waiting", _Counts) for each in _ASKING_THE_OWNER)
        total = sum((Counter(each.root) for each in await asyncio.gather(*reads)), Counter[str]())
        return {name: total[name] for name in settings.accounts if total[name]}

    @router.get("/changes")
    async def list_changes(
        limit: Annotated[int, Query(ge=1, le=1000)] = 100,
        cursor: Annotated[str, Query(pattern=CURSOR)] = "",
        order: Literal["oldest", "newest"] = "oldest",
    ) -> Page[Change]:
        """Every write through the API or the console, without its free text."""
        return await merged_changes(upstreams, order, limit, cursor)

    @router.get("/accounts/{account}/runs/{run}")
    async def get_run(account: str, run: str) -> RunInFull:
        """A run with its snapshot, model calls and sends."""
        base, run = f"/accounts/{quote(account, safe='')}", quote(run, safe="")
        judged, draft, sends = await asyncio.gather(
            upstreams.read(Service.JUDGE, f"{base}/runs/{run}/judgement", JudgedRun),
            upstreams.read(Service.RESPONDER, f"{base}/runs/{run}/draft", Draft),
            upstreams.read(Service.OUTBOX, f"{base}/sends?run={run}", Page[Send]),
        )
        calls = judged.model_calls + draft.model_calls
        return RunInFull.model_validate(
            vars(judged) | vars(draft) | {"model_calls": calls, "sends": sends.items}
        )

    set_aside.add_routes(router, upstreams)
    replay.add_routes(router, upstreams, get_run)
    setup.add_routes(router, settings, upstreams)

    @router.get("/openapi.json")
    async def openapi(request: Request) -> dict[str, Any]:
        """The whole API."""
        parts = [answer.json() for answer in await upstreams.from_each(f"{API}/openapi.json")]
        return merged(request.app.openapi(), dict(zip(STATEFUL_SERVICES, parts, strict=True)))

    return router
