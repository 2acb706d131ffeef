"""The HTTP client for all outbound calls. It never retries, and never follows a redirect.

Every answer has a limit in time, and in size both as it comes and as it is unpacked.
"""

import asyncio
import ssl
from collections import defaultdict
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable
from functools import cache, partial
from http.cookiejar import CookieJar, DefaultCookiePolicy

import httpx2

from yanshi_runtime.http.proxies import Route, no_proxy

CONNECT_TIMEOUT_S = 5
MAX_ANSWER_BYTES = 8 * 2**20
_ANSWER_WITHIN_S = 300
_MAX_IDLE = 128
# A short keep-alive, so that a request rarely meets a connection that the server is just closing.
_LIMITS = httpx2.Limits(max_connections=None, keepalive_expiry=2)


class AnswerTooLarge(httpx2.TransportError):
    pass


def http_client(
    route: Route = no_proxy,
    *,
    max_bytes: int = MAX_ANSWER_BYTES,
    within_s: float = _ANSWER_WITHIN_S,
) -> httpx2.AsyncClient:
    """Returns a client that reaches each address through the proxy chosen for it.

    Callers bound their own concurrency, and most put a shorter deadline around a call.
    """
    return httpx2.AsyncClient(
        transport=_Limited(_PoolPerCall(route), max_bytes, within_s),
        timeout=httpx2.Timeout(None, connect=CONNECT_TIMEOUT_S),
        # Accounts share a client, so one's cookie would go out with another's call.
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=())),
        trust_env=False,
    )


class _Limited(httpx2.AsyncBaseTransport):
    def __init__(self, inner: httpx2.AsyncBaseTransport, max_bytes: int, within_s: float) -> None:
        self._inner = inner
        self._max_bytes = max_bytes
        self._within_s = within_s

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        deadline = asyncio.get_running_loop().time() + self._within_s
        try:
            async with asyncio.timeout_at(deadline):
                response = await self._inner.handle_async_request(request)
        except TimeoutError:
            raise httpx2.ReadTimeout("No answer came in time.") from None
        raw = response.stream
        assert isinstance(raw, httpx2.AsyncByteStream)
        response.stream = _Body(self._chunks(raw, deadline), raw.aclose)
        if "content-encoding" not in response.headers:
            return response
        if "," in response.headers["content-encoding"]:
            # Each layer multiplies the work that a few bytes can cause.
            await response.aclose()
            raise httpx2.DecodingError("The answer is compressed more than once.")
        headers = response.headers.copy()
        del headers["content-encoding"]
        headers.pop("content-length", None)
        unpacked = _Body(self._chunks(response.aiter_bytes(), deadline), response.aclose)
        return httpx2.Response(
            response.status_code, headers=headers, stream=unpacked, extensions=response.extensions
        )

    async def aclose(self) -> None:
        await self._inner.aclose()

    async def _chunks(self, body: AsyncIterable[bytes], deadline: float) -> AsyncIterator[bytes]:
        chunks, size = aiter(body), 0
        while True:
            try:
                async with asyncio.timeout_at(deadline):
                    chunk = await anext(chunks, None)
            except TimeoutError:
                raise httpx2.ReadTimeout("The answer did not end in time.") from None
            if chunk is None:
                return
            size += len(chunk)
            if size > self._max_bytes:
                raise AnswerTooLarge("The answer is over the size limit.")
            yield chunk


class _PoolPerCall(httpx2.AsyncBaseTransport):
    """Lends each call a pool of one connection.

    httpx2's own pool walks all its connections for each call. With 200 calls at once to a local
    server, a call took 0.35 ms of CPU this way, and 0.61 ms through one shared pool.
    """

    def __init__(self, route: Route) -> None:
        self._route = route
        self._idle: dict[str, list[httpx2.AsyncHTTPTransport]] = defaultdict(list)

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        origin = f"{request.url.scheme}://{request.url.netloc.decode()}"
        idle = self._idle[origin]
        pool = idle.pop() if idle else self._new_pool(origin)
        response = await pool.handle_async_request(request)
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        give_back = partial(self._give_back, response.stream, idle, pool)
        response.stream = _Body(response.stream, give_back)
        return response

    async def aclose(self) -> None:
        for idle in self._idle.values():
            while idle:
                await idle.pop().aclose()

    def _new_pool(self, origin: str) -> httpx2.AsyncHTTPTransport:
        tls = _tls(origin.partition(":")[0])
        if (proxy := self._route(origin)) is None:
            return Transport(tls, limits=_LIMITS)
        try:
            return _ThroughProxy(tls, limits=_LIMITS, proxy=proxy)
        except (ValueError, httpx2.InvalidURL):
            raise httpx2.ProxyError("The proxy's address is not HTTP or SOCKS5.") from None

    @staticmethod
    async def _give_back(
        body: httpx2.AsyncByteStream,
        idle: list[httpx2.AsyncHTTPTransport],
        pool: httpx2.AsyncHTTPTransport,
    ) -> None:
        await body.aclose()
        if len(idle) < _MAX_IDLE:
            idle.append(pool)
        else:
            await pool.aclose()


class Transport(httpx2.AsyncHTTPTransport):
    """Calls a connection that was reset as it opened a failure to connect."""

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        try:
            return await super().handle_async_request(request)
        except AttributeError as error:
            # On uvloop such a connection has no socket, which anyio does not expect.
            if error.name != "getpeername":
                raise
            raise httpx2.ConnectError("The connection was reset as it opened.") from None


class _ThroughProxy(Transport):
    """Turns the SOCKS library's own errors into the httpx2 errors that callers expect."""

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        from socksio import SOCKSError

        try:
            return await super().handle_async_request(request)
        except SOCKSError:
            raise httpx2.ProxyError("The proxy did not answer as SOCKS5 does.") from None


class _Body(httpx2.AsyncByteStream):
    def __init__(self, chunks: AsyncIterable[bytes], close: Callable[[], Awaitable[None]]) -> None:
        self._chunks = chunks
        self._close = close

    def __aiter__(self) -> AsyncIterator[bytes]:
        return aiter(self._chunks)

    async def aclose(self) -> None:
        await self._close()


@cache
def _tls(scheme: str) -> ssl.SSLContext:
    """Returns the TLS context. Plain HTTP gets no certificates, which take megabytes to load."""
    if scheme == "http":
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    return httpx2.create_ssl_context()
