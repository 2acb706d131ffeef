"""The chat report, of the archive or of files that are not kept."""

from functools import partial
from typing import Any

from starlette.datastructures import ImmutableMultiDict
from starlette.responses import Response

from yanshi_console.pages.imports import answers, recent_chats
from yanshi_console.site.parts import Down, part
from yanshi_console.site.routing import Pages
from yanshi_console.site.visit import Visit
from yanshi_console.site.working import allowing, long_work
from yanshi_contracts.work import ChatReport

pages = Pages()


@pages.get("/report")
async def show(visit: Visit) -> Response:
    chats = await part(recent_chats(visit))
    is_empty = not isinstance(chats, Down) and not chats
    source = visit.query.get("of") or ("file" if is_empty else "archive")
    page = await visit.render("report/page.html", chats=chats, of_file=source == "file")
    return allowing(page, "report")


@pages.post("/report")
async def of_archive(visit: Visit) -> Response:
    ask = _ask(visit, visit.form)
    return await long_work(visit, visit.at("report"), ask, ChatReport, partial(_tell, visit))


@pages.post("/report/upload", max_bytes=None)
async def of_files(visit: Visit) -> Response:
    address, query = visit.at("uploads", "report"), _ask(visit, visit.query) | answers(visit)
    return await long_work(visit, address, visit.request, ChatReport, partial(_tell, visit), query)


def _ask(visit: Visit, fields: ImmutableMultiDict[str, Any]) -> dict[str, Any]:
    given = {name: str(fields.get(name, "")).strip() or None for name in ("chat", "since", "until")}
    return given | {"mask": "mask" in fields, "language": visit.language}


async def _tell(visit: Visit, report: ChatReport) -> Response:
    return await visit.render("report/result.html", report=report, **answers(visit))
