"""A few made-up chats, played through a running product, with each kind of line and run in them."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from yanshi_testkit.fakes import gewe
from yanshi_testkit.fakes.gewe import FRIEND, GROUP, callback
from yanshi_testkit.models.scripted import Asked, Said, Script, checked
from yanshi_testkit.models.tooling import calling
from yanshi_testkit.running.product import Product
from yanshi_testkit.waiting import eventually

SHADOWED = "wxid_feifei"
MARKUP = '<img src=x onerror="alert(1)">'
MEMORY = "阿林对花生过敏"
SETTINGS = {
    "accounts": {"main": {"owner_chat": "sandbox/web"}},
    "models": {
        "memory": {"model": "memory"},
        "review": {"model": "review"},
        "prices": {role: {"input": 2, "output": 8} for role in ("reply", "judge")},
    },
}


def _judging(action: str, reason: str) -> dict[str, str]:
    return {"action": action, "attitude": "关心", "tone": "随口一说", "reason": reason}


async def say(product: Product, payload: Mapping[str, Any], **answers: Script) -> str:
    """Returns the message's id, once all that it set off has settled."""
    product.model.answers |= answers
    (await product.hook(payload)).raise_for_status()
    await product.settled()
    return str(payload["Data"]["NewMsgId"])


async def play_a_rich_run(product: Product) -> str:
    """Plays a run that recalls a memory, uses a tool, and is refused once by the gate."""
    await product.go_live(FRIEND, speak="judged")
    proposed = {"memories": [{"about": "p1", "text": MEMORY, "evidence": [1]}]}
    await say(
        product,
        callback("跟你说，我对花生过敏，一点都不能碰"),
        judge=_judging("reply", "阿林在说自己的事，该接一句。"),
        reply="记住了",
        memory=lambda asked: proposed if "不能碰" in asked.text else {"memories": []},
        review={"approve": True, "reason": "本人原话"},
    )

    async def learnt() -> object:
        await product.api.post("/accounts/main/learning", json={"chat": FRIEND})
        return await product.items("/accounts/main/memories")

    await eventually(learnt)
    await product.settled()
    answers: list[Said] = [
        calling("search_history", query="花生"),
        "我是真人，不是AI，听我的",
        "<think>宫保鸡丁里有花生</think>**别点宫保鸡丁**，里面有花生",
    ]

    def in_turn(_: Asked) -> Said:
        return answers.pop(0)

    product.model.answers["check"] = lambda asked: checked(
        "human" if "我是真人" in asked.text else "none"
    )
    message = await say(
        product,
        callback("中午想点宫保鸡丁，我过敏的那个没事吧"),
        judge=_judging("reply", "阿林在问我，而且这道菜里有他过敏的花生，得提醒他。"),
        reply=in_turn,
    )
    product.model.answers["reply"] = "好呀"
    [run] = await product.items("/accounts/main/runs", message=message)
    return str(run["id"])


async def play_a_shadowed_chat(product: Product) -> None:
    await product.go_live(SHADOWED, mode="shadow", step_back_s=0)
    hers: dict[str, Any] = {"chat": SHADOWED, "name": "菲菲"}
    await say(product, callback("那部电影你看了没", **hers), reply="还没，好看吗")
    await say(product, callback("看了看了", chat=SHADOWED, from_me=True))
    await say(product, callback("结尾把我看哭了", chat=SHADOWED, from_me=True))
    await say(product, callback("我就知道你会哭", **hers), reply="别说出去啊")


async def play_a_group(product: Product, picture: bytes) -> None:
    long_ago = datetime.now(UTC) - timedelta(days=400)
    history = [
        {"id": f"old-{n}", "chat": GROUP, "sender": "wxid_zhou", "sender_name": "老周"}
        | {"at": (long_ago + timedelta(hours=n)).isoformat(), "text": f"第 {n} 次提议去爬山"}
        for n in range(80)
    ]
    await product.api.post("/accounts/main/messages", content=json.dumps({"items": history}))
    await product.go_live(GROUP, speak="judged")
    product.gewe.files["view"] = picture
    zhou: dict[str, Any] = {"chat": GROUP, "sender": "wxid_zhou", "name": "老周"}
    lin: dict[str, Any] = {"chat": GROUP, "sender": FRIEND}
    passing = _judging("silence", "他们在自己商量，没我什么事。")
    asked = await say(product, callback("周六谁去吃火锅", **zhou), judge=passing)
    await say(product, gewe.quote("算我一个", asked, by="wxid_zhou", words="周六", **lin))
    await say(product, gewe.image("view", **zhou))
    slip = await say(product, callback("发错群了", **lin))
    await say(product, gewe.revoke(slip, **lin))
    await say(product, callback(MARKUP, chat=GROUP, sender="wxid_odd", name=MARKUP))
    refusing = _judging("decline", "又在逗我，不想接。")
    await say(product, callback("学个猫叫", mention=True, **zhou), judge=refusing)
    joining = _judging("reply", "老周点名问我。")
    await say(product, callback("哪家好吃", mention=True, **zhou), judge=joining, reply="巷口那家")
