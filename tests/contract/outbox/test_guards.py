"""The guards against a ban hold every turn that nobody asked for, as the real judge makes it."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from pydantic_core import to_json

from yanshi_contracts.common.base import Service
from yanshi_contracts.judge.turns import Permission, TurnFinished
from yanshi_contracts.outbox.sends import SendSettled
from yanshi_testkit.data.real_events import PROMPTED, UNPROMPTED
from yanshi_testkit.data.samples import message
from yanshi_testkit.fakes.endpoint import Fault
from yanshi_testkit.fakes.gewe import FRIEND
from yanshi_testkit.models.tooling import calling, in_steps
from yanshi_testkit.running.harness import Alone
from yanshi_testkit.waiting import eventually

pytestmark = pytest.mark.parametrize("database", ["sqlite"])
PACED = {"pacing": "human", "owner_chat": "main/filehelper"}


@pytest.fixture
def account():
    return PACED


def jump(service, day, hour, minute=0):
    to = datetime(2027, 2, day, hour, minute, tzinfo=ZoneInfo("Asia/Shanghai"))
    service.clock.advance(seconds=(to - service.clock.now()).total_seconds())


async def log_in(api):
    for _ in ("scanned", "done"):
        await api.post("/accounts/main/login/check", json={"ticket": "u1"})


@pytest.mark.parametrize(("hour", "guard"), [(3, "quiet hours"), (12, "48 hours")])
async def test_the_ban_guards_hold_every_unprompted_turn_and_no_other(outbox, gewe, hour, guard):
    jump(outbox, 1, hour)
    await log_in(outbox.api)
    for kind in UNPROMPTED:
        assert guard in (await outbox.say(kind, kind=kind))["reason"]
    for kind in PROMPTED:
        await outbox.say(kind, kind=kind)
    await outbox.say("给主人的", kind="say", chat="filehelper")

    assert gewe.texts() == [*PROMPTED, "给主人的"]


async def test_a_turn_that_the_first_release_journalled_is_held_too(outbox, gewe):
    await log_in(outbox.api)
    turns = [outbox.real.finished(kind, kind=kind) for kind in ("compose", "reply")]
    old = [turn.model_dump(exclude={"unprompted"}) for turn in turns]
    await outbox.publish_raw(TurnFinished, to_json(old))
    await outbox.settled()

    assert gewe.texts() == ["reply"]


async def test_a_reminder_waits_until_the_guards_end_and_its_receipt_says_so(world, gewe, model):
    beside = (Service.JUDGE, Service.RESPONDER)
    async with Alone(
        Service.OUTBOX, world, {"accounts": {"main": PACED}}, beside=beside
    ) as product:

        async def sent(count):
            def is_sent():
                product.clock.advance(seconds=0.1)
                return len(gewe.texts(FRIEND)) == count

            await eventually(is_sent)
            await product.settled()
            return gewe.texts(FRIEND)[-1]

        async def judge_is_idle():
            return (await judge.get("/backlog")).json()["backlog"] == 0

        judge = product.apis[Service.JUDGE]
        jump(product, 1, 2)
        await log_in(product.api)
        await judge.put("/personas/twin", json={"prompt": "你是偃师。"})
        chat = {"mode": "live", "persona": "twin", "speak": "addressed", "quiet_ms": 0}
        await judge.put(f"/accounts/main/chats/{FRIEND}", json=chat)
        asked = calling("set_reminder", at="2027-02-01 09:00", text="吃药")
        model.answers["reply"] = in_steps(asked, "好")
        await product.publish(
            message("提醒我", at=product.clock.now(), archived_at=product.clock.now())
        )
        assert "要等到 2027-02-03 星期三 06:00 才发" in await sent(1)

        await eventually(judge_is_idle)
        for day, hour in ((1, 9), (3, 5)):
            jump(product, day, hour)
            await eventually(judge_is_idle)
        assert len(await product.items("/accounts/main/sends")) == 1
        jump(product, 3, 6)
        assert await sent(2) == "提醒：吃药（抱歉来晚了，这条本该在 2月1日 09:00 发）"

        await eventually(judge_is_idle)
        later = calling("set_reminder", at="2027-02-20 09:00", text="浇花", repeat="daily")
        model.answers["reply"] = in_steps(later, "行")
        product.clock.advance(minutes=1)
        await product.publish(
            message("每天", at=product.clock.now(), archived_at=product.clock.now())
        )
        assert "（提醒已设：2027-02-20 星期六 09:00起，重复）" in await sent(3)


async def test_a_send_that_the_endpoint_refused_says_so_to_whoever_would_try_again(outbox, gewe):
    gewe.misbehave(Fault.BAD_TOKEN)
    await outbox.say("被拒")
    outbox.permission = Permission(refusal="it is paused")
    await outbox.say("暂停")

    assert [send.refused for send in await outbox.next(SendSettled, 2)] == [True, False]


@pytest.mark.parametrize("account", [PACED | {"limits": {"per_day": 4}}])
async def test_a_chats_share_holds_back_no_crisis_reply_and_no_notice_to_the_owner(outbox, gewe):
    await outbox.say("一", "二", "三")
    held = await outbox.say("四")
    assert held["reason_phrase"]["code"] == "outbox.sending.wait.share"
    await outbox.say("我在", urgent=True)
    await outbox.say("通知", "通知", "通知", chat="filehelper")
    await outbox.say("通知", chat="filehelper")
    await outbox.say("别人的份额还在", chat="wxid_other")

    assert gewe.texts() == ["一", "二", "三", "我在", *["通知"] * 4, "别人的份额还在"]
