"""The routes of the start page."""

from functools import cache
from typing import get_args

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.pages.personas import choosing
from yanshi_console.pages.start import logging_in, progress
from yanshi_console.site.client import parsed
from yanshi_console.site.dependencies import FormVisit, PageVisit
from yanshi_console.site.visit import Visit
from yanshi_console.site.working import outcome
from yanshi_contracts.ingest.browsing import BulkChange
from yanshi_contracts.judge.chats import ChatChange, Mode
from yanshi_contracts.judge.trials import ModelCheck, ModelsInUse, Reload, SettingsFile
from yanshi_runtime.channels import Endpoint, channel
from yanshi_runtime.errors import BadInput

router = APIRouter()


@cache
def _account_lines() -> dict[str, str]:
    return {name: lines for name in get_args(Endpoint) if (lines := channel(name).example)}


@router.get("/start")
async def show(visit: PageVisit) -> Response:
    goal = given if (given := visit.query.get("goal", "")) in progress.GOALS else "twin"
    found = await progress.read(visit)
    steps = progress.steps(goal, found)
    is_ready = all(step.is_done for step in steps if step.name not in ("import", "persona"))
    following = None if is_ready else next(step.name for step in steps if not step.is_done)
    return await visit.render(
        "start/page.html",
        goal=goal,
        goals=progress.GOALS,
        steps=steps,
        is_ready=is_ready,
        opened=visit.query.get("step", following),
        account_lines=_account_lines(),
        **found,
    )


@router.post("/start/model")
async def test_model(visit: FormVisit) -> Response:
    async def work() -> Response:
        if restarting := await _reloaded(visit, "model"):
            return restarting
        if not {"reply", "judge"} <= (await visit.api.get("/models", ModelsInUse)).roles.keys():
            raise BadInput(visit.t("start.no_model_yet"))
        check = parsed(await visit.api.call("POST", "/models/check"), ModelCheck)
        onward = visit.url(visit.here, step=None)
        switches = "\n".join(
            f"[models.{role}]\nextra_body = {each.better_switch}\n"
            for each in check.roles
            for role in each.roles
            if each.better_switch is not None
        )
        return await visit.render(
            "start/checked.html", check=check, switches=switches, onward=onward
        )

    return await outcome(visit, work())


@router.post("/start/account")
async def take_up_account(visit: FormVisit) -> Response:
    async def work() -> Response:
        if restarting := await _reloaded(visit, "wechat"):
            return restarting
        if all(channel(each.endpoint).is_sandbox for each in visit.accounts):
            raise BadInput(visit.t("start.no_account_yet"))
        return visit.done("start.up_to_date", to="/start?step=wechat")

    return await outcome(visit, work())


async def _reloaded(visit: Visit, step: str) -> Response | None:
    if (await visit.api.get("/settings", SettingsFile)).path is None:
        return None
    if not parsed(await visit.api.call("POST", "/settings/reload"), Reload).restarting:
        return None
    return await visit.render("start/restarting.html", then=visit.url(visit.here, step=step))


@router.post("/start/login")
async def log_in(visit: FormVisit) -> Response:
    return await outcome(visit, logging_in.begin(visit))


@router.post("/start/login/check")
async def check_login(visit: FormVisit) -> Response:
    return await outcome(visit, logging_in.check(visit))


@router.post("/start/callback")
async def register_callback(visit: FormVisit) -> Response:
    await visit.api.call("POST", visit.at("callback"))
    return visit.done("start.registered")


@router.post("/start/chats")
async def shadow_chats(visit: FormVisit) -> Response:
    if not (chats := list(map(str, visit.form.getlist("chat")))):
        raise BadInput(visit.t("start.tick_one"))
    await choosing.ensure_stored(visit, visit.text("persona"))
    change = ChatChange(mode=Mode.SHADOW, persona=visit.text("persona"))
    await visit.api.call("PUT", visit.at("settings"), BulkChange(chats=chats, change=change))
    return visit.done(None, to=visit.url("/start"))
