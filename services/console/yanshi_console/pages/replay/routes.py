"""The routes of the replay page."""

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.pages.personas import choosing
from yanshi_console.site.client import parsed
from yanshi_console.site.dependencies import FormVisit, PageVisit
from yanshi_console.site.working import outcome
from yanshi_contracts.judge.runs import RunInFull
from yanshi_contracts.judge.trials import ReplayAsk, Replayed, ReplaySide

router = APIRouter()


@router.get("/replay/{account}/{run}")
async def show(visit: PageVisit, account: str, run: str) -> Response:
    found = await visit.api.get(visit.at("runs", run), RunInFull)
    return await visit.render(
        "replay/page.html", run=found, old=ReplaySide.of(found), personas=choosing.offered(visit)
    )


@router.post("/replay/{account}/{run}")
async def replay(visit: FormVisit, account: str, run: str) -> Response:
    async def work() -> Response:
        name = visit.text("persona")
        ask = ReplayAsk(
            persona=await choosing.chosen(visit, name) if name else None,
            model=visit.text("model") or None,
            judge_model=visit.text("judge_model") or None,
        )
        answer = await visit.api.call("POST", visit.at("runs", run, "replay"), ask)
        return await visit.render("replay/result.html", ask=ask, replayed=parsed(answer, Replayed))

    return await outcome(visit, work())
