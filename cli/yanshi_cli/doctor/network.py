"""Names the route to each address in the settings, and notices a fake-IP resolver."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import urlsplit

from yanshi_cli.doctor.finding import Finding
from yanshi_runtime.http.fetching import is_fake_ip, resolve
from yanshi_runtime.http.proxies import Route, describe_route, proxy_beyond_local_network, proxy_for
from yanshi_runtime.media.store import s3_address, s3_proxy
from yanshi_runtime.settings.models import ROLES
from yanshi_runtime.settings.root import Settings

_RESOLVE_WITHIN_S = 3
_FAKE_IP = (
    "Names resolve to fake IPs, as under Clash's TUN mode. Each channel's own media hosts still "
    "download. Web pages and other hosts are refused, since a fake IP may hide a private host. To "
    "reach them, list them in the proxy's fake-ip-filter, or use redir-host mode."
)


async def check(settings: Settings) -> list[Finding]:
    """Returns a finding for each address. A model's route is named by the model's own check."""
    places = list(_places(settings))
    by_route: dict[str, list[str]] = {}
    for name, address, route in places:
        by_route.setdefault(describe_route(route(address)), []).append(name)
    findings = [
        Finding("ok", "network", f"Reached {route}: {', '.join(names)}.")
        for route, names in by_route.items()
    ]
    models = filter(None, map(settings.models.resolve, ROLES))
    addresses = [*(address for _, address, _ in places), *(each.base_url for each in models)]
    hosts = {urlsplit(address).hostname or "" for address in addresses if address}
    if any(await asyncio.gather(*map(_has_fake_ip, hosts))):
        findings.append(Finding("note", "network", _FAKE_IP))
    return findings


def _places(settings: Settings) -> Iterator[tuple[str, str, Route]]:
    for name, account in settings.accounts.items():
        if account.base_url:
            yield name, account.base_url, proxy_beyond_local_network
    for name, server in settings.tools.mcp.items():
        if server.url:
            yield f"the MCP server {name}", server.url, proxy_beyond_local_network
    if settings.media.s3_url:
        yield "S3", s3_address(settings.media)[0], s3_proxy
    if settings.qdrant_url:
        yield "Qdrant", settings.qdrant_url, proxy_for
    if settings.tools.search_url:
        yield "the web search", settings.tools.search_url, proxy_for


async def _has_fake_ip(host: str) -> bool:
    with suppress(OSError, UnicodeError):
        return any(map(is_fake_ip, await asyncio.wait_for(resolve(host), _RESOLVE_WITHIN_S)))
    return False
