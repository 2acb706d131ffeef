"""What a browser gets when a route fails: an error page, or its form back with what was typed."""

from collections.abc import AsyncIterator
from dataclasses import replace
from typing import cast
from urllib.parse import unquote

from fastapi import HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from yanshi_console.auth import guard
from yanshi_console.forms.second_taps import AlreadySent
from yanshi_console.site.dependencies import AnyRequest
from yanshi_console.site.page_request import PageRequest, Refusal
from yanshi_console.site.rendering import BUG
from yanshi_contracts.common.faults import faults_phrase
from yanshi_contracts.common.words import Phrase, phrase
from yanshi_runtime.errors import BadInput, Outage, WordedError
from yanshi_runtime.http.auth import problem_for
from yanshi_runtime.telemetry.logs import Log

_log = Log("yanshi.console")
_CONNECTION = ("type", "asgi", "http_version", "scheme", "server", "client", "headers")


async def explain_failures(request: AnyRequest) -> AsyncIterator[None]:
    """Turns whatever a route raises into one of the errors that `answer_failure` shows."""
    try:
        yield
    except (BadInput, Outage, HTTPException, AlreadySent):
        raise
    except (ValidationError, RequestValidationError) as error:
        raise BadInput(faults_phrase(error.errors())) from None
    except ClientDisconnect:
        raise HTTPException(400, phrase("console.pages.shared.error.form")) from None
    except Exception as error:
        _log.bug("console.page_failed", error)
        raise HTTPException(500, phrase(BUG)) from None


async def answer_failure(http: Request, error: Exception) -> Response:
    if isinstance(error, AlreadySent):
        return error.answer
    request: PageRequest = http.state.page_request
    if isinstance(error, HTTPException):
        if error.status_code == 303:
            return Response(status_code=303, headers=error.headers)
        status, cause = error.status_code, cast(Phrase, error.detail)
    else:
        assert isinstance(error, WordedError)
        status, cause = problem_for(error).status_code, error.phrase
    if not (http.method == "POST" and request.accounts and request.text("_page")):
        return await _error_page(request, status, cause)
    if status == 403:
        # Only the browser's own word shows that the form was ours, from an earlier sign-in.
        if http.headers.get("sec-fetch-site") != "same-origin":
            return await _error_page(request, status, cause)
        cause = phrase("console.pages.shared.error.earlier_session")
    here = guard.local_address(request.text("_page"))
    refusal = Refusal(guard.address_of(http), request.form, cause, status)
    return _PageOfForm(replace(request, here=here, refusal=refusal))


async def _error_page(request: PageRequest, status: int, cause: Phrase) -> Response:
    if request.named_account not in (None, *(each.name for each in request.accounts)):
        # The page's frame needs an account that exists.
        scope = {**request.http.scope, "query_string": b"", "path_params": {}}
        request = replace(request, http=Request(scope))
    return await request.render("shared/error.html", status=status, code=status, cause=cause)


class _PageOfForm(Response):
    """Answers with a GET of the page on which a refused form stood."""

    def __init__(self, refused: PageRequest) -> None:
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
