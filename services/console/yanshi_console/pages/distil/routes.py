"""The routes of the distil page."""

from functools import partial

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.forms.long_work import outcome
from yanshi_console.pages.imports.choices import recent_chats
from yanshi_console.pages.personas import choosing
from yanshi_console.pages.personas.fields import as_text, differences, from_form
from yanshi_console.pages.work.lasting import Lasting, one_step
from yanshi_console.site.client import parsed, path
from yanshi_console.site.dependencies import FormRequest, SignedInRequest
from yanshi_console.site.page_request import PageRequest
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
_WORK = "distil"


@router.get("/distil")
async def show(request: SignedInRequest, lasting: Lasting) -> Response:
    return await request.render(
        "distil/page.html", chats=recent_chats(request), has_work=lasting.has(request, _WORK)
    )


@router.post("/distil")
async def measure(request: FormRequest, lasting: Lasting) -> Response:
    name, chat = request.text("name"), request.text("chat")

    async def tell(request: PageRequest, ground: Groundwork) -> Response:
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
    steps = request.api.steps(request.at("distil", "groundwork"), ask, Groundwork)
    return await lasting.start(request, _WORK, steps, tell)


@router.post("/distil/character")
async def characterise(request: FormRequest, lasting: Lasting) -> Response:
    """The form carries back the very lines that the owner was shown."""

    async def distil() -> Distilled:
        draft = Character.model_validate_json(request.text("draft"))
        if not request.text("material"):
            return Distilled(draft=draft)
        ask = CharacterAsk(
            draft=draft, material=Material.model_validate_json(request.text("material"))
        )
        return parsed(
            await request.api.call("POST", request.at("distil", "character"), ask), Distilled
        )

    show = partial(_show_draft, request.text("name"), was_sent=bool(request.text("material")))
    return await lasting.start(request, _WORK, one_step(distil), show)


@router.post("/distil/interview")
async def interview(request: FormRequest, lasting: Lasting) -> Response:
    async def distil() -> Distilled:
        given = {key: request.text(key) for key in ("called", "nature", "never")}
        answers = Interview(**given, replies=list(map(str, request.form.getlist("reply"))))
        return parsed(await request.api.call("POST", "/distil/interview", answers), Distilled)

    return await lasting.start(
        request, _WORK, one_step(distil), partial(_show_draft, request.text("name"))
    )


@router.post("/distil/accept")
async def accept(request: FormRequest, lasting: Lasting) -> Response:
    async def work() -> Response:
        address = path("personas", request.text("name"))
        await request.api.call("PUT", address, from_form(request))
        lasting.drop(request, _WORK)
        is_first = request.text("is_first")
        return request.done("distil.accepted", to=request.url("/start" if is_first else address))

    return await outcome(request, work())


async def _show_draft(
    name: str, request: PageRequest, distilled: Distilled, *, was_sent: bool = False
) -> Response:
    from yanshi_history.persona.drafting import keeping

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
