"""What a browser gets when a route fails: an error page, or its form back with what was typed."""

from collections.abc import AsyncIterator
from dataclasses import replace
from urllib.parse import unquote

from fastapi import HTTPException, Request, Response
from pydantic import ValidationError
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from yanshi_console.auth import guard
from yanshi_console.site.causes import faults_in
from yanshi_console.site.dependencies import AnyVisit
from yanshi_console.site.visit import Refusal, Visit
from yanshi_runtime.errors import BadInput, Outage, WordedError
from yanshi_runtime.http.auth import problem_for
from yanshi_runtime.telemetry.logs import Log

_log = Log("yanshi.console")
_CONNECTION = ("type", "asgi", "http_version", "scheme", "server", "client", "headers")


async def explain_failures(visit: AnyVisit) -> AsyncIterator[None]:
    """Turns whatever a route raises into one of the errors that `answer_failure` shows."""
    try:
        yield
    except (BadInput, Outage, HTTPException):
        raise
    except ValidationError as error:
        raise BadInput(faults_in(error)) from None
    except ClientDisconnect:
        raise HTTPException(400, visit.t("error.form")) from None
    except Exception as error:
        _log.bug("console.page_failed", error)
        raise HTTPException(500, visit.t("error.bug")) from None


async def answer_failure(request: Request, error: Exception) -> Response:
    visit: Visit = request.state.visit
    if isinstance(error, HTTPException):
        if error.status_code == 303:
            return Response(status_code=303, headers=error.headers)
        return await _error_page(visit, error.status_code, error.detail)
    assert isinstance(error, WordedError)
    status = problem_for(error).status_code
    if request.method == "POST" and visit.accounts and visit.text("_page"):
        here = guard.local_address(visit.text("_page"))
        refusal = Refusal(guard.address_of(request), visit.form, str(error), status)
        return _PageOfForm(replace(visit, here=here, refusal=refusal))
    return await _error_page(visit, status, str(error))


async def _error_page(visit: Visit, status: int, cause: str) -> Response:
    if visit.named_account not in (None, *(each.name for each in visit.accounts)):
        # The page's frame needs an account that exists.
        scope = {**visit.request.scope, "query_string": b"", "path_params": {}}
        visit = replace(visit, request=Request(scope))
    return await visit.render("shared/error.html", status=status, code=status, cause=cause)


class _PageOfForm(Response):
    """Answers with a GET of the page on which a refused form stood."""

    def __init__(self, refused: Visit) -> None:
        super().__init__()
        self._refused = refused

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path, _, query = self._refused.here.partition("?")
        page = {key: scope[key] for key in _CONNECTION if key in scope} | {
            "method": "GET",
            "path": unquote(path),
            "raw_path": path.encode(),
            "query_string": query.encode(),
            "state": {"refused": self._refused},
        }
        await scope["app"](page, receive, send)
