"""The routes of the personas page."""

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.forms.edits import edited_fields
from yanshi_console.forms.long_work import allowing, long_work
from yanshi_console.pages.personas import choosing
from yanshi_console.pages.personas.fields import as_text, differences, from_form
from yanshi_console.pages.personas.trying import try_line
from yanshi_console.site.client import path
from yanshi_console.site.dependencies import FormRequest, SignedInRequest
from yanshi_console.site.page_request import PageRequest
from yanshi_contracts.judge.personas import Character, NewName, Persona, PersonaVersion, Rollback
from yanshi_contracts.judge.trials import TriedReply
from yanshi_contracts.memory.distilling import BlindOffers, BlindTested
from yanshi_runtime.errors import BadInput

router = APIRouter()


@router.get("/personas")
async def show_all(request: SignedInRequest) -> Response:
    api, cursor = request.api, request.query.get("cursor")
    return await request.render(
        "personas/list.html",
        stored=api.page("/personas", PersonaVersion, order="newest", limit=50, cursor=cursor),
        starters=api.items("/starters", Persona),
    )


@router.get("/new-persona")
async def show_new(request: SignedInRequest) -> Response:
    name = request.query.get("from", "")
    start = await choosing.starter(request, name) if name else Character.model_construct(prompt="")
    return await request.render("personas/new.html", name=name, fields=as_text(start))


@router.post("/new-persona")
async def create(request: FormRequest) -> Response:
    name = request.text("name")
    if not name or await choosing.stored(request, name):
        raise BadInput("console.pages.personas.name_taken")
    await request.api.call("PUT", path("personas", name), from_form(request))
    return request.done(to=request.url(path("personas", name)))


@router.get("/personas/{name}")
async def show(request: SignedInRequest, name: str) -> Response:
    latest = await request.api.get(path("personas", name), Persona)
    if version := request.query.get("version"):
        return await _show_version(request, latest, version)
    return await _show_editor(request, latest)


@router.post("/personas/{name}")
async def save(request: FormRequest, name: str) -> Response:
    """Saves the fields that were edited, or with `try`, only shows how they would answer."""
    address = path("personas", name)
    latest, typed = await request.api.get(address, Persona), from_form(request)
    if request.text("try"):
        tried = await try_line(request, latest.model_copy(update=dict(typed)))
        request.keep_form()
        return await _show_editor(request, latest, tried)
    edited = edited_fields(request.form, as_text(typed), as_text(latest))
    kept = latest.model_dump(mode="json", include=set(Character.model_fields))
    await request.api.call("PUT", address, kept | typed.model_dump(mode="json", include=edited))
    return request.done()


@router.post("/personas/{name}/versions/{version}/try")
async def try_version(request: FormRequest, name: str, version: str) -> Response:
    address = path("personas", name)
    tried = await try_line(request, await request.api.get(address, Persona, version=version))
    request.keep_form()
    return await _show_version(request, await request.api.get(address, Persona), version, tried)


@router.post("/personas/{name}/rename")
async def rename(request: FormRequest, name: str) -> Response:
    to = NewName(name=request.text("name"))
    await request.api.call("POST", path("personas", name, "rename"), to)
    return request.done(to=request.url(path("personas", to.name)))


@router.post("/personas/{name}/delete")
async def delete(request: FormRequest, name: str) -> Response:
    await _refuse_if_newer(request, name)
    await request.api.call("DELETE", path("personas", name))
    return request.done("done.deleted", to=request.url("/personas"))


async def _refuse_if_newer(request: PageRequest, name: str) -> None:
    """Refuses a form from a page that did not yet show the persona's latest version."""
    latest = await request.api.get(path("personas", name), Persona)
    if request.text("latest") != str(latest.version):
        raise BadInput("console.pages.personas.newer", n=latest.version)


async def _show_editor(
    request: PageRequest, persona: Persona, tried: TriedReply | None = None
) -> Response:
    fields = as_text(persona)
    return await request.render("personas/edit.html", persona=persona, fields=fields, tried=tried)


async def _show_version(
    request: PageRequest, latest: Persona, version: str, tried: TriedReply | None = None
) -> Response:
    address = path("personas", latest.name)
    shown = await request.api.get(address, Persona, version=version)
    against = request.query.get("against", str(shown.version - 1))
    other = None if against == "0" else await request.api.get(address, Persona, version=against)
    cursor = request.query.get("cursor")
    return await request.render(
        "personas/version.html",
        persona=latest,
        shown=shown,
        tried=tried,
        against=against,
        differences=list(differences(other, shown)),
        versions=request.api.page(
            f"{address}/versions", PersonaVersion, order="newest", limit=20, cursor=cursor
        ),
    )


@router.post("/personas/{name}/rollback")
async def roll_back(request: FormRequest, name: str) -> Response:
    await _refuse_if_newer(request, name)
    to = Rollback.model_validate({"version": request.text("version")})
    await request.api.call("POST", path("personas", name, "rollback"), to)
    return request.done("personas.rolled_back", to=request.url(path("personas", name)))


@router.get("/personas/{name}/test")
async def show_test(request: SignedInRequest, name: str) -> Response:
    persona = await request.api.get(path("personas", name), Persona)
    return allowing(await request.render("personas/test.html", persona=persona), "blind")


@router.post("/personas/{name}/test")
async def test(request: FormRequest, name: str) -> Response:
    """Runs the blind test, but only after a button that says what the model will be sent."""
    persona = await request.api.get(path("personas", name), Persona)
    count, agreed = request.text("count"), request.text("agreed")
    ask = {"persona": persona, "count": count, "off_chats": agreed == "with_off"}

    async def offer(offered: BlindOffers) -> Response:
        return await request.render("personas/offers.html", name=name, offered=offered, count=count)

    async def tell(tested: BlindTested) -> Response:
        return await request.render("personas/tested.html", tested=tested)

    if agreed:
        return await long_work(request, request.at("blind-test"), ask, BlindTested, tell)
    return await long_work(request, request.at("blind-test", "offers"), ask, BlindOffers, offer)
