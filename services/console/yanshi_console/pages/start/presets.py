"""The forms that write a key to the settings file: under `yanshi up`, and from this machine."""

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.auth.guard import is_from_this_machine
from yanshi_console.forms.long_work import outcome
from yanshi_console.gateway.supervisor import PresetChoice, settings_file
from yanshi_console.site.dependencies import Access, FormRequest, SiteAccess
from yanshi_console.site.page_request import PageRequest
from yanshi_runtime.errors import BadInput
from yanshi_runtime.settings import providers
from yanshi_runtime.settings.editing.account_presets import account_presets

router = APIRouter()

_MAX_CHARS = 500


def may_write(request: PageRequest) -> bool:
    return settings_file() is not None and is_from_this_machine(request.http)


@router.post("/start/presets/model/{provider}")
async def save_model(request: FormRequest, access: SiteAccess, provider: str) -> Response:
    async def work() -> Response:
        needs_key = providers.presets().get(provider, {}).get("needs_key", True)
        given = _given(request, ["api_key", "model"] if needs_key else ["model"])
        choice = PresetChoice(kind="model", name=provider, given=given)
        then = request.url(request.here, step="model", test="yes")
        return await _write(request, access, choice, then)

    return await outcome(request, work())


@router.post("/start/presets/account/{endpoint}")
async def save_account(request: FormRequest, access: SiteAccess, endpoint: str) -> Response:
    async def work() -> Response:
        preset = account_presets().get(endpoint)
        given = _given(request, preset.blanks if preset else [])
        account = request.account if request.chosen.endpoint == endpoint else None
        choice = PresetChoice(kind="account", name=endpoint, given=given, account=account)
        then = request.url("/start", account=account, step="account", added=endpoint)
        return await _write(request, access, choice, then)

    return await outcome(request, work())


def _given(request: PageRequest, names: list[str]) -> dict[str, str]:
    for name in names:
        label = request.labels[name] = request.t(f"start.ask.{name}", otherwise=name)
        if not 0 < len(request.text(name)) <= _MAX_CHARS:
            raise BadInput("console.pages.start.fill_this", label=label, n=_MAX_CHARS)
    return {name: request.text(name) for name in names}


async def _write(request: PageRequest, access: Access, choice: PresetChoice, then: str) -> Response:
    if not may_write(request):
        raise BadInput("console.pages.start.only_here")
    if await access.write_preset(choice):
        return await request.render("start/restarting.html", then=then)
    return request.done(None, to=then)
