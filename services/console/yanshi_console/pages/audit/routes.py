"""The routes of the audit page."""

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.pages.audit.changes import deed_of
from yanshi_console.site.dependencies import PageVisit
from yanshi_console.site.parts import part, rows_of
from yanshi_contracts.audit import Audit
from yanshi_contracts.changes import Change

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
    return await visit.render(
        "audit/page.html", audit=audit, changes=changes, deeds=deeds, names=names
    )
