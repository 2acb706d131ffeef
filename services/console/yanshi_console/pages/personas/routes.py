"""The routes of the personas page."""

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.pages.personas import choosing
from yanshi_console.pages.personas.fields import as_text, differences, from_form
from yanshi_console.site.client import path
from yanshi_console.site.dependencies import FormVisit, PageVisit
from yanshi_console.site.visit import Visit
from yanshi_console.site.working import allowing, long_work
from yanshi_contracts.judge.personas import Character, Persona, PersonaVersion, Rollback
from yanshi_contracts.memory.distilling import BlindOffers, BlindTested
from yanshi_runtime.errors import BadInput

router = APIRouter()


@router.get("/personas")
async def show_all(visit: PageVisit) -> Response:
    api, cursor = visit.api, visit.query.get("cursor")
    return await visit.render(
        "personas/list.html",
        stored=api.page("/personas", PersonaVersion, order="newest", limit=50, cursor=cursor),
        starters=api.items("/starters", Persona),
    )


@router.get("/new-persona")
async def show_new(visit: PageVisit) -> Response:
    name = visit.query.get("from", "")
    start = await choosing.starter(visit, name) if name else Character.model_construct(prompt="")
    return await visit.render("personas/new.html", name=name, fields=as_text(start))


@router.post("/new-persona")
async def create(visit: FormVisit) -> Response:
    name = visit.text("name")
    if not name or await choosing.stored(visit, name):
        raise BadInput(visit.t("personas.name_taken"))
    await visit.api.call("PUT", path("personas", name), from_form(visit))
    return visit.done(to=visit.url(path("personas", name)))


@router.get("/personas/{name}")
async def show(visit: PageVisit, name: str) -> Response:
    address = path("personas", name)
    latest = await visit.api.get(address, Persona)
    if version := visit.query.get("version"):
        return await _show_version(visit, latest, version)
    return await visit.render("personas/edit.html", persona=latest, fields=as_text(latest))


@router.post("/personas/{name}")
async def save(visit: FormVisit, name: str) -> Response:
    await visit.api.call("PUT", path("personas", name), from_form(visit))
    return visit.done()


async def _show_version(visit: Visit, latest: Persona, version: str) -> Response:
    address = path("personas", latest.name)
    shown = await visit.api.get(address, Persona, version=version)
    against = visit.query.get("against", str(shown.version - 1))
    other = None if against == "0" else await visit.api.get(address, Persona, version=against)
    cursor = visit.query.get("cursor")
    return await visit.render(
        "personas/version.html",
        persona=latest,
        shown=shown,
        against=against,
        differences=list(differences(other, shown)),
        versions=visit.api.page(
            f"{address}/versions", PersonaVersion, order="newest", limit=20, cursor=cursor
        ),
    )


@router.post("/personas/{name}/rollback")
async def roll_back(visit: FormVisit, name: str) -> Response:
    to = Rollback.model_validate({"version": visit.text("version")})
    await visit.api.call("POST", path("personas", name, "rollback"), to)
    return visit.done("personas.rolled_back", to=visit.url(path("personas", name)))


@router.get("/personas/{name}/test")
async def show_test(visit: PageVisit, name: str) -> Response:
    persona = await visit.api.get(path("personas", name), Persona)
    return allowing(await visit.render("personas/test.html", persona=persona), "blind")


@router.post("/personas/{name}/test")
async def test(visit: FormVisit, name: str) -> Response:
    """It calls the model only by a button that says what will be sent."""
    persona = await visit.api.get(path("personas", name), Persona)
    count, agreed = visit.text("count"), visit.text("agreed")
    ask = {"persona": persona, "count": count, "off_chats": agreed == "with_off"}

    async def offer(offered: BlindOffers) -> Response:
        return await visit.render("personas/offers.html", name=name, offered=offered, count=count)

    async def tell(tested: BlindTested) -> Response:
        return await visit.render("personas/tested.html", tested=tested)

    if agreed:
        return await long_work(visit, visit.at("blind-test"), ask, BlindTested, tell)
    return await long_work(visit, visit.at("blind-test", "offers"), ask, BlindOffers, offer)
