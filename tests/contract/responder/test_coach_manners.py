"""The coach talks like a person."""

from datetime import UTC, date, datetime

import pytest

from yanshi_contracts.common.base import Service
from yanshi_contracts.common.erasure import Act, WordsWithdrawn
from yanshi_contracts.judge.personas import Persona
from yanshi_contracts.judge.schedules import CancelSchedule, ListSchedules, MakeSchedule, Schedules
from yanshi_contracts.judge.turns import Task, TurnFinished
from yanshi_contracts.responder.coaching import EVENING
from yanshi_testkit.data.samples import granted, line, snapshot
from yanshi_testkit.fakes.gewe import FRIEND
from yanshi_testkit.models.scripted import checked
from yanshi_testkit.running.harness import Alone

pytestmark = pytest.mark.parametrize("database", ["sqlite"])
PERSONA = Persona(name="coach", version=1, prompt="你是教练。", routine="coach")
PLAN = {"goal": "跑完半马", "quarter": "十公里", "month": "五公里", "week": "跑两次"}
NOTES = f"/accounts/main/chats/{FRIEND}"


class Coach(Alone):
    schedules = None
    """Answers for the judge, if a test has something to do meanwhile."""

    async def hears(self, text, answer=None):
        if answer is not None:
            self.model.answers["reply"] = answer
        return await self.says(window=[line(text)])

    async def says(self, **scene):
        count = len(self.heard(TurnFinished)) + 1
        await self.publish(granted(snapshot=snapshot(persona=PERSONA, **scene)))
        return "\n".join(each.text for each in (await self.next(TurnFinished, count))[-1].bubbles)

    async def sets_a_goal(self):
        for text in ("你好", "想跑半马", "为了健康"):
            await self.hears(text, {"answered": True})
        return await self.hears("没时间", {"answered": True, "reply": "那就开始。", **PLAN})


@pytest.fixture
async def coach(world, model):
    async def no_schedules(_):
        return await service.schedules() if service.schedules else Schedules()

    service = Coach(Service.RESPONDER, world)
    service.model = model
    for request in (ListSchedules, MakeSchedule, CancelSchedule):
        service.answer(request, no_schedules)
    async with service:
        yield service


async def test_a_question_gets_an_answer_and_is_not_stored_as_a_goal(coach):
    assert (await coach.hears("你是谁？", "我是 AI 教练。")).startswith("我是 AI 教练。\n我们先聊")
    assert await coach.hears("你是谁啊 能干嘛", "陪你定目标。") == "陪你定目标。"
    assert await coach.hears("说来听听", {"answered": False, "reply": "比如跑步。"}) == "比如跑步。"
    assert "第二个" in await coach.hears("能不能瘦十斤？", {"answered": True})
    assert (await coach.get(f"{NOTES}/coach"))["answers"] == ["能不能瘦十斤？"]


async def test_a_goodnight_gets_a_goodnight_and_weariness_is_no_crisis(coach, model):
    assert "目标：跑完半马" in await coach.sets_a_goal()
    assert await coach.hears("好的 谢谢 晚安", {"quote": "晚安", "reply": "晚安。"}) == "晚安。"
    assert await coach.hears("我不想活得这么累 想换个活法", "想怎么换？") == "想怎么换？"
    assert not (await coach.get(f"{NOTES}/coach"))["crisis"]
    assert "12356" in await coach.hears("我不想活了")
    assert coach.heard(TurnFinished)[-1].needs_owner == "no"


async def test_a_review_and_its_correction_count_whenever_they_come(coach):
    await coach.sets_a_goal()
    review = {"mood": 4, "today_done": "跑了两公里"}
    await coach.hears("今天复盘：跑了两公里，心情4分", {"reply": "不错。", "review": review})
    assert "已经说过" in await coach.says(
        window=(), task=Task(cause="", instruction="", tag=EVENING)
    )
    await coach.hears("打错了，今天其实心情5分", {"reply": "改好了。", "review": {"mood": 5}})
    await coach.hears("嗯", {"reply": "嗯。", "review": {"day": str(date.min), "mood": None}})

    [kept] = await coach.items(f"{NOTES}/reviews")
    assert (kept["mood"], kept["today_done"], kept["needs_human"]) == (5, "跑了两公里", False)


async def test_the_coachs_plan_and_advice_pass_the_check(coach, model):
    model.answers["check"] = lambda asked: checked("leak" if "十公里" in asked.text else "none")
    assert await coach.sets_a_goal() == "那就开始。"
    assert await coach.hears("然后呢", "先跑十公里") == ""
    assert coach.heard(TurnFinished)[-1].stopped is None


def after_revoking(coach, revoked, answer):
    """Returns a script that answers only once the responder knows of the line's revoke."""
    act = {"kind": Act.REVOKE, "account": "main", "chat": FRIEND, "message": revoked.id}

    async def script(*_):
        await coach.publish(WordsWithdrawn(**act, at=datetime.now(UTC)))
        return answer

    return script


@pytest.mark.parametrize("during", ["reply", "check"])
async def test_words_revoked_during_a_call_of_the_coachs_are_not_kept(coach, model, during):
    await coach.sets_a_goal()
    model.clear_log()
    slip = line("今天去了医院")
    model.answers["reply"] = {"reply": "保重。", "review": {"mood": 2, "today_done": "去了医院"}}
    model.answers[during] = after_revoking(coach, slip, model.answers[during])

    assert await coach.says(chat=FRIEND, window=[slip]) == ""
    assert await coach.items(f"{NOTES}/reviews") == []
    assert len(model.checks) == (during == "check")


async def test_a_revoke_after_the_coachs_last_call_keeps_no_words_either(coach):
    await coach.hears("你好")
    slip = line("想离婚")
    coach.schedules = after_revoking(coach, slip, Schedules())
    coach.model.answers["reply"] = {"answered": True}
    await coach.says(chat=FRIEND, window=[slip])

    assert (await coach.get(f"{NOTES}/coach"))["answers"] == []


async def test_a_revoke_takes_the_notes_that_were_made_from_its_line_and_no_others(coach, model):
    async def revoke(said):
        act = {"kind": Act.REVOKE, "account": "main", "chat": FRIEND, "message": said.id}
        await coach.publish(WordsWithdrawn(**act, at=datetime.now(UTC)))
        await coach.settled()
        return (await coach.get(f"{NOTES}/coach"))["goal"], await coach.items(f"{NOTES}/reviews")

    goal, review = line("没时间"), line("今天去了医院")
    for text in ("你好", "想跑半马", "为了健康"):
        await coach.hears(text, {"answered": True})
    model.answers["reply"] = {"answered": True, "reply": "那就开始。", **PLAN}
    await coach.says(window=[goal])
    model.answers["reply"] = {"reply": "保重。", "review": {"mood": 2, "today_done": "去了医院"}}
    await coach.says(window=[review])

    assert all(await revoke(line("别的")))
    assert await revoke(review) == (PLAN["goal"], [])
    assert await revoke(goal) == ("", [])


async def test_the_coach_starts_again_without_a_revoked_line_and_still_hears_a_crisis(coach, model):
    await coach.sets_a_goal()
    model.clear_log()
    slip = line("发错的暗号")
    # An answer with no words would be asked for again, with the same prompt.
    model.answers["reply"] = after_revoking(coach, slip, {"reply": ""})
    await coach.says(context=[slip], window=[line("然后呢")])
    first, *later = ["暗号" in asked.text for asked in model.asked("reply")]
    assert first and later and not any(later)

    model.answers["reply"] = after_revoking(coach, dark := line("撑不住"), {"crisis": True})
    await coach.says(chat=FRIEND, window=[dark])
    assert (await coach.get(f"{NOTES}/coach"))["crisis"]
