"""The routes of the audit page."""

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.pages.audit.changes import described
from yanshi_console.site.client import parsed, path
from yanshi_console.site.dependencies import FormRequest, SignedInRequest
from yanshi_console.site.parts import part, rows_of
from yanshi_contracts.common.audit import Audit, Change
from yanshi_contracts.common.set_aside import Retried, SetAside
from yanshi_runtime.errors import BadInput

router = APIRouter()


@router.get("/audit")
async def show(request: SignedInRequest) -> Response:
    query = {"order": "newest", "limit": 40, "cursor": request.query.get("cursor")}
    changes = await part(request.api.page("/changes", Change, **query))
    descriptions = [described(change) for change in rows_of(changes)]
    names = {
        each.name: await request.names(
            (id for d in descriptions if d.account == each.name for id in (d.who, *d.chats)),
            account=each.name,
        )
        for each in request.accounts
    }
    audit = request.api.get("/audit", Audit)
    # Where a service is down, the audit's own card says so.
    set_aside = rows_of(await part(request.api.items("/set-aside", SetAside)))
    return await request.render(
        "audit/page.html",
        audit=audit,
        set_aside=set_aside,
        changes=changes,
        descriptions=descriptions,
        names=names,
    )


@router.post("/set-aside/{id}/retry")
async def retry(request: FormRequest, id: str) -> Response:
    retried = parsed(await request.api.call("POST", path("set-aside", id, "retry")), Retried)
    if retried.outcome == "failed":
        raise BadInput("console.pages.audit.retried.failed")
    return request.done(f"audit.retried.{retried.outcome}")


@router.post("/set-aside/{id}/discard")
async def discard(request: FormRequest, id: str) -> Response:
    await request.api.call("DELETE", path("set-aside", id))
    return request.done("audit.discarded")
