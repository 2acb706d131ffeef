"""The first run and the persona's pages, in real Chromium."""

import re
from contextlib import AsyncExitStack
from pathlib import Path

import psutil
import pytest
from playwright.async_api import expect

from bench.twin import made_up
from yanshi_runtime.http.ports import free_port
from yanshi_testkit.fakes.gewe import FRIEND, GROUP, FakeGewe, callback
from yanshi_testkit.fakes.wechatpadpro import FakePadPro, frame
from yanshi_testkit.models.scripted import ScriptedModel, checked, verdict
from yanshi_testkit.running.browser import browsing, check_page, chromium
from yanshi_testkit.running.product import ADMIN_TOKEN, Product, running
from yanshi_testkit.waiting import eventually

pytestmark = [pytest.mark.thorough, pytest.mark.timeout(240)]
CASES = Path(__file__).parents[2] / "cases" / "exports"
MARKUP = "<img src=x onerror=alert(1)>"
expect.set_options(timeout=40_000)


async def press(page, name):
    role = page.get_by_role
    await role("button", name=name).or_(role("link", name=name)).first.click()


async def sees(page, text):
    await expect(page.get_by_text(text).locator("visible=true").first).to_be_visible()
    await check_page(page)


def one_model_for_all(asked):
    if '"claims"' in asked.messages[0]["content"]:
        return {"claims": [{"text": "你说话干脆", "evidence": [1, 2]}]}
    if '"verdicts"' in asked.text:
        return {"verdicts": [{"n": 1, "supported": True, "private": False}]}
    if '"flaw"' in asked.text:
        return checked()
    return verdict("reply") if '"action"' in asked.text else "哈哈我看看"


async def test_from_an_empty_folder_to_a_live_reply(tmp_path):
    async with FakeGewe() as gewe, ScriptedModel(mine=one_model_for_all) as model:
        product = Product(tmp_path, gewe, model)
        product.config.unlink()
        async with product, browsing(product, sign_in=False) as page:

            async def copy_lines(**blanks):
                lines = await page.locator(".lines pre:visible").inner_text()
                for blank, value in blanks.values():
                    lines = lines.replace(blank, value)
                above, table, below = lines.partition("[")
                text = product.config.read_text(encoding="utf-8")
                product.config.write_text(f"{above}{text}\n{table}{below}", encoding="utf-8")

            await page.goto(
                await eventually(lambda: re.search(r"http\S+code=\S+", product.log())[0])
            )
            await expect(page).to_have_url(re.compile("/start$"))
            await page.get_by_label("Provider").select_option("other")
            await press(page, "Test it")
            await sees(page, "The settings name no model yet")
            await copy_lines(
                url=("https://YOUR-ADDRESS/v1", model.base_url),
                key=("YOUR-KEY", model.api_key),
                model=("YOUR-MODEL", "mine"),
            )
            await press(page, "Test it")
            await sees(page, "It works.")
            await sees(page, "it called none")
            trial_calls = len(model.requests)
            await press(page, "Next step")

            await sees(page, "accounts do get banned")
            public = str(free_port())
            await page.locator("summary:visible", has_text="Or edit the settings file").last.click()
            await copy_lines(
                url=("http://api.geweapi.com/gewe/v2/api", gewe.base_url),
                token=('"YOUR-TOKEN"', f'"{gewe.token}"\npacing = "off"'),
                region=("YOUR-PROVINCE-CODE", "330000"),
                public=("https://YOUR-PUBLIC-ADDRESS", f"http://127.0.0.1:{public}"),
                port=("= 8521", f"= {public}"),
            )
            await press(page, "I have saved it")
            await sees(page, "The settings are in force.")
            # A scan that the phone confirmed after its page was closed.
            await press(page, "Show the QR code")
            await expect(page.get_by_alt_text("The QR code to log in")).to_be_visible()
            await page.reload()
            gewe.online = True
            await press(page, "Show the QR code")
            await press(page, "Log out and scan again")
            await expect(page.get_by_alt_text("The QR code to log in")).to_be_visible()
            await sees(page, "Logged in.")
            await sees(page, "No message has come since the login")

            async def hear(text):
                payload = callback(text, chat=GROUP, sender=FRIEND, name="豆豆", mention=True)
                payload["Appid"] = "wx_new001"
                (await product.http.post(gewe.callback_url, json=payload)).raise_for_status()

            await hear("有人吗")
            await sees(page, "Messages arrive.")
            await press(page, "Next step")
            await press(page, "Import history")
            await page.get_by_label("Exported files").set_input_files(
                CASES / "wechat_own_group.zip"
            )
            await press(page, "Preview")
            await sees(page, "Which of these is you?")
            await press(page, "阿岚 · 10 lines")
            await page.get_by_label("The chat that it joins").select_option(GROUP)
            await expect(page.get_by_label("Who is 豆豆 · 4 lines?")).to_have_value(FRIEND)
            await page.get_by_role("button", name="Import it").click()
            await sees(page, "23 added")

            await page.goto("/start")
            await press(page, "Distil a persona like you")
            await press(page, "Measure my lines")
            await sees(page, "1 chat that is off")
            assert len(model.requests) == trial_calls
            await press(page, "Agree, and send it")
            await expect(page.get_by_label("Who it is")).to_have_value(re.compile("你说话干脆"))
            await check_page(page)
            await press(page, "Accept it as me")
            await page.wait_for_url(lambda address: "/distil" not in address)

            await page.goto("/start?step=chats")
            await sees(page, "In shadow mode it judges")
            await page.locator(f'[name=chat][value="{GROUP}"]').check()
            await press(page, "Start in shadow mode")
            await sees(page, "Your twin is ready")
            await hear("山上好看吗")
            await page.goto(f"/chats/main/{GROUP}")
            await sees(page, "哈哈我看看")
            assert gewe.sent == []

            await page.goto(f"/chat-settings/main/{GROUP}")
            await page.locator("[name=mode][value=live]").check()
            await press(page, "Save")
            await sees(page, "Saved.")
            await hear("照片呢")
            await eventually(lambda: "哈哈我看看" in "".join(gewe.texts(GROUP)), 40)
            assert model.api_key not in product.log() + await page.content()


async def test_a_twin_drafts_in_shadow_mode_with_nothing_but_the_browser(tmp_path):
    """The fakes listen at the addresses of the two presets, which are on this machine."""
    model, padpro = ScriptedModel(mine=one_model_for_all), FakePadPro()
    model.port, padpro.port = 8080, 8059
    if any(
        each.laddr.port in (8080, 8059)
        for each in psutil.net_connections()
        if each.status == "LISTEN"
    ):
        pytest.skip("Another program has a preset's port.")
    async with AsyncExitStack() as stack:
        for fake in (model, padpro):
            await stack.enter_async_context(fake)
        product = Product(tmp_path, await stack.enter_async_context(FakeGewe()), model)
        product.config.unlink()
        await stack.enter_async_context(product)
        page = await stack.enter_async_context(browsing(product, sign_in=False))
        await page.goto(await eventually(lambda: re.search(r"http\S+code=\S+", product.log())[0]))

        await page.get_by_label("Provider").select_option("llamacpp")
        await page.locator("[name=model]:visible").fill("misspelt")
        await press(page, "Test and save")
        await sees(page, "nothing was saved")
        assert "misspelt" not in product.config.read_text(encoding="utf-8")
        await page.locator("[name=model]:visible").fill("mine")
        await press(page, "Test and save")
        await sees(page, "It works.")
        await press(page, "Next step")

        await page.get_by_label("Channel").select_option("wechatpadpro")
        await page.get_by_label("Admin key").fill(padpro.admin_key)
        await press(page, "Add this account")
        await press(page, "Show the QR code")
        await sees(page, "No message has come since the login")
        await eventually(lambda: padpro.sockets)
        padpro.push(frame("在吗"))
        await sees(page, "Messages arrive.")
        await page.goto("/start?step=chats")
        await page.locator(f'[name=chat][value="{FRIEND}"]').check()
        await press(page, "Start in shadow mode")
        await sees(page, "Your twin is ready")

        padpro.push(frame("周末去哪"))
        await page.goto(f"/chats/main/{FRIEND}")
        await sees(page, "A shadow draft")
        assert padpro.sent == [] and padpro.admin_key not in product.log()


async def test_the_report_the_blind_test_and_a_replay(tmp_path):
    made_up.write_json(tmp_path / "export.json", 900)
    pasted = (CASES / "wechat_copied_private.txt").read_text(encoding="utf-8")
    async with running(tmp_path) as product, browsing(product) as page:
        await page.goto("/report")
        await page.get_by_label("Or paste").fill(pasted.replace("阿岚", MARKUP))
        await press(page, "Make the report")
        await press(page, MARKUP)
        report = page.frame_locator("iframe")
        await expect(report.locator("header")).to_have_css("border-radius", "20px")
        await check_page(page)
        for button in (report.locator("#save"), page.get_by_text("Save as a web page")):
            async with page.expect_download() as download:
                await button.click()
            assert (await (await download.value).path()).stat().st_size > 10_000
        assert not await product.items("/accounts/main/messages")

        await page.goto("/import")
        await page.get_by_label("Exported files").set_input_files(tmp_path / "export.json")
        await press(page, "Preview")
        await page.get_by_role("button", name="Import it").click()
        await sees(page, "900 added")
        await press(page, "See the report")
        await press(page, "Make the report")
        await expect(report.locator(".total")).to_contain_text("900")

        await product.go_live(FRIEND)
        await page.goto("/personas/twin/test")
        await press(page, "See what would be sent")
        await sees(page, "which no model sees unless you say so")
        assert product.model.requests == []
        await page.locator("[name=agreed][value=with_off]").click()
        await sees(page, "How close it came")
        await report.locator("[data-real]").first.click()
        await expect(report.locator("#result")).to_contain_text("认对 1 题")

        await product.hook(callback(MARKUP))
        await eventually(lambda: product.gewe.texts())
        [run] = await product.items("/accounts/main/runs")
        product.model.answers["reply"] = "换了个说法"
        await page.goto(f"/replay/main/{run['id']}")
        await page.get_by_label("Persona").select_option("huobao")
        await press(page, "Replay it")
        for text in (MARKUP, "好呀", "换了个说法"):
            await sees(page, text)
        assert product.gewe.texts() == ["好呀"]


async def test_a_lost_poll_keeps_the_code_and_an_ended_session_says_so(tmp_path):
    settings = {"accounts": {"main": {"app_id": None, "region_id": "330000"}}}
    async with running(tmp_path, settings=settings) as product, chromium() as browser:
        # Not `tab`, which would fail on the errors that the browser logs for these two.
        page = await browser.new_page(base_url=product.url, locale="zh-CN")
        await page.request.post("/sign-in", form={"token": ADMIN_TOKEN}, max_redirects=0)
        codes_at_each_poll = []

        async def lose_the_first_poll(route):
            codes_at_each_poll.append(await page.locator("img.qr").count())
            await (route.continue_() if codes_at_each_poll[1:] else route.fulfill(status=502))

        await page.route("**/start/login/check*", lose_the_first_poll)
        await page.goto("/start?step=account")
        await press(page, "显示登录二维码")
        await eventually(lambda: codes_at_each_poll[:2] == [1, 1], 40)

        await page.goto("/report")
        await page.get_by_label("或者粘贴").fill("别弄丢这句")
        await page.context.clear_cookies()
        await page.request.post("/sign-in", form={"token": ADMIN_TOKEN}, max_redirects=0)
        await page.locator("form[data-upload] button").first.click()
        await sees(page, "登录已过期")
        await expect(page.get_by_label("或者粘贴")).to_have_value("别弄丢这句")
