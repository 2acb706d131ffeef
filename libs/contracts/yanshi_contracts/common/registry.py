"""Every contract in this package, found by import so that no list can fall behind."""

import importlib
import pkgutil
from functools import cache

import yanshi_contracts
from yanshi_contracts.common.base import Contract, Event

_API_ONLY = ("distilling", "long_tasks", "trials")
"""These hold no event, and a service starts sooner without them."""


@cache
def contracts(*without: str) -> tuple[type[Contract], ...]:
    modules = [
        importlib.import_module(found.name)
        for found in pkgutil.walk_packages(yanshi_contracts.__path__, "yanshi_contracts.")
        if found.name.rpartition(".")[2] not in ("base", "registry", *without)
    ]
    return tuple(
        value
        for module in modules
        for value in vars(module).values()
        if isinstance(value, type)
        and issubclass(value, Contract)
        and value.__module__ == module.__name__
    )


def events() -> list[type[Event]]:
    return [
        kind
        for kind in contracts(*_API_ONLY)
        if issubclass(kind, Event) and hasattr(kind, "subject")
    ]
