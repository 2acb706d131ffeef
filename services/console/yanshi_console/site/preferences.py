"""What the browser remembers for the console, in cookies."""

from datetime import timedelta
from typing import cast, get_args

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response

from yanshi_console.site.words import code_of, preferred
from yanshi_contracts.common.words import Language, texts_of

_CHOICES = {"lang": get_args(Language), "theme": ("auto", "light", "dark")}
_NOTICE = "yanshi_done"


def language(request: Request) -> Language:
    chosen = cast(Language | None, _chosen(request, "lang"))
    return chosen or preferred(request.headers.get("accept-language", ""))


def theme(request: Request) -> str:
    return _chosen(request, "theme") or "auto"


def _chosen(request: Request, name: str) -> str | None:
    given = (request.query_params.get(name), request.cookies.get(f"yanshi_{name}"))
    return next((each for each in given if each in _CHOICES[name]), None)


def notice(request: Request) -> str | None:
    """Returns the key of the notice that the last form left, which can take no arguments."""
    key = request.cookies.get(_NOTICE, "")
    code = code_of(key)
    return key if code and "{" not in texts_of("console")[code][0] else None


def leave_notice(request: Request, response: Response, key: str) -> None:
    set_cookie(request, response, _NOTICE, key, timedelta(seconds=30))


def remember(request: Request, headers: MutableHeaders) -> None:
    """Keeps a choice that the address made, and forgets a notice that has been shown."""
    cookies = Response()
    for name, choices in _CHOICES.items():
        if (chosen := request.query_params.get(name, "")) in choices:
            set_cookie(request, cookies, f"yanshi_{name}", chosen, timedelta(days=365))
    if _NOTICE in request.cookies and headers.get("content-type", "").startswith("text/html"):
        set_cookie(request, cookies, _NOTICE, "", timedelta(0))
    for cookie in cookies.headers.getlist("set-cookie"):
        headers.append("set-cookie", cookie)


def set_cookie(
    request: Request, response: Response, name: str, value: str, lasts: timedelta
) -> None:
    # Yanshi itself speaks plain HTTP, so it is a proxy or the browser that tells of TLS.
    told = (request.headers.get(each, "") for each in ("x-forwarded-proto", "origin"))
    is_secure = any(each.startswith("https") for each in told)
    response.set_cookie(name, value, int(lasts.total_seconds()), secure=is_secure, httponly=True)
