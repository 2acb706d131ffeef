"""Searching the web, and reading a page."""

import asyncio
import re

import httpx2
from pydantic import Field

from yanshi_responder.tools.base import Arguments, Call, Refused, Result, Tool
from yanshi_responder.tools.built_in.history import Query
from yanshi_runtime.errors import BadInput
from yanshi_runtime.http.client import http_client
from yanshi_runtime.http.fetching import NotFetched, fetch
from yanshi_runtime.http.proxies import proxy_for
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
        raise Refused(f"the page was not read: {error}") from None
    kind = headers.get("content-type", "text/plain").lower()
    if not re.search(r"^text/|json|xml", kind):
        raise Refused("the page is not text")
    text = clean(httpx2.Response(200, headers={"content-type": kind}, content=body).text)
    return Result(await asyncio.to_thread(words_in, text) if "html" in kind else text)


async def _search(call: Call) -> Result:
    settings = call.context.settings.tools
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
        raise Refused("the search service failed, so nothing was searched") from None
    if not lines and found.get("unresponsive_engines"):
        raise Refused("the search engines did not answer, so nothing was searched")
    return Result("\n".join(lines) or call.worded("没有找到。", "Nothing was found."))


WEB_SEARCH = Tool("web_search", ("上网搜索。", "Search the web."), Query, _search)
READ_PAGE = Tool(
    "read_page",
    (
        "读一个网页。只能用聊天或工具结果里原样出现过的网址。",
        "Read a web page, at an address that stands in the chat or in a tool's result.",
    ),
    Address,
    _read_page,
)
