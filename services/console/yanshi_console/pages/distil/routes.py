"""The routes of the distil page."""

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.pages.imports.choices import recent_chats
from yanshi_console.pages.personas import choosing
from yanshi_console.pages.personas.fields import as_text, differences, from_form
from yanshi_console.site.client import parsed, path
from yanshi_console.site.dependencies import FormVisit, PageVisit
from yanshi_console.site.visit import Visit
from yanshi_console.site.working import long_work, outcome
from yanshi_contracts.judge.personas import Character
from yanshi_contracts.judge.trials import ModelsInUse
from yanshi_contracts.memory.distilling import (
    CharacterAsk,
    Distilled,
    Groundwork,
    Interview,
    Material,
)

router = APIRouter()


@router.get("/distil")
async def show(visit: PageVisit) -> Response:
    return await visit.render("distil/page.html", chats=recent_chats(visit))


@router.post("/distil")
async def measure(visit: FormVisit) -> Response:
    name, chat = visit.text("name"), visit.text("chat")

    async def tell(ground: Groundwork) -> Response:
        from yanshi_history.persona import drafting, interview

        if ground.draft is None:
            return await visit.render("distil/interview.html", name=name, moments=interview.MOMENTS)
        return await visit.render(
            "distil/measured.html",
            name=name,
            ground=ground,
            enough=drafting.ENOUGH_LINES,
            models=await visit.api.get("/models", ModelsInUse),
        )

    ask = {"name": name, "chats": [chat] if chat else []}
    return await long_work(visit, visit.at("distil", "groundwork"), ask, Groundwork, tell)


@router.post("/distil/character")
async def characterise(visit: FormVisit) -> Response:
    """The form carries back the very lines that the owner was shown."""

    async def work() -> Response:
        draft = Character.model_validate_json(visit.text("draft"))
        if not visit.text("material"):
            return await _show_draft(visit, Distilled(draft=draft))
        material = Material.model_validate_json(visit.text("material"))
        ask = CharacterAsk(draft=draft, material=material)
        answer = await visit.api.call("POST", visit.at("distil", "character"), ask)
        return await _show_draft(visit, parsed(answer, Distilled), was_sent=True)

    return await outcome(visit, work())


@router.post("/distil/interview")
async def interview(visit: FormVisit) -> Response:
    async def work() -> Response:
        given = {key: visit.text(key) for key in ("called", "nature", "never")}
        answers = Interview(**given, replies=list(map(str, visit.form.getlist("reply"))))
        answer = await visit.api.call("POST", "/distil/interview", answers)
        return await _show_draft(visit, parsed(answer, Distilled))

    return await outcome(visit, work())


@router.post("/distil/accept")
async def accept(visit: FormVisit) -> Response:
    async def work() -> Response:
        address = path("personas", visit.text("name"))
        await visit.api.call("PUT", address, from_form(visit))
        is_first = visit.text("is_first")
        return visit.done("distil.accepted", to=visit.url("/start" if is_first else address))

    return await outcome(visit, work())


async def _show_draft(visit: Visit, distilled: Distilled, *, was_sent: bool = False) -> Response:
    from yanshi_history.persona.drafting import keeping

    name = visit.text("name")
    earlier = await choosing.stored(visit, name)
    draft = keeping(distilled.draft, earlier) if earlier else distilled.draft
    return await visit.render(
        "distil/draft.html",
        name=name,
        distilled=distilled,
        was_sent=was_sent,
        fields=as_text(draft),
        earlier=earlier,
        differences=list(differences(earlier, draft)),
        is_first=not any(each.habits for each in await choosing.offered(visit)),
    )
