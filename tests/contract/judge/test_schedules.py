"""What the clock opens: once each, across restarts and replicas, and never where it must not."""

import asyncio
from collections import Counter
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from yanshi_contracts.common.base import Service
from yanshi_contracts.common.erasure import WordsWithdrawn
from yanshi_contracts.ingest.lookups import CountTalk, Talker, Tally
from yanshi_contracts.judge.schedules import CancelSchedule, ListSchedules, MakeSchedule, Plan
from yanshi_contracts.judge.turns import MaySend, TurnFinished, TurnGranted
from yanshi_contracts.memory.promises import Promise, Promises, PromisesDue
from yanshi_contracts.memory.recall import Recall, Recollection
from yanshi_contracts.outbox.alerts import OwnerAlerted
from yanshi_contracts.outbox.sends import SendState, send_id
from yanshi_judge.schedules.runner import TURNS_AT_ONCE
from yanshi_runtime.database.opening import open_databases
from yanshi_runtime.service.moments import RESTORED, set_moment
from yanshi_testkit.data.samples import message, settled
from yanshi_testkit.fakes.gewe import FRIEND, GROUP
from yanshi_testkit.models.scripted import verdict
from yanshi_testkit.running.harness import Alone
from yanshi_testkit.waiting import eventually


def day(number, hour=0, minute=0):
    """February 2027 starts on a Monday. The 5th to the 13th are off, and the 14th is worked."""
    return datetime(2027, 2, number, hour, minute, tzinfo=ZoneInfo("Asia/Shanghai"))


class Clocked(Alone):
    promises = ()

    def __init__(self, world):
        super().__init__(Service.JUDGE, world)
        self.jump(day(1))
        self.played = set()
        self.answer(Recall, lambda _: asyncio.sleep(0, Recollection()))
        self.answer(PromisesDue, self._promises)
        tally = Tally(talkers=[Talker(id=FRIEND, name="阿林", messages=25, stickers=0)])
        self.answer(CountTalk, lambda _: asyncio.sleep(0, tally))

    async def _promises(self, asked):
        return Promises(items=[p for p in self.promises if asked.after < p.due_at <= asked.until])

    def jump(self, to):
        self.clock.advance(seconds=(to - self.clock.now()).total_seconds())

    async def live_until(self, when):
        self.jump(when)
        await self.play()

    async def play(self):
        """Send whatever is granted, until nothing is left to do."""

        async def is_done():
            if turns := [turn for turn in self.heard(TurnGranted) if turn.run not in self.played]:
                self.played.update(turn.run for turn in turns)
                await self.publish(*(settled(turn, "好", at=self.clock.now()) for turn in turns))
            return (await self.get("/backlog"))["backlog"] == 0 and not turns

        await eventually(is_done)

    async def set_chat(self, chat, **settings):
        (await self.api.put(f"/accounts/main/chats/{chat}", json=settings)).raise_for_status()

    async def hear(self, *chats, text="嗯", count=1, **fields):
        fields |= {"at": self.clock.now(), "archived_at": self.clock.now()}
        await self.publish(*(message(text, chat=chat, **fields) for chat in chats * count))
        await self.play()

    async def make(self, key="k", chat=FRIEND, people=(), **plan):
        people = dict.fromkeys(people, self.clock.now())
        asked = MakeSchedule(account="main", chat=chat, key=key, plan=Plan(**plan), people=people)
        return await self.ask(asked)

    def said(self):
        scripts = (turn.snapshot.script for turn in self.heard(TurnGranted))
        return [script.bubbles[0].text for script in scripts if script]

    def tasks(self):
        return [turn.snapshot for turn in self.heard(TurnGranted) if turn.snapshot.task]

    async def guards(self):
        return [run["guard"] for run in await self.items("/accounts/main/runs") if run["guard"]]


@pytest.fixture
async def judge(world):
    async with Clocked(world) as service:
        await service.api.put("/personas/twin", json={"prompt": "你是偃师。"})
        await service.set_chat("*", mode="live", persona="twin", speak="addressed", quiet_ms=0)
        yield service


async def test_a_reminder_comes_once_and_says_when_it_is_late_but_a_greeting_is_skipped(judge):
    for _ in range(2):
        await judge.make("water", at=day(1, 9), say="喝水")
    await judge.make("pill", at=day(1, 10), say="吃药")
    await judge.make("hello", cron="0 10 * * *", say="早", if_late="skip")
    [off] = (await judge.make("off", at=day(1, 9), say="不该出现")).items
    assert (await judge.ask(CancelSchedule(account="main", chat=GROUP, id=off.id))).refusal
    assert (await judge.ask(CancelSchedule(account="main", chat=FRIEND, id=off.id))).items == (off,)
    await judge.live_until(day(1, 9))
    await judge.make("water", at=day(1, 9), say="喝水")
    await judge.stop()
    judge.jump(day(1, 12))
    await judge.start()
    await judge.play()

    assert judge.said() == ["喝水", "吃药（抱歉来晚了，这条本该在 10:00 发）"]
    assert await judge.guards() == ["late"]
    [left] = (await judge.ask(ListSchedules(account="main", chat=FRIEND))).items
    assert left.next_at == day(2, 10)


@pytest.mark.sqlite_only
async def test_a_plan_that_cannot_work_is_refused_with_its_cause(judge):
    for plan, cause in [
        ({"say": "x"}, "one of at and cron"),
        ({"say": "x", "at": day(1) - timedelta(hours=1)}, "passed"),
        ({"say": "x", "cron": "* * * * * *"}, "five fields"),
        ({"say": "x", "cron": "0 0 30 2 *"}, "cron"),
    ]:
        assert cause in (await judge.make(**plan)).refusal
    path = f"/accounts/main/chats/{FRIEND}/schedules"
    assert (await judge.api.post(path, json={"say": "x", "cron": "x"})).is_client_error
    made = (await judge.api.post(path, json={"say": "x", "cron": "0 9 * * *"})).json()
    assert await judge.items(path) == [made]
    await judge.api.delete(f"{path}/{made['id']}")
    assert await judge.items(path) == []


@pytest.mark.sqlite_only
async def test_a_reminder_outwaits_a_pause_but_not_an_erasure_or_a_restore(judge):
    await judge.make("paused", at=day(1, 9), say="喝水")
    await judge.make("erased", GROUP, ["wxid_gone"], at=day(1, 9), say="他的话")
    await judge.make("restored", at=day(1, 11), say="备份里的")
    await judge.publish(WordsWithdrawn(account="main", person="wxid_gone", at=judge.clock.now()))
    await judge.api.put("/pause", json={"paused": True})
    await judge.live_until(day(1, 9))
    assert judge.said() == []
    await judge.api.put("/pause", json={"paused": False})
    await judge.live_until(day(1, 9, 1))
    await judge.stop()
    async with open_databases(judge.settings, [Service.JUDGE]) as databases:
        await databases[Service.JUDGE].write(lambda tx: set_moment(tx, RESTORED, day(1, 11, 1)))
    judge.jump(day(1, 11, 2))
    await judge.start()
    await judge.play()

    assert judge.said() == ["喝水"] and await judge.guards() == ["restored"]


@pytest.mark.sqlite_only
async def test_a_composed_turn_has_its_context_and_rests_while_nobody_answers(judge):
    await judge.hear(FRIEND, text="我想学游泳")
    await judge.make(cron="0 9 * * *", compose="问问进展", max_unanswered=1, tag="morning")
    for number in (1, 2):
        await judge.live_until(day(number, 9))
    await judge.hear(FRIEND)
    await judge.live_until(day(3, 9))

    first, _ = judge.tasks()
    assert (first.task.tag, first.window, first.context[0].text) == ("morning", (), "我想学游泳")
    assert await judge.guards() == ["unanswered"]


@pytest.mark.sqlite_only
async def test_many_that_fall_due_together_leave_room_for_replies_and_all_end_on_record(judge):
    count = 2 * TURNS_AT_ONCE
    await asyncio.gather(
        *(
            judge.make(chat=f"wxid_{n}", at=day(1, 9), say="早", if_late="skip")
            for n in range(count)
        )
    )
    judge.jump(day(1, 9))
    await judge.next(TurnGranted, TURNS_AT_ONCE)
    await judge.publish(message(at=judge.clock.now(), archived_at=judge.clock.now()))
    assert (await judge.next(TurnGranted, TURNS_AT_ONCE + 1))[-1].chat == FRIEND
    await judge.live_until(day(1, 10))

    assert len(judge.said()) == TURNS_AT_ONCE
    assert await judge.guards() == ["late"] * (count - TURNS_AT_ONCE)


@pytest.mark.sqlite_only
async def test_it_speaks_first_by_the_judges_word_within_its_cap_and_not_twice_unanswered(
    judge, model
):
    await judge.set_chat("*", speak_first=2, lull_hours=1)
    judge.promises = [Promise(id="m", chat=FRIEND, text="还书", due_at=day(1, 9), people={})]
    await judge.hear(FRIEND)
    await judge.hear("gh_news", automated=True)
    for hour in (7, 9, 10):
        await judge.live_until(day(1, hour))
    assert ["还书" in each.task.instruction for each in judge.tasks()] == [True]

    for hour in (12, 14):
        await judge.hear(FRIEND)
        await judge.live_until(day(1, hour))
    assert [each.task.cause for each in judge.tasks()[1:]] == ["The chat had gone quiet."]
    assert "没人说话" in model.asked("judge")[-1].text

    model.answers["judge"] = verdict("silence")
    for hour in (9, 10):
        await judge.live_until(day(2, hour))
    assert (len(judge.tasks()), len(model.asked("judge"))) == (2, 3)


@pytest.mark.sqlite_only
async def test_in_approve_mode_a_turn_that_no_message_opened_is_a_draft(judge):
    await judge.set_chat(FRIEND, mode="approve")
    await judge.make(at=day(1), say="喝水")
    [turn] = await judge.next(TurnGranted)
    assert "approve" in (await judge.ask(MaySend(run=turn.run))).refusal
    await judge.publish(TurnFinished(**vars(turn), outcome="drafted", held=["喝水"]))
    assert len(await judge.items("/accounts/main/drafts")) == 1


@pytest.mark.thorough
@pytest.mark.postgres_only
@pytest.mark.timeout(300)
async def test_a_fortnight_fires_each_routine_once_and_none_where_it_must_not(judge):
    paused, night, every = "1@chatroom", "2@chatroom", ["daily", "weekly", "monthly"]
    await judge.set_chat("*", commands=True, nudge=True, rankings=every, digest_at="21:00")
    await judge.set_chat("*", speak_first=1, lull_hours=7, hush_s=2 * 86_400)
    await judge.set_chat(night, quiet_hours="07:00-23:00")

    async def start_two_replicas():
        for _ in range(2):
            await judge.start()

    await judge.stop()
    await start_two_replicas()
    await judge.hear(paused, text="闭嘴", mentions_me=True)
    await judge.live_until(day(1, 6))
    await judge.hear(GROUP, night)
    for number in range(1, 15):
        await judge.live_until(day(number, 8))
        await judge.hear(paused, text="闭嘴", mentions_me=True)
        await judge.hear(GROUP, night, paused, count=5)
        for hour in (11, 15, 19, 21):
            judge.jump(day(number, hour))
            if (number + hour) % 5 == 0:
                # In the midst of whatever has just fallen due.
                await asyncio.sleep(0.002 * number)
                await judge.stop()
                await start_two_replicas()
            await judge.play()

    fired = Counter()
    for turn in judge.heard(TurnGranted):
        cause = (turn.snapshot.script or turn.snapshot.task).cause
        [kind] = [k for k in (*every, "working hours", "digest", "gone quiet") if k in cause]
        fired[turn.chat, kind, turn.snapshot.at.astimezone(day(1).tzinfo).day] += 1
    days = {
        "daily": range(1, 15),
        "weekly": (1, 8),
        "monthly": (1,),
        "working hours": (1, 2, 3, 4, 14),
        "digest": range(1, 15),
        "gone quiet": range(1, 15),
    }
    assert fired == {(GROUP, kind, number): 1 for kind in days for number in days[kind]}


@pytest.mark.sqlite_only
async def test_a_repeating_one_starts_on_its_date_and_keeps_a_short_months_last_day(judge):
    [daily] = (await judge.make("a", cron="0 9 * * *", starts_at=day(20, 9), say="吃药")).items
    [monthly] = (await judge.make("b", cron="0 9 31 * *", say="交租")).items
    assert (daily.next_at, monthly.next_at) == (day(20, 9), day(28, 9))
    assert "cron" in (await judge.make("c", at=day(2), starts_at=day(2), say="x")).refusal


async def fail(judge, number, at, **fields):
    """Move to `at`, and have the turn with that number fail at the endpoint."""
    judge.jump(at)
    turn = (await judge.next(TurnGranted, number))[number - 1]
    judge.played.add(turn.run)
    usual = {"state": SendState.FAILED, "at": judge.clock.now()}
    await judge.publish(settled(turn, "好", **usual | fields))
    return turn


async def test_a_reminder_that_provably_did_not_go_out_is_tried_again(judge):
    await judge.make(at=day(1, 9), say="吃药")
    await fail(judge, 1, day(1, 9))
    await judge.stop()
    await judge.start()
    await judge.live_until(day(1, 9, 6))
    await judge.live_until(day(1, 12))

    assert judge.said() == ["吃药", "吃药（抱歉来晚了，这条本该在 09:00 发）"]
    assert judge.heard(OwnerAlerted) == []


@pytest.mark.sqlite_only
async def test_a_composed_one_is_tried_again_only_while_no_bubble_may_have_gone(judge):
    await judge.make(at=day(1), compose="问问进展")
    [turn] = await judge.next(TurnGranted)
    judge.played.add(turn.run)
    await judge.publish(TurnFinished(**vars(turn), outcome="no reply: the model failed"))
    judge.jump(day(1, 0, 1))
    _, turn = await judge.next(TurnGranted, 2)
    await fail(judge, 2, day(1, 0, 1), send=send_id(turn.run, 1))
    await judge.make("unknown", at=day(1, 1), say="喝水")
    await fail(judge, 3, day(1, 1), state=SendState.UNKNOWN)
    await judge.live_until(day(1, 3))

    assert len(judge.heard(TurnGranted)) == 3


@pytest.mark.sqlite_only
async def test_the_owner_is_told_of_a_reminder_that_never_goes_out(judge):
    await judge.make("unreachable", at=day(1, 9), say="吃药")
    await judge.make("refused", GROUP, at=day(3, 9), say="开会")
    await fail(judge, 1, day(1, 9))
    await judge.live_until(day(2, 10))
    await fail(judge, 2, day(3, 9), refused=True)
    await judge.live_until(day(3, 12))

    assert judge.said() == ["吃药", "开会"]
    assert all("定时消息没能发出去" in alert.title for alert in await judge.next(OwnerAlerted, 2))
    items = await judge.items("/accounts/main/inbox")
    assert [(item["kind"], item["chat"], item["detail"]) for item in items] == [
        ("failure", FRIEND, "02-01 09:00 吃药"),
        ("failure", GROUP, "02-03 09:00 开会"),
    ]


async def test_a_clock_that_was_ahead_leaves_no_hush_window_or_schedule_behind(judge):
    await judge.make(cron="0 9 * * *", say="早", if_late="skip")
    await judge.live_until(day(20, 12))
    await judge.hear(GROUP, text="闭嘴", mentions_me=True)
    await judge.set_chat(FRIEND, quiet_ms=60_000, max_wait_ms=60_000)
    await judge.publish(message(at=judge.clock.now(), archived_at=judge.clock.now()))
    await judge.stop()
    judge.jump(day(1, 8))
    await judge.start()
    await judge.play()
    await judge.hear(GROUP, mentions_me=True)
    await judge.live_until(day(1, 9))
    await judge.hear(GROUP, mentions_me=True)

    assert await judge.guards() == ["late", "hushed", "hushed"]
    assert [turn.chat for turn in judge.heard(TurnGranted)] == [FRIEND, FRIEND, GROUP]
