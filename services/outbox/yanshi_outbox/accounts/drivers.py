"""Makes each account's driver: the only code that calls an endpoint, or holds its credentials."""

import importlib

import httpx2

from yanshi_channels.driving.base import Driver, Host
from yanshi_outbox.accounts.sessions import Session
from yanshi_outbox.media.links import signed_link
from yanshi_outbox.sending.reply_token_store import ReplyTokenStore
from yanshi_runtime.service.context import ServiceContext


def driver_for(context: ServiceContext, session: Session, client: httpx2.AsyncClient) -> Driver:
    """Only the drivers that the settings name are imported."""
    host = Host(
        settings=context.settings,
        client=client,
        has_replicas=context.database.has_replicas,
        reply_tokens=ReplyTokenStore(context.database, context.clock, session.name),
        link_to_media=lambda media: signed_link(context.settings, media, context.clock.now()),
    )
    module = importlib.import_module(f"yanshi_channels.{session.account.endpoint}.driver")
    driver: Driver = module.DRIVER(host, session)
    return driver
