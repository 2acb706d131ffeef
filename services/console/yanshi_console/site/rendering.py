"""Jinja, with the filters that every page shares."""

import json
from datetime import datetime
from functools import cache

from jinja2 import Environment, FileSystemLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from yanshi_console.site.causes import in_language
from yanshi_console.site.client import Names, path
from yanshi_console.site.parts import Down, rows_of
from yanshi_console.site.words import PAGES
from yanshi_contracts.common.erasure import is_anonymous
from yanshi_contracts.ingest.long_tasks import MAX_UPLOAD_BYTES
from yanshi_runtime.channels import channel


@cache
def templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(PAGES),
        autoescape=True,
        undefined=StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "when": _when,
        "is_anonymous": is_anonymous,
        "called": lambda id: Names()[id],
        "channel": channel,
        "cause": _cause,
        "rows": rows_of,
        "number": "{:,}".format,
        "cost": _cost,
        "spelt_out": _spelt_out,
    }
    environment.tests["down"] = lambda value: isinstance(value, Down)
    environment.globals["path"] = path
    environment.globals["max_upload_bytes"] = MAX_UPLOAD_BYTES
    return environment


@pass_context
def _when(context: Context, at: datetime, *, seconds: bool = False) -> Markup:
    """In the account's zone, and no longer than it need be."""
    now: datetime = context["visit"].now
    local = at.astimezone(now.tzinfo)
    day = "" if local.date() == now.date() else "%m-%d " if local.year == now.year else "%Y-%m-%d "
    return Markup('<time datetime="{}" title="{:%Y-%m-%d %H:%M:%S %Z}">{}</time>').format(
        local.isoformat(timespec="seconds"), local, local.strftime(f"{day}%H:%M{':%S' * seconds}")
    )


@pass_context
def _cause(context: Context, cause: str) -> str:
    return in_language(context["visit"].language, cause)


def _spelt_out(value: object) -> str:
    """As JSON in which nothing is invisible, for the owner must see all that they confirm."""
    text = json.dumps(value, ensure_ascii=False, indent=2)
    return "".join(c if c.isprintable() or c == "\n" else json.dumps(c)[1:-1] for c in text)


def _cost(amount: float) -> str:
    return f"{amount:,.2f}" if amount >= 1 else f"{amount:.4f}"
