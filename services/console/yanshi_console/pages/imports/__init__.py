"""Import: by upload or paste, and then the names in a group's text export."""

from typing import Any

from starlette.responses import Response

from yanshi_console.site.routing import Pages
from yanshi_console.site.visit import Visit
from yanshi_console.site.working import long_work, outcome
from yanshi_contracts.browsing import ListedChat
from yanshi_contracts.history import (
    NO_LIVE_CHAT,
    ExportedName,
    NameLink,
    Study,
    StudyBudget,
)
from yanshi_contracts.work import FilesImported

pages = Pages()

_CHATS_OFFERED = 200


async def recent_chats(visit: Visit, limit: int = _CHATS_OFFERED) -> list[ListedChat]:
    return await visit.api.items(visit.at("chats"), ListedChat, limit=limit)


async def live_chats(visit: Visit, limit: int = _CHATS_OFFERED) -> list[ListedChat]:
    return [c for c in await recent_chats(visit, limit) if not c.id.startswith(NO_LIVE_CHAT)]


def answers(visit: Visit) -> dict[str, Any]:
    """What the owner has said of the files so far."""
    return {"me": visit.query.getlist("me"), "date_order": visit.query.get("date_order")}


@pages.get("/import")
async def show(visit: Visit) -> Response:
    return await visit.render("imports/page.html", chats=live_chats(visit))


@pages.post("/import", max_bytes=None)
async def upload(visit: Visit) -> Response:
    chat = visit.query.get("chat_id", "").strip() or visit.query.get("chat")

    async def tell(imported: FilesImported) -> Response:
        return await visit.render(
            "imports/result.html", files=imported.files, unplaced=NO_LIVE_CHAT, **answers(visit)
        )

    address, query = visit.at("uploads", "import"), answers(visit) | {"chat": chat}
    return await long_work(visit, address, visit.request, FilesImported, tell, query)


@pages.get("/import/{account}/{chat}")
async def show_chat(visit: Visit, account: str, chat: str) -> Response:
    return await visit.render(
        "imports/chat.html", chat=chat, names=visit.api.names(account, [chat])
    )


@pages.post("/import/{account}/{chat}")
async def look_through(visit: Visit, account: str, chat: str) -> Response:
    """Both parts count the whole chat, which is too slow for a page to wait for."""
    parts = visit.render(
        "imports/chat_parts.html",
        chat=chat,
        unlinked=visit.api.items(visit.at("chats", chat, "names"), ExportedName),
        study=visit.api.get(visit.at("chats", chat, "study"), Study),
    )
    return await outcome(visit, parts)


@pages.post("/import/{account}/{chat}/names")
async def link(visit: Visit, account: str, chat: str) -> Response:
    for name in map(str, visit.form.getlist("link")):
        linked = NameLink(person=visit.text(name))
        await visit.api.call("PUT", visit.at("chats", chat, "names", name), linked)
    return visit.done()


@pages.post("/import/{account}/{chat}/study")
async def study(visit: Visit, account: str, chat: str) -> Response:
    budget = StudyBudget.model_validate({"tokens": visit.text("tokens")})
    await visit.api.call("PUT", visit.at("chats", chat, "study"), budget)
    return visit.done()


@pages.post("/import/{account}/{chat}/undo")
async def undo(visit: Visit, account: str, chat: str) -> Response:
    async def work() -> Response:
        await visit.api.call("DELETE", visit.at("chats", chat, "imports"))
        return visit.done("imports.undone", to=visit.url("/import"))

    return await outcome(visit, work())
