"""What every service's API shares. Only API modules import this, since it loads FastAPI."""

from typing import Annotated, Any, Literal, cast

from fastapi import APIRouter, Depends, FastAPI, Query, Request, Response, params
from fastapi.exceptions import RequestValidationError

from yanshi_contracts.common.base import Problem
from yanshi_contracts.common.faults import faults_phrase
from yanshi_runtime.database.paging import PageWanted
from yanshi_runtime.errors import BadInput, Outage, WordedError
from yanshi_runtime.http.auth import API, problem, problem_for
from yanshi_runtime.settings.root import Settings

NO_CHANGE = {"x-changes-nothing": True}
"""As `openapi_extra`, keeps a POST that only asks or talks out of the record of changes."""


def create_api(settings: Settings, routes: APIRouter, *checks: params.Depends) -> FastAPI:
    async def account_exists(request: Request) -> None:
        if "account" in request.path_params:
            settings.account(request.path_params["account"])

    app = FastAPI(title="Yanshi", version="1", openapi_url=None, redirect_slashes=False)
    errors: dict[int | str, dict[str, Any]] = {"default": {"model": Problem}}
    dependencies = [Depends(account_exists), *checks]
    app.include_router(routes, prefix=API, dependencies=dependencies, responses=errors)

    async def refuse(_: Request, error: Exception) -> Response:
        if isinstance(error, WordedError):
            return problem_for(error)
        return problem(422, faults_phrase(cast(RequestValidationError, error).errors()))

    for kind in (RequestValidationError, BadInput, Outage):
        app.add_exception_handler(kind, refuse)
    return app


async def _paging(
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    cursor: Annotated[str | None, Query(pattern=r"^[0-9]{0,18}$")] = None,
    order: Literal["oldest", "newest"] = "oldest",
) -> PageWanted:
    return PageWanted(limit, int(cursor or 0), order == "newest")


Paging = Annotated[PageWanted, Depends(_paging)]
