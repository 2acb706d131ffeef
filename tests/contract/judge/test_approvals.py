"""A draft goes to the owner, and is sent once, on their word, while it is fresh."""

import asyncio
from datetime import UTC, datetime

import pytest

from yanshi_contracts.common.base import Service
from yanshi_contracts.common.erasure import WordsWithdrawn
from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.judge.turns import TurnFinished, TurnGranted
from yanshi_runtime.database.opening import open_databases
from yanshi_runtime.service.moments import RESTORED, set_moment
from yanshi_testkit.data.samples import message, settled
from yanshi_testkit.fakes.gewe import FRIEND
from yanshi_testkit.waiting import eventually

DRAFTS = "/accounts/main/drafts"


@pytest.fixture
def more_settings():
    return {"accounts": {"main": {"owner_chat": "main/filehelper"}}}


def scripts(judge, chat):
    turns = [turn for turn in judge.heard(TurnGranted) if turn.chat == chat]
    return [turn for turn in turns if turn.snapshot.script]


async def draft(judge, chat=FRIEND):
    """Returns the notice that the owner gets."""
    await judge.set_chat("*", mode="approve")
    told = len(scripts(judge, "filehelper"))
    await judge.publish(message("周六来吗", chat=chat))
    turn = await eventually(lambda: [t for t in judge.heard(TurnGranted) if t.chat == chat])
    assert "approve" in await judge.refusal(turn[0])
    held = TurnFinished(**vars(turn[0]), outcome="drafted", held=["草稿的话"])
    await judge.publish(held, held)
    [notice] = await eventually(lambda: scripts(judge, "filehelper")[told:])
    await judge.publish(settled(notice, notice.snapshot.script.bubbles[0].text))
    return notice


async def owner_says(judge, text):
    own = {"from_me": True, "origin": Origin.OWNER, "owner_chat": True}
    now = judge.clock.now()
    run = await judge.hear(message(text, chat="filehelper", at=now, archived_at=now, **own))
    return (await judge.turn(run["id"])).snapshot.script.bubbles[0].text


async def test_one_word_sends_a_draft_and_only_once(judge, model):
    notice = await draft(judge)
    assert all(part in str(notice.snapshot.script) for part in ("周六来吗", "草稿的话", "发 1"))
    assert scripts(judge, FRIEND) == []

    assert "已交去发送" in await owner_says(judge, "发")
    [approved] = await eventually(lambda: scripts(judge, FRIEND))
    assert approved.snapshot.script.bubbles[0].text == "草稿的话"
    assert await judge.refusal(approved) is None
    await judge.publish(settled(approved, "草稿的话"))
    assert "没有动" in await owner_says(judge, "发 1")
    judge.clock.advance(seconds=5)  # The teller's next look at a send that was under way.
    await judge.settled()
    assert len(scripts(judge, FRIEND)) == 1 and model.requests == []


@pytest.mark.sqlite_only
async def test_with_several_drafts_it_asks_which_and_an_edit_replaces_one(judge):
    for chat in ("a", "b", "c"):
        await draft(judge, chat)
        judge.clock.advance(seconds=21)  # A notice that follows sooner waits to be gathered.

    assert "1、2、3" in await owner_says(judge, "发")
    await owner_says(judge, "改 2 我自己的话")
    await eventually(lambda: scripts(judge, "b"))
    await owner_says(judge, "不发 1")
    judge.clock.advance(hours=12, seconds=1)
    assert "没有动" in await owner_says(judge, "发 3")

    assert [each["state"] for each in await judge.items(DRAFTS)] == [
        "discarded",
        "edited",
        "lapsed",
    ]
    [edited] = [turn for chat in "abc" for turn in scripts(judge, chat)]
    assert (edited.chat, edited.snapshot.script.bubbles[0].text) == ("b", "我自己的话")


async def test_of_two_approvals_at_once_one_wins(judge):
    await draft(judge)
    both = [judge.api.post(f"{DRAFTS}/1", json={"send": True}) for _ in range(2)]

    assert sorted(each.status_code for each in await asyncio.gather(*both)) == [200, 400]


async def test_an_erasure_takes_the_draft_and_the_notice(judge):
    await draft(judge)
    await judge.publish(WordsWithdrawn(account="main", person=FRIEND, at=datetime.now(UTC)))

    assert (await judge.api.post(f"{DRAFTS}/1", json={"send": True})).status_code == 400
    kept = [await judge.judgement(run["id"]) for run in await judge.runs()]
    assert "草稿的话" not in str((kept, await judge.items(DRAFTS)))


@pytest.mark.sqlite_only
async def test_a_restored_draft_is_never_approvable(judge):
    await draft(judge)
    await judge.stop()
    async with open_databases(judge.settings, [Service.JUDGE]) as databases:
        await databases[Service.JUDGE].write(lambda tx: set_moment(tx, RESTORED, datetime.now(UTC)))
    await judge.start()

    refused = await judge.api.post(f"{DRAFTS}/1", json={"send": True})
    assert "lapsed" in refused.json()["detail"] and scripts(judge, FRIEND) == []


@pytest.mark.sqlite_only
async def test_the_owners_chat_works_while_it_is_off_and_everything_is_paused(judge):
    await judge.set_chat("filehelper", mode="off")
    assert "暂停" in await owner_says(judge, "暂停")
    assert (await judge.get("/pause"))["paused"]

    called = await judge.hear(message("叫本人"))
    [notice] = await eventually(lambda: scripts(judge, "filehelper")[1:])
    assert called["guard"] == "paused" and await judge.refusal(notice) is None
    await judge.publish(settled(notice, "找你"))
    await owner_says(judge, "恢复")
    assert not (await judge.get("/pause"))["paused"]


@pytest.mark.sqlite_only
async def test_a_word_said_in_time_counts_though_it_waited_behind_notices(judge):
    await draft(judge)
    judge.clock.advance(minutes=4)
    now = {"at": judge.clock.now(), "archived_at": judge.clock.now()}
    await judge.publish(*(message("叫本人", chat=chat, **now) for chat in "ab"))
    *_, under_way = await eventually(lambda: scripts(judge, "filehelper")[1:])
    own = {"from_me": True, "origin": Origin.OWNER, "owner_chat": True}
    await judge.publish(message("发 1", chat="filehelper", **now, **own))
    judge.clock.advance(minutes=2)
    await judge.publish(settled(under_way, "找你"))

    [answer] = await eventually(lambda: scripts(judge, "filehelper")[2:])
    assert "已交去发送" in answer.snapshot.script.bubbles[0].text
