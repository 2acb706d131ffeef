"""Who may see a page or send a form."""

from collections import deque
from collections.abc import Iterable
from datetime import datetime, timedelta
from urllib.parse import urlsplit

from starlette.requests import Request

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_ADDED_BY_PROXIES = ("forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-real-ip")

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "media-src 'self'; connect-src 'self'; frame-src 'self'; form-action 'self'; "
        "base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def is_known_host(host_header: str, others: Iterable[str]) -> bool:
    """Says whether a host is the console's. Another site's name may resolve to this machine."""
    try:
        name = urlsplit(f"//{host_header}").hostname
    except ValueError:
        return False
    return name in _LOOPBACK or any(name == each.lower() for each in others)


def is_from_this_machine(request: Request) -> bool:
    """Says whether the browser runs here. A proxy on this machine may stand for anyone."""
    peer = request.client.host if request.client else ""
    is_proxied = any(name in request.headers for name in _ADDED_BY_PROXIES)
    return (
        peer in _LOOPBACK and is_known_host(request.headers.get("host", ""), ()) and not is_proxied
    )


def is_from_another_site(request: Request) -> bool:
    return request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin")


def session_cookie(request: Request) -> str:
    """Returns the session cookie's name, with the port, as one machine may run two consoles."""
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"yanshi_session_{port}" if port.isascii() and port.isdigit() else "yanshi_session"


def local_address(given: str) -> str:
    """Returns the address if it is on this console, and otherwise the first page."""
    is_local = given.startswith("/") and not given.startswith(("//", "/\\"))
    return given if is_local and given.isprintable() else "/"


def address_of(request: Request) -> str:
    """Returns the path and the query as they were sent."""
    query = request.scope["query_string"]
    address: bytes = request.scope["raw_path"] + (b"?" + query if query else b"")
    return local_address(address.decode("latin-1"))


class Throttle:
    """Allows a few wrong tokens a minute, from anywhere: behind a proxy, all have one address."""

    _TRIES = 5
    _WITHIN = timedelta(minutes=1)

    def __init__(self) -> None:
        self._failures: deque[datetime] = deque(maxlen=self._TRIES)

    def fail(self, now: datetime) -> None:
        self._failures.append(now)

    def wait_s(self, now: datetime) -> int:
        if len(self._failures) < self._TRIES:
            return 0
        return max(0, int((self._failures[0] + self._WITHIN - now).total_seconds() + 1))
