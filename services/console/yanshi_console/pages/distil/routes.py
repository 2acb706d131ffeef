"""The routes of the distil page."""

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.pages.imports.choices import recent_chats
from yanshi_console.pages.personas import choosing
from yanshi_console.pages.personas.fields import as_text, differences, from_form
from yanshi_console.site.client import parsed, path
from yanshi_console.site.dependencies import FormRequest, SignedInRequest
from yanshi_console.site.page_request import PageRequest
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
async def show(request: SignedInRequest) -> Response:
    return await request.render("distil/page.html", chats=recent_chats(request))


@router.post("/distil")
async def measure(request: FormRequest) -> Response:
    name, chat = request.text("name"), request.text("chat")

    async def tell(ground: Groundwork) -> Response:
        from yanshi_history.persona import drafting, interview

        if ground.draft is None:
            return await request.render(
                "distil/interview.html", name=name, moments=interview.MOMENTS
            )
        return await request.render(
            "distil/measured.html",
            name=name,
            ground=ground,
            enough=drafting.ENOUGH_LINES,
            models=await request.api.get("/models", ModelsInUse),
        )

    ask = {"name": name, "chats": [chat] if chat else []}
    return await long_work(request, request.at("distil", "groundwork"), ask, Groundwork, tell)


@router.post("/distil/character")
async def characterise(request: FormRequest) -> Response:
    """The form carries back the very lines that the owner was shown."""

    async def work() -> Response:
        draft = Character.model_validate_json(request.text("draft"))
        if not request.text("material"):
            return await _show_draft(request, Distilled(draft=draft))
        material = Material.model_validate_json(request.text("material"))
        ask = CharacterAsk(draft=draft, material=material)
        answer = await request.api.call("POST", request.at("distil", "character"), ask)
        return await _show_draft(request, parsed(answer, Distilled), was_sent=True)

    return await outcome(request, work())


@router.post("/distil/interview")
async def interview(request: FormRequest) -> Response:
    async def work() -> Response:
        given = {key: request.text(key) for key in ("called", "nature", "never")}
        answers = Interview(**given, replies=list(map(str, request.form.getlist("reply"))))
        answer = await request.api.call("POST", "/distil/interview", answers)
        return await _show_draft(request, parsed(answer, Distilled))

    return await outcome(request, work())


@router.post("/distil/accept")
async def accept(request: FormRequest) -> Response:
    async def work() -> Response:
        address = path("personas", request.text("name"))
        await request.api.call("PUT", address, from_form(request))
        is_first = request.text("is_first")
        return request.done("distil.accepted", to=request.url("/start" if is_first else address))

    return await outcome(request, work())


async def _show_draft(
    request: PageRequest, distilled: Distilled, *, was_sent: bool = False
) -> Response:
    from yanshi_history.persona.drafting import keeping

    name = request.text("name")
    earlier = await choosing.stored(request, name)
    draft = keeping(distilled.draft, earlier) if earlier else distilled.draft
    return await request.render(
        "distil/draft.html",
        name=name,
        distilled=distilled,
        was_sent=was_sent,
        fields=as_text(draft),
        earlier=earlier,
        differences=list(differences(earlier, draft)),
        is_first=not any(each.habits for each in await choosing.offered(request)),
    )
