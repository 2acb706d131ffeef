"""Passes each call on to the service that owns it."""

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from yanshi_console.upstreams import Upstreams
from yanshi_contracts.base import Service
from yanshi_runtime.door import header, read_body

_PASSED_BACK = ("allow", "content-type", "content-disposition", "x-content-type-options")


async def pass_on(
    upstreams: Upstreams, owner: Service | None, scope: Scope, receive: Receive, send: Send
) -> None:
    """With no `owner` given, the path decides."""
    owner = owner or await upstreams.owner_of(scope["method"], scope["path"])
    url = (scope["raw_path"] + b"?" + scope["query_string"]).decode("latin-1")
    body = await read_body(scope, receive)
    # The caller's own credentials, so that no path through here can borrow the console's.
    given = header(scope, b"authorization").strip()
    answer = await upstreams.call(owner, scope["method"], url, body, authorization=given)
    headers = {name: answer.headers[name] for name in _PASSED_BACK if name in answer.headers}
    await Response(answer.content, answer.status_code, headers)(scope, receive, send)
