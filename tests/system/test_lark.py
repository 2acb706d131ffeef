"""One running product with a Lark bot, which is also the owner's chat of a WeChat account."""

import itertools
import json
from dataclasses import dataclass

import pytest
import pytest_asyncio

from yanshi_testkit.fakes import gewe, lark
from yanshi_testkit.fakes.lark import FRIEND, OWNER, FakeLark, message
from yanshi_testkit.models.scripted import checked
from yanshi_testkit.running.midday import at_midday
from yanshi_testkit.running.product import running
from yanshi_testkit.waiting import eventually

pytestmark = pytest.mark.asyncio(loop_scope="module")

A = "/accounts/feishu"
_ids = itertools.count(1)


@dataclass
class Bot:
    product: object
    fake: FakeLark

    async def hear(self, *events):
        deliveries = [self.fake.deliver(each, parts=2) for each in events]
        await eventually(lambda: all(id in self.fake.answers for id in deliveries))
        await self.product.settled()
        return deliveries

    async def messages(self, chat):
        return await self.product.items(f"{A}/messages", chat=chat)

    async def live(self, prefix):
        chat = f"{prefix}{next(_ids)}"
        await self.product.go_live(chat, account="feishu")
        return chat

    def last_prompt(self):
        return self.product.model.asked("reply")[-1].text


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def bot(tmp_path_factory):
    async with FakeLark() as fake:
        home = {"owner_chat": f"feishu/{OWNER}"}
        account = fake.settings | home | {"owner_ids": [OWNER], "pacing": "off"}
        settings = {"accounts": {"feishu": account, "main": home}}
        async with running(
            tmp_path_factory.mktemp("lark"), settings=at_midday(settings)
        ) as product:
            yield Bot(product, fake)
            assert fake.problems == [] and (await product.settled())["violations"] == []
            assert await product.stop() == 0
            stored = [file.read_bytes() for file in product.data.rglob("*") if file.is_file()]
            for secret in (fake.app_secret, fake.token, fake.ticket, lark.EVENT_TOKEN):
                assert secret not in product.log()
                assert not any(secret.encode() in data for data in stored)


async def test_a_private_chat_has_its_persons_id_and_name_and_a_recall_finds_it(bot):
    chat = await bot.live("ou_")
    first = message("发错的暗号", chat=chat)
    [early] = await bot.hear(lark.recall(first))
    assert bot.fake.answers.pop(early) == {"code": 500}
    await bot.hear(first)
    bot.fake.deliver_again(early)
    await bot.hear(message(f"记得吗 {bot.fake.app_secret}", chat=chat))

    assert "飞书私聊" in bot.last_prompt() and "暗号" not in bot.last_prompt()
    heard = (await bot.messages(chat))[0]
    assert (heard["sender"], heard["sender_name"], heard["revoked"]) == (chat, "阿林", True)


async def test_a_group_is_answered_on_a_mention_or_a_quote_and_in_its_thread(bot):
    group = await bot.live("oc_")
    await bot.hear(message("@_all 开会", chat=group))
    await bot.hear(message("多云", chat=group, sender="ou_other", sender_type="bot", mention=True))
    assert bot.fake.texts(group) == []
    await bot.hear(message("在吗", chat=group, mention=True))
    await bot.hear(lark.reply("真的吗", bot.fake.sent[-1]))
    await bot.hear(opening := message("新话题", chat=group, mention=True, thread_id="omt_1"))

    *_, in_thread = sent = [each for each in bot.fake.sent if each.chat == group]
    assert [each.details["body"].get("reply_in_thread") for each in sent] == [None, None, True]
    assert in_thread.details["quote"] == lark.id_of(opening)
    sends = await bot.product.items(f"{A}/sends", chat=group)
    assert [each.details["body"]["uuid"] for each in sent] == [send["id"] for send in sends]

    async def members():
        return await bot.product.items(f"{A}/contacts", chat=group)

    assert {each["id"] for each in await eventually(members)} == {OWNER, FRIEND}


async def test_no_chat_takes_a_mode_from_the_defaults(bot):
    await bot.product.go_live("*", account="feishu")
    await bot.hear(
        lark.image("unwanted", chat="ou_stranger"), message("在吗", chat="oc_new", mention=True)
    )

    assert bot.fake.texts("ou_stranger") == bot.fake.texts("oc_new") == []
    assert not any("unwanted" in path for path, _ in bot.fake.calls)


async def test_what_cannot_be_read_is_acknowledged_and_kept_raw(bot):
    token = json.dumps({"token": lark.EVENT_TOKEN}).encode()
    read = lark.event("im.message.message_read_v1")
    deliveries = await bot.hear(b"\xff not JSON", token, lark.event("drive.file.edit_v1"), read)

    assert [bot.fake.answers[id]["code"] for id in deliveries] == [200] * 4
    assert (await bot.product.get(f"{A}/hearing"))["undecoded"] == 3


async def notice_of(bot, question, friend):
    await bot.product.hook(gewe.callback(question, chat=friend))
    notice = await eventually(
        lambda: next((s for s in bot.fake.sent if question in s.text), None), 60
    )
    # A notice can be quoted only once the judge has learnt its id.
    await bot.product.settled()
    return notice


async def test_one_press_of_the_owners_sends_a_draft_to_a_wechat_friend_once(bot):
    friend = "wxid_pressed"
    await bot.product.go_live(friend, mode="approve")
    notice = await notice_of(bot, "周六爬山吗", friend)
    send, _ = lark.buttons_of(notice)
    [strangers] = await bot.hear(lark.press(notice, send, by=FRIEND))
    assert bot.product.gewe.texts(friend) == [] and bot.fake.answers[strangers] == {"code": 200}
    owners, _ = await bot.hear(lark.press(notice, send), lark.press(notice, send))

    assert bot.product.gewe.texts(friend) == ["好呀"]
    words, note = bot.fake.answers[owners]["data"]["card"]["data"]["elements"]
    assert (words["text"]["content"], note["tag"]) == (notice.text, "note")


@pytest.mark.thorough
async def test_a_reply_to_a_notice_goes_to_the_wechat_friend_once(bot):
    friend = "wxid_replied"
    await bot.product.go_live(friend)
    bot.product.model.answers["check"] = checked("none", "soon")
    notice = await notice_of(bot, "能借我相机吗", friend)
    bot.product.model.reset()
    answer = lark.reply("可以，周五来拿", notice)
    await bot.hear(answer, answer)

    assert bot.product.gewe.texts(friend).count("可以，周五来拿") == 1


async def test_a_code_in_a_first_message_names_its_sender(bot):
    code = (await bot.product.api.post(f"{A}/pairing")).json()["code"]
    await bot.hear(message(code, chat=lark.GROUP), message(code, chat="ou_new"))

    claimant = (await bot.product.get(f"{A}/pairing"))["claimant"]
    assert claimant == {"id": "ou_new", "name": "阿林", "chat": "ou_new"}
