"""The pages' CSS, scripts and icon. They are the same for everyone, so they need no session."""

import hashlib
from functools import cache

from starlette.requests import Request
from starlette.responses import Response

from yanshi_console.site.words import PAGES

STATIC = "/static/"
_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


@cache
def _assets() -> dict[str, tuple[bytes, str]]:
    return {
        STATIC + file.relative_to(PAGES).as_posix(): (file.read_bytes(), _TYPES[file.suffix])
        for file in PAGES.glob("*/*")
        if file.suffix in _TYPES
    }


async def asset(request: Request) -> Response:
    if (found := _assets().get(request.scope["path"])) is None:
        return Response(status_code=404)
    content, kind = found
    headers = {"ETag": f'"{hashlib.sha256(content).hexdigest()[:16]}"', "Cache-Control": "no-cache"}
    if request.headers.get("if-none-match") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    return Response(content, headers=headers, media_type=kind)
