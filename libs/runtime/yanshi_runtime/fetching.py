"""The one door for a request to an address that came from outside the settings."""

import asyncio
import ipaddress
import socket
from collections.abc import Collection

import httpx2

from yanshi_runtime.http_client import CONNECT_TIMEOUT_S, http_client

_MAX_REDIRECTS = 3


class NotFetched(Exception):
    """The message says why, and never holds the address."""


async def fetch(
    address: str, *, trusted: Collection[str], max_bytes: int, upload: bytes | None = None
) -> tuple[bytes, httpx2.Headers]:
    """GET, or POST an `upload`. Only public addresses and the `trusted` origins are reached.

    The caller sets the deadline.
    """
    origins = {_origin(httpx2.URL(each)) for each in trusted}
    try:
        url = httpx2.URL(address)
        for _ in range(_MAX_REDIRECTS + 1):
            # A client for each request: a kept connection was checked for another name.
            async with http_client() as client:
                response = await client.send(await _checked(url, origins, upload), stream=True)
                try:
                    if upload is not None or not response.has_redirect_location:
                        return await _body(response, max_bytes), response.headers
                    url = url.join(response.headers["location"])
                finally:
                    await response.aclose()
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError) as error:
        raise NotFetched(f"the request failed ({type(error).__name__})") from None
    raise NotFetched("it was redirected too often")


def _origin(url: httpx2.URL) -> tuple[str, int]:
    return url.host, url.port or (443 if url.scheme in ("https", "wss") else 80)


async def _checked(
    url: httpx2.URL, origins: set[tuple[str, int]], upload: bytes | None
) -> httpx2.Request:
    if url.scheme not in ("http", "https") or not url.host or url.userinfo:
        raise NotFetched("its address is not a plain web address")
    name = url.raw_host.decode()
    request = httpx2.Request(
        "GET" if upload is None else "POST",
        url,
        content=upload,
        headers={"Content-Type": "application/octet-stream"} if upload else None,
        extensions={"sni_hostname": name, "timeout": {"connect": CONNECT_TIMEOUT_S}},
    )
    if _origin(url) not in origins:
        found = await asyncio.get_running_loop().getaddrinfo(name, None, type=socket.SOCK_STREAM)
        addresses = [ipaddress.ip_address(each[4][0]) for each in found]
        if not all(map(_is_public, addresses)):
            raise NotFetched("its address is not a public one")
        # To the very address that was checked, whatever the name resolves to next.
        request.url = url.copy_with(host=str(min(addresses, key=lambda each: each.version)))
    return request


def _is_public(address: ipaddress.IPv4Address | ipaddress.IPv6Address) -> bool:
    plain = getattr(address, "ipv4_mapped", None) or address
    return plain.is_global and not plain.is_multicast and not plain.is_reserved


async def _body(response: httpx2.Response, max_bytes: int) -> bytes:
    if not response.is_success:
        raise NotFetched(f"HTTP {response.status_code}")
    size, chunks = 0, []
    # Raw, since no compression was offered, and what is unpacked has no bound.
    async for chunk in response.aiter_raw():
        size += len(chunk)
        if size > max_bytes:
            raise NotFetched("it is over the size limit")
        chunks.append(chunk)
    return b"".join(chunks)
