"""The routes of the report page."""

from functools import partial
from typing import Any

from fastapi import APIRouter
from fastapi.responses import Response
from starlette.datastructures import ImmutableMultiDict

from yanshi_console.forms.long_work import allowing
from yanshi_console.pages.imports.choices import answers, recent_chats
from yanshi_console.pages.work.lasting import Lasting
from yanshi_console.site.dependencies import FormRequest, SignedInRequest
from yanshi_console.site.page_request import PageRequest
from yanshi_console.site.parts import Down, part
from yanshi_contracts.ingest.long_tasks import ChatReport

router = APIRouter()
_WORK = "report"


@router.get("/report")
async def show(request: SignedInRequest, work: Lasting) -> Response:
    chats = await part(recent_chats(request))
    is_empty = not isinstance(chats, Down) and not chats
    source = request.query.get("of") or ("file" if is_empty else "archive")
    page = await request.render(
        "report/page.html", chats=chats, of_file=source == "file", has_work=work.has(request, _WORK)
    )
    return allowing(page, "report")


@router.post("/report")
async def of_archive(request: FormRequest, work: Lasting) -> Response:
    steps = request.api.steps(request.at("report"), _ask(request, request.form), ChatReport)
    return await work.start(request, _WORK, steps, partial(_tell, answers(request)))


@router.post("/report/upload")
async def of_files(request: SignedInRequest, work: Lasting) -> Response:
    query = _ask(request, request.query) | answers(request)
    steps = request.api.steps(request.at("uploads", "report"), request.http, ChatReport, query)
    return await work.start(request, _WORK, steps, partial(_tell, answers(request)))


def _ask(request: PageRequest, fields: ImmutableMultiDict[str, Any]) -> dict[str, Any]:
    given = {name: str(fields.get(name, "")).strip() or None for name in ("chat", "since", "until")}
    return given | {"mask": "mask" in fields, "language": request.language}


async def _tell(given: dict[str, Any], request: PageRequest, report: ChatReport) -> Response:
    return await request.render("report/result.html", report=report, **given)
