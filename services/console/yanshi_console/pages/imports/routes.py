"""The routes of the import page."""

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.pages.imports.choices import answers, live_chats
from yanshi_console.site.dependencies import FormRequest, SignedInRequest
from yanshi_console.site.working import long_work, outcome
from yanshi_contracts.ingest.history import NO_LIVE_CHAT, ExportedName, NameLink
from yanshi_contracts.ingest.long_tasks import FilesImported
from yanshi_contracts.memory.studies import Study, StudyBudget

router = APIRouter()


@router.get("/import")
async def show(request: SignedInRequest) -> Response:
    return await request.render("imports/page.html", chats=live_chats(request))


@router.post("/import")
async def upload(request: SignedInRequest) -> Response:
    chat = request.query.get("chat_id", "").strip() or request.query.get("chat")

    async def tell(imported: FilesImported) -> Response:
        return await request.render(
            "imports/result.html", files=imported.files, unplaced=NO_LIVE_CHAT, **answers(request)
        )

    address, query = request.at("uploads", "import"), answers(request) | {"chat": chat}
    return await long_work(request, address, request.http, FilesImported, tell, query)


@router.get("/import/{account}/{chat}")
async def show_chat(request: SignedInRequest, account: str, chat: str) -> Response:
    return await request.render("imports/chat.html", chat=chat, names=request.names([chat]))


@router.post("/import/{account}/{chat}")
async def look_through(request: FormRequest, account: str, chat: str) -> Response:
    """Both parts count the whole chat, which is too slow for a page to wait for."""
    parts = request.render(
        "imports/chat_parts.html",
        chat=chat,
        unlinked=request.api.items(request.at("chats", chat, "names"), ExportedName),
        study=request.api.get(request.at("chats", chat, "study"), Study),
    )
    return await outcome(request, parts)


@router.post("/import/{account}/{chat}/names")
async def link(request: FormRequest, account: str, chat: str) -> Response:
    for name in map(str, request.form.getlist("link")):
        linked = NameLink(person=request.text(name))
        await request.api.call("PUT", request.at("chats", chat, "names", name), linked)
    return request.done()


@router.post("/import/{account}/{chat}/study")
async def study(request: FormRequest, account: str, chat: str) -> Response:
    budget = StudyBudget.model_validate({"tokens": request.text("tokens")})
    await request.api.call("PUT", request.at("chats", chat, "study"), budget)
    return request.done()


@router.post("/import/{account}/{chat}/undo")
async def undo(request: FormRequest, account: str, chat: str) -> Response:
    async def work() -> Response:
        await request.api.call("DELETE", request.at("chats", chat, "imports"))
        return request.done("imports.undone", to=request.url("/import"))

    return await outcome(request, work())
