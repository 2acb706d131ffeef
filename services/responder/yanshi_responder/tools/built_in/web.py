"""Searching the web, and reading a page."""

import asyncio
import re
from functools import partial

import httpx2
from pydantic import Field

from yanshi_contracts.common.words import phrase
from yanshi_responder.tools.base import Arguments, Call, Result, Tool, ToolRefused
from yanshi_responder.tools.built_in.history import Query
from yanshi_runtime.errors import BadInput
from yanshi_runtime.http.client import http_client
from yanshi_runtime.http.fetching import NotFetched, fetch
from yanshi_runtime.http.proxies import proxy_for
from yanshi_runtime.settings.tools import Tools
from yanshi_runtime.text.incoming import clean, cut, parse_json

_MAX_PAGE_BYTES = 2 * 2**20
_HITS = 6


class Address(Arguments):
    url: str = Field(min_length=1, max_length=2000)


async def _read_page(call: Call) -> Result:
    from yanshi_responder.tools.built_in.page_text import words_in

    try:
        body, headers = await fetch(call.arguments.url, trusted=(), max_bytes=_MAX_PAGE_BYTES)
    except NotFetched as error:
        raise ToolRefused("responder.tools.built_in.web.not_read", cause=error) from None
    kind = headers.get("content-type", "text/plain").lower()
    if not re.search(r"^text/|json|xml", kind):
        raise ToolRefused("responder.tools.built_in.web.not_text")
    text = clean(httpx2.Response(200, headers={"content-type": kind}, content=body).text)
    return Result(await asyncio.to_thread(words_in, text) if "html" in kind else text)


async def _search(settings: Tools, call: Call) -> Result:
    assert settings.search_url is not None, "it is offered only then"
    is_brave = settings.search_api == "brave"
    params = {"q": call.arguments.query} | ({} if is_brave else {"format": "json"})
    key = settings.search_key
    headers = {"X-Subscription-Token": key.get_secret_value()} if key and is_brave else {}
    try:
        async with http_client(proxy_for) as client:
            response = await client.get(settings.search_url, params=params, headers=headers)
        found = parse_json(response.raise_for_status().content)
        hits = found.get("web", {}).get("results", []) if is_brave else found["results"]
        gist = "description" if is_brave else "content"
        lines = [f"{h['title']} {h['url']} {cut(h.get(gist) or '', 300)}" for h in hits[:_HITS]]
    except (httpx2.HTTPError, BadInput, AttributeError, LookupError, TypeError):
        raise ToolRefused("responder.tools.built_in.web.search_failed") from None
    if not lines and found.get("unresponsive_engines"):
        raise ToolRefused("responder.tools.built_in.web.engines_silent")
    return Result("\n".join(lines) or call.say("responder.tools.built_in.nothing_found"))


def web_tools(settings: Tools) -> tuple[Tool, ...]:
    """Returns the tool that reads a page, and the one that searches if a service is set."""
    about = phrase("responder.tools.built_in.about.read_page")
    read_page = Tool(
        "read_page", about, Address, _read_page, reaches_outside=True, address_argument="url"
    )
    if not settings.search_url:
        return (read_page,)
    about = phrase("responder.tools.built_in.about.web_search")
    return read_page, Tool(
        "web_search", about, Query, partial(_search, settings), reaches_outside=True
    )
