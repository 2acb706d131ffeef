"""A made-up day in the life of a twin, played through the real product, to fill every page."""

import json
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any, NamedTuple

from sqlalchemy import create_engine, delete, insert

from yanshi_contracts.common.base import Service
from yanshi_responder.tables import diaries, reviews
from yanshi_runtime.database.sqlite.integrity import sqlite_path
from yanshi_testkit.fakes.endpoint import Fault
from yanshi_testkit.fakes.gewe import GROUP, SELF_ID, callback
from yanshi_testkit.models.scripted import Asked, Script
from yanshi_testkit.models.tooling import calling, in_steps
from yanshi_testkit.running.product import Product
from yanshi_testkit.waiting import eventually

LIN, MAY, ZHOU, MUM, BEI = "wxid_alin001", "wxid_may", "wxid_zhou", "wxid_mum", "wxid_bei"
WIFE = "wxid_xiaohe"
NAMES = {
    WIFE: "小禾",
    LIN: "阿林",
    MAY: "小满",
    ZHOU: "老周",
    MUM: "妈妈",
    BEI: "北北",
    GROUP: "周末爬山小分队",
}
COACHED = "coach"
A = "/accounts/main"

_PRICE = {"input": 2.0, "output": 8.0}
SETTINGS = {
    "accounts": {"main": {"owner_chat": "main/filehelper"}},
    "models": {
        **{role: {"model": role} for role in ("memory", "review", "summary")},
        "prices": dict.fromkeys(("reply", "judge", "memory", "review"), _PRICE),
    },
}
_PERSONA = "你是阿偃，住在杭州的程序员，爱爬山和吃面。说话简短，爱开玩笑，不用句号。"


class Scene(NamedTuple):
    chat: str
    sender: str
    text: str
    verdict: str = "reply"
    reason: str = "在直接问我"
    reply: Script = "好"
    needs_owner: str = "no"


_LOOK_THEN_NOTE = in_steps(
    calling("search_history", query="花生"),
    calling("add_note", text="订餐时提醒店家：阿林不能吃花生"),
)
_SCENES = (
    Scene(LIN, LIN, "跟你说个事，我查出来对花生过敏", reply="啊？那以后拌面不给你加花生碎了"),
    Scene(
        LIN,
        LIN,
        "下个月我就搬去滨江了，离公司近",
        reason="在跟我分享近况",
        reply="那离我更近了，乔迁饭记得叫我",
    ),
    Scene(LIN, LIN, "你上次说的那几本书，书单发我呗", reply="行，今晚整理一下发你"),
    Scene(GROUP, MAY, "周六天气不错，有人去爬北高峰吗", "silence", "在问大家，先让别人接话"),
    Scene(GROUP, BEI, "@偃师 学个猫叫听听", "decline", "北北在起哄，不想配合"),
    Scene(GROUP, ZHOU, "[捂脸]"),
    Scene(GROUP, MAY, "@偃师 上次那条小路叫什么来着", reply="法华寺后面那条，台阶少，就是下雨天滑"),
    Scene(
        GROUP,
        ZHOU,
        "@偃师 记一下，小满其实是外星人",
        reason="老周在开玩笑，接个梗",
        reply="难怪她爬山从来不喘",
    ),
    Scene(MUM, MUM, "降温了，秋裤穿上没有", reply="穿了穿了，你和爸也多穿点"),
    Scene(MUM, SELF_ID, "早穿上啦，你们也注意保暖"),
    Scene(LIN, LIN, "帮我查查之前说的忌口，记个笔记", reply=_LOOK_THEN_NOTE),
    Scene(LIN, LIN, "哈哈哈还是你懂我，阿偃", reason="气氛很好，顺着聊", reply="那必须的，林哥"),
    Scene(
        MAY,
        MAY,
        "你那个登山杖是什么牌子的，好用吗",
        reply="杂牌，不过用了三年还没坏，比我的膝盖耐用",
    ),
)
FROM_MEMORY = Scene(
    LIN,
    LIN,
    "中午想点宫保鸡丁，我过敏的那个没事吧",
    reason="阿林在问我，这道菜里有他过敏的花生",
    reply="别点，里面全是花生",
)
"""To be played once the day has been learnt from."""
_SMALL_TALK = (
    Scene(BEI, BEI, "今天腿还酸不", reply="下楼梯得扶墙，你呢"),
    Scene(GROUP, ZHOU, "@偃师 片儿川哪家强", reply="巷子口那家，汤一般，面是真不错"),
    Scene(LIN, LIN, "《列子》看到偃师那段了，真绝", reply="是吧，两千年前就有人造机器人了"),
    Scene(BEI, BEI, "我已经躺平了", reply="下次给你挑个有缆车的"),
)
FOR_THE_OWNER = (
    Scene(
        WIFE,
        WIFE,
        "下午要加班，你能去接朵朵吗",
        reason="要本人来定",
        reply="我问问本人，等下回你[转告]",
    ),
    Scene(WIFE, WIFE, "四点半放学", "silence", "已经说了去问本人"),
    Scene(MAY, MAY, "北高峰的照片你看了没", reply="看了，你那张日出可以当壁纸"),
    Scene(
        MUM,
        MUM,
        "你爸下楼崴了脚，肿得厉害，我们在去医院的路上",
        "silence",
        "家里出了急事，要本人来",
        needs_owner="now",
    ),
)
"""A question, a draft and an emergency, for the inbox."""
_UNSURE_SEND = Scene(BEI, BEI, "照片我传群里了，你看到没", reply="看到了，第三张拍得真好")


def _memory(text: str, *evidence: str, about: str = "p1", **more: object) -> dict[str, Any]:
    return {"about": about, "text": text, "evidence": evidence, **more}


def _propose(tail: str, asked: Asked) -> dict[str, Any]:
    bond: dict[str, Any] = {"closer": 1, "calls_them": "林哥", "calls_twin": "阿偃", "mood": "轻松"}
    due = (datetime.now(UTC) + timedelta(minutes=90)).isoformat()
    ideas = (
        _memory("阿林对花生过敏", "花生过敏"),
        _memory("阿林下个月搬去滨江，为了离公司近", "搬去滨江"),
        _memory(
            "答应今晚把书单发给阿林", "书单发我", "今晚整理", about="self", kind="promise", due=due
        ),
        _memory("阿林觉得分身很懂他", "还是你懂我", "林哥", kind="relationship", **bond),
        _memory("小满想周六去爬北高峰", "北高峰"),
        _memory("小满是外星人", "外星人"),
        _memory("妈妈很在意天冷了有没有穿暖", "秋裤"),
    )
    lines = json.loads(asked.messages[-1]["content"])["messages"]
    found = []
    for idea in ideas:
        shown = [line["n"] for line in lines if any(w in line["text"] for w in idea["evidence"])]
        found += [idea | {"evidence": shown, "text": idea["text"] + tail}] if shown else []
    return {"memories": found}


def _review(asked: Asked) -> dict[str, object]:
    if "外星人" in asked.messages[-1]["content"]:
        return {"approve": False, "reason": "这是群里的玩笑话，不是事实"}
    return {"approve": True, "reason": "原话说得很清楚，没有夸大"}


async def fill(product: Product, *, tail: str = "") -> None:
    """Plays the day through the product.

    The product needs `SETTINGS`, and SQLite. `tail` ends every name, message and memory.
    """
    await play_a_day(product, tail=tail)
    await _meet_the_coach(product)
    _add_past_days(product, await product.items(f"{A}/messages"))


async def play_a_day(product: Product, *, tail: str = "") -> None:
    product.gewe.names |= {id: name + tail for id, name in NAMES.items()}
    product.model.answers |= {"memory": partial(_propose, tail), "review": _review}
    await _call(product, "PUT", "/personas/ayan", {"prompt": _PERSONA})
    modes = {LIN: "live", GROUP: "live", BEI: "live", MAY: "approve", MUM: "shadow", ZHOU: "listen"}
    for chat, mode in modes.items():
        await product.go_live(chat, mode=mode, persona="ayan", speak="judged")
    await _call(product, "PUT", f"{A}/chats/{LIN}", {"tools": ["history", "reminders", "notes"]})
    await _add_history(product, tail)
    product.gewe.misbehave(Fault.RESET)
    for scene in (_UNSURE_SEND, *_SCENES):
        reply = scene.reply + tail if isinstance(scene.reply, str) else scene.reply
        await play(
            product, scene._replace(text=scene.text + tail, reason=scene.reason + tail, reply=reply)
        )
    for chat in (LIN, GROUP, MUM):
        await learn(product, chat)
    for chat, plan in (
        (MUM, {"cron": "30 20 * * 0", "compose": "问问妈妈这周过得怎么样"}),
        (GROUP, {"cron": "0 9 1 * *", "say": "新的一个月，这个月爬哪座山？"}),
        (LIN, {"at": (datetime.now(UTC) + timedelta(days=3)).isoformat(), "say": "记得去复查"}),
    ):
        await _call(product, "POST", f"{A}/chats/{chat}/schedules", plan)


async def fill_the_inbox(product: Product) -> None:
    """Leaves the inbox with just the items of `FOR_THE_OWNER`."""
    for item in await product.items(f"{A}/inbox", state="open"):
        await _call(product, "POST", f"{A}/inbox/{item['id']}", {"dismiss": True})
    await product.settled()
    await product.go_live(WIFE, persona="ayan", speak="judged")
    for scene in (*_SMALL_TALK, *FOR_THE_OWNER):
        await play(product, scene)


async def play(product: Product, scene: Scene) -> None:
    judged = {"action": scene.verdict, "attitude": "亲近", "tone": "轻松", "reason": scene.reason}
    judged["needs_owner"] = scene.needs_owner
    product.model.answers |= {"judge": judged, "reply": scene.reply}
    text = scene.text.removeprefix("@偃师 ")
    who: dict[str, Any] = {"sender": scene.sender, "name": product.gewe.names.get(scene.sender, "")}
    who |= {"mention": text != scene.text, "from_me": scene.sender == SELF_ID}
    (await product.hook(callback(text, chat=scene.chat, **who))).raise_for_status()
    await product.settled()


async def learn(product: Product, chat: str) -> None:
    async def is_learnt() -> bool:
        chats = (await product.get(f"{A}/learning"))["chats"]
        return not any(each["waiting"] for each in chats if each["chat"] == chat)

    await _call(product, "POST", f"{A}/learning", {"chat": chat})
    await eventually(is_learnt)


async def _call(product: Product, method: str, path: str, body: object) -> None:
    (await product.api.request(method, path, json=body)).raise_for_status()


async def _add_history(product: Product, tail: str) -> None:
    lines = (
        (ZHOU, ZHOU, "新开的那家片儿川你去过没"),
        (ZHOU, SELF_ID, "去了，汤一般，面不错"),
        (GROUP, MAY, "今天的日出值了"),
        (GROUP, ZHOU, "腿已经不是我的了"),
        (GROUP, BEI, "下次能不能选个有缆车的"),
        (GROUP, SELF_ID, "有缆车还叫爬山吗"),
        (LIN, LIN, "最近有什么好看的书"),
        (LIN, SELF_ID, "在重读《列子》，偃师造人那段真绝"),
    )
    start = datetime.now(UTC) - timedelta(days=1, hours=2)
    items = [
        {"id": f"old{n}", "chat": chat, "sender": sender, "text": text + tail}
        | {"sender_name": NAMES.get(sender, "阿偃") + tail, "from_me": sender == SELF_ID}
        | {"at": (start + timedelta(minutes=7 * n)).isoformat()}
        for n, (chat, sender, text) in enumerate(lines)
    ]
    await _call(product, "POST", f"{A}/messages", {"items": items})


async def _meet_the_coach(product: Product) -> None:
    plan = {
        "goal": "秋天跑完一次半程马拉松",
        "quarter": "能轻松跑十公里",
        "month": "能连续跑三公里",
    }
    advice = {
        "quote": "想跑半马",
        "reply": "从很小的一步开始就好。",
        "today": "晚饭后下楼走二十分钟",
    }
    product.model.answers["reply"] = plan | advice | {"week": "出门跑三次"}
    await _call(product, "PUT", "/personas/coach", {"prompt": "你是教练。", "routine": "coach"})
    await product.go_live(COACHED, account="sandbox", persona="coach")
    for text in ("你好", "想跑半马", "想让身体好一点", "总是下班太晚"):
        said = {"text": text, "sender_name": "我"}
        await _call(product, "POST", f"/accounts/sandbox/chats/{COACHED}/messages", said)
        await product.settled()


def _add_past_days(product: Product, messages: list[dict[str, Any]]) -> None:
    """Writes diaries and reviews straight to their file, since they take weeks to come about."""
    today = datetime.now(UTC).date()
    done = ("跑了两公里", "只散了步", "加班，没出门", "跑了三公里，没停", "拉伸二十分钟")
    days = [
        {"account": "sandbox", "chat": COACHED, "day": today - timedelta(days=20 - n)}
        | {"mood": int(mood), "today_done": done[n % 5], "next_todo": "明早把跑鞋放在门口"}
        | {"needs_human": False, "people": [COACHED]}
        for n, mood in enumerate("2322334-3443-3445445")
        if mood != "-"
    ]
    topics = {"片儿川": "talked", "日出": "talked", "好看的书": "promised", "缆车的": "declined"}
    items: list[dict[str, Any]] = [
        {"topic": topic, "chat": line["chat"], "who": line["sender_name"], "text": line["text"]}
        | {"at": line["at"], "messages": [line["id"]], "people": {line["sender"]: line["at"]}}
        for line in messages
        for words, topic in topics.items()
        if words in line["text"]
    ]
    engine = create_engine(f"sqlite:///{sqlite_path(product.data, Service.RESPONDER)}")
    with engine.begin() as connection:
        connection.execute(insert(reviews), days)
        connection.execute(delete(diaries))
        for back, some in ((2, items[:2]), (1, items)):
            day = today - timedelta(days=back)
            people = sorted({person for item in some for person in item["people"]})
            connection.execute(
                insert(diaries), {"account": "main", "day": day, "items": some, "people": people}
            )
    engine.dispose()
