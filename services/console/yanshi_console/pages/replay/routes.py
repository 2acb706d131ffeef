"""The routes of the replay page."""

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.forms.long_work import outcome
from yanshi_console.pages.personas import choosing
from yanshi_console.site.client import parsed
from yanshi_console.site.dependencies import FormRequest, SignedInRequest
from yanshi_contracts.judge.runs import RunInFull
from yanshi_contracts.judge.trials import ReplayAsk, Replayed, ReplaySide

router = APIRouter()


@router.get("/replay/{account}/{run}")
async def show(request: SignedInRequest, account: str, run: str) -> Response:
    found = await request.api.get(request.at("runs", run), RunInFull)
    return await request.render(
        "replay/page.html", run=found, old=ReplaySide.of(found), personas=choosing.offered(request)
    )


@router.post("/replay/{account}/{run}")
async def replay(request: FormRequest, account: str, run: str) -> Response:
    async def work() -> Response:
        name = request.text("persona")
        ask = ReplayAsk(
            persona=await choosing.chosen(request, name) if name else None,
            model=request.text("model") or None,
            judge_model=request.text("judge_model") or None,
        )
        answer = await request.api.call("POST", request.at("runs", run, "replay"), ask)
        return await request.render(
            "replay/result.html", ask=ask, replayed=parsed(answer, Replayed)
        )

    return await outcome(request, work())
