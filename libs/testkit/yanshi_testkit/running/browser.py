"""Real Chromium on the console. Any error in its own console fails the test."""

import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from axe_playwright_python.async_playwright import Axe  # type: ignore[import-untyped]
from playwright.async_api import Browser, ConsoleMessage, Page, async_playwright

from yanshi_testkit.running.product import ADMIN_TOKEN, Product

DESKTOP = {"width": 1280, "height": 860}
PHONE = {"width": 390, "height": 844}

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


@asynccontextmanager
async def chromium() -> AsyncIterator[Browser]:
    program = next(filter(None, map(shutil.which, _NAMES)), None)
    assert program, "No chromium is on PATH. On Debian: apt-get install chromium fonts-noto-cjk"
    async with (
        async_playwright() as playwright,
        await playwright.chromium.launch(executable_path=program, args=_QUIET) as browser,
    ):
        yield browser


@asynccontextmanager
async def tab(
    browser: Browser, product: Product, *, sign_in: bool = True, refusals: int = 0, **options: Any
) -> AsyncIterator[Page]:
    """Opens a tab. `options` are a Playwright context's: `locale`, `viewport`, `color_scheme`.

    The browser logs each refused form as an error, so a test says how many it means to send.
    """
    errors: list[str] = []

    def note(message: ConsoleMessage) -> None:
        if message.type == "error":
            errors.append(f"{message.text} ({message.location['url']})")

    defaults: dict[str, Any] = {"base_url": product.url, "locale": "en-GB", "viewport": DESKTOP}
    async with await browser.new_context(**defaults | options) as context:
        if sign_in:
            await context.request.post("/sign-in", form={"token": ADMIN_TOKEN}, max_redirects=0)
        page = await context.new_page()
        page.on("console", note)
        page.on("pageerror", lambda error: errors.append(str(error)))
        yield page
        assert ["status of 400" in error for error in errors] == [True] * refusals, errors


@asynccontextmanager
async def browsing(product: Product, **options: Any) -> AsyncIterator[Page]:
    async with chromium() as browser, tab(browser, product, **options) as page:
        yield page


async def check_page(page: Page) -> None:
    """Fails on what axe calls serious or critical, and on a page wider than its window."""
    # Axe would fetch the style sheets to look for one rule, about locking a phone's orientation.
    options = {"resultTypes": ["violations"], "preload": False}
    found = (await Axe().run(page, options=options)).response["violations"]
    serious = {
        each["id"]: [node["html"] for node in each["nodes"]][:3]
        for each in found
        if each["impact"] in ("serious", "critical")
    }
    assert not serious, (page.url, serious)
    overflow = await page.evaluate("document.documentElement.scrollWidth - innerWidth")
    assert overflow <= 0, f"{page.url} is {overflow} px too wide"
