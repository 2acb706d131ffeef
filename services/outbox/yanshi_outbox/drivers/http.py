"""What HTTP itself proves about a send, whichever endpoint is behind it."""

from typing import Any

import httpx2

from yanshi_outbox.drivers.result import NotSent, Unknown
from yanshi_runtime.errors import BadInput
from yanshi_runtime.text import parse_json

_TOO_MANY_REQUESTS = 429
_REFUSALS = {400, 401, 403, 404, 405, 413, _TOO_MANY_REQUESTS}


async def post_once(
    client: httpx2.AsyncClient, url: str, body: dict[str, Any], headers: dict[str, str]
) -> dict[str, Any] | NotSent | Unknown:
    """The endpoint's JSON answer, or what can be said without one."""
    try:
        response = await client.post(url, json=body, headers=headers)
    except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout):
        return NotSent("the endpoint could not be reached", worth_waiting=True)
    except httpx2.HTTPError as error:
        return Unknown(f"the connection broke after the request began ({type(error).__name__})")
    status = response.status_code
    if status in _REFUSALS:
        return NotSent(f"HTTP {status}", worth_waiting=status == _TOO_MANY_REQUESTS)
    if not response.is_success:
        return Unknown(f"HTTP {status}")
    try:
        answer = parse_json(response.content)
    except BadInput:
        answer = None
    return answer if isinstance(answer, dict) else Unknown("the answer was not a JSON object")
