"""What a snapshot shows of the chat."""

from datetime import UTC, datetime

import pytest

from yanshi_contracts.common.erasure import WordsWithdrawn
from yanshi_contracts.ingest.messages import MessageDescribed, Quote
from yanshi_contracts.judge.turns import TurnGranted
from yanshi_prompts.transcript import describe_scene
from yanshi_runtime.models.tokens import estimate_tokens
from yanshi_testkit.data.samples import message
from yanshi_testkit.fakes.gewe import FRIEND, GROUP
from yanshi_testkit.fakes.server import Response


async def ask(judge, *before, text="你说呢", chat=GROUP):
    if before:
        await judge.publish(*before)
    run = await judge.hear(message(text, chat=chat, mentions_me=True, at=judge.clock.now()))
    return (await judge.turn(run["id"])).snapshot


def talk(count, sender=FRIEND):
    return [message(f"第{n}句" + "聊" * 30, chat=GROUP, sender=sender) for n in range(count)]


async def test_old_lines_roll_into_a_summary_that_goes_with_its_people(judge, model):
    await judge.set_chat(GROUP, context_tokens=2000)
    model.answers["summary"] = "老周在聊秘密"
    first = await ask(judge, *talk(20, "wxid_zhou"), *talk(30))
    second = await ask(judge, *talk(2))

    assert first.summary == second.summary == "老周在聊秘密" and first.is_cut
    assert len(model.asked("summary")) == 1 and "第0句" in model.requests[0].text
    assert second.context[: len(first.context)] == first.context
    assert estimate_tokens(describe_scene(second)) <= 2000
    await ask(judge, *talk(30))
    assert "老周在聊秘密" in model.asked("summary")[1].text

    await judge.publish(WordsWithdrawn(account="main", person="wxid_zhou", at=datetime.now(UTC)))
    assert (await ask(judge)).summary == ""
    for run in await judge.runs():
        assert "秘密" not in str(await judge.judgement(run["id"]))


@pytest.mark.sqlite_only
async def test_retention_takes_a_summary_and_a_failed_one_leaves_a_marked_cut(judge, model):
    await judge.set_chat(GROUP, context_tokens=1000)
    assert (await ask(judge, *talk(30))).summary

    await judge.outlive((await judge.runs())[-1]["id"])
    model.answers["summary"] = Response(400, {"error": {"message": "Content Exists Risk"}})
    fresh = [each.model_copy(update={"archived_at": judge.clock.now()}) for each in talk(30)]
    await judge.publish(*fresh)

    run = await judge.hear(
        message(chat=GROUP, mentions_me=True, at=judge.clock.now(), archived_at=judge.clock.now())
    )
    snapshot = (await judge.turn(run["id"])).snapshot
    assert snapshot.summary == "" and "已省略" in describe_scene(snapshot)


@pytest.mark.sqlite_only
async def test_a_flood_of_short_lines_is_cut_and_marked_at_no_cost(judge, model):
    await judge.set_chat(GROUP, blocked=["wxid_spam"])
    flood = [message("嗯", chat=GROUP) for _ in range(310)]
    await judge.publish(*flood, message(chat=GROUP, sender="wxid_spam"))
    first, second = await ask(judge), await ask(judge)

    assert first.is_cut and len(first.context) == 20 and model.requests == []
    assert second.context[:20] == first.context


async def test_revoked_and_erased_words_leave_lines_and_quotes(judge):
    early, late = (message(text, chat=GROUP) for text in ("先撤回", "后撤回"))

    def revoke(line):
        return message("[撤回了一条消息]", chat=GROUP, kind="revoke", revokes=line.id)

    def quoting(**quoted):
        return message("啥", chat=GROUP, quoted=Quote(**quoted))

    quotes = quoting(id=late.id, text=late.text), quoting(sender="wxid_zhou", text="老周的话")
    scene = describe_scene(await ask(judge, revoke(early), early, late, *quotes, revoke(late)))
    assert "先撤回" not in scene and "后撤回" not in scene and "老周的话" in scene

    await judge.publish(WordsWithdrawn(account="main", person="wxid_zhou", at=datetime.now(UTC)))
    assert "老周的话" not in describe_scene(
        await ask(judge, quoting(sender="wxid_zhou", text="老周的话"))
    )


async def test_a_revoke_on_another_account_takes_nothing_back_here(judge):
    said = message("这里没有撤回", chat=GROUP)
    notice = message("[撤回]", chat=GROUP, account="sandbox", kind="revoke", revokes=said.id)
    quoting = message("啥", chat=GROUP, quoted=Quote(id=said.id, text="引用也还在"))

    scene = describe_scene(await ask(judge, said, notice, quoting))

    assert "这里没有撤回" in scene and "引用也还在" in scene


async def test_a_window_waits_for_a_description_but_not_for_ever(judge):
    def picture(chat):
        image = message("[图片]", chat=chat, kind="image", describing=True)
        return image, MessageDescribed(**vars(image) | {"text": "[图片] 一只橘猫"})

    before, after, never = map(picture, ("before", "after", "never"))
    await judge.publish(before[1])
    await judge.publish(before[0], after[0], never[0])
    await judge.publish(after[1])
    assert len(await judge.runs(2)) == 2
    judge.clock.advance(seconds=21)

    turns = await judge.next(TurnGranted, 3)
    assert {turn.chat: turn.snapshot.window[0].text for turn in turns} == {
        "before": "[图片] 一只橘猫",
        "after": "[图片] 一只橘猫",
        "never": "[图片]",
    }


@pytest.mark.sqlite_only
async def test_a_snapshot_knows_the_chats_stickers_and_language(judge):
    sticker = message("[表情]", chat=GROUP, kind="sticker", sticker="s1")
    chinese = await ask(judge, sticker, text="这个 PR 的 CI 过了吗")
    english = await ask(judge, text="hey how have you been [捂脸]", chat="wxid_tom")

    assert [each.id for each in chinese.stickers] == ["s1"] and english.stickers == ()
    assert (chinese.language, english.language) == ("zh", "en")


@pytest.mark.sqlite_only
async def test_someone_who_asks_to_be_forgotten_leaves_the_context_too(judge, model):
    await judge.hear(message("我养了一只鹦鹉"))
    run = await judge.hear(message("忘记我"))

    assert (await judge.turn(run["id"])).snapshot.script.bubbles[0].text == f"{FRIEND}: 忘记我"
    await judge.settled()
    assert "鹦鹉" not in describe_scene(await ask(judge, chat=FRIEND))
