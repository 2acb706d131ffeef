"""The inbox as an owner uses it, wherever their chat is."""

import json
import time

import pytest

from yanshi_contracts.common.base import Service
from yanshi_testkit.fakes.gewe import FRIEND, GROUP, SELF_ID, callback, quote, revoke
from yanshi_testkit.models.scripted import checked, verdict
from yanshi_testkit.models.tooling import calling, in_steps
from yanshi_testkit.running.harness import Alone
from yanshi_testkit.running.midday import at_midday
from yanshi_testkit.running.product import HOOK_PATH, running
from yanshi_testkit.waiting import eventually

A = "/accounts/main"
WIFE, MOTHER, STRANGER, OWNER = "wxid_wife", "wxid_mother", "wxid_stranger", "wxid_owner"
COPYCAT = "wxid_copycat"
OTHERS = (Service.JUDGE, Service.RESPONDER, Service.OUTBOX)
SETUPS = {
    "same account": {"owner_chat": "main/filehelper"},
    "spare account": {"owner_chat": f"main/{OWNER}", "owner_ids": [OWNER]},
    "another account": {"owner_chat": "sandbox/me"},
}
pytestmark = [pytest.mark.sqlite_only, pytest.mark.thorough]


def know_people(gewe):
    gewe.names |= {
        WIFE: "小鱼",
        MOTHER: "花开富贵",
        STRANGER: "老板",
        GROUP: "一家人",
        FRIEND: "阿林",
        COPYCAT: "老婆 ",
    }
    gewe.remarks |= {WIFE: "老婆", MOTHER: "妈妈"}


async def names_are_known(twin, *chats):
    """Names are looked up a moment after a chat's first line, and no backlog counts that."""

    async def are_listed():
        return {each["id"] for each in await twin.items(f"{A}/contacts")}.issuperset(chats)

    await eventually(are_listed)


class Home(Alone):
    """The services that carry a message, and an owner who types in their chat."""

    def __init__(self, world, gewe, model, setup):
        settings = {"accounts": {"main": setup}, "memory": {"daily_tokens": 0}}
        super().__init__(Service.INGEST, world, at_midday(settings), beside=OTHERS)
        self.gewe, self.model = gewe, model
        self.account, self.chat = setup["owner_chat"].split("/")

    async def listed(self, service, path, **params):
        return (await self.apis[service].get(path, params=params)).json()["items"]

    async def idle(self):
        async def is_idle():
            # Twice round, since a settled send flows back to the services that were read first.
            for api in [*self.apis.values()] * 2:
                if (await api.get("/backlog")).json()["backlog"]:
                    return False
            return True

        await eventually(is_idle)

    async def knows(self, *chats):
        await names_are_known(self, *chats)
        await self.idle()

    async def hears(self, text, chat, *, needs="no", reply=None, **fields):
        self.model.answers["judge"] = verdict("reply" if reply else "silence") | {
            "needs_owner": needs
        }
        self.model.answers["reply"] = reply or ""
        name = self.gewe.names.get(fields.get("sender", chat), "某人")
        await self.http.post(
            HOOK_PATH, json=callback(text, chat=chat, name=name, at=self.clock.now(), **fields)
        )
        await self.idle()

    async def owner_says(self, text, *, quoting=None):
        """Returns the last thing that the twin then said in the owner's chat."""
        if self.account == "sandbox":
            line = {"text": text, "quotes": quoting and quoting["message"]}
            (
                await self.api.post("/accounts/sandbox/chats/me/messages", json=line)
            ).raise_for_status()
        else:
            fields = {
                "chat": self.chat,
                "from_me": self.chat == "filehelper",
                "at": self.clock.now(),
            }
            said = callback(text, **fields)
            if quoting:
                said = quote(text, quoting["message"], by=SELF_ID, words="…", **fields)
            await self.http.post(HOOK_PATH, json=said)
        await self.idle()
        return (await self.notice())["text"]

    async def notice(self):
        sends = await self.listed(Service.OUTBOX, f"/accounts/{self.account}/sends", chat=self.chat)
        return sends[-1]

    async def open_items(self):
        items = await self.listed(Service.JUDGE, f"{A}/inbox", state="open")
        return [(item["id"], item["kind"], item["chat"]) for item in items]

    async def archived(self, chat):
        return [(m["origin"], m["text"]) for m in await self.items(f"{A}/messages", chat=chat)]


@pytest.mark.parametrize("setup", SETUPS)
async def test_the_twin_brings_things_to_its_owner_and_carries_the_answers_back(
    world, gewe, model, setup
):
    know_people(gewe)
    async with Home(world, gewe, model, SETUPS[setup]) as home:
        judge = home.apis[Service.JUDGE]
        await judge.put("/personas/twin", json={"prompt": "你是偃师。"})
        for chat in (WIFE, MOTHER, STRANGER, GROUP, FRIEND, COPYCAT):
            await judge.put(
                f"{A}/chats/{chat}", json={"mode": "live", "persona": "twin", "quiet_ms": 0}
            )
        for step in (
            _false_alarms,
            _question,
            _emergency,
            _telling,
            _draft,
            _not_the_owner,
            _slips,
            _away,
        ):
            await step(home)
        assert not any("妈妈" in asked.text for asked in model.every_request)


async def _false_alarms(home):
    await home.hears("房东终于还我钱了", WIFE, reply="恭喜")
    await home.hears("我要不要跟相亲对象见个面", MOTHER)
    await home.hears("晚上吃烧烤会不会胖啊？", STRANGER)
    await home.hears("笑死 快叫救护车", GROUP, sender=FRIEND)
    assert await home.open_items() == []


async def _question(home):
    await home.knows(WIFE, MOTHER, STRANGER, GROUP)
    await home.hears("下午能去接朵朵吗", WIFE, reply="我问问本人 [转告]")
    notice = (await home.notice())["text"]
    assert all(part in notice for part in ("#1", "「老婆」", "接朵朵")) and "wxid_" not in notice
    assert "老婆" in await home.owner_says("待办")

    assert "已交去发送给「老婆」" in await home.owner_says("回 1 可以，我四点半去接")
    assert "已经回过了" in await home.owner_says("回 1 可以，我四点半去接")
    await home.hears("好嘞", WIFE, reply="嗯嗯")
    assert home.gewe.texts(WIFE) == ["恭喜", "我问问本人", "可以，我四点半去接", "嗯嗯"]
    assert ("owner", "可以，我四点半去接") in await home.archived(WIFE)


async def _emergency(home):
    await home.hears(
        "你爸刚摔了一跤", GROUP, sender=MOTHER, needs="now", reply="我马上告诉他 [转告]"
    )
    assert await home.open_items() == [("2", "urgent", GROUP)]
    notice = await home.notice()
    assert "群「一家人」里的「妈妈」" in notice["text"] and "@chatroom" not in notice["text"]
    [alert] = await home.listed(Service.OUTBOX, f"{A}/alerts")
    assert "#2" in alert["title"] and "妈妈" in alert["title"] and "摔" not in str(alert)

    await home.owner_says("我这就过去", quoting=notice)
    assert home.gewe.texts(GROUP)[-1] == "我这就过去" and await home.open_items() == []


async def _telling(home):
    await home.owner_says("告诉老婆 晚点到")
    assert "没找到" in await home.owner_says("告诉 查无此人 你好")
    assert "还没发" in await home.owner_says("告诉 老板 密码是 1234")
    assert home.gewe.texts(WIFE)[-1] == "晚点到" and home.gewe.texts(STRANGER) == []
    await home.owner_says("不发 3")

    await home.hears("周末回家吃饭吗", MOTHER, needs="soon")
    home.model.answers["reply"] = "妈，这周有事，下周一定回"
    proposal = await home.owner_says("跟她说不回了，委婉点")
    assert "「妈妈」" in proposal and "下周一定回" in proposal and home.gewe.texts(MOTHER) == []
    await home.owner_says("确认")
    assert (
        home.gewe.texts(MOTHER) == ["妈，这周有事，下周一定回"] and home.gewe.texts(STRANGER) == []
    )
    assert await home.open_items() == []


async def _draft(home):
    await home.apis[Service.JUDGE].put(f"{A}/chats/{FRIEND}", json={"mode": "approve"})
    await home.hears("十一我结婚 来吗", FRIEND, needs="soon", reply="恭喜 我问问本人 [转告]")
    assert await home.open_items() == [("6", "draft", FRIEND)]
    home.clock.advance(minutes=6)
    await home.hears("在杭州办", FRIEND)
    assert "在杭州办" in await home.owner_says("看 6")
    await home.owner_says("改 6 必须到 恭喜恭喜")
    assert home.gewe.texts(FRIEND) == ["必须到 恭喜恭喜"]
    assert ("owner", "必须到 恭喜恭喜") in await home.archived(FRIEND)


async def _not_the_owner(home):
    await home.hears("能借我两万吗", WIFE, needs="soon")
    before = home.gewe.texts(WIFE)
    for text in ("待办", "看 7", "回 7 可以", "忽略 7", "告诉 老婆 可以"):
        await home.hears(text, STRANGER)
    assert home.gewe.texts(STRANGER) == [] and home.gewe.texts(WIFE) == before
    assert await home.open_items() == [("7", "question", WIFE)]
    assert (await home.http.get(f"/api/v1{A}/inbox")).status_code == 401


async def _slips(home):
    """Nothing goes to someone whom the owner did not mean."""
    before = home.gewe.texts(WIFE)
    await home.knows(FRIEND)
    home.clock.advance(minutes=11)
    await home.hears("在家吗", COPYCAT, needs="soon")
    notice = await home.notice()
    assert "#8 自称「老婆 」的人" in notice["text"]
    assert "什么都没发" in await home.owner_says("改 7 点吧", quoting=notice)
    assert "空一格" in await home.owner_says("回7可以")
    await home.owner_says("不在", quoting=notice)
    assert home.gewe.texts(COPYCAT) == ["不在"] and home.gewe.texts(WIFE) == before

    await home.owner_says("告诉 老板 密码是 1234")
    passed_over = await home.notice()
    await home.owner_says("告诉 阿林 密码是 1234")
    assert "什么都没发" in await home.owner_says("确认", quoting=passed_over)
    await home.owner_says("确认")
    for again in ("确认", "发"):
        assert "什么都没发" in await home.owner_says(again)
    assert home.gewe.texts(FRIEND)[1:] == ["密码是 1234"] and home.gewe.texts(STRANGER) == []


async def _away(home):
    home.clock.advance(days=8)
    await home.hears("明天有空吗", STRANGER, reply="我问问本人 [转告]")
    await home.hears("哈哈", STRANGER, reply="嘿嘿")
    assert "联系不上" in home.gewe.texts(STRANGER)[0] and home.gewe.texts(STRANGER)[1:] == ["嘿嘿"]
    home.model.answers["check"] = checked(needs_owner="soon")
    await home.hears("周五交稿行吗", MOTHER, reply="我去问问他")
    await home.hears("那周六呢", MOTHER, reply="还是联系不上他")
    canned, own = home.gewe.texts(MOTHER)[-2:]
    assert "联系不上" in canned and own == "还是联系不上他"
    await home.owner_says("我回来了")
    await home.hears("那后天呢", STRANGER, reply="我问问本人 [转告]")
    assert home.gewe.texts(STRANGER)[-1] == "我问问本人"


async def test_from_outside_words_and_files_go_once_and_commands_take_names(tmp_path):
    settings = {"accounts": {"main": SETUPS["same account"]}, "public_url": "https://twin.example"}
    async with running(tmp_path, settings=at_midday(settings)) as product:
        know_people(product.gewe)
        await product.go_live(WIFE)
        await product.hook(callback("在吗", chat=WIFE, name="小鱼"))
        await product.settled()

        upload = await product.api.post(f"{A}/uploads/attachment?name=菜单.pdf", content=b"%PDF-1")
        words = {"text": "看看这个", "attachment": upload.json(), "key": "k1"}
        path = f"{A}/chats/{WIFE}/messages"
        answers = [(await product.api.post(path, json=words)).json() for _ in range(2)]
        assert [each["is_new"] for each in answers] == [True, False]
        assert (await product.api.post(path, json={"text": "别的", "key": "k1"})).status_code == 409
        assert (await product.api.post(path, json={"text": "没有 key"})).status_code == 400
        assert (await product.api.post(path, json={"text": " ", "key": "k2"})).status_code == 422
        assert (await product.settled())["violations"] == []
        assert [(s.kind, s.text) for s in product.gewe.sent[1:]] == [
            ("text", "看看这个"),
            ("file", ""),
        ]

        await names_are_known(product, WIFE)
        exported = await product.run("export", "--chat", "老婆")
        lines = [json.loads(line) for line in exported.stdout.splitlines()]
        assert [line["origin"] for line in lines] == ["other", "twin", "owner", "owner"]
        assert WIFE in (await product.run("why", "--chat", "老婆")).stdout
        for command in ("why", "export", "replay"):
            failed = await product.run(command, "--chat", "查无此人")
            assert failed.returncode != 0 and "查无此人" in failed.stderr

        await product.hook(callback("叫本人", chat=WIFE))
        await product.settled()
        assert (await product.run("backup", tmp_path / "backup.zip")).returncode == 0
        await product.api.post(f"{A}/inbox/1", json={"dismiss": True})
        await product.api.post(path, json={"text": "备份之后", "key": "k3"})
        await product.hook(callback("出车祸了", chat=WIFE))
        await product.settled()
        await product.stop()
        assert (await product.run("restore", "--no-pause", tmp_path / "backup.zip")).returncode == 0
        await product.start()

        assert not (await product.api.post(path, json={"text": "备份之后", "key": "k3"})).json()[
            "is_new"
        ]
        await product.go_live(MOTHER)
        await product.hook(callback("叫本人", chat=MOTHER, at=time.time() + 2))
        await product.settled()
        assert [item["id"] for item in await product.items(f"{A}/inbox", state="open")] == [
            "2",
            "3",
        ]


@pytest.mark.parametrize("setup", SETUPS)
async def test_the_owner_asks_across_chats_and_nobody_else_can(world, gewe, model, setup):
    know_people(gewe)
    async with Home(world, gewe, model, SETUPS[setup]) as home:
        judge = home.apis[Service.JUDGE]
        live = {"mode": "live", "persona": "twin", "speak": "addressed", "quiet_ms": 0}
        await judge.put("/personas/twin", json={"prompt": "你是偃师。"})
        await judge.put("/personas/coach", json={"prompt": "你是教练。", "routine": "coach"})
        await judge.put(f"/accounts/{home.account}/chats/{home.chat}", json=live)
        listen = {"mode": "listen", "quiet_ms": 0}
        for chat in (FRIEND, WIFE, GROUP):
            await judge.put(f"{A}/chats/{chat}", json=listen)
        await judge.put(f"{A}/chats/{MOTHER}", json=listen | {"persona": "coach"})
        await home.hears("周六搬家 来搭把手", FRIEND)
        await home.hears("保险柜密码换成生日了", WIFE)
        await home.hears("国庆谁回老家", GROUP, sender=WIFE, mention=True)
        await home.hears("我最近总失眠", MOTHER)
        await home.hears("加微信领红包", STRANGER)
        await home.knows(FRIEND, WIFE, GROUP, MOTHER)

        async def asks(question, *steps):
            """Returns the twin's answer, and the last thing that a tool told its model."""
            model.answers["reply"] = in_steps(*steps)
            return await home.owner_says(question), model.requests[-1].messages[-1]["content"]

        told = "「老婆」：保险柜密码换成生日了"
        answer, read = await asks(
            "今天谁找过我？阿林说啥了", calling("digest", day=""), f"两个人\n{told}"
        )
        assert all(part in read for part in ("阿林", "周六搬家", "老婆", "国庆谁回老家")), read
        assert not any(part in read for part in ("失眠", "妈妈", "红包", "wxid_"))
        assert told in answer and "查了" in answer and "群「一家人」" in answer
        for tool in (calling("read_chat", chat="妈妈"), calling("search_chats", words="失眠")):
            assert "总失眠" not in (await asks("我妈说啥了", tool, "没查到"))[1]

        await asks("记一下", calling("add_note", text="周六搬家"))
        await asks("看看 https://example.com/a", calling("read_page", url="https://example.com/a"))
        actions = await home.listed(Service.RESPONDER, f"/accounts/{home.account}/actions")
        assert [each["state"] for each in actions] == ["waiting", "waiting"]

        [secret] = await home.items(f"{A}/messages", chat=WIFE)
        await home.http.post(HOOK_PATH, json=revoke(secret["id"], chat=WIFE, at=home.clock.now()))
        await home.idle()
        await asks("老婆说啥了", calling("read_chat", chat="老婆"), "没说啥")
        assert "保险柜" not in model.requests[-1].text

        await asks("阿林呢", calling("search_chats", words="搭把手"), "他叫你来搭把手")
        await judge.put(f"{A}/chats/{STRANGER}", json=live | {"tools": ["chats"]})
        await home.hears("阿林说啥了", STRANGER, reply=in_steps(calling("digest"), "不知道"))
        assert "搭把手" not in model.requests[-1].text


async def test_an_erasure_takes_what_the_owner_was_told_of_that_person(tmp_path):
    settings = {"accounts": {"main": SETUPS["another account"]}}
    async with running(tmp_path, settings=at_midday(settings)) as product:
        await product.go_live("me", account="sandbox")
        await product.go_live(FRIEND, mode="listen")
        await product.hook(callback("我确诊了 secretill"))
        await product.settled()
        product.model.answers["reply"] = in_steps(calling("digest"), "他确诊了 secretill")
        await product.api.post("/accounts/sandbox/chats/me/messages", json={"text": "谁找过我"})
        await product.settled()
        assert "secretill" in (await product.items("/accounts/sandbox/sends"))[-1]["text"]

        (await product.api.delete(f"{A}/people/{FRIEND}")).raise_for_status()
        files = (each for each in product.data.rglob("*") if each.is_file())
        assert [each for each in files if b"secretill" in each.read_bytes()] == []
