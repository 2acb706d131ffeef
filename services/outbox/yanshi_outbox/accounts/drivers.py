"""Makes each account's driver: the only code that calls an endpoint, or holds its credentials."""

import importlib

import httpx2

from yanshi_channels.driving.base import Driver, Host
from yanshi_outbox.accounts.sessions import Session
from yanshi_outbox.media.links import signed_link
from yanshi_outbox.sending.reply_token_store import ReplyTokenStore
from yanshi_runtime.service.context import Node


def driver_for(node: Node, session: Session, client: httpx2.AsyncClient) -> Driver:
    """Only the drivers that the settings name are imported."""
    host = Host(
        settings=node.settings,
        client=client,
        has_replicas=node.database.has_replicas,
        reply_tokens=ReplyTokenStore(node.database, node.clock, session.name),
        link_to_media=lambda media: signed_link(node.settings, media, node.clock.now()),
    )
    module = importlib.import_module(f"yanshi_channels.{session.account.endpoint}.driver")
    driver: Driver = module.DRIVER(host, session)
    return driver
