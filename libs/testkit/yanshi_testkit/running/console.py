"""The console's pages, used as a browser without JavaScript would use them."""

import html
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from html.parser import HTMLParser
from typing import Any

import httpx2

from yanshi_testkit.running.product import ADMIN_TOKEN, Product


def text_of(page: httpx2.Response) -> str:
    """What a reader sees between the navigation and the footer."""
    main = page.text.partition("<main")[2].partition(">")[2].partition("</main>")[0]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", main)).split())


@dataclass
class Form:
    """A form with what a browser would send if nothing were touched."""

    action: str
    fields: dict[str, list[str]] = field(default_factory=dict)
    typed_into: dict[str, str] = field(default_factory=dict)
    """The kind of each field that a person fills in: an input's type, `textarea` or `select`."""
    required: set[str] = field(default_factory=set)


class _FormReader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.forms: list[Form] = []
        self._form: Form | None = None
        self._open = ""
        """The name of the select or textarea that is being read."""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        if tag == "form" and given.get("method") == "post":
            self._form = Form(given["action"])
            self.forms.append(self._form)
        if self._form is None:
            return
        fields, name = self._form.fields, given.get("name", "")
        if "required" in given:
            self._form.required.add(name)
        if tag == "option" and self._open and ("selected" in given or self._open not in fields):
            fields[self._open] = [given["value"]]
        elif tag in ("select", "textarea") and name:
            self._open, self._form.typed_into[name] = name, tag
        elif tag == "input" and name:
            kind = given.get("type", "text")
            if kind != "hidden":
                self._form.typed_into[name] = kind
            if kind not in ("checkbox", "radio", "file") or "checked" in given:
                fields.setdefault(name, []).append(given.get("value", ""))

    def handle_data(self, data: str) -> None:
        if self._form and self._form.typed_into.get(self._open) == "textarea":
            self._form.fields[self._open] = [data.removeprefix("\n")]

    def handle_endtag(self, tag: str) -> None:
        if tag in ("select", "textarea"):
            self._open = ""
        elif tag == "form":
            self._form = None


def forms_in(page: httpx2.Response) -> list[Form]:
    reader = _FormReader()
    reader.feed(page.text)
    return reader.forms


def form_in(page: httpx2.Response, action: str) -> Form:
    """Returns the form for `action`, or else the first whose action starts with it."""
    forms = [each for each in forms_in(page) if each.action.startswith(action)]
    assert forms, f"{page.url} has no form for {action}: {text_of(page)}"
    return next((each for each in forms if each.action == action), forms[0])


class Console:
    def __init__(self, http: httpx2.AsyncClient) -> None:
        self.http = http
        """It holds the session, and follows redirects."""

    async def read(self, address: str) -> str:
        return text_of((await self.http.get(address)).raise_for_status())

    async def open(self, page: str, action: str) -> Form:
        """Returns a form as it stands now, to be sent later, as from a tab left open."""
        return form_in((await self.http.get(page)).raise_for_status(), action)

    async def send(self, form: Form, /, **edits: object) -> httpx2.Response:
        return await self.http.post(form.action, data=form.fields | edits)

    async def submit(
        self, page: str, action: str, files: Any = None, /, **fields: object
    ) -> httpx2.Response:
        """Opens `page`, and sends a form's hidden fields with those given, and no others."""
        form = await self.open(page, action)
        hidden = {name: each for name, each in form.fields.items() if name not in form.typed_into}
        return await self.http.post(form.action, data=hidden | fields, files=files)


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
