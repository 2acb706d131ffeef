"""What must hold on every page that a link leads to."""

import html
import re
from contextlib import asynccontextmanager

import httpx2
import pytest

from yanshi_console.wiring import console as console_app
from yanshi_contracts.common.base import STATEFUL_SERVICES
from yanshi_runtime.http.ports import LOOPBACK
from yanshi_runtime.settings.root import Settings
from yanshi_testkit.data import showcase
from yanshi_testkit.fakes.server import NoResponse, Server
from yanshi_testkit.running.browser import DESKTOP, PHONE, browsing, check_page, chromium, tab
from yanshi_testkit.running.console import crawl, signed_in, text_of
from yanshi_testkit.running.midday import at_midday
from yanshi_testkit.running.product import ADMIN_TOKEN, HOOK_SECRET, running

pytestmark = [pytest.mark.thorough, pytest.mark.timeout(480)]

SETTINGS = at_midday(showcase.SETTINGS)
HOSTILE = "\"'><hostile onload=x>{{7*7}}"


class Dead(Server):
    def handle(self, request):
        return NoResponse.RESET


async def test_strangers_words_stay_text_and_no_secret_is_shown(tmp_path):
    async with running(tmp_path, settings=SETTINGS) as product:
        await showcase.fill(product, tail=HOSTILE)
        async with signed_in(product) as console:
            pages = await crawl(console)
            for address in ("/people", "/memories", "/chats", "/schedules"):
                pages[f"{address}?q"] = await console.http.get(address, params={"q": HOSTILE})

    secrets = (ADMIN_TOKEN, HOOK_SECRET, product.gewe.token, product.model.api_key)
    for address, page in pages.items():
        assert page.is_success, (address, text_of(page))
        assert "<hostile" not in page.text, address
        assert not any(secret in page.text + product.log() for secret in secrets), address
        assert not re.search(r"<button[^>]*>[^<]*(resend|send again|retry send)", page.text, re.I)
    assert sum(HOSTILE in html.unescape(page.text) for page in pages.values()) > 12


async def test_a_dead_service_is_a_notice_and_never_an_empty_list(tmp_path):
    async with running(tmp_path, settings=SETTINGS, split=True) as product, Dead() as dead:
        await showcase.fill(product)
        async with signed_in(product) as console:
            whole = await crawl(console)
        for service in STATEFUL_SERVICES:
            # Another replica of the console, which takes the first one's session.
            async with _replica(product, _addresses(product) | {service: dead.url}) as http:
                http.cookies = console.http.cookies
                for address, before in whole.items():
                    page = await http.get(address)
                    assert page.status_code in (200, 503), (service, address, text_of(page))
                    assert page.url.path != "/sign-in"
                    assert _empties(page) <= _empties(before), (service, address)
                    assert page.is_success or "is down" in text_of(page)
                today = await http.get("/")
                assert today.is_success and 'class="list"' in today.text
                assert "is down" in text_of(today)


def _empties(page):
    return set(re.findall(r'class="empty">([^<]*)', page.text))


def _addresses(product):
    commands = [" ".join(process.cmdline()) for process in product.processes()]
    found = (re.search(r"serve (\w+) .*--port=(\d+)", command) for command in commands)
    return {each[1]: f"http://{LOOPBACK}:{each[2]}" for each in found if each}


@asynccontextmanager
async def _replica(product, services):
    settings = Settings.model_validate(product.settings | {"services": services})
    async with (
        console_app(settings, {}) as app,
        httpx2.AsyncClient(
            transport=httpx2.ASGITransport(app), base_url=product.url, follow_redirects=True
        ) as http,
    ):
        yield http


async def test_a_memory_is_corrected_in_a_browser_and_axe_passes_every_page(tmp_path):
    async with running(tmp_path, settings=SETTINGS) as product, chromium() as browser:
        await showcase.fill(product)
        async with tab(browser, product) as page:
            await page.goto("/")
            await page.get_by_role("link", name="People", exact=True).click()
            await page.get_by_role("link", name="阿林").click()
            await page.get_by_role("link", name="阿林对花生过敏").click()
            await page.get_by_text("我查出来对花生过敏").wait_for()
            await page.get_by_label("It should read").fill("阿林对腰果过敏")
            await page.get_by_role("button", name="Save").press("Enter")
            await page.get_by_role("link", name="阿林对花生过敏").wait_for()
            await page.get_by_text("Corrected.", exact=True).wait_for()
            await check_page(page)
        await product.settled()
        recalled = await product.get(f"{showcase.A}/recall", chat=showcase.LIN, q="过敏")
        memories = [each["text"] for each in recalled["items"] if each["type"] == "memory"]
        assert "阿林对腰果过敏" in memories and "阿林对花生过敏" not in memories

        async with signed_in(product) as console:
            # Axe is slow, so a page is checked with only one of its queries.
            addresses = await crawl(console, each_query=False)
        for viewport, locale, scheme in ((DESKTOP, "zh", "light"), (PHONE, "en", "dark")):
            look = {"viewport": viewport, "locale": locale, "color_scheme": scheme}
            async with tab(browser, product, **look) as page:
                for address in addresses:
                    await page.goto(address)
                    await check_page(page)


async def test_today_updates_itself_but_never_under_the_owners_hands(tmp_path):
    async with running(tmp_path) as product, browsing(product, sign_in=False, refusals=2) as page:
        await page.clock.install()
        await page.goto("/?lang=zh")
        await check_page(page)
        await page.get_by_label("管理令牌").fill(ADMIN_TOKEN)
        await page.keyboard.press("Enter")
        await page.get_by_text("没有需要你处理的事").wait_for()

        await product.go_live(showcase.MAY, mode="approve")
        await product.go_live(showcase.LIN)
        await showcase.play(product, showcase.Scene(showcase.MAY, showcase.MAY, "在吗", reply="在"))
        await page.clock.fast_forward(6000)
        card = page.locator("#item-1")
        await card.get_by_role("textbox").fill("写到一半")
        await page.get_by_role("heading", level=1).click()
        await showcase.play(
            product, showcase.Scene(showcase.MAY, showcase.MAY, "人呢", reply="来了")
        )
        await showcase.play(product, showcase.Scene(showcase.LIN, showcase.LIN, "早", reply="早呀"))
        await page.clock.fast_forward(6000)

        await page.get_by_text("早呀").wait_for()
        assert await card.get_by_role("textbox").input_value() == "写到一半"

        posts = []
        page.on("request", lambda request: posts.append(request.method))
        await card.get_by_role("button", name="发送").dblclick()
        await page.locator("#item-1[data-form=closed]").wait_for()
        assert posts.count("POST") == 1

        await page.goto("/new-persona?from=laoyou")
        for name in ("a/b", "."):
            await page.locator("[name=name]").fill(name)
            async with page.expect_navigation():
                await page.get_by_role("button", name="保存").click()
            await page.get_by_text("不能只有点号").wait_for()
        await page.goto("/")
        await page.go_back()
        assert page.url.endswith("/new-persona?from=laoyou") and posts.count("POST") == 3
