"""The routes of the start page."""

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.forms.long_work import outcome
from yanshi_console.pages.personas import choosing
from yanshi_console.pages.start import login, presets, progress
from yanshi_console.site.client import parsed
from yanshi_console.site.dependencies import FormRequest, SignedInRequest
from yanshi_console.site.page_request import PageRequest
from yanshi_console.site.words import keys_under
from yanshi_contracts.judge.chats import ChatChange, Mode
from yanshi_contracts.judge.listings import BulkChange
from yanshi_contracts.judge.trials import ModelCheck, ModelsInUse, Reload, SettingsFile
from yanshi_runtime.channels import channel
from yanshi_runtime.errors import BadInput
from yanshi_runtime.settings.editing.account_presets import account_presets

router = APIRouter()
router.include_router(presets.router)


@router.get("/start")
async def show(request: SignedInRequest) -> Response:
    if endpoint := request.query.get("added"):
        added = [each.name for each in request.accounts if each.endpoint == endpoint]
        account = request.named_account or (added[-1] if added else None)
        return request.done(
            "start.up_to_date", to=request.url(request.here, added=None, account=account)
        )
    goal = given if (given := request.query.get("goal", "")) in progress.GOALS else "twin"
    found = await progress.read(request)
    steps = progress.steps(goal, found)
    is_ready = all(step.is_done for step in steps if step.name not in progress.OPTIONAL)
    following = None if is_ready else next(step.name for step in steps if not step.is_done)
    return await request.render(
        "start/page.html",
        goal=goal,
        goals=progress.GOALS,
        steps=steps,
        is_ready=is_ready,
        opened=request.query.get("step", following),
        optional=progress.OPTIONAL,
        account_presets=account_presets(),
        provinces=keys_under("start.province"),
        may_write=presets.may_write(request),
        **found,
    )


@router.post("/start/model")
async def test_model(request: FormRequest) -> Response:
    async def work() -> Response:
        if restarting := await _reloaded(request, "model"):
            return restarting
        if not {"reply", "judge"} <= (await request.api.get("/models", ModelsInUse)).roles.keys():
            raise BadInput("console.pages.start.no_model_yet")
        check = parsed(await request.api.call("POST", "/models/check"), ModelCheck)
        onward = request.url(request.here, step=None, test=None)
        switches = "\n".join(
            f"[models.{role}]\nextra_body = {each.better_switch}\n"
            for each in check.roles
            for role in each.roles
            if each.better_switch is not None
        )
        return await request.render(
            "start/checked.html", check=check, switches=switches, onward=onward
        )

    return await outcome(request, work())


@router.post("/start/account")
async def take_up_account(request: FormRequest) -> Response:
    async def work() -> Response:
        if restarting := await _reloaded(request, "account"):
            return restarting
        if all(channel(each.endpoint).is_sandbox for each in request.accounts):
            raise BadInput("console.pages.start.no_account_yet")
        return request.done("start.up_to_date", to="/start?step=account")

    return await outcome(request, work())


async def _reloaded(request: PageRequest, step: str) -> Response | None:
    if (await request.api.get("/settings", SettingsFile)).path is None:
        return None
    if not parsed(await request.api.call("POST", "/settings/reload"), Reload).restarting:
        return None
    return await request.render("start/restarting.html", then=request.url(request.here, step=step))


@router.post("/start/login")
async def log_in(request: FormRequest) -> Response:
    return await outcome(request, login.begin(request))


@router.post("/start/login/check")
async def check_login(request: FormRequest) -> Response:
    return await outcome(request, login.check(request))


@router.post("/start/callback")
async def register_callback(request: FormRequest) -> Response:
    await request.api.call("POST", request.at("callback"))
    return request.done("start.registered")


@router.post("/start/chats")
async def shadow_chats(request: FormRequest) -> Response:
    if not (chats := list(map(str, request.form.getlist("chat")))):
        raise BadInput("console.pages.start.tick_one")
    await choosing.ensure_stored(request, request.text("persona"))
    change = ChatChange(mode=Mode.SHADOW, persona=request.text("persona"))
    await request.api.call("PUT", request.at("settings"), BulkChange(chats=chats, change=change))
    return request.done(None, to=request.url("/start"))
