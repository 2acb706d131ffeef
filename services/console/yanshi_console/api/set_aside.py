"""One list of what the services have set aside, and the calls that retry or discard an item."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, Response
from pydantic import RootModel

from yanshi_console.gateway.upstreams import Upstreams
from yanshi_contracts.common.base import STATEFUL_SERVICES, Page, Service
from yanshi_contracts.common.set_aside import ID_PATTERN, Retried, SetAside
from yanshi_runtime.http.auth import API, header

ItemId = Annotated[str, Path(pattern=f"^{ID_PATTERN}$")]
_Items = RootModel[list[SetAside]]


def add_routes(router: APIRouter, upstreams: Upstreams) -> None:
    @router.get("/set-aside")
    async def list_set_aside(
        limit: Annotated[int, Query(ge=1, le=1000)] = 100,
        cursor: Annotated[str, Query(pattern=f"^({ID_PATTERN})?$")] = "",
    ) -> Page[SetAside]:
        """The events and jobs whose handler failed, service by service."""
        first = STATEFUL_SERVICES.index(_owner(cursor)) if cursor else 0
        items: list[SetAside] = []
        after = cursor
        for service in STATEFUL_SERVICES[first:]:
            address = f"/set-aside?limit={limit + 1}&after={after}"
            items += (await upstreams.read(service, address, _Items)).root
            if len(items) > limit:
                return Page(items=items[:limit], next=items[limit - 1].id)
            after = ""
        return Page(items=items)

    @router.post("/set-aside/{id}/retry", response_model=Retried)
    async def retry_set_aside(id: ItemId, request: Request) -> Response:
        """Tries it again. Nothing is sent twice, and no message is answered after its time."""
        return await ask_owner(id, f"/set-aside/{id}/retry", request)

    @router.delete("/set-aside/{id}", response_model=SetAside)
    async def discard_set_aside(id: ItemId, request: Request) -> Response:
        """Gives it up for good."""
        return await ask_owner(id, f"/set-aside/{id}", request)

    async def ask_owner(id: str, path: str, request: Request) -> Response:
        given = header(request.scope, b"authorization").strip()
        answer = await upstreams.call(_owner(id), request.method, API + path, authorization=given)
        kind = answer.headers.get("content-type")
        return Response(answer.content, answer.status_code, media_type=kind)


def _owner(id: str) -> Service:
    return Service(id.partition("-")[0])
