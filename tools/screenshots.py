"""Pictures of the console, filled with made-up chats.

With no option it writes the README's two. `--all FOLDER` writes every page, empty and full, at
desktop and phone width, in both languages, light and dark, and reports what axe finds.
"""

import argparse
import asyncio
import itertools
import re
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from playwright.async_api import Browser

from yanshi_testkit.data import showcase
from yanshi_testkit.running.browser import DESKTOP, PHONE, check_page, chromium, tab
from yanshi_testkit.running.console import crawl, signed_in
from yanshi_testkit.running.product import Product, merged, running

DOCS = Path(__file__).parents[1] / "docs"
WIDTHS = {"desktop": DESKTOP, "phone": PHONE}


def _zone_of_an_afternoon() -> str:
    """Returns a zone in which it is now about three in the afternoon. These count westwards."""
    return f"Etc/GMT{(datetime.now(UTC).hour - 15 + 12) % 24 - 12:+d}"


async def for_the_readme(browser: Browser, product: Product) -> None:
    async with tab(browser, product, locale="zh-CN", viewport=DESKTOP | {"height": 950}) as page:
        await showcase.fill_the_inbox(product)
        await page.goto("/")
        await page.locator(".item.question textarea").fill("可以，我四点半去接")
        await page.screenshot(path=DOCS / "console-today.png")
        await showcase.play(product, showcase.FROM_MEMORY)
        runs = await product.items(f"{showcase.A}/runs", chat=showcase.FROM_MEMORY.chat)
        await page.goto(f"/runs/main/{runs[-1]['id']}")
        await page.screenshot(path=DOCS / "console-run.png")


async def every_page(
    browser: Browser, product: Product, state: str, options: argparse.Namespace
) -> None:
    async with signed_in(product) as console:
        addresses = [*await crawl(console), *options.also]
    for width, language, theme in itertools.product(WIDTHS, ("zh", "en"), ("light", "dark")):
        names = {a: "-".join(re.findall(r"[A-Za-z0-9]+", a))[:60] or "today" for a in addresses}
        files = {a: f"{name}.{state}.{width}.{language}.{theme}.png" for a, name in names.items()}
        try:
            async with tab(
                browser, product, viewport=WIDTHS[width], locale=language, color_scheme=theme
            ) as page:
                for address, file in files.items():
                    if re.search(options.only, file):
                        await page.goto(address)
                        await page.screenshot(path=options.all / file, full_page=True)
                        try:
                            await check_page(page)
                        except AssertionError as fault:
                            print(f"{file}: {fault}")
        except AssertionError as errors:
            print(f"In the browser's console: {errors}")


async def main(options: argparse.Namespace, folder: Path) -> None:
    settings = merged(
        showcase.SETTINGS, {"accounts": {"main": {"timezone": _zone_of_an_afternoon()}}}
    )
    async with running(folder, settings=settings) as product, chromium() as browser:
        if options.all:
            await every_page(browser, product, "empty", options)
        await showcase.fill(product)
        if options.all:
            await every_page(browser, product, "full", options)
        else:
            await for_the_readme(browser, product)
        for line in product.log().splitlines():
            if '"level":"error"' in line:
                print(line)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", type=Path, metavar="FOLDER")
    parser.add_argument("--only", default="", help="a pattern for PAGE.STATE.WIDTH.LANGUAGE.THEME")
    parser.add_argument("--also", action="append", default=[], help="an address with no link to it")
    with tempfile.TemporaryDirectory() as made:
        asyncio.run(main(parser.parse_args(), Path(made)))
