"""Chooses the proxy for an address, from the environment's variables or the system's settings."""

import ipaddress
import os
import urllib.request
from collections.abc import Callable
from urllib.parse import urlsplit

Route = Callable[[str], str | None]
"""Gives the proxy for an address, or None to connect directly."""

_LOOPBACK = "localhost,127.0.0.0/8,0.0.0.0,::1"
_LOCAL_SUFFIXES = (".local", ".lan", ".internal", ".svc", ".home.arpa")
# Clash exports `socks://`. With the `h` the proxy resolves names, which may fail or lie here.
_SPELLINGS = {"socks": "socks5h", "socks5": "socks5h"}


def no_proxy(_: str) -> None:
    return None


def proxy_for(address: str) -> str | None:
    """Returns the proxy for an address, or None for loopback and for what `no_proxy` lists."""
    url = urlsplit(address)
    host, proxies = (url.hostname or "").rstrip("."), urllib.request.getproxies()
    proxy = _chosen(proxies, "https" if url.scheme in ("https", "wss") else "http")
    if proxy is None or _is_listed(host, f"{_LOOPBACK},{proxies.get('no', '')}"):
        return None
    return None if urllib.request.proxy_bypass(url.netloc.rpartition("@")[2]) else proxy


def proxy_beyond_local_network(address: str) -> str | None:
    """Like `proxy_for`, but a bridge or a tool in the next container is reached directly."""
    host = (urlsplit(address).hostname or "").rstrip(".")
    try:
        is_local = not ipaddress.ip_address(host).is_global
    except ValueError:
        is_local = "." not in host or host.endswith(_LOCAL_SUFFIXES)
    return None if is_local else proxy_for(address)


def describe_route(proxy: str | None) -> str:
    """Returns the route in words, without the proxy's user and password."""
    if proxy is None:
        return "directly (no proxy)"
    scheme, _, rest = proxy.partition("://")
    kind = "the SOCKS proxy" if scheme.startswith("socks") else "the HTTP proxy"
    return f"through {kind} at {rest.rpartition('@')[2].rstrip('/')}"


def export_proxies() -> None:
    """Rewrites the variables by the rules above, for a library that reads them by itself."""
    proxies = urllib.request.getproxies()
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[name]
    for scheme in ("http", "https"):
        if proxy := _chosen(proxies, scheme):
            os.environ[f"{scheme}_proxy"] = proxy
    unproxied = proxies.get("no", "")
    os.environ["no_proxy"] = "*" if unproxied == "*" else f"{_LOOPBACK},{unproxied}"


def _chosen(proxies: dict[str, str], scheme: str) -> str | None:
    if not (given := (proxies.get(scheme) or proxies.get("all") or "").strip()):
        return None
    return normalised_proxy(given)


def normalised_proxy(given: str) -> str:
    """Returns a proxy's address with a scheme, by which a SOCKS proxy also resolves names."""
    kind, _, place = given.rpartition("://")
    kind = kind.lower() or "http"
    return f"{_SPELLINGS.get(kind, kind)}://{place}"


def _is_listed(host: str, entries: str) -> bool:
    """Reads what the standard library does not: address ranges, and `*.example.com`."""
    return any(_matches(host, entry.strip().lower()) for entry in entries.split(","))


def _matches(host: str, entry: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
        plain = getattr(address, "ipv4_mapped", None) or address
        return plain in ipaddress.ip_network(entry, strict=False)
    except ValueError:
        domain = entry.lstrip("*.")
        return entry == "*" or (bool(domain) and f".{host}".endswith(f".{domain}"))
