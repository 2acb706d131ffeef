"""The routes of the report page."""

from functools import partial
from typing import Any

from fastapi import APIRouter
from fastapi.responses import Response
from starlette.datastructures import ImmutableMultiDict

from yanshi_console.pages.imports.choices import answers, recent_chats
from yanshi_console.site.dependencies import FormRequest, SignedInRequest
from yanshi_console.site.page_request import PageRequest
from yanshi_console.site.parts import Down, part
from yanshi_console.site.working import allowing, long_work
from yanshi_contracts.ingest.long_tasks import ChatReport

router = APIRouter()


@router.get("/report")
async def show(request: SignedInRequest) -> Response:
    chats = await part(recent_chats(request))
    is_empty = not isinstance(chats, Down) and not chats
    source = request.query.get("of") or ("file" if is_empty else "archive")
    page = await request.render("report/page.html", chats=chats, of_file=source == "file")
    return allowing(page, "report")


@router.post("/report")
async def of_archive(request: FormRequest) -> Response:
    ask = _ask(request, request.form)
    return await long_work(request, request.at("report"), ask, ChatReport, partial(_tell, request))


@router.post("/report/upload")
async def of_files(request: SignedInRequest) -> Response:
    address, query = (
        request.at("uploads", "report"),
        _ask(request, request.query) | answers(request),
    )
    return await long_work(
        request, address, request.http, ChatReport, partial(_tell, request), query
    )


def _ask(request: PageRequest, fields: ImmutableMultiDict[str, Any]) -> dict[str, Any]:
    given = {name: str(fields.get(name, "")).strip() or None for name in ("chat", "since", "until")}
    return given | {"mask": "mask" in fields, "language": request.language}


async def _tell(request: PageRequest, report: ChatReport) -> Response:
    return await request.render("report/result.html", report=report, **answers(request))
