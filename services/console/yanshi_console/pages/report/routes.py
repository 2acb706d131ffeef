"""The routes of the report page."""

from functools import partial
from typing import Any

from fastapi import APIRouter
from fastapi.responses import Response
from starlette.datastructures import ImmutableMultiDict

from yanshi_console.pages.imports.choices import answers, recent_chats
from yanshi_console.site.dependencies import FormVisit, PageVisit
from yanshi_console.site.parts import Down, part
from yanshi_console.site.visit import Visit
from yanshi_console.site.working import allowing, long_work
from yanshi_contracts.ingest.long_tasks import ChatReport

router = APIRouter()


@router.get("/report")
async def show(visit: PageVisit) -> Response:
    chats = await part(recent_chats(visit))
    is_empty = not isinstance(chats, Down) and not chats
    source = visit.query.get("of") or ("file" if is_empty else "archive")
    page = await visit.render("report/page.html", chats=chats, of_file=source == "file")
    return allowing(page, "report")


@router.post("/report")
async def of_archive(visit: FormVisit) -> Response:
    ask = _ask(visit, visit.form)
    return await long_work(visit, visit.at("report"), ask, ChatReport, partial(_tell, visit))


@router.post("/report/upload")
async def of_files(visit: PageVisit) -> Response:
    address, query = visit.at("uploads", "report"), _ask(visit, visit.query) | answers(visit)
    return await long_work(visit, address, visit.request, ChatReport, partial(_tell, visit), query)


def _ask(visit: Visit, fields: ImmutableMultiDict[str, Any]) -> dict[str, Any]:
    given = {name: str(fields.get(name, "")).strip() or None for name in ("chat", "since", "until")}
    return given | {"mask": "mask" in fields, "language": visit.language}


async def _tell(visit: Visit, report: ChatReport) -> Response:
    return await visit.render("report/result.html", report=report, **answers(visit))
