"""Erasure across accounts, and `yanshi redecode`."""

import pytest
import pytest_asyncio

from yanshi_testkit.fakes.gewe import FRIEND, callback
from yanshi_testkit.running.midday import at_midday
from yanshi_testkit.running.product import running

pytestmark = [pytest.mark.asyncio(loop_scope="module"), pytest.mark.thorough]
MAIN, DESK = "/accounts/main", "/accounts/desk"


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def product(tmp_path_factory):
    accounts = {
        "main": {"owner_chat": "desk/me", "region_id": "330000"},
        "desk": {"endpoint": "sandbox", "pacing": "off"},
    }
    settings = at_midday({"accounts": accounts})
    async with running(tmp_path_factory.mktemp("upkeep"), settings=settings) as up:
        yield up


async def test_erasure_reaches_a_notice_in_an_owners_chat_on_another_account(product):
    async def shown():
        await product.settled()
        lists = [await product.items(f"{DESK}/{name}") for name in ("sends", "messages")]
        return [("我的秘密" in str(each), "别人的话" in str(each)) for each in lists]

    await product.go_live("*", mode="approve")
    await product.hook(callback("我的秘密", chat=FRIEND))
    await product.settled()
    # Without a word from the owner, the second notice would wait to be gathered with others.
    (await product.api.post(f"{DESK}/chats/me/messages", json={"text": "嗯"})).raise_for_status()
    await product.settled()
    await product.hook(callback("别人的话", chat="wxid_other"))
    assert await shown() == [(True, True)] * 2

    (await product.api.delete(f"{MAIN}/people/{FRIEND}")).raise_for_status()

    assert await shown() == [(False, True)] * 2
    stored = product.data.glob("*.sqlite3*")
    assert [each.name for each in stored if "我的秘密".encode() in each.read_bytes()] == []


async def test_redecode_reads_what_came_for_a_device_before_its_login(product):
    await product.hook(callback("来早了", chat="wxid_early", app_id="wx_new001"))
    await product.hook({"TypeName": "Unheard of"})
    product.gewe.answers["login/getLoginQrCode"] = lambda _: {
        "appId": "wx_new001",
        "uuid": "u1",
        "qrData": "weixin://x/u1",
    }
    (await product.api.post(f"{MAIN}/login", json={})).raise_for_status()
    await product.settled()

    done = await product.run("redecode")

    assert done.stdout == "Read now: 1. Still kept raw: 1.\n", done.stderr
    [message] = await product.items(f"{MAIN}/messages", chat="wxid_early")
    assert message["text"] == "来早了"
