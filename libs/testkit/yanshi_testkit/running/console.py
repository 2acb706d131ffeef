"""The console's pages, used as a browser without JavaScript would use them."""

import html
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import httpx2

from yanshi_testkit.running.product import ADMIN_TOKEN, Product


def text_of(page: httpx2.Response) -> str:
    """What a reader sees between the navigation and the footer."""
    main = page.text.partition("<main")[2].partition(">")[2].partition("</main>")[0]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", main)).split())


class Console:
    def __init__(self, http: httpx2.AsyncClient) -> None:
        self.http = http
        """It holds the session, and follows redirects."""

    async def read(self, address: str) -> str:
        return text_of((await self.http.get(address)).raise_for_status())

    async def submit(
        self, page: str, action: str, files: Any = None, /, **fields: object
    ) -> httpx2.Response:
        """Opens `page`, and sends the form for `action`, or else the first that starts with it."""
        shown = (await self.http.get(page)).raise_for_status()
        form = rf'<form method="post" action="({re.escape(html.escape(action))}[^"]*)"(.*?)</form>'
        forms = re.findall(form, shown.text, re.DOTALL)
        assert forms, f"{page} has no form for {action}: {text_of(shown)}"
        address, inner = next((each for each in forms if each[0] == action), forms[0])
        hidden = re.findall(r'<input type="hidden" name="([^"]*)" value="([^"]*)"', inner)
        data = {name: html.unescape(value) for name, value in hidden} | fields
        return await self.http.post(html.unescape(address), data=data, files=files)


@asynccontextmanager
async def signed_in(product: Product, language: str = "en") -> AsyncIterator[Console]:
    async with httpx2.AsyncClient(
        base_url=product.url,
        headers={"Accept-Language": language},
        follow_redirects=True,
        timeout=60,
        trust_env=False,
    ) as http:
        answer = await http.post("/sign-in", data={"token": ADMIN_TOKEN}, follow_redirects=False)
        assert answer.is_redirect, text_of(answer)
        yield Console(http)


async def crawl(console: Console, *, each_query: bool = True) -> dict[str, httpx2.Response]:
    """One page of each shape that links lead to from the first, by its address."""
    waiting, shapes = ["/"], set()
    found: dict[str, httpx2.Response] = {}
    for address in waiting:
        path, _, query = address.partition("?")
        segments = path.split("/")
        names = frozenset(pair.partition("=")[0] for pair in query.split("&")) - {"", "account"}
        shape = (segments[1], len(segments), "erase" in segments, each_query and names)
        if shape in shapes or names & {"lang", "theme"} or segments[1] in ("static", "files"):
            continue
        shapes.add(shape)
        page = await console.http.get(address)
        if page.headers["content-type"].startswith("text/html"):
            found[address] = page
            waiting += map(html.unescape, re.findall(r'<a [^>]*href="(/[^"#]*)', page.text))
    return found
