"""Makes each account's driver: the only code that calls an endpoint, or holds its credentials."""

import importlib

import httpx2

from yanshi_channels.driving.base import Driver, DriverParts
from yanshi_outbox.accounts.logins import StoredLogin
from yanshi_outbox.media.links import signed_link
from yanshi_outbox.sending.reply_token_store import ReplyTokenStore
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.settings.root import Settings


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
