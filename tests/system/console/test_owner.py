"""What the owner does on Today, People, Schedules and Audit, without JavaScript."""

from datetime import UTC, datetime, time, timedelta

import pytest

from yanshi_testkit.data import showcase
from yanshi_testkit.data.showcase import LIN, MAY, A, Scene
from yanshi_testkit.fakes.gewe import FakeGewe
from yanshi_testkit.running.console import crawl, signed_in, text_of
from yanshi_testkit.running.midday import ZONE, at_midday
from yanshi_testkit.running.product import running

pytestmark = pytest.mark.thorough


@pytest.fixture
def settings(database_url):
    return at_midday(showcase.SETTINGS) | {"database_url": database_url}


async def test_a_day_is_watched_and_decided(tmp_path, settings):
    async with running(tmp_path, settings=settings) as product, signed_in(product) as console:
        assert (await console.http.get("/enter")).url.path == "/start"
        assert "Nothing needs you" in await console.read("/")
        await showcase.play_a_day(product)
        assert (await console.http.get("/enter")).url.path == "/"
        for step in (_today, _people, _schedules, _audit):
            await step(product, console)


async def _answer(product, console, kind, **fields):
    [item] = await product.items(f"{A}/inbox", state="open", kind=kind)
    (await console.submit("/", f"/inbox/{item['id']}", **fields)).raise_for_status()


async def _replies(product):
    return sum(each["said"] for each in await product.items(f"{A}/verdicts"))


async def _today(product, console):
    today = await console.read("/")
    for shown in ("登山杖", "不能吃花生", "may or may not have gone out", "书单", "only reactions"):
        assert shown in today
    assert "小满" in today and "wxid_" not in today and "Resend" not in today
    page = (await console.http.get("/")).text
    also = page.partition('id="also"')[2].partition("</ul>")[0]
    waiting = page.count('<li id="item-') + also.count("<li>")
    assert waiting >= 4 and await product.get("/waiting") == {"main": waiting}
    assert f"{waiting} things wait on the account main" in await console.read("/?account=sandbox")

    await _answer(product, console, "draft", do="send", text="很好用")
    await _answer(product, console, "confirmation", do="confirm")
    await console.submit("/", "/memories/", state="kept")
    await product.settled()
    said = await _replies(product)
    for do, reply in (("dismiss", "不告诉你"), ("send", "三百多")):
        await showcase.play(product, Scene(MAY, MAY, "多少钱", reply=reply))
        await _answer(product, console, "draft", do=do, text=reply)
        await product.settled()
    assert product.gewe.texts(MAY) == ["很好用", "三百多"]
    assert await _replies(product) == said + 1
    [judged] = await product.items(f"{A}/runs", verdict="silence", guard="none")
    assert "在问大家" in judged["reason"]
    assert len(await product.items(f"{A}/chats/{LIN}/entries")) == 1
    assert "Promised" not in await console.read("/")

    late = await console.http.post(
        "/inbox/999",
        data={"_page": "/", "do": "send", "version": "1", "text": "写了很久的话"},
        headers={"Authorization": product.api.headers["Authorization"]},
    )
    assert late.is_client_error and "写了很久的话" in text_of(late)

    assert "Everything is paused" in text_of(await console.submit("/", "/pause", paused="yes"))
    assert await product.get("/pause") == {"paused": True}
    await console.submit("/", "/pause", paused="no")
    assert await product.get("/pause") == {"paused": False}


async def _people(product, console):
    assert "阿林 3 memories · Closeness 12" in await console.read("/people")
    assert "老周" in await console.read("/people?q=周")
    assert "玩笑话" in await console.read("/memories?state=rejected")
    found = await console.read("/memories?q=花生")
    assert "过敏" in found and "滨江" not in found

    page = f"/people/{LIN}"
    pins = {"pin_closeness": "on", "pinned": "1", "calls_them.1": "老林"}
    refused = await console.submit(page, f"{page}/relationships/", closeness="101", **pins)
    assert refused.status_code == 400 and 'value="老林"' in refused.text
    assert "Closeness: it must be at most 100" in text_of(refused)
    await console.submit(page, f"{page}/relationships/", closeness="80", **pins)
    [pinned] = await product.items(f"{A}/relationships", person=LIN)
    assert (pinned["closeness"], pinned["chats"][0]["calls_them"]) == (80, "老林")

    [memory] = await product.items(f"{A}/memories", q="滨江")
    await console.submit(f"/memories/{memory['id']}", f"/memories/{memory['id']}/delete")
    assert await product.items(f"{A}/memories", q="滨江") == []

    erase = f"/people/{MAY}/erase"
    assert (await console.submit(erase, erase)).status_code == 400
    assert await product.items(f"{A}/messages", chat=MAY)
    assert "Erased from every service" in text_of(await console.submit(erase, erase, sure="on"))
    assert await product.items(f"{A}/memories", person=MAY) == []
    pages = await crawl(console)
    for address in ("/search?q=杖", "/chats/main/filehelper", f"/chats/main/{MAY}", "/runs"):
        pages[address] = await console.http.get(address)
    for address, page in pages.items():
        assert "登山杖" not in page.text and "多少钱" not in page.text, address
    assert [address for address, page in pages.items() if "小满" in page.text] == []


async def _schedules(product, console):
    assert "Every Sunday at 20:30" in await console.read("/schedules")
    plan = {"chat": "阿林", "text": "该喝水了", "if_late": "say", "repeat": "once"}
    refused = await console.submit(
        "/schedules", "/schedules", day="2020-01-01", time="9:00", **plan
    )
    assert "That time has passed" in text_of(refused)
    async with signed_in(product, "zh") as chinese:
        refused = await chinese.submit(
            "/schedules", "/schedules", day="2020-01-01", time="9:00", **plan
        )
    assert "没有完成：这个时间已经过去了。" in text_of(refused)

    day = (datetime.now(UTC) + timedelta(days=400)).date()
    for _ in ("a click", "and another"):
        await _add(console, day=day, time="9：00", nonce="one form", **plan)
    monday = day + timedelta(weeks=100, days=-day.weekday())
    await _add(console, day=monday, time="7:05", **plan | {"repeat": "weekly", "what": "compose"})
    made = await product.items(f"{A}/chats/{LIN}/schedules")
    assert datetime.fromisoformat(made[-2]["next_at"]) == datetime.combine(day, time(9), ZONE)
    assert (made[-1]["cron"], made[-1]["compose"]) == ("5 7 * * 1", "该喝水了")
    assert datetime.fromisoformat(made[-1]["next_at"]) == datetime.combine(monday, time(7, 5), ZONE)

    await console.submit("/schedules", f"/schedules/{made[-1]['id']}/delete")
    assert await product.items(f"{A}/chats/{LIN}/schedules") == made[:-1]
    waiting = await product.items(f"{A}/schedules", limit=2)
    assert len(waiting) == 4 and waiting[-1] == made[-2]


async def _add(console, **fields):
    (await console.submit("/schedules", "/schedules", **fields)).raise_for_status()


async def _audit(product, console):
    audit = await console.read("/audit")
    for shown in (
        "No work is overdue",
        "Deleted a schedule of 阿林",
        "Paused every chat",
        "Erased",
    ):
        assert shown in audit
    assert "很好用" not in audit

    changes = await product.items("/changes")
    assert changes == sorted(changes, key=lambda each: datetime.fromisoformat(each["at"]))
    assert await product.items("/changes", limit=3) == changes
    assert await product.items("/changes", limit=4, order="newest") == changes[::-1]


async def test_no_account_is_too_far_down_the_list_to_be_noticed(tmp_path):
    many = {f"spare{number}": {"endpoint": "sandbox"} for number in range(18)}
    async with FakeGewe() as gewe:
        many["late"] = {"endpoint": "gewe", "base_url": gewe.base_url, "token": "another"}
        async with running(tmp_path, settings={"accounts": many}) as product:
            await product.go_live("friend", account="spare17", mode="approve")
            said = await product.api.post(
                "/accounts/spare17/chats/friend/messages", json={"text": "在吗"}
            )
            said.raise_for_status()
            await product.settled()
            await product.api.get("/accounts/late/status", params={"check": True})
            async with signed_in(product) as console:
                today = await console.read("/")

    assert "1 thing waits on the account spare17" in today and "on the account late" not in today
    assert "late gewe Offline" in today and "The others are online" in today
