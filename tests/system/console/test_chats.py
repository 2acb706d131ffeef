"""Chats, Talk, the playground and a run taken apart, over HTTP and in a browser."""

import asyncio
import html
import re
import tomllib
from datetime import UTC, datetime, timedelta

import pytest
import pytest_asyncio
import segno

from yanshi_console.pages.audit.changes import described
from yanshi_contracts.common.audit import Change
from yanshi_runtime.media import silk
from yanshi_testkit.data import conversations
from yanshi_testkit.data.conversations import MARKUP, MEMORY, SHADOWED, say
from yanshi_testkit.fakes import gewe
from yanshi_testkit.fakes.gewe import FRIEND, GROUP, callback
from yanshi_testkit.models.scripted import verdict
from yanshi_testkit.running.console import form_in, signed_in, text_of
from yanshi_testkit.running.midday import at_midday
from yanshi_testkit.running.product import running
from yanshi_testkit.waiting import eventually

pytestmark = pytest.mark.asyncio(loop_scope="module")
MAIN = "/accounts/main"


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def played(tmp_path_factory):
    folder = tmp_path_factory.mktemp("chats")
    segno.make("山").save(folder / "picture.png", scale=6)
    async with running(folder, settings=at_midday(conversations.SETTINGS)) as product:
        run = await conversations.play_a_rich_run(product)
        await conversations.play_a_shadowed_chat(product)
        await conversations.play_a_group(product, (folder / "picture.png").read_bytes())
        yield product, run
        assert "console.page_failed" not in product.log()


@pytest.fixture
def product(played):
    played[0].model.reset()
    return played[0]


@pytest_asyncio.fixture(loop_scope="module")
async def console(product):
    async with signed_in(product) as console:
        yield console


def in_order(text, *parts):
    return re.search(".*".join(map(re.escape, parts)), text)


async def test_a_run_is_told_from_its_window_to_its_send(played, console):
    page = await console.http.get(f"/runs/main/{played[1]}")
    assert in_order(
        text_of(page),
        *("It heard 1 message", "中午想点宫保鸡丁", "Its persona was twin, version 1"),
        *(MEMORY, "一点都不能碰", "It decided to reply", "得提醒他"),
        *("Search the chat", "花生", "It was given back"),
        *("The check refused it", "a denial of being an AI", "我是真人", "Markdown"),
        *("It went out", "别点宫保鸡丁，里面有花生", "Sent", "660", "Reply: 3 calls"),
    ), text_of(page)
    assert f"/replay/main/{played[1]}" in page.text
    forms = re.findall(r"<form[^>]*", page.text.partition("<main")[2].partition("</main>")[0])
    assert forms and all(f'action="/learning/runs/main/{played[1]}"' in form for form in forms)
    assert (await console.http.get("/runs/main/nothing")).status_code == 404


async def test_every_line_and_silence_of_the_twins_leads_to_its_run(product, console):
    for chat in (FRIEND, SHADOWED, GROUP):
        page = await console.http.get(f"/chats/main/{chat}")
        for run in await product.items(f"{MAIN}/runs", chat=chat):
            assert f'href="/runs/main/{run["id"]}"' in page.text
            assert (await console.http.get(f"/runs/main/{run['id']}")).is_success
    assert MARKUP not in page.text and MARKUP in text_of(page)
    assert in_order(
        text_of(page), "老周 : 周六谁去吃火锅 算我一个", "Taken back 发错群了", "Decline"
    )
    [picture] = re.findall(r'<img src="(/files/[^"]*)"', page.text)
    assert (await console.http.get(picture)).headers["content-type"] == "image/png"
    assert "不想接" in await console.read("/runs?verdict=decline")


async def test_a_shadow_draft_stands_beside_what_the_owner_said(console):
    page = await console.http.get(f"/chats/main/{SHADOWED}")
    _, answered, alone = page.text.split('class="pair')
    assert answered.startswith(" answered") and "还没，好看吗" in answered
    assert answered.count('class="line mine') == 2
    assert "别说出去啊" in alone and "line mine" not in alone


async def test_a_search_leads_into_the_archive(console):
    assert in_order(
        await console.read("/chats"), "3 chats", "No name (…0001)", "巷口那家", "菲菲", "Shadow"
    )
    assert "…0001" not in await console.read("/chats?name=菲")
    assert "…0001" not in await console.read("/chats?mode=shadow")
    assert "Nothing was found" in await console.read(f"/search?q=爬山&chat={FRIEND}")
    many = await console.read("/search?q=山")
    assert "has been searched. Search on" in many and "Nothing" not in many
    found = await console.http.get("/search?q=第+79")
    assert "<mark>79</mark>" in found.text
    [link] = re.findall(r'href="(/chats/main/[^"]*)"', found.text)
    assert in_order(
        await console.read(html.unescape(link)), "Earlier", "第 78 次", "第 79 次", "火锅"
    )


async def test_settings_are_changed_for_one_chat_or_many(product, console):
    async def own(chat):
        return (await product.items(f"{MAIN}/settings", chat=chat))[0]["own"]

    page = "/chat-settings/main/a%2Fb"
    typed = {"mode": "listen", "label": "[分身] ", "welcome": "-", "keywords": "装备，天气"}
    await console.submit(page, page, **typed, tools="chosen", tool=["web"], quiet_ms="")
    wanted = typed | {"welcome": "", "keywords": ["装备", "天气"], "tools": ["web"]}
    assert await own("a/b") == wanted
    refused = await console.submit(page, page, quiet_ms="-5", label="留着")
    assert refused.status_code == 400 and 'value="留着"' in refused.text

    await console.submit("/chats", "/chats", chat=["a/b", "c"], persona="twin", tools="*", mode="")
    del wanted["tools"]
    assert (await own("a/b"), await own("c")) == (wanted | {"persona": "twin"}, {"persona": "twin"})
    assert (await console.submit("/chats", "/chats", mode="live")).status_code == 400


async def test_a_stale_tab_keeps_newer_work_and_overwrites_only_when_told_twice(product, console):
    page, address = "/chat-settings/main/stale", f"{MAIN}/chats/stale"
    tab = await console.open(page, page)
    await product.api.put(address, json={"mode": "listen", "keywords": ["新的"]})
    assert "Saved" in text_of(await console.send(tab, digest_at="9：00"))
    chat = await product.get(address)
    assert (chat["mode"], chat["keywords"], chat["digest_at"]) == ("listen", ["新的"], "09:00")

    refused = await console.send(tab, keywords="旧页的")
    assert "“Words that you are told of” was changed elsewhere" in text_of(refused)
    assert (await product.get(address))["keywords"] == ["新的"]
    await console.send(form_in(refused, page))
    chat = await product.get(address)
    assert (chat["mode"], chat["keywords"], chat["digest_at"]) == ("listen", ["旧页的"], "09:00")


async def test_a_person_is_blocked_by_name_and_namesakes_are_told_apart(product, console):
    group = "77@chatroom"
    for sender, name in (("wxid_bei", "北北"), ("wxid_w1", "小汪"), ("wxid_w2", "小汪")):
        await product.hook(callback("嗨", chat=group, sender=sender, name=name))
    await product.settled()
    page = "/chat-settings/main/77%40chatroom"

    async def block(name):
        return text_of(await console.send(await console.open(page, page), block=name))

    assert in_order(await block("北北"), "Saved", "Blocked 北北")
    assert "was not found" in await block("查无此人")
    first, _ = re.search(r"one of these: (小汪 #\w+), (小汪 #\w+)", await block("小汪")).groups()
    await block(first)
    assert (await product.get(f"{MAIN}/chats/{group}"))["blocked"] == ["wxid_bei", "wxid_w1"]


async def test_a_blocked_person_who_is_erased_stays_blocked_and_unnamed(product, console):
    group, person = "78@chatroom", "wxid_gone9z"
    await product.hook(callback("嗨", chat=group, sender=person, name="阿走"))
    await product.hook(callback("在吗", chat=person, name="阿走"))
    await product.settled()
    bulk = {"chats": [group, person], "change": {"blocked": [person]}}
    (await product.api.put(f"{MAIN}/settings", json=bulk)).raise_for_status()
    assert "阿走" in await console.read("/audit")

    (await product.api.delete(f"{MAIN}/people/{person}")).raise_for_status()
    await product.settled()
    page = "/chat-settings/main/78%40chatroom"
    for address in (page, "/audit"):
        shown = (await console.http.get(address)).text
        assert "(an erased person)" in shown and "ne9z" not in shown and "阿走" not in shown
    await console.send(await console.open(page, page), mode="listen")
    assert (await product.get(f"{MAIN}/chats/{group}"))["blocked"] == [person]
    await console.send(await console.open(page, page), blocked=[])
    assert (await product.get(f"{MAIN}/chats/{group}"))["blocked"] == []


async def test_the_audit_has_words_for_each_change_and_lists_no_preview(product):
    calls = (await product.get("/openapi.json"))["paths"]
    recorded = [
        Change(at=datetime.now(UTC), method=method.upper(), path=path[len("/api/v1") :], fields={})
        for path, methods in calls.items()
        for method, call in methods.items()
        if method != "get" and "x-changes-nothing" not in call
    ]
    assert recorded and [each.path for each in recorded if not described(each).key] == []

    before = await product.items("/changes")
    previewed = await product.api.post(f"{MAIN}/uploads/preview", files={"file": b"none"})
    assert previewed.is_success and await product.items("/changes") == before


async def test_a_form_sent_twice_is_done_once_and_answered_alike(product, console):
    plan = {"cron": "0 9 * * *", "say": "早"}
    made = (await product.api.post(f"{MAIN}/chats/{FRIEND}/schedules", json=plan)).json()
    form = await console.open("/schedules", f"/schedules/{made['id']}/delete")
    answers = await asyncio.gather(console.send(form), console.send(form))
    assert [each.history[0].status_code for each in answers] == [303, 303]


async def test_a_modes_tab_lists_the_chats_that_follow_the_default(product, console):
    await product.hook(callback("记一下", chat="filehelper", from_me=True))
    await product.settled()
    assert "文件传输助手" in await console.read("/chats?mode=off")
    assert "记一下" in await console.read("/chats?name=传输")
    assert "菲菲" not in await console.read("/chats?mode=off")
    assert in_order(await console.read(f"/chats?name=传输&ticked={SHADOWED}"), "other pages 菲菲")


async def test_media_has_a_player_or_says_why_it_is_missing(product, console):
    chat, sound = "wxid_voice", silk.wav(bytes(3200))
    await say(product, gewe.image("unfetched", chat=chat))
    await product.go_live(chat, mode="listen")
    product.gewe.files["said"] = sound
    await say(product, gewe.voice("said", chat=chat))

    async def players():
        page = await console.http.get(f"/chats/main/{chat}")
        assert "[图片] Not stored: the chat was off" in text_of(page)
        return re.findall(r'<audio [^>]*src="([^"]*)"', page.text)

    [address] = await eventually(players)
    assert "3 KB" in await console.read(f"/chats/main/{chat}")
    part = await console.http.get(address, headers={"Range": "bytes=0-3"})
    assert (part.status_code, part.content) == (206, b"RIFF")
    assert part.headers["content-type"] == "audio/wav"
    assert ".wav" in part.headers["content-disposition"]


async def test_a_schedule_says_whether_and_when_it_will_go(product, console):
    await product.go_live("wxid_busy")
    await say(product, callback("我来", chat="wxid_busy", from_me=True))
    soon = {"at": (datetime.now(UTC) + timedelta(seconds=1)).isoformat(), "say": "该喝水了"}
    await product.api.post(f"{MAIN}/chats/wxid_busy/schedules", json=soon)

    async def is_held():
        return in_order(
            await console.read("/schedules"), "Due, and waiting", "stepped back", "late"
        )

    await eventually(is_held)
    plan = {"cron": "0 9 * * 1,3", "say": "给我自己的"}
    await product.api.post("/accounts/sandbox/chats/web/schedules", json=plan)
    own = await console.read("/schedules?account=sandbox")
    assert "Every Monday, Wednesday at 09:00" in own and "nothing will be sent" not in own


async def test_talk_sets_itself_up_and_serves_as_the_owners_chat(product, console):
    async def talk(text, page="/talk", persona="laoyou"):
        await console.submit(page, "/talk", text=text, persona=persona)
        await product.settled()
        return await console.read(page)

    assert in_order(await talk("在吗"), "在吗", "好呀", "This is the owner's chat of main")
    assert "Everything is paused" in await talk("暂停")
    assert "Everything is paused" not in await talk("恢复")

    await product.go_live("wxid_boss", mode="approve")
    await say(product, callback("方案好了吗", chat="wxid_boss"), reply="快了")
    assert in_order(await console.read("/talk"), "草稿 1", "方案好了吗", "快了")
    await talk("发 1")
    assert product.gewe.texts("wxid_boss") == ["快了"]

    coach = await talk("我想早睡", "/talk?with=coach", "jiaolian")
    assert in_order(coach, "我想早睡", "Coach", "？") and "在吗" not in coach

    page = "/coach/sandbox/coach"
    assert "it will not ask for now" in await console.read(page)
    for mood in ("2", "4"):
        await console.submit(page, page, day="2026-01-02", mood=mood, today_done="早睡了")
    [review] = await product.items("/accounts/sandbox/chats/coach/reviews")
    assert (review["day"], review["mood"], review["today_done"]) == ("2026-01-02", 4, "早睡了")


async def test_an_introduction_is_said_and_leads_to_its_run(product, console):
    await product.go_live("wxid_new")
    await say(product, callback("你好", chat="wxid_new"))
    page = await console.submit(
        "/chat-settings/main/wxid_new", "/chat-introduction", text="我是分身"
    )
    await product.settled()
    assert product.gewe.texts("wxid_new") == ["好呀", "我是分身"]
    *_, run = re.findall(r'href="(/runs/main/[^"]*)"', (await console.http.get(page.url)).text)
    assert in_order(await console.read(run), "introduction", "我是分身", "Sent")


async def test_the_playground_shows_each_verdict(product, console):
    async def play(speaker, text, action, **more):
        product.model.answers["judge"] = verdict(action) | {"reason": f"理由：{action}"}
        page = "/playground?persona=huobao"
        await console.submit(page, "/playground", speaker=speaker, text=text, **more)
        await product.settled()
        return await console.read(page)

    await play("lin", "周末去哪玩", "silence")
    await play("zhou", "你说呢", "reply", mention="on")
    shown = await play("owner", "我来了", "reply")
    assert in_order(shown, "stepped back", "Lin", "理由：silence", "Zhou", "理由：reply", "好呀")
    assert "周末" not in await console.read("/playground?persona=huobao&scene=2")

    form = await console.open("/playground?persona=huobao", "/playground")
    other = await console.send(form, persona="qianshui", text="换个人")
    assert other.url.params["persona"] == "qianshui" and "换个人" in text_of(other)
    await product.settled()
    page = await console.http.get(other.url)
    [why] = set(re.findall(r'href="(/runs/sandbox/[^"]*)"', page.text))
    page = await console.http.get(why)
    assert "Its persona was qianshui" in text_of(page)
    assert '<a href="/chats" aria-current' in page.text, "the console stays on its account"


@pytest.mark.thorough
async def test_a_run_is_taken_apart_in_a_browser(played, product):
    from playwright.async_api import expect

    from yanshi_testkit.running.browser import PHONE, browsing, check_page

    async with browsing(product) as page:
        await page.goto("/chats")
        await check_page(page)
        await page.locator(f'a.gist[href$="{FRIEND}"]').click()
        await say(product, callback("那我点鱼香肉丝"), reply="这个行")
        await expect(page.get_by_text("这个行")).to_be_visible(timeout=15_000)
        await check_page(page)

        await page.locator(".line.twin", has_text="别点宫保鸡丁").get_by_text("Why").click()
        await expect(page.locator("#recall .source")).to_contain_text("一点都不能碰")
        await expect(page.locator("#gate del").first).to_contain_text("我是真人")
        prompt = page.locator("#verdict details")
        await prompt.locator("summary").press("Enter")
        await expect(prompt.locator("pre").first).to_be_visible()
        await check_page(page)
        await page.locator("#recall .source a").click()
        await expect(page.locator(".chosen")).to_be_in_viewport()

        await page.goto("/talk")
        await page.get_by_label("Say something").fill("浏览器里的一句")
        await page.keyboard.press("Enter")
        await expect(page.locator(".line.mine").last).to_contain_text("浏览器里的一句")
        await eventually(lambda: product.model.asked("reply")[-1].text.count("浏览器里的一句"))

        await page.goto("/search?q=山")
        await page.get_by_text("Search on").click()
        await expect(page.locator("#hits > li")).to_have_count(80)
        await page.locator("#hits > li a").last.click()
        await page.go_back()
        await expect(page.locator("#hits > li")).to_have_count(80)

        await page.goto(f"/chats/main/{GROUP}")
        line = page.locator('[data-message="old-50"]')
        await line.scroll_into_view_if_needed()
        before = (await line.bounding_box())["y"]
        await say(product, callback("又来一句", chat=GROUP))
        await expect(page.get_by_text("又来一句")).to_be_attached(timeout=15_000)
        assert abs((await line.bounding_box())["y"] - before) < 3, "the reader keeps their place"

        await page.set_viewport_size(PHONE)
        for address in (
            *("/talk", "/playground", "/runs", "/search?q=山", f"/runs/main/{played[1]}"),
            *(f"/chats/main/{GROUP}", f"/chats/main/{SHADOWED}", f"/chat-settings/main/{GROUP}"),
        ):
            await page.goto(address)
            await check_page(page)


@pytest.mark.thorough
async def test_talk_needs_no_account_and_no_model(tmp_path):
    async with (
        running(tmp_path, settings={"accounts": None, "models": None}) as product,
        signed_in(product) as console,
    ):
        page = await console.http.get("/talk")
        [persona, *_] = re.findall(r'<option value="([^"]*)"', page.text)
        await console.submit("/talk", "/talk", text="你好", persona=persona)
        await product.settled()
        assert "stand-in" in await console.read("/talk")

        [lines] = re.findall(r"<pre>(.*?)</pre>", page.text, re.DOTALL)
        await product.stop()
        product.configure(tomllib.loads(html.unescape(lines)))
        await product.start()
        await console.submit("/talk", "/talk", text="暂停", persona=persona)
        await product.settled()
        assert in_order(
            await console.read("/talk"), "Everything is paused", "你好", "owner's chat of"
        )


@pytest.mark.thorough
async def test_a_line_said_while_yanshi_is_away_is_kept_for_when_it_is_back(tmp_path):
    from yanshi_testkit.running.browser import browsing

    async with running(tmp_path) as product, browsing(product) as page:
        await page.goto("/talk")
        await page.evaluate("() => { window.real = fetch; fetch = () => Promise.reject() }")
        await page.get_by_role("textbox").fill("写了很久的话")
        await page.keyboard.press("Enter")
        await page.get_by_text("cannot update just now").wait_for()
        assert await page.get_by_role("textbox").input_value() == "写了很久的话"

        await page.evaluate("() => { fetch = real }")
        await page.keyboard.press("Enter")
        await page.get_by_text("好呀").wait_for()
        said = await product.items("/accounts/sandbox/messages")
        assert [each["text"] for each in said].count("写了很久的话") == 1
