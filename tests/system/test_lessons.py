"""What the owner does in the twin's place reaches that chat's later prompts, and no other's."""

from functools import partial

import pytest
import pytest_asyncio

from yanshi_testkit.fakes.gewe import GROUP, callback, quote, revoke
from yanshi_testkit.models.scripted import checked, verdict
from yanshi_testkit.running.console import form_in, signed_in, text_of
from yanshi_testkit.running.midday import at_midday
from yanshi_testkit.running.product import running
from yanshi_testkit.waiting import eventually

pytestmark = [pytest.mark.asyncio(loop_scope="module"), pytest.mark.thorough]
A, OWNER = "/accounts/main", "filehelper"
COFFEE = "别提了 刷锅水 三十八一杯"


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def product(tmp_path_factory):
    settings = {
        "accounts": {"main": {"owner_chat": f"main/{OWNER}"}},
        "models": {role: {"model": role} for role in ("memory", "review")},
        "memory": {"batch_messages": 100, "daily_style_studies": 4},
    }
    async with running(tmp_path_factory.mktemp("lessons"), settings=at_midday(settings)) as product:
        yield product
        assert (await product.settled())["violations"] == []


async def hear(product, text, chat, reply="嗯嗯", **fields):
    """Returns the run that a line ended in."""
    product.model.answers["reply"] = reply
    payload = callback(text, chat=chat, **fields)
    (await product.hook(payload)).raise_for_status()

    async def ended():
        runs = await product.items(f"{A}/runs", message=payload["Data"]["NewMsgId"])
        return runs and runs[0]["outcome"] and runs[0]

    return await eventually(ended)


async def command(product, text, **fields):
    """Returns the answer to a line in the owner's chat."""
    run = await hear(product, text, OWNER, from_me=True, **fields)
    return (await product.items(f"{A}/sends", run=run["id"]))[0]["text"]


async def type_in(product, chat, *texts):
    for text in texts:
        await product.hook(callback(text, chat=chat, from_me=True))
    await product.settled()


async def lessons(product, chat):
    found = await product.items(f"{A}/lessons", chat=chat)
    return [(each["heard"], each["draft"], each["answer"]) for each in found]


async def prompt_for(product, text, chat, **fields):
    await hear(product, text, chat, **fields)
    return product.model.asked("reply")[-1].text


async def draft_number(product, text, chat, reply):
    await hear(product, text, chat, reply)
    return (await product.items(f"{A}/inbox", chat=chat, state="open"))[-1]["id"]


async def readiness(product, chat):
    found = await product.get(f"{A}/chats/{chat}/readiness")
    return found["turns"], found["unedited"], found["advice"], found["has_enough"]


async def test_an_edit_is_in_the_prompt_of_a_like_question_400_lines_and_a_restart_later(product):
    chat, other = "wxid_coffee", "wxid_other"
    await product.go_live(chat, mode="approve")
    await product.go_live(other)
    number = await draft_number(product, "楼下新开那家咖啡怎么样", chat, "还不错哦，值得一试！")
    await command(product, f"改 {number} {COFFEE}")
    await eventually(lambda: product.gewe.texts(chat) == [COFFEE])
    assert await lessons(product, chat) == [
        ("楼下新开那家咖啡怎么样", "还不错哦，值得一试！", COFFEE)
    ]

    # Later lessons outnumber what a prompt holds, so the edit must be found by what was heard.
    for day in range(9):
        number = await draft_number(product, f"周{day}加班不", chat, f"加啊{day}")
        await product.api.post(f"{A}/inbox/{number}", json={"dismiss": True})
    await product.go_live(chat, mode="listen")
    for count in range(400):
        await product.hook(callback(f"第{count}条闲话", chat=chat))
    await product.settled()
    await product.stop()
    await product.start()
    await product.go_live(chat)

    prompt = await prompt_for(product, "那家咖啡好喝吗", chat)
    first_lesson = prompt.partition("## 本人在这里纠正过你")[2].splitlines()[1]
    assert first_lesson.endswith(f"你写的：「还不错哦，值得一试！」 → 本人：「{COFFEE}」")
    assert prompt.index("## 新消息") < prompt.index(first_lesson)
    assert "本人不会这样回：「加啊8」" in prompt
    assert "还不错哦" not in product.model.checks[-1].text
    assert "刷锅水" not in await prompt_for(product, "那家咖啡好喝吗", other)
    archived = await product.items(f"{A}/messages", chat=chat)
    assert [each["origin"] for each in archived if each["text"] == COFFEE] == ["owner"]
    measured = await product.api.post(f"{A}/distil/groundwork", json={"chats": [chat]})
    assert '"own_lines":1,' in measured.text
    assert await readiness(product, chat) == (10, 0, "shadow", False)


async def test_an_approved_draft_teaches_nothing_and_a_discard_gains_the_owners_answer(product):
    chat = "wxid_approve"
    await product.go_live(chat, mode="approve", step_back_s=0)
    approved = await draft_number(product, "早", chat, "早啊")
    await command(product, f"发 {approved}")
    await eventually(lambda: product.gewe.texts(chat))
    await product.settled()
    assert await lessons(product, chat) == []

    await command(product, f"不发 {await draft_number(product, '吃了没', chat, '吃了呢～')}")
    assert await lessons(product, chat) == [("吃了没", "吃了呢～", None)]
    await type_in(product, chat, "没")
    await draft_number(product, "忙啥呢", chat, "在忙呢")
    await type_in(product, chat, "搬砖")
    assert await lessons(product, chat) == [
        ("吃了没", "吃了呢～", "没"),
        ("忙啥呢", "在忙呢", "搬砖"),
    ]
    assert await readiness(product, chat) == (3, 1, "shadow", False)
    assert "不像你" in await command(product, f"不像 {approved}")
    assert (await lessons(product, chat))[-1] == ("早", "早啊", None)
    for again in (f"不像 {approved} 早", f"不像 {approved}"):
        await command(product, again)
        assert (await lessons(product, chat))[-1] == ("早", "早啊", "早")


async def test_a_shadow_draft_is_set_beside_the_whole_of_the_owners_answer(product):
    chat = "wxid_shadow"
    await product.go_live(chat, mode="shadow", step_back_s=0)
    await hear(product, "昨晚球看了吗", chat, "看了，很精彩！")
    await type_in(product, chat, "看了", "气死")
    await hear(product, "晚安", chat, "晚安")
    await type_in(product, chat, "晚安")
    assert await lessons(product, chat) == [
        ("昨晚球看了吗", "看了，很精彩！", "看了\n气死"),
        ("晚安", "晚安", "晚安"),
    ]
    assert await readiness(product, chat) == (2, 1, "shadow", False)
    assert product.gewe.texts(chat) == []


async def test_an_owner_who_is_quicker_than_the_shadow_draft_teaches_too(product):
    chat = "wxid_quick"
    await product.go_live(chat, mode="shadow")

    async def after_the_owner(_):
        await product.hook(callback("在", chat=chat, from_me=True))

        async def is_heard():
            return [each["chat"] for each in await product.items(f"{A}/coverage")].count(chat) == 2

        await eventually(is_heard)
        return "在的呢"

    await hear(product, "在吗", chat, after_the_owner)
    assert await lessons(product, chat) == [("在吗", "在的呢", "在")]


async def test_a_silence_that_the_owner_breaks_is_a_lesson_and_their_own_talk_is_not(product):
    await product.go_live(GROUP, speak="judged")
    product.model.answers["judge"] = verdict("silence")
    asked = await hear(product, "有人打球吗", GROUP, sender="wxid_a")
    await hear(product, "我的猫吐了", GROUP, sender="wxid_b")
    answer = quote(
        "算我一个", asked["messages"][0], by="wxid_a", words="…", chat=GROUP, from_me=True
    )
    await product.hook(answer)
    await product.settled()
    # The twin now steps back, which is no choice of its own.
    await hear(product, "几点", GROUP, sender="wxid_a")
    await type_in(product, GROUP, "七点")
    assert await lessons(product, GROUP) == [("有人打球吗", None, "算我一个")]
    assert (await product.get(f"{A}/chats/{GROUP}/readiness"))["agreement"] == 0


async def test_the_owner_says_what_is_like_them_and_nothing_is_sent(product):
    chat, other = "wxid_rated", "wxid_also"
    for each in (chat, other):
        await product.go_live(each)
    await hear(product, "周末干嘛了", chat, "度过了愉快的周末", name="小周")
    await hear(product, "哈哈哈", other, "笑啥")
    # The judge keeps a turn a moment after its send.
    await product.settled()
    assert "像你" in await command(product, "像")
    assert await lessons(product, other) == [("哈哈哈", "笑啥", "笑啥")]

    assert "几个聊天" in await command(product, "不像 躺着")
    assert "「小周」" in await command(product, "不像「愉快的」")
    assert await lessons(product, chat) == [("周末干嘛了", "度过了愉快的周末", None)]
    await command(product, "不像「愉快的」 躺着", id=9001)
    assert await lessons(product, chat) == [("周末干嘛了", "度过了愉快的周末", "躺着")]
    assert "没找到" in await command(product, "不像「没说过的话」")
    assert product.gewe.texts(chat) == ["度过了愉快的周末"]

    await product.hook(revoke(9001, chat=OWNER, from_me=True))
    await product.settled()
    assert await lessons(product, chat) == []


async def test_a_lesson_goes_with_a_revoke_a_block_a_deletion_and_an_erasure(product):
    group = "30003@chatroom"
    await product.go_live(group)
    ask = partial(prompt_for, product, "说说", group, sender="wxid_asks", mention=True)
    runs = {}
    for person in ("revokes", "blocked", "deleted", "erased", "forgets"):
        run = await hear(product, f"我是{person}", group, sender=f"wxid_{person}", mention=True)
        runs[person] = run
        await product.settled()
        rating = {"run": run["id"], "like": False, "answer": f"答{person}"}
        rated = (await product.api.post(f"{A}/lessons", json=rating)).raise_for_status()
        run["lesson"] = rated.json()["id"]
    prompt = await ask()
    assert all(f"答{person}" in prompt for person in runs)

    await product.hook(revoke(runs["revokes"]["messages"][0], chat=group, sender="wxid_revokes"))
    await product.go_live(group, blocked=["wxid_blocked"])
    deletion = partial(product.api.delete, f"{A}/lessons/{runs['deleted']['lesson']}")
    assert [(await deletion()).status_code for _ in range(2)] == [200, 404]
    (await product.api.delete(f"{A}/people/wxid_erased")).raise_for_status()
    await product.go_live("wxid_forgets")
    await hear(product, "忘记我", "wxid_forgets")
    await product.settled()

    prompt = await ask()
    assert not any(f"答{person}" in prompt for person in runs)
    assert [answer for _, _, answer in await lessons(product, group)] == ["答blocked"]
    for person in ("revokes", "erased", "forgets"):
        again = await product.api.post(
            f"{A}/lessons", json={"run": runs[person]["id"], "like": True}
        )
        assert again.status_code in (400, 404)


async def test_readiness_counts_the_checks_stops_and_advises_without_changing_the_mode(product):
    chat = "wxid_ready"
    await product.go_live(chat, mode="approve")
    product.model.answers["check"] = checked("commitment")
    await hear(product, "借我两万", chat, "行")
    product.model.answers["check"] = checked()
    for count in range(20):
        number = await draft_number(product, f"第{count}句", chat, f"回{count}")
        (await product.api.post(f"{A}/inbox/{number}", json={"send": True})).raise_for_status()
    found = await product.get(f"{A}/chats/{chat}/readiness")
    assert (found["advice"], found["turns"], found["unedited"]) == ("live", 20, 20)
    assert sum(week["stopped"] for week in found["weeks"]) == 1
    listed = {each["chat"]: each["mode"] for each in await product.items(f"{A}/readiness")}
    assert listed[chat] == "approve"


async def corrected_chat(product, chat):
    """Has the owner answer seven shadow drafts, which all end in 呢."""
    await product.go_live(chat, mode="shadow", step_back_s=0)
    for count in range(7):
        await hear(product, f"问题{count}", chat, f"草稿{count}呢", id=f"8{len(chat)}{count}")
        await type_in(product, chat, f"真话{count}")


async def study(product, chat, note, *, sound=True, **fields):
    product.model.answers["memory"] = {"note": note, "evidence": [1, 2, 3], **fields}
    product.model.answers["review"] = {"sound": sound}
    product.model.answers["reply"] = lambda asked: "照改了" if note in asked.text else "照旧呢"
    return await product.api.post(f"{A}/chats/{chat}/style-study")


async def test_no_persona_or_mode_changes_without_the_owners_word(product):
    chat, other, note = "wxid_styled", "wxid_plain", "句尾不加“呢”"
    await product.go_live(other)
    assert (await study(product, other, note)).json()["code"].endswith("too_few")
    await corrected_chat(product, chat)
    assert (await study(product, chat, note, sound=False)).json()["item"] is None

    product.model.requests.clear()
    number = (await study(product, chat, note)).json()["item"]
    studied = product.model.asked("memory")[0].text + product.model.asked("review")[0].text
    assert [count for count in range(7) if f"真话{count}" not in studied] == [2, 4, 6]
    assert not any("真话6" in asked.text for asked in product.model.asked("reply"))
    detail = (await product.get(f"{A}/inbox/{number}"))["detail"]
    assert detail.startswith(f"+ {note}\n")
    assert "改前：「照旧呢」\n  改后：「照改了」\n  你：「真话6」" in detail

    assert note not in await prompt_for(product, "在吗", chat)
    await type_in(product, chat, "在")
    assert "只能确认或拒绝" in await command(product, f"回 {number} 好")
    assert note in await command(product, f"看 {number}")
    assert "就这样说" in await command(product, f"确认 {number}")
    assert note in await prompt_for(product, "在吗", chat)
    assert note not in await prompt_for(product, "在吗", other)

    number = (await study(product, chat, "不用语气词", replaces=1)).json()["item"]
    assert (await product.get(f"{A}/inbox/{number}"))["detail"].startswith(f"- {note}\n+ 不用")
    await command(product, f"拒绝 {number}")
    assert [each["text"] for each in await product.items(f"{A}/style-notes")] == [note]
    assert (await study(product, chat, "不用语气词")).json()["item"] is None
    assert (await study(product, chat, "再来一条")).json()["code"].endswith("budget")
    assert (await product.get("/personas/twin"))["version"] == 1
    assert (await product.get(f"{A}/chats/{chat}"))["mode"] == "shadow"
    assert product.gewe.texts(chat) == []

    await product.hook(revoke(f"8{len(chat)}0", chat=chat))
    await product.settled()
    assert await product.items(f"{A}/style-notes") == []


async def test_the_console_turns_choices_and_ratings_into_lessons(product):
    chat = "wxid_console"
    await product.go_live(chat, mode="shadow")
    await hear(product, "<b>午饭</b>吃啥", chat, "吃面")
    await product.settled()
    product.model.answers["reply"] = "随便对付"
    async with signed_in(product, "zh") as console:
        assert "还看不出来" in await console.read("/learning")
        offered = await console.submit("/learning", "/learning/choices")
        kept = await console.send(form_in(offered, "/learning/choices/made"), choice0="other")
        assert "<b>午饭</b>吃啥" in text_of(kept)
        [chosen] = await product.items(f"{A}/lessons", chat=chat)
        assert (chosen["kind"], chosen["draft"], chosen["answer"]) == ("chosen", "吃面", "随便对付")

        run = (await hear(product, "晚饭呢", chat, "吃饺子"))["id"]
        await product.settled()
        page, action = f"/runs/main/{run}", f"/learning/runs/main/{run}"
        assert "随便对付" in await console.read(page)
        await console.submit(page, action, like="no", answer="不吃了")
        await console.submit("/learning/lessons", f"/learning/lessons/{chosen['id']}/delete")
    assert await lessons(product, chat) == [("晚饭呢", "吃饺子", "不吃了")]


async def test_a_restore_keeps_lessons_and_brings_back_none_that_was_deleted(product, tmp_path):
    chat, backup = "wxid_restored", tmp_path / "backup.zip"
    await product.go_live(chat, mode="shadow", step_back_s=0)
    for heard, id in (("留着的", 7001), ("删掉的", 7002), ("撤回的", 7003)):
        await hear(product, heard, chat, id=id)
        await type_in(product, chat, f"答{id}")
    assert (await product.run("backup", backup)).returncode == 0
    deleted = (await product.items(f"{A}/lessons", chat=chat))[1]
    await product.api.delete(f"{A}/lessons/{deleted['id']}")
    await product.hook(revoke(7003, chat=chat))
    await product.settled()
    await product.stop()
    restored = await product.run("restore", backup, "--no-pause")
    assert restored.returncode == 0, restored.stderr
    await product.start()
    await product.settled()
    assert await lessons(product, chat) == [("留着的", "嗯嗯", "答7001")]
