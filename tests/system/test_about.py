"""What the owner tells the twin reaches its audience's prompts, and no others."""

from datetime import UTC, datetime, timedelta

import pytest
import pytest_asyncio

from yanshi_testkit.fakes.gewe import callback, revoke
from yanshi_testkit.running.console import signed_in, text_of
from yanshi_testkit.running.midday import at_midday
from yanshi_testkit.running.product import running
from yanshi_testkit.waiting import eventually

pytestmark = pytest.mark.asyncio(loop_scope="module")
MAIN = "/accounts/main"
OWNER, MUM, BOSS, WORK = "filehelper", "wxid_mum", "wxid_boss", "20002@chatroom"
NAMES = {MUM: ("花开富贵", "母上大人"), BOSS: ("建国", "王总 难缠"), WORK: ("支付项目组", "受苦群")}


def brief_info(body):
    names = {id: NAMES.get(id, (id, "")) for id in body["wxids"]}
    return [
        {"userName": id, "nickName": name, "remark": remark} for id, (name, remark) in names.items()
    ]


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def product(tmp_path_factory):
    settings = {
        "accounts": {"main": {"owner_chat": f"main/{OWNER}"}},
        "memory": {"daily_tokens": 0},
    }
    async with running(tmp_path_factory.mktemp("about"), settings=at_midday(settings)) as product:
        product.gewe.answers["contacts/getBriefInfo"] = brief_info
        await product.go_live("*", speak="judged")
        await product.go_live(MUM, speak="judged", circle="家人")
        for chat in NAMES:
            await say(product, "在吗", chat=chat)

        async def are_named():
            return len(await product.items(f"{MAIN}/contacts")) == len(NAMES)

        await eventually(are_named)
        yield product
        assert (await product.settled())["violations"] == []


async def say(product, text, **fields):
    """Returns the run that the line ended in."""
    payload = callback(text, **fields)
    (await product.hook(payload)).raise_for_status()

    async def ended():
        runs = await product.items(f"{MAIN}/runs", message=payload["Data"]["NewMsgId"])
        return runs and runs[0]["outcome"] and runs[0]

    return await eventually(ended)


async def tell(product, text, **fields):
    await say(product, text, chat=OWNER, from_me=True, **fields)
    return product.gewe.texts(OWNER)[-1]


async def prompts(product, chat, **fields):
    """Returns every prompt that a new line in this chat leads to."""
    product.model.clear_log()
    await say(product, "他人呢", chat=chat, mention=True, **fields)
    assert product.model.asked("judge") and product.model.asked("reply")
    return "\n".join(asked.text for asked in product.model.every_request)


async def test_a_statement_is_in_no_prompt_outside_its_audience_or_past_its_end(product):
    now = datetime.now(UTC)
    for name, text, chats, until in (
        ("work", "在杭州做支付", ["*"], now + timedelta(hours=1)),
        ("health", "下月做手术", ["circle:家人"], None),
        ("plan", "报告周五交", [BOSS], None),
        ("trip", "在三亚度假", ["*"], now - timedelta(seconds=1)),
        ("secret", "打算辞职", [], None),
    ):
        body = {"text": text, "chats": chats, "until": until and until.isoformat()}
        (await product.api.put(f"{MAIN}/about/{name}", json=body)).raise_for_status()
    texts = [each["text"] for each in await product.items(f"{MAIN}/about")]

    async def told(chat, **fields):
        seen = await prompts(product, chat, **fields)
        return [text for text in texts if text in seen]

    assert await told(MUM) == ["在杭州做支付", "下月做手术"]
    assert await told(BOSS) == ["在杭州做支付", "报告周五交"]
    assert await told(WORK, sender=MUM) == ["在杭州做支付"]
    assert (await product.api.put(f"{MAIN}/chats/*", json={"circle": "家人"})).status_code == 400
    deletions = [await product.api.delete(f"{MAIN}/about/work") for _ in range(2)]
    assert [each.status_code for each in deletions] == [200, 404] and await told(WORK) == []


async def test_the_owners_line_is_kept_with_a_receipt_and_told_to_nobody_until_they_say(product):
    assert "可以告诉谁" in await tell(product, "近况 在上海出差 到后天")
    assert "上海" not in await prompts(product, MUM)
    assert "没认出「王」" in await tell(product, "只告诉 王")
    receipt = await tell(product, "家人")
    assert "只告诉家人（1 个聊天）" in receipt and "为止" in receipt
    assert "没有哪一条在等" in await tell(product, "所有人")
    assert "上海" in await prompts(product, MUM) and "上海" not in await prompts(product, BOSS)

    assert "所有人" in await tell(product, "记住：我养了只猫，叫年糕，谁问都这么说", id=4242)
    assert "我养了只猫，叫年糕" in await prompts(product, BOSS)
    await product.hook(revoke(4242, chat=OWNER, from_me=True))
    await product.settled()
    listed = await tell(product, "近况")
    assert "1. 在上海出差（家人" in listed and "年糕" not in listed
    assert "谁都不告诉" in await tell(product, "记住：我在看新机会 保密")
    assert "没有哪一条在等" in await tell(product, "同事")
    assert "删掉了" in await tell(product, "删近况 1")
    assert "上海" not in await prompts(product, MUM)


async def test_a_prompt_says_who_is_who_once_confirmed_and_never_holds_a_remark(product):
    proposed = {each["chat"]: each for each in await product.items(f"{MAIN}/proposals")}
    assert [proposed[chat]["circle"] for chat in (MUM, BOSS)] == ["家人", "同事"]
    assert proposed[MUM]["relation"] == "母亲" and "母亲" not in await prompts(product, MUM)

    items = [
        {"chat": MUM, "relation": "母亲", "calls_them": "老妈", "closeness": 95},
        {"chat": WORK, "circle": "同事"},
    ]
    (await product.api.put(f"{MAIN}/relations", json={"items": items})).raise_for_status()
    private, group = await prompts(product, MUM), await prompts(product, WORK, sender=MUM)

    assert all(words in private for words in ("是本人的母亲", "老妈", "95/100"))
    assert "支付项目组" in group and "是本人的母亲" in group and "老妈" not in group
    # WeChat signs a notification with the remark.
    every = private + group + await prompts(product, BOSS, name=NAMES[BOSS][1])
    assert not any(remark in every for _, remark in NAMES.values())
    circles = await product.items(f"{MAIN}/circles")
    assert {each["name"]: each["chats"] for each in circles} == {"家人": [MUM], "同事": [WORK]}


async def test_a_hush_for_another_member_leaves_the_twin_talking(product):
    chat = "20003@chatroom"
    await product.go_live(chat)
    await say(product, "我给大家唱一个", chat=chat, sender="wxid_zhou")
    assert (await say(product, "闭嘴吧", chat=chat))["guard"] != "hushed"
    assert (await say(product, "评评理", chat=chat, sender=BOSS, mention=True))[
        "verdict"
    ] == "reply"
    assert (await say(product, "闭嘴吧", chat=chat))["guard"] == "hushed"


async def test_an_erased_person_leaves_every_audience_and_who_is_who(product):
    gone = "wxid_gone"
    await product.api.put(f"{MAIN}/about/keys", json={"text": "钥匙在门卫", "chats": [gone, MUM]})
    await product.api.put(f"{MAIN}/relations", json={"items": [{"chat": gone, "relation": "房东"}]})
    (await product.api.delete(f"{MAIN}/people/{gone}")).raise_for_status()

    assert (await product.get(f"{MAIN}/about/keys"))["chats"] == [MUM]
    assert gone not in str(await product.items(f"{MAIN}/relations"))


async def test_the_pages_and_the_command_keep_statements_and_confirm_who_is_who(product):
    async with signed_in(product, "zh") as console:
        form = await console.open("/who", "/who")
        assert form.fields["confirm"] == [BOSS] and form.fields[f"relation:{BOSS}"] == ["上司"]
        assert "不能大于 100" in text_of(await console.send(form, **{f"closeness:{BOSS}": "101"}))
        assert "已确认。" in text_of(await console.send(form))

        await console.submit("/about", "/about/basics", home="杭州", chats="circle:同事")
        await console.submit("/about", "/about", text="在戒糖", chat="母上大人", until="2999-01-08")
        assert "在戒糖 删除 母上大人 到 2999-01-08 为止" in await console.read("/about")
        form = await console.open("/about", "/about/statements/home")
        assert "日期写得不对" in text_of(await console.send(form, until="周五"))
        await console.send(form, text="住在：杭州城西")
    done = await product.run("about", "--account", "main", input="写代码\nall\neveryone\n\n")
    seen = await prompts(product, BOSS)

    assert done.returncode == 0 and "city" not in done.stdout
    assert all(words in seen for words in ("是本人的上司", "住在：杭州城西", "工作：写代码"))
    assert "戒糖" not in seen
