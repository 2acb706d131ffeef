"""A driver for each endpoint: the only code that calls one, or holds its credentials."""

import importlib

import httpx2

from yanshi_outbox.drivers.base import Driver
from yanshi_outbox.sessions import Session
from yanshi_runtime.node import Node


def driver_for(node: Node, session: Session, client: httpx2.AsyncClient) -> Driver:
    """Only the drivers that the settings name are imported."""
    module = importlib.import_module(f"{__name__}.{session.account.endpoint}")
    driver: Driver = module.DRIVER(node, session, client)
    return driver
