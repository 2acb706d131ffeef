"""One running product with a Telegram bot, which is also the owner's chat of a WeChat account."""

import itertools
import json
import time
from dataclasses import dataclass
from pathlib import Path

import pytest
import pytest_asyncio

from yanshi_testkit.fakes import gewe, telegram
from yanshi_testkit.fakes.telegram import (
    CONNECTION,
    FRIEND,
    OWNER,
    OWNER_CHAT,
    FakeTelegram,
    update,
)
from yanshi_testkit.models.scripted import checked
from yanshi_testkit.running.midday import at_midday
from yanshi_testkit.running.product import running
from yanshi_testkit.waiting import eventually

pytestmark = pytest.mark.asyncio(loop_scope="module")

CASES = Path(__file__).parent.parent / "cases" / "telegram"
A = "/accounts/tg"
_ids = itertools.count(6_000_000_001)


@dataclass
class Bot:
    product: object
    fake: FakeTelegram

    async def hear(self, *updates):
        for each in updates:
            self.fake.push(each)
        await eventually(lambda: not self.fake.waiting)
        await self.product.settled()

    async def messages(self, chat=""):
        return await self.product.items(f"{A}/messages", chat=chat)

    async def live(self, prefix="", **settings):
        chat = f"{prefix}{next(_ids)}"
        await self.product.go_live(chat, account="tg", **settings)
        return chat

    async def recalled(self, chat, words):
        items = await self.product.items(f"{A}/recall", chat=chat, q=words)
        return [item["text"] for item in items if words in item["text"]]

    def bodies(self, chat):
        return [sent.details["body"] for sent in self.fake.sent if sent.chat == chat]


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def bot(tmp_path_factory):
    async with FakeTelegram() as fake:
        fake.has_webhook = True
        home = {"owner_chat": f"tg/{OWNER_CHAT}"}
        account = fake.settings | home | {"owner_ids": [OWNER], "pacing": "off"}
        settings = {
            "accounts": {"tg": account, "main": home},
            "models": {"vision": {"model": "eyes"}},
        }
        async with running(
            tmp_path_factory.mktemp("telegram"), settings=at_midday(settings)
        ) as product:
            yield Bot(product, fake)
            assert fake.problems == [] and (await product.settled())["violations"] == []
            assert await product.stop() == 0
            secret = fake.token.partition(":")[2]
            assert secret not in product.log()
            stored = [file.read_bytes() for file in product.data.rglob("*") if file.is_file()]
            assert not any(
                secret.encode() in data or "老周，钱".encode() in data for data in stored
            )


async def test_a_question_on_wechat_is_answered_by_one_press_or_one_reply(bot):
    """It comes first, since a notice that follows another waits to be gathered."""
    product = bot.product

    async def notice_of(friend, words):
        await product.hook(gewe.callback(words, chat=friend))

        def find():
            return next(
                (s for s in bot.fake.sent if s.chat == OWNER_CHAT and words in s.text), None
            )

        notice = await eventually(find, 60)
        # A notice can be quoted only once the judge has learnt its id.
        await product.settled()
        return notice

    await product.go_live("wxid_draft", mode="approve")
    notice = await notice_of("wxid_draft", "周六去爬山吗")
    send = telegram.buttons_of(notice)[0]
    await bot.hear(telegram.press(notice, send, by=FRIEND))
    assert product.gewe.texts("wxid_draft") == []
    await bot.hear(telegram.press(notice, send), telegram.press(notice, send))
    assert product.gewe.texts("wxid_draft") == ["好呀"]

    await product.go_live("wxid_asks")
    usual = product.model.answers["check"]
    product.model.answers["check"] = checked(needs_owner="now")
    notice = await notice_of("wxid_asks", "能借我两千吗")
    product.model.answers["check"] = usual
    answer = update(
        "可以，晚上转你", chat=OWNER_CHAT, reply_to_message=telegram.as_received(notice)
    )
    await bot.hear(answer, answer)
    assert product.gewe.texts("wxid_asks").count("可以，晚上转你") == 1
    assert await product.items("/accounts/main/inbox", state="open") == []


async def test_every_case_gives_its_expected_answer(bot):
    cases = {file.stem: json.loads(file.read_bytes()) for file in sorted(CASES.iterdir())}
    for name, case in cases.items():
        before = len(await bot.messages())
        await bot.hear(*case.get("before", ()), case["payload"])
        new = (await bot.messages())[before:]
        expected = [each for each in (case["expect"], *case.get("also", ())) if each]
        assert len(new) == len(expected), name
        for expect in expected:
            assert any(message == message | expect for message in new), (name, new)


async def test_it_speaks_as_the_owner_steps_back_and_never_falls_back_to_the_bot(bot):
    chat, silent = await bot.live(), await bot.live()
    away = update("我不在", chat=chat, sender=OWNER, is_from_offline=True)
    await bot.hear(away, update(f"在吗 {bot.fake.token}", chat=chat))
    await bot.hear(update("我来", chat=chat, sender=OWNER), update("好", chat=chat))
    await bot.product.api.post(f"{A}/chats/{silent}/introduction", json={})
    await bot.product.settled()

    assert [body["business_connection_id"] for body in bot.bodies(chat)] == [CONNECTION]
    [closed] = await bot.product.items(f"{A}/sends", chat=silent)
    assert closed["state"] == "failed" and "24-hour" in closed["reason"]

    await bot.hear(telegram.connection(is_enabled=False), update("还在吗", chat=silent))
    assert (await bot.product.items(f"{A}/sends", chat=silent))[-1]["state"] == "failed"
    await bot.hear(telegram.connection("bc-new"), update("现在呢", chat=silent, through="bc-new"))
    assert [body["business_connection_id"] for body in bot.bodies(silent)] == ["bc-new"]
    assert bot.fake.texts(f"bot:{silent}") == []
    await bot.hear(telegram.connection())


async def test_an_edit_starts_no_turn_and_an_edit_or_a_deletion_leaves_no_old_words(bot):
    chat = await bot.live()
    first, second = update("我七点到火车站", chat=chat), update("发错的暗号", chat=chat)
    await bot.hear(first)
    await bot.hear(second)
    unheard = telegram.edit(update("没听到的", chat=chat), "后来改的")
    await bot.hear(telegram.edit(first, "我九点到火车站"), unheard, telegram.deletion(second))
    assert len(bot.fake.texts(chat)) == 2
    await bot.hear(update("记得吗", chat=chat))

    prompt = bot.product.model.asked("reply")[-1].text
    assert "九点到" in prompt and "七点到" not in prompt and "暗号" not in prompt
    assert await bot.recalled(chat, "火车站") == ["我九点到火车站"]


async def test_the_bots_own_chats_take_no_mode_from_the_defaults(bot):
    await bot.product.go_live("*", account="tg")
    friend, group = str(next(_ids)), f"-100{next(_ids)}"
    assert (await bot.product.get(f"{A}/chats/{group}"))["mode"] == "off"
    downloads = len(bot.fake.called("getFile"))
    await bot.hear(
        update("在吗", chat=friend),
        telegram.photo("unwanted", chat=f"bot:{friend}"),
        update("在吗", chat=group, mention=True),
    )
    await bot.product.api.put(f"{A}/chats/{group}", json={"mode": None})
    await bot.hear(update("在吗", chat=group, mention=True))
    await bot.product.api.put(f"{A}/chats/*", json={"mode": "off"})

    assert [len(bot.fake.texts(chat)) for chat in (friend, f"bot:{friend}", group)] == [1, 0, 0]
    assert len(bot.fake.called("getFile")) == downloads


async def test_a_reply_goes_to_its_topic_and_no_bot_is_answered(bot):
    group = await bot.live("-100")
    another_bot = {"from": telegram.user("7000000002") | {"is_bot": True}}
    await bot.hear(
        update("问", chat=group, mention=True, message_thread_id=30, is_topic_message=True)
    )
    await bot.hear(update("再问", chat=group, mention=True, message_thread_id=31))
    await bot.hear(update("多云", chat=group, mention=True, **another_bot))

    assert [body.get("message_thread_id") for body in bot.bodies(group)] == [30, None]
    assert "Telegram" in bot.product.model.asked("reply")[-1].text


async def test_a_description_follows_the_caption(bot):
    chat = await bot.live()
    bot.product.model.answers["eyes"] = "一座雪山"
    bot.fake.files["hill"] = b"\x89PNG" + bytes(100)
    await bot.hear(photo := telegram.photo("hill", chat=chat, caption="这是哪"))
    await bot.hear({"edited_business_message": photo["business_message"]})

    assert (await bot.messages(chat))[0]["text"] == "[图片] 这是哪（一座雪山）"
    assert "这是哪（一座雪山）" in bot.product.model.asked("reply")[-1].text
    assert await bot.recalled(chat, "雪山") == ["[图片] 这是哪（一座雪山）"]


async def test_a_group_that_becomes_a_supergroup_keeps_its_mode_and_memory(bot):
    old, new = await bot.live("-4"), f"-100{next(_ids)}"
    await bot.hear(update("钥匙在花盆底下", chat=old))
    await bot.product.api.put(f"{A}/about/trip", json={"text": "我在出差", "chats": [old]})
    await bot.hear(update("快叫救护车", chat=old))
    await bot.hear(
        update(chat=new, migrate_from_chat_id=int(old)),
        update(chat=old, migrate_to_chat_id=int(new)),
        update("在吗", chat=new, mention=True),
    )

    assert len(bot.fake.texts(new)) == 1 and bot.fake.texts(old) == []
    assert "我在出差" in bot.product.model.asked("reply")[-1].text
    assert "钥匙在花盆底下" in await bot.recalled(new, "钥匙")
    [item] = await bot.product.items(f"{A}/inbox", chat=new)
    assert item["lines"][0]["text"] == "快叫救护车"
    await bot.product.api.post(f"{A}/inbox/{item['id']}", json={"text": "马上到"})
    assert (await bot.product.settled())["violations"] == []
    assert bot.fake.texts(new)[1:] == ["马上到"]


async def test_erasing_a_person_takes_their_chat_with_the_bot_too(bot):
    chat = await bot.live("bot:")
    person = chat.removeprefix("bot:")
    await bot.hear(update("我的秘密", chat=chat))
    (await bot.product.api.delete(f"{A}/people/{person}")).raise_for_status()

    assert await bot.messages(chat) == []
    for listed in ("sends", "runs", "settings"):
        assert chat not in [item["chat"] for item in await bot.product.items(f"{A}/{listed}")]
    assert person not in json.dumps(await bot.product.items(f"{A}/contacts"))


@pytest.mark.parametrize("prefix", ["", "bot:"])
async def test_an_erased_persons_number_is_in_no_listed_message_id(bot, prefix):
    product, chat = bot.product, await bot.live(prefix)
    person = chat.removeprefix(prefix)
    await bot.hear(update("在吗", chat=chat))
    await bot.hear(update("快叫救护车", chat=chat))
    runs = [run["id"] for run in await product.items(f"{A}/runs", chat=chat)]
    (await product.api.delete(f"{A}/people/{person}")).raise_for_status()

    assert runs and (await product.settled())["violations"] == []
    for listed in ("runs", "sends", "inbox", "drafts", "alerts", "messages"):
        assert person not in str(await product.items(f"{A}/{listed}")), listed
    for run, part in itertools.product(runs, ("", "/judgement", "/draft")):
        assert person not in str(await product.get(f"{A}/runs/{run}{part}")), part


@pytest.mark.thorough
async def test_an_export_joins_the_live_chats_with_nothing_twice(bot):
    friend, channel, basic, now = next(_ids), next(_ids), next(_ids), int(time.time())
    live = {str(friend): "personal_chat", f"-100{channel}": "private_supergroup"}
    live |= {f"-{basic}": "private_group", OWNER_CHAT: "bot_chat"}
    exported = []
    for (chat, kind), id in zip(
        live.items(), (friend, channel, basic, int(telegram.BOT_ID)), strict=True
    ):
        sender = OWNER if chat == OWNER_CHAT else str(friend)
        await bot.hear(heard := update("两边都有", chat=chat, sender=sender, date=now))
        [number] = [message["message_id"] for message in heard.values()]
        line = {"type": "message", "from": "阿林", "from_id": f"user{sender}"}
        lines = [
            line | {"id": 1, "date_unixtime": str(now - 86_400), "text": "只在导出里"},
            line | {"id": 2 if kind in ("private_group", "bot_chat") else number},
        ]
        lines[1] |= {"date_unixtime": str(now), "text": "两边都有"}
        exported.append({"name": kind, "type": kind, "id": id, "messages": lines})
    export = {"personal_information": {"user_id": int(OWNER)}, "chats": {"list": exported}}
    (file := bot.product.folder / "result.json").write_text(json.dumps(export))
    done = await bot.product.run("import", file, "--account", "tg")

    assert done.returncode == 0, done.stderr
    for chat in live:
        texts = [message["text"] for message in await bot.messages(chat)]
        assert (texts.count("两边都有"), texts.count("只在导出里")) == (1, 1), chat


async def test_a_code_is_void_after_five_wrong_ones_and_counts_only_in_the_bots_chat(bot):
    async def state():
        return (await bot.product.get(f"{A}/pairing"))["state"]

    code = (await bot.product.api.post(f"{A}/pairing")).json()["code"]
    wrong = [f"{(int(code) + n) % 10**8:08}" for n in range(1, 6)]
    await bot.hear(update(code, chat=telegram.GROUP), update(code, chat=FRIEND))
    await bot.hear(*(update(each, chat=f"bot:{FRIEND}") for each in wrong[:4]))
    assert await state() == "waiting"
    await bot.hear(update(wrong[4], chat=f"bot:{FRIEND}"), update(code, chat=f"bot:{FRIEND}"))
    assert await state() == "expired"
    assert (await bot.product.api.post("/accounts/main/pairing")).status_code == 400
