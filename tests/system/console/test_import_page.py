"""The import page, and work that outlives its page, in real Chromium."""

from pathlib import Path

import pytest
from playwright.async_api import expect

from bench.twin import made_up
from yanshi_testkit.fakes.gewe import FRIEND, GROUP, callback
from yanshi_testkit.running.browser import PHONE, browsing, check_page
from yanshi_testkit.running.product import running
from yanshi_testkit.waiting import eventually

pytestmark = [pytest.mark.thorough, pytest.mark.timeout(240)]
CASES = Path(__file__).parents[2] / "cases" / "exports"
PASTE = (CASES / "wechat_copied_private.txt").read_text(encoding="utf-8")
MAIN = "/accounts/main"
expect.set_options(timeout=40_000)


async def press(page, name):
    role = page.get_by_role
    await role("button", name=name).or_(role("link", name=name)).first.click()


async def sees(page, text):
    await expect(page.get_by_text(text).locator("visible=true").first).to_be_visible()
    await check_page(page)


async def has_archived(product, count):
    return (await product.get("/audit"))["archived"] == count


async def senders(product, chat):
    messages = await product.items(f"{MAIN}/messages", chat=chat)
    return [each["sender"] for each in messages if each["imported"]]


async def test_each_file_goes_where_its_preview_says_and_is_undone_alone(tmp_path):
    async with (
        running(tmp_path) as product,
        browsing(product, locale="zh-CN", viewport=PHONE) as page,
    ):
        await product.hook(callback("在吗", name="林小禾"))
        await product.hook(callback("早", chat=GROUP, sender="wxid_dou", name="豆豆"))
        await page.goto("/import")
        await page.get_by_label("或者粘贴").fill(PASTE)
        await page.get_by_label("导出的文件").set_input_files(CASES / "echotrace_private.json")
        await press(page, "预览")
        await press(page, "阿岚 · 12 条")
        await sees(page, "只是名字相同")
        await sees(page, "放进「老妈」")
        await expect(page.get_by_label("放进哪个聊天").locator("option")).to_have_count(2)
        assert await product.items(f"{MAIN}/imports") == []
        await page.get_by_role("button", name="导入这 2 份").dblclick()
        await sees(page, "在「林小禾」里")
        assert len(await senders(product, FRIEND)) == 23
        await expect(page.get_by_label("或者粘贴")).to_be_empty()

        await page.get_by_label("导出的文件").set_input_files(CASES / "wechat_own_group.zip")
        await press(page, "预览")
        await press(page, "阿岚 · 10 条")
        await page.get_by_label("放进哪个聊天").select_option(GROUP)
        await expect(page.get_by_label("豆豆 · 4 条，是谁")).to_have_value("wxid_dou")
        await check_page(page)
        await press(page, "导入这 1 份")
        await press(page, "对应名字")
        await sees(page, "「豆豆」就是 豆豆")
        assert (await senders(product, GROUP)).count("wxid_dou") == 4
        await press(page, "取消对应")
        await sees(page, "已取消对应")
        assert "wxid_dou" not in await senders(product, GROUP)

        await page.get_by_text("撤销这次导入").click()
        await press(page, "确定撤销")
        await sees(page, "已撤销这次导入")
        assert not await senders(product, GROUP) and len(await senders(product, FRIEND)) == 23

        await page.get_by_label("导出的文件").set_input_files(CASES / "chatlab_private.json")
        await press(page, "预览")
        await sees(page, "文件里的 ID 和它的不同")


async def test_work_goes_on_without_its_page_and_an_erasure_drops_its_result(tmp_path):
    made_up.write_json(tmp_path / "export.json", 4000)
    async with running(tmp_path) as product, browsing(product) as page:

        async def leave_and_return(address, button):
            async with page.expect_response(lambda answer: answer.request.method == "POST"):
                await page.get_by_role("button", name=button).click()
            await page.goto("about:blank")
            await page.goto(address)

        await page.goto("/import")
        await page.get_by_label("Exported files").set_input_files(tmp_path / "export.json")
        await press(page, "Preview")
        await sees(page, "4,000 new lines")
        await leave_and_return("/import", "Import it")
        await eventually(lambda: has_archived(product, 4000), 60)

        await page.goto("/distil")
        await leave_and_return("/distil", await page.inner_text("form[data-lasts] button"))
        await page.locator("#distilled > form button").click()
        await page.locator("[name=prompt]").fill("我自己改的")
        await page.reload()
        await expect(page.locator("[name=prompt]")).to_have_value("我自己改的")

        await page.goto("/report")
        await leave_and_return("/report", "Make the report")
        await expect(page.frame_locator("iframe").locator(".total")).to_contain_text("4,000")
        (await product.api.delete(f"{MAIN}/people/{FRIEND}")).raise_for_status()
        await page.reload()
        await sees(page, "no longer kept")
