"""Jinja, with the filters that every page shares."""

import json
from datetime import datetime
from functools import cache

from jinja2 import Environment, FileSystemLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from yanshi_console.forms.edits import CHANGED_MEANWHILE, digests
from yanshi_console.forms.faults import FAULTS, said_on_a_page
from yanshi_console.gateway.upstreams import OUTCOME_UNKNOWN
from yanshi_console.site.client import path
from yanshi_console.site.parts import Down, rows_of
from yanshi_console.site.words import PAGES
from yanshi_contracts.common.erasure import is_anonymous
from yanshi_contracts.common.words import Phrase, phrase, verbatim
from yanshi_contracts.ingest.long_tasks import MAX_UPLOAD_BYTES
from yanshi_contracts.responder.tools import tool_name
from yanshi_runtime.channels import channel

BUG = "console.pages.shared.error.bug"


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
        "called": _called,
        "channel": channel,
        "say": _say,
        "digests": digests,
        "rows": rows_of,
        "number": "{:,}".format,
        "cost": _cost,
        "size": _size,
        "tool_name": tool_name,
        "spelt_out": _spelt_out,
    }
    environment.tests["down"] = lambda value: isinstance(value, Down)
    environment.tests["in_doubt"] = _is_in_doubt
    environment.tests["translated"] = _is_translated
    environment.tests["faults"] = lambda cause: cause.code == FAULTS
    environment.tests["clash"] = lambda cause: cause and cause.code == CHANGED_MEANWHILE
    environment.globals["path"] = path
    environment.globals["phrase"] = phrase
    environment.globals["max_upload_bytes"] = MAX_UPLOAD_BYTES
    return environment


@pass_context
def _when(context: Context, at: datetime, *, seconds: bool = False) -> Markup:
    """Shows a time in the account's zone, with only as much of the date as is needed."""
    now: datetime = context["request"].now
    local = at.astimezone(now.tzinfo)
    pattern = "%H:%M:%S" if seconds else "%H:%M"
    if local.year != now.year:
        pattern = f"%Y-%m-%d {pattern}"
    elif local.date() != now.date():
        pattern = f"%m-%d {pattern}"
    return Markup('<time datetime="{}" title="{:%Y-%m-%d %H:%M:%S %Z}">{}</time>').format(
        local.isoformat(timespec="seconds"), local, local.strftime(pattern)
    )


@pass_context
def _say(context: Context, words: Phrase | str) -> str:
    """Says a phrase in the page's language. A text stays as it is."""
    if not isinstance(words, Phrase):
        return words
    return said_on_a_page(words, context["request"].language, context["request"].labels)


@pass_context
def _called(context: Context, id: str) -> str:
    """Returns what to call a chat that has no name in the archive."""
    request = context["request"]
    return str(request.channel.app.built_in_names.get(id) or request.unnamed(id))


def _is_translated(words: Phrase | str | None) -> bool:
    """Says whether words can be said in either language."""
    return isinstance(words, Phrase) and words.code != verbatim("").code


def _is_in_doubt(cause: Phrase | str) -> bool:
    """Says whether a write that failed for this cause may have been made all the same."""
    return isinstance(cause, Phrase) and cause.code in (OUTCOME_UNKNOWN, BUG)


def _spelt_out(value: object) -> str:
    """Returns JSON in which nothing is invisible, so that the owner sees all that they confirm."""
    text = json.dumps(value, ensure_ascii=False, indent=2)
    return "".join(c if c.isprintable() or c == "\n" else json.dumps(c)[1:-1] for c in text)


def _size(count: int) -> str:
    return f"{count / 2**20:,.1f} MB" if count >= 2**20 else f"{max(1, round(count / 1024))} KB"


def _cost(amount: float) -> str:
    return f"{amount:,.2f}" if amount >= 1 else f"{amount:.4f}"
