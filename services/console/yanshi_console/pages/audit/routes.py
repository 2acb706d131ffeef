"""The routes of the audit page."""

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.pages.audit.changes import deed_of
from yanshi_console.site.client import parsed, path
from yanshi_console.site.dependencies import FormVisit, PageVisit
from yanshi_console.site.parts import part, rows_of
from yanshi_contracts.common.audit import Audit
from yanshi_contracts.common.changes import Change
from yanshi_contracts.common.set_aside import Retried, SetAside
from yanshi_runtime.errors import BadInput

router = APIRouter()


@router.get("/audit")
async def show(visit: PageVisit) -> Response:
    query = {"order": "newest", "limit": 40, "cursor": visit.query.get("cursor")}
    changes = await part(visit.api.page("/changes", Change, **query))
    deeds = [deed_of(change) for change in rows_of(changes)]
    names = {
        each.name: await visit.api.names(
            each.name, (d.who for d in deeds if d.account == each.name)
        )
        for each in visit.accounts
    }
    audit = visit.api.get("/audit", Audit)
    # Where a service is down, the audit's own card says so.
    set_aside = rows_of(await part(visit.api.items("/set-aside", SetAside)))
    return await visit.render(
        "audit/page.html",
        audit=audit,
        set_aside=set_aside,
        changes=changes,
        deeds=deeds,
        names=names,
    )


@router.post("/set-aside/{id}/retry")
async def retry(visit: FormVisit, id: str) -> Response:
    retried = parsed(await visit.api.call("POST", path("set-aside", id, "retry")), Retried)
    if retried.outcome == "failed":
        raise BadInput(visit.t("audit.retried.failed"))
    return visit.done(f"audit.retried.{retried.outcome}")


@router.post("/set-aside/{id}/discard")
async def discard(visit: FormVisit, id: str) -> Response:
    await visit.api.call("DELETE", path("set-aside", id))
    return visit.done("audit.discarded")
