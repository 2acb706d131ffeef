"""Makes every request to an address that came from outside the settings."""

import asyncio
import ipaddress
import socket
from collections.abc import Collection

import httpx2

from yanshi_runtime.errors import WordedError
from yanshi_runtime.http.client import CONNECT_TIMEOUT_S, AnswerTooLarge, http_client
from yanshi_runtime.http.proxies import no_proxy, proxy_beyond_local_network

_Address = ipaddress.IPv4Address | ipaddress.IPv6Address

_MAX_REDIRECTS = 3
# In TUN mode, Clash, mihomo and sing-box answer every name with an address from these.
_FAKE_IPS = tuple(map(ipaddress.ip_network, ("198.18.0.0/15", "fdfe:dcba:9876::/48", "fc00::/18")))


class NotFetched(WordedError):
    """A request was refused or failed. The message says why, and never holds the address."""


async def fetch(
    address: str,
    *,
    trusted: Collection[str],
    max_bytes: int,
    media_hosts: Collection[str] = (),
    upload: bytes | None = None,
) -> tuple[bytes, httpx2.Headers]:
    """GET, or POST an `upload`. Only public addresses and the `trusted` origins are reached.

    `media_hosts` are a channel's own domains, which are known to be public even where a proxy
    hides their addresses. The caller sets the deadline.
    """
    origins = {_origin(httpx2.URL(each)) for each in trusted}
    try:
        url = httpx2.URL(address)
        for _ in range(_MAX_REDIRECTS + 1):
            request = _request(url, upload)
            is_media_host = any(f".{url.host}".endswith(f".{each}") for each in media_hosts)
            is_proxied = is_media_host and proxy_beyond_local_network(str(url)) is not None
            by_name = is_proxied or _origin(url) in origins
            if not by_name:
                # To the very address that was checked, whatever the name resolves to next.
                checked = await _public_address(url, may_be_fake=is_media_host)
                request.url = url.copy_with(host=str(checked))
            route = proxy_beyond_local_network if by_name else no_proxy
            # A client for each request: a kept connection was checked for another name.
            async with http_client(route, max_bytes=max_bytes) as client:
                response = await client.send(request, stream=True)
                try:
                    if response.is_success:
                        return await response.aread(), response.headers
                    if upload is not None or not response.has_redirect_location:
                        raise NotFetched("runtime.http.fetch_refused", status=response.status_code)
                    url = url.join(response.headers["location"])
                finally:
                    await response.aclose()
    except AnswerTooLarge:
        raise NotFetched("runtime.http.fetch_too_large") from None
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError) as error:
        raise NotFetched("runtime.http.fetch_failed", kind=type(error).__name__) from None
    raise NotFetched("runtime.http.fetch_redirected")


async def resolve(name: str) -> list[_Address]:
    found = await asyncio.get_running_loop().getaddrinfo(name, None, type=socket.SOCK_STREAM)
    return [ipaddress.ip_address(each[4][0]) for each in found]


def is_fake_ip(address: _Address) -> bool:
    return any(address in network for network in _FAKE_IPS)


def _origin(url: httpx2.URL) -> tuple[str, int]:
    return url.host, url.port or (443 if url.scheme in ("https", "wss") else 80)


def _request(url: httpx2.URL, upload: bytes | None) -> httpx2.Request:
    if url.scheme not in ("http", "https") or not url.host or url.userinfo:
        raise NotFetched("runtime.http.fetch_odd_address")
    name = url.raw_host.decode()
    return httpx2.Request(
        "GET" if upload is None else "POST",
        url,
        content=upload,
        headers={"Content-Type": "application/octet-stream"} if upload else None,
        extensions={"sni_hostname": name, "timeout": {"connect": CONNECT_TIMEOUT_S}},
    )


async def _public_address(url: httpx2.URL, *, may_be_fake: bool) -> _Address:
    addresses = await resolve(url.raw_host.decode())
    if not may_be_fake and any(map(is_fake_ip, addresses)):
        raise NotFetched("runtime.http.fetch_fake_ip")
    if not all(_is_public(each) or is_fake_ip(each) for each in addresses):
        raise NotFetched("runtime.http.fetch_private_address")
    return min(addresses, key=lambda each: each.version)


def _is_public(address: _Address) -> bool:
    plain = getattr(address, "ipv4_mapped", None) or address
    return plain.is_global and not plain.is_multicast and not plain.is_reserved
