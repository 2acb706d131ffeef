"""The routes of the import page, and of one chat's imported history."""

from functools import partial

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.forms.long_work import long_work, outcome
from yanshi_console.pages.imports.choices import chat_options, member_options, recent_chats
from yanshi_console.pages.work.lasting import Lasting
from yanshi_console.site.client import path
from yanshi_console.site.dependencies import FormRequest, SignedInRequest
from yanshi_console.site.page_request import PageRequest
from yanshi_console.site.parts import part, rows_of
from yanshi_contracts.ingest.browsing import ListedChat
from yanshi_contracts.ingest.history import NO_LIVE_CHAT, ExportedName, ListedLink, NameLink
from yanshi_contracts.ingest.imports import ImportMove, ListedImport
from yanshi_contracts.ingest.long_tasks import FilesImported, FilesPreviewed
from yanshi_contracts.memory.studies import Study, StudyBudget
from yanshi_runtime.errors import BadInput

router = APIRouter()
_WORK = "import"
_LISTED = 20
_MOST = 1000
_CHAT = "/import/{account}/{chat}"


@router.get("/import")
async def show(request: SignedInRequest, work: Lasting) -> Response:
    query = {"order": "newest", "limit": _LISTED, "cursor": request.query.get("cursor")}
    imports = await part(request.api.page(request.at("imports"), ListedImport, **query))
    return await request.render(
        "imports/page.html",
        imports=imports,
        names=request.names(each.chat for each in rows_of(imports)),
        unplaced=NO_LIVE_CHAT,
        has_work=work.has(request, _WORK),
    )


@router.post("/import/preview")
async def preview(request: SignedInRequest) -> Response:
    async def tell(found: FilesPreviewed) -> Response:
        previews = [each for file in found.files for each in file.previews]
        groups = {
            each.id for each in previews if any(p.can_be_linked or p.member for p in each.people)
        }
        return await request.render(
            "imports/preview.html",
            files=found.files,
            chats=partial(chat_options, request, await recent_chats(request, _MOST)),
            members={chat: await member_options(request, chat) for chat in groups},
        )

    address = request.at("uploads", "preview")
    return await long_work(request, address, request.http, FilesPreviewed, tell, {"by_name": True})


@router.post("/import")
async def upload(request: SignedInRequest, work: Lasting) -> Response:
    """The body carries the files, and what their preview showed."""

    async def tell(request: PageRequest, imported: FilesImported) -> Response:
        return await request.render(
            "imports/result.html", files=imported.files, unplaced=NO_LIVE_CHAT
        )

    steps = request.api.steps(request.at("uploads", "import"), request.http, FilesImported)
    return await work.start(request, _WORK, steps, tell, writes=True)


@router.get(_CHAT)
async def show_chat(request: SignedInRequest, account: str, chat: str) -> Response:
    return await request.render("imports/chat.html", chat=chat, names=request.names([chat]))


@router.post(_CHAT)
async def look_through(request: FormRequest, account: str, chat: str) -> Response:
    """The parts count the whole chat, which is too slow for a page to wait for."""

    async def parts() -> Response:
        api = request.api
        itself = await api.items(request.at("chats"), ListedChat, id=chat)
        in_group = any(each.in_group for each in itself)
        chats = chat_options(request, await recent_chats(request, _MOST), in_group=in_group)
        imports = await api.items(request.at("imports"), ListedImport, chat=chat, limit=_MOST)
        return await request.render(
            "imports/chat_parts.html",
            chat=chat,
            is_live=not chat.startswith(NO_LIVE_CHAT),
            imports=[each for each in imports if each.chat == chat],
            other_chats=[pair for pair in chats.items() if pair[0] != chat],
            people=await member_options(request, chat) if in_group else chats,
            unlinked=api.items(request.at("chats", chat, "names"), ExportedName),
            links=api.items(request.at("chats", chat, "links"), ListedLink),
            study=api.get(request.at("chats", chat, "study"), Study),
        )

    return await outcome(request, parts())


@router.post(f"{_CHAT}/link")
async def link(request: FormRequest, account: str, chat: str) -> Response:
    async def work() -> Response:
        name, person = request.text("name"), _chosen(request, "person")
        await request.api.call(
            "PUT", request.at("chats", chat, "names", name), NameLink(person=person)
        )
        # A private talk has moved to that person's chat.
        return _done(request, "imports.linked", person if name == chat else chat)

    return await outcome(request, work())


@router.post(f"{_CHAT}/unlink")
async def unlink(request: FormRequest, account: str, chat: str) -> Response:
    async def work() -> Response:
        await request.api.call("DELETE", request.at("chats", chat, "names", request.text("name")))
        return _done(request, "imports.unlinked", chat)

    return await outcome(request, work())


@router.post(f"{_CHAT}/move")
async def move(request: FormRequest, account: str, chat: str) -> Response:
    async def work() -> Response:
        to = ImportMove(chat=_chosen(request, "chat"))
        await request.api.call("PUT", request.at("imports", request.text("import")), to)
        return _done(request, "imports.moved", to.chat)

    return await outcome(request, work())


@router.post(f"{_CHAT}/undo")
async def undo(request: FormRequest, account: str, chat: str) -> Response:
    async def work() -> Response:
        await request.api.call("DELETE", request.at("imports", request.text("import")))
        return request.done("imports.undone", to=request.url("/import"))

    return await outcome(request, work())


@router.post(f"{_CHAT}/study")
async def study(request: FormRequest, account: str, chat: str) -> Response:
    async def work() -> Response:
        budget = StudyBudget.model_validate({"tokens": request.text("tokens")})
        await request.api.call("PUT", request.at("chats", chat, "study"), budget)
        return request.done()

    return await outcome(request, work())


def _chosen(request: PageRequest, field: str) -> str:
    if not request.text(field):
        raise BadInput("console.pages.imports.choose_one")
    return request.text(field)


def _done(request: PageRequest, notice: str, chat: str) -> Response:
    return request.done(notice, to=path("import", request.account, chat))
