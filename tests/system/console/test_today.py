"""The inbox on a phone: a tap sends only what its card showed, and typed words are kept."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest
from playwright.async_api import expect
from sqlalchemy import create_engine, update

from yanshi_contracts.common.base import Service
from yanshi_judge.tables import drafts, inbox_items
from yanshi_runtime.database.sqlite.integrity import sqlite_path
from yanshi_testkit.fakes.gewe import callback, revoke
from yanshi_testkit.running.browser import PHONE, browsing, check_page
from yanshi_testkit.running.product import running

pytestmark = pytest.mark.thorough

A = "/accounts/main"
SOON = {"timeout": 30_000}


class Phone:
    """Item N is a draft for the chat wxid_N."""

    def __init__(self, product, page):
        self.product, self.page = product, page

    async def drafts(self, *numbers):
        for n in numbers:
            self.product.model.answers["reply"] = f"草稿{n}"
            await self.product.go_live(f"wxid_{n}", mode="approve")
            await self.product.hook(callback(f"问题{n}", chat=f"wxid_{n}", name=f"朋友{n}"))
            await self.product.settled()

    def card(self, n):
        return self.page.locator(f"#item-{n}")

    def button(self, n, name="发送"):
        return self.card(n).get_by_role("button", name=name, exact=True)

    def words(self, n):
        return self.card(n).locator("textarea")

    async def aim(self, n):
        """Returns where the card's send button is, once that takes taps."""
        await self.button(n).tap(trial=True)
        box = await self.button(n).bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    async def shows(self, n, text):
        await expect(self.card(n)).to_contain_text(text, **SOON)

    async def poll(self):
        await self.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")

    async def sent(self):
        """Returns what friends have got since the last call."""
        await self.product.settled()
        sent = [(each.chat, each.text or each.kind) for each in self.product.gewe.sent]
        self.product.gewe.sent.clear()
        return sent


async def test_no_tap_sends_anything_but_its_card_and_no_typed_word_is_lost(tmp_path):
    async with (
        running(tmp_path, settings={"public_url": "https://twin.example"}) as product,
        browsing(product, viewport=PHONE, locale="zh-CN", has_touch=True) as page,
    ):
        phone = Phone(product, page)
        await phone.drafts(*range(1, 9))
        await page.goto("/")
        await check_page(page)
        for step in (_double_taps, _edits, _lapse, _said_since, _closed_elsewhere, _lost_answer):
            await step(phone)
        await check_page(page)


async def _double_taps(phone):
    await phone.button(1, "不发").tap()
    await phone.shows(1, "什么也没有发")
    spot = await phone.aim(2)
    for gap in (0, 0.05, 0.25, 0.45, 0.7):
        await asyncio.sleep(gap)
        await phone.page.touchscreen.tap(*spot)
    await phone.shows(2, "已经同意了")
    assert await phone.sent() == [("wxid_2", "草稿2")]


async def _edits(phone):
    await phone.words(4).fill("改过的话")
    await phone.button(3, "不发").tap()
    await phone.shows(3, "什么也没有发")
    for switch in ("全部暂停", "恢复说话"):
        async with phone.page.expect_navigation():
            await phone.page.get_by_role("button", name=switch).tap()
    await phone.page.reload()
    await expect(phone.words(4)).to_have_value("改过的话")
    file = {"name": "菜单.pdf", "mimeType": "application/pdf", "buffer": b""}
    await phone.card(4).locator("[type=file]").set_input_files(file)
    await phone.button(4).tap()
    await phone.shows(4, "没有完成")
    await phone.card(4).locator("[type=file]").set_input_files(file | {"buffer": b"%PDF-1"})
    await phone.button(4).tap()
    await phone.shows(4, "已经回了")
    assert await phone.sent() == [("wxid_4", "改过的话"), ("wxid_4", "file")]


async def _lapse(phone):
    spot = await phone.aim(5)
    past = datetime.now(UTC) - timedelta(seconds=1)
    engine = create_engine(f"sqlite:///{sqlite_path(phone.product.data, Service.JUDGE)}")
    with engine.begin() as connection:
        connection.execute(update(drafts).filter_by(seq=5).values(expires_at=past))
        connection.execute(update(inbox_items).filter_by(seq=5).values(lapse_at=past))
    engine.dispose()
    await phone.page.touchscreen.tap(*spot)
    await phone.drafts(9)
    await phone.poll()
    await phone.shows(5, "草稿过期了")
    await phone.shows(9, "问题9")
    await phone.page.touchscreen.tap(*spot)
    assert await phone.sent() == []

    await phone.page.reload()
    await phone.words(5).fill("来晚了")
    await phone.button(5).tap()
    await phone.shows(5, "已经回了")
    assert await phone.sent() == [("wxid_5", "来晚了")]


async def _said_since(phone):
    product = phone.product
    await phone.words(6).fill("写到一半")
    await product.go_live("wxid_6", mode="listen")
    await product.hook(callback("对了，我奶奶住院了", chat="wxid_6"))
    await product.settled()
    await phone.poll()
    await phone.shows(6, "奶奶住院")
    shown = await phone.card(6).inner_text()
    assert shown.index("问题6") < shown.index("之后又说了") < shown.index("奶奶住院")
    await expect(phone.words(6)).to_have_value("写到一半")
    await expect(phone.words(6)).to_be_focused()


async def _closed_elsewhere(phone):
    product, spot = phone.product, await phone.aim(7)
    [asked] = await product.items(f"{A}/messages", chat="wxid_7")
    await product.hook(revoke(asked["id"], chat="wxid_7"))
    await product.api.post(f"{A}/inbox/6", json={"dismiss": True})
    await product.settled()
    await phone.page.touchscreen.tap(*spot)
    await phone.poll()
    await phone.shows(7, "撤回")
    await phone.page.reload()
    await phone.shows(6, "什么也没有发")
    await expect(phone.words(6)).to_be_visible()
    await expect(phone.words(6)).to_have_value("写到一半")
    assert await phone.sent() == []


async def _lost_answer(phone):
    async def lose_the_answer(route):
        await route.fetch()
        await route.fulfill(status=204)

    await phone.page.route("**/inbox/8", lose_the_answer, times=1)
    await phone.words(8).fill("只说一遍")
    await phone.button(8).tap()
    await phone.shows(8, "不确定是否已发出")
    await phone.poll()
    await phone.shows(8, "已经回了")
    assert await phone.sent() == [("wxid_8", "只说一遍")]
