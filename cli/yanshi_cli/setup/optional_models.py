"""`yanshi init`'s offer of the models that are off until set: vision, speech and embedding."""

import sys
from collections.abc import Mapping
from typing import Any

import typer

from yanshi_contracts.common.words import say
from yanshi_runtime.models.probe import find_switch
from yanshi_runtime.settings import providers
from yanshi_runtime.settings.models import Models, Role
from yanshi_runtime.settings.providers import Tables
from yanshi_runtime.settings.root import Settings


def choose(
    preset: dict[str, Any], current: Models, given: Mapping[Role, str | None]
) -> dict[Role, str]:
    """Returns the model that the owner names or accepts for each role. None is taken unasked."""
    chosen = {role: name for role, name in given.items() if name}
    for role in providers.OPTIONAL:
        if role in chosen or current.resolve(role):
            continue
        use, name = say("en", f"cli.setup.use_of.{role}"), preset.get("offers", {}).get(role)
        if name is None:
            print(say("en", "cli.setup.no_offer", role=role, use=use))
        elif not sys.stdin.isatty():
            print(say("en", "cli.setup.offer_option", role=role, use=use, model=name))
        elif typer.confirm(say("en", "cli.setup.offer", use=use, model=name)):
            chosen[role] = name
    return chosen


async def working(default: dict[str, Any], chosen: Mapping[Role, str]) -> Tables:
    """Returns the tables of the models that answer a real call, and tells of the others."""
    tables: Tables = {}
    for role, name in chosen.items():
        settings = Settings.model_validate({"models": {"default": default, role: {"model": name}}})
        _, check = await find_switch(settings, role, [{}])
        if check.failure:
            print(say("en", "cli.setup.left_out", role=role, model=name, failure=check.failure))
        else:
            tables[role] = {"model": name}
    return tables
