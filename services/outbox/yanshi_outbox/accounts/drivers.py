"""Makes each account's driver: the only code that calls an endpoint, or holds its credentials."""

import importlib

import httpx2

from yanshi_channels.driving.base import Driver, DriverParts
from yanshi_outbox.accounts.logins import StoredLogin
from yanshi_outbox.media.links import signed_link
from yanshi_outbox.sending.reply_token_store import ReplyTokenStore
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.http.client import MAX_ANSWER_BYTES, http_client
from yanshi_runtime.http.proxies import normalised_proxy, proxy_beyond_local_network
from yanshi_runtime.settings.accounts import Account
from yanshi_runtime.settings.root import Settings


def clients_for(settings: Settings) -> dict[str, httpx2.AsyncClient]:
    """Returns each account's HTTP client. All share one, but for those with their own proxy."""
    # Some endpoints give a download as base64, inside their answer.
    max_bytes = MAX_ANSWER_BYTES + 2 * settings.media.max_bytes
    shared = http_client(proxy_beyond_local_network, max_bytes=max_bytes)

    def client_for(account: Account) -> httpx2.AsyncClient:
        if not (account.proxy and account.channel.calls_through_proxy):
            return shared
        proxy = normalised_proxy(account.proxy.get_secret_value().strip())
        return http_client(lambda _: proxy, max_bytes=max_bytes)

    return {name: client_for(account) for name, account in settings.accounts.items()}


def driver_for(
    login: StoredLogin,
    settings: Settings,
    database: Database,
    clock: Clock,
    client: httpx2.AsyncClient,
) -> Driver:
    """Makes an account's driver. Only the drivers that the settings name are imported."""
    parts = DriverParts(
        settings=settings,
        client=client,
        has_replicas=database.has_replicas,
        reply_tokens=ReplyTokenStore(database, clock, login.name),
        link_to_media=lambda media: signed_link(settings, media, clock.now()),
    )
    module = importlib.import_module(f"yanshi_channels.{login.account.endpoint}.driver")
    driver: Driver = module.DRIVER(parts, login)
    return driver
