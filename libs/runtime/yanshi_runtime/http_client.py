"""The HTTP client for all outbound calls. It never retries, and never follows a redirect."""

import ssl
import urllib.request
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import cache, partial
from http.cookiejar import CookieJar, DefaultCookiePolicy

import httpx2

CONNECT_TIMEOUT_S = 5
_MAX_IDLE = 128
# A short keep-alive, so that a request rarely meets a connection that the server is just closing.
_LIMITS = httpx2.Limits(max_connections=None, keepalive_expiry=2)


def http_client(*, use_proxy: bool = False) -> httpx2.AsyncClient:
    """Callers bound their own concurrency, and put one deadline around a whole call."""
    timeout = httpx2.Timeout(None, connect=CONNECT_TIMEOUT_S)
    # Accounts share a client, so one's cookie would go out with another's call.
    no_cookies = CookieJar(DefaultCookiePolicy(allowed_domains=()))
    client = partial(httpx2.AsyncClient, timeout=timeout, cookies=no_cookies)
    if use_proxy and urllib.request.getproxies().keys() - {"no"}:
        return client(limits=_LIMITS)
    return client(transport=_PoolPerCall(), trust_env=False)


class _PoolPerCall(httpx2.AsyncBaseTransport):
    """httpx2's pool walks all its connections four times a call, which hundreds of chats feel."""

    def __init__(self) -> None:
        self._idle: dict[tuple[str, bytes], list[httpx2.AsyncHTTPTransport]] = defaultdict(list)

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        idle = self._idle[request.url.scheme, request.url.netloc]
        pool = (
            idle.pop()
            if idle
            else httpx2.AsyncHTTPTransport(_tls(request.url.scheme), limits=_LIMITS)
        )
        response = await pool.handle_async_request(request)
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        response.stream = _Body(response.stream, partial(self._give_back, idle, pool))
        return response

    async def aclose(self) -> None:
        for idle in self._idle.values():
            while idle:
                await idle.pop().aclose()

    @staticmethod
    async def _give_back(
        idle: list[httpx2.AsyncHTTPTransport], pool: httpx2.AsyncHTTPTransport
    ) -> None:
        if len(idle) < _MAX_IDLE:
            idle.append(pool)
        else:
            await pool.aclose()


class _Body(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream, done: Callable[[], Awaitable[None]]) -> None:
        self._stream = stream
        self._done = done

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self._stream.__aiter__()

    async def aclose(self) -> None:
        await self._stream.aclose()
        await self._done()


@cache
def _tls(scheme: str) -> ssl.SSLContext:
    """Plain HTTP needs no certificates, which take megabytes to load."""
    if scheme == "http":
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    return httpx2.create_ssl_context()
