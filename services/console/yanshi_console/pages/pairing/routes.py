"""The routes of the pairing page, which is part of the first run."""

from pathlib import Path

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.gateway import supervisor
from yanshi_console.pages.start.presets import may_write
from yanshi_console.site.dependencies import FormRequest, SignedInRequest
from yanshi_console.site.page_request import PageRequest
from yanshi_contracts.ingest.pairing import Claimant, Pairing
from yanshi_contracts.outbox.endpoints import AccountStatus, LoginKind
from yanshi_runtime.errors import BadInput, NotFound, SetupError

router = APIRouter()


@router.get("/pairing")
async def show(request: SignedInRequest) -> Response:
    if request.channel.login is not LoginKind.PAIRING:
        raise NotFound("ingest.pairing.not_a_bot", account=request.account)
    return await request.render(
        "pairing/page.html",
        pairing=await _current(request),
        login=await request.api.get(request.at("status"), AccountStatus),
    )


@router.post("/pairing/start")
async def start(request: FormRequest) -> Response:
    await request.api.call("POST", request.at("pairing"))
    return request.done(None)


@router.post("/pairing/confirm")
async def confirm(request: FormRequest) -> Response:
    pairing = await _current(request)
    if not (pairing and pairing.claimant and pairing.claimant.id == request.text("person")):
        raise BadInput("console.pages.pairing.changed")
    file = supervisor.settings_file()
    if file is None or not may_write(request):
        raise BadInput("console.pages.pairing.use_terminal", account=request.account)
    _write_owner(Path(file), request.account, pairing.claimant)
    await request.api.call("POST", "/settings/reload")
    return await request.render("pairing/paired.html", owner=pairing.claimant)


async def _current(request: PageRequest) -> Pairing | None:
    try:
        return await request.api.get(request.at("pairing"), Pairing)
    except NotFound:
        return None


def _write_owner(file: Path, bot: str, owner: Claimant) -> None:
    from yanshi_runtime.settings.editing.owners import write_owner
    from yanshi_runtime.settings.loading import load_settings

    try:
        write_owner(file, load_settings(file), bot, owner)
    except SetupError as error:
        raise BadInput(error.phrase) from None
