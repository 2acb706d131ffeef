"""The routes of the import page."""

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.pages.imports.choices import answers, live_chats
from yanshi_console.site.dependencies import FormVisit, PageVisit
from yanshi_console.site.working import long_work, outcome
from yanshi_contracts.ingest.history import NO_LIVE_CHAT, ExportedName, NameLink, Study, StudyBudget
from yanshi_contracts.ingest.long_tasks import FilesImported

router = APIRouter()


@router.get("/import")
async def show(visit: PageVisit) -> Response:
    return await visit.render("imports/page.html", chats=live_chats(visit))


@router.post("/import")
async def upload(visit: PageVisit) -> Response:
    chat = visit.query.get("chat_id", "").strip() or visit.query.get("chat")

    async def tell(imported: FilesImported) -> Response:
        return await visit.render(
            "imports/result.html", files=imported.files, unplaced=NO_LIVE_CHAT, **answers(visit)
        )

    address, query = visit.at("uploads", "import"), answers(visit) | {"chat": chat}
    return await long_work(visit, address, visit.request, FilesImported, tell, query)


@router.get("/import/{account}/{chat}")
async def show_chat(visit: PageVisit, account: str, chat: str) -> Response:
    return await visit.render(
        "imports/chat.html", chat=chat, names=visit.api.names(account, [chat])
    )


@router.post("/import/{account}/{chat}")
async def look_through(visit: FormVisit, account: str, chat: str) -> Response:
    """Both parts count the whole chat, which is too slow for a page to wait for."""
    parts = visit.render(
        "imports/chat_parts.html",
        chat=chat,
        unlinked=visit.api.items(visit.at("chats", chat, "names"), ExportedName),
        study=visit.api.get(visit.at("chats", chat, "study"), Study),
    )
    return await outcome(visit, parts)


@router.post("/import/{account}/{chat}/names")
async def link(visit: FormVisit, account: str, chat: str) -> Response:
    for name in map(str, visit.form.getlist("link")):
        linked = NameLink(person=visit.text(name))
        await visit.api.call("PUT", visit.at("chats", chat, "names", name), linked)
    return visit.done()


@router.post("/import/{account}/{chat}/study")
async def study(visit: FormVisit, account: str, chat: str) -> Response:
    budget = StudyBudget.model_validate({"tokens": visit.text("tokens")})
    await visit.api.call("PUT", visit.at("chats", chat, "study"), budget)
    return visit.done()


@router.post("/import/{account}/{chat}/undo")
async def undo(visit: FormVisit, account: str, chat: str) -> Response:
    async def work() -> Response:
        await visit.api.call("DELETE", visit.at("chats", chat, "imports"))
        return visit.done("imports.undone", to=visit.url("/import"))

    return await outcome(visit, work())
