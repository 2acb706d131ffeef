"""The coach and the diary: the real judge and responder, under a clock that the test moves."""

import asyncio
from contextlib import asynccontextmanager
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest

from yanshi_contracts.common.base import Service
from yanshi_contracts.common.erasure import WordsWithdrawn
from yanshi_contracts.judge.turns import TurnFinished
from yanshi_contracts.memory.recall import Recall, Recollection
from yanshi_contracts.outbox.alerts import OwnerAlerted
from yanshi_contracts.outbox.sends import SendState, send_id
from yanshi_contracts.responder.diary import Day, DayPromises, Item, Topic
from yanshi_runtime.models.tokens import estimate_tokens
from yanshi_testkit.data.samples import message, settled
from yanshi_testkit.fakes.gewe import FRIEND
from yanshi_testkit.models.scripted import verdict
from yanshi_testkit.running.harness import Alone
from yanshi_testkit.waiting import eventually

ZONE = ZoneInfo("Asia/Shanghai")
OWNER = "filehelper"
GOAL = "跑完一次半程马拉松"
PLAN = {"goal": GOAL, "quarter": "能跑十公里", "month": "能跑三公里", "week": "出门三次"}
ADVICE = {"quote": "想跑半马", "reply": "慢慢来。", "today": "晚饭后下楼慢慢地走上整整二十分钟"}
REVIEW = {"mood": 4, "today_done": "走了", "next_todo": "再走", "needs_human": False}
CONTEXT_TOKENS = 600
UNTOLD = {
    "wxid_coached": {"persona": "coach"},
    "wxid_off": {"mode": "off"},
    "wxid_blocked": {"blocked": ["wxid_blocked"]},
}


class Days(Alone):
    """It plays the outbox and memory."""

    def __init__(self, world, **settings):
        own = {
            "accounts": {"main": {"owner_chat": f"main/{OWNER}"}},
            "models": {"summary": {"model": "summary"}},
        }
        super().__init__(Service.RESPONDER, world, own, settings, beside=[Service.JUDGE])
        self.said, self.delivered, self.state, self.promises = [], set(), SendState.SENT, []
        self.answer(Recall, lambda _: asyncio.sleep(0, Recollection()))
        self.answer(DayPromises, self._promised)

    async def _promised(self, span):
        """Last night's diary is made up at the start, and may ask after a test has begun."""
        return Day(items=[each for each in self.promises if each.at <= span.until])

    async def switch_on(self, chat, persona, **settings):
        judge = self.apis[Service.JUDGE]
        await judge.put("/personas/twin", json={"prompt": "你是偃师。"})
        await judge.put("/personas/coach", json={"prompt": "你是教练。", "routine": "coach"})
        usual = {"mode": "live", "speak": "addressed", "quiet_ms": 0, "persona": persona}
        chosen = usual | {"context_tokens": CONTEXT_TOKENS} | settings
        (await judge.put(f"/accounts/main/chats/{chat}", json=chosen)).raise_for_status()

    async def hear(self, text, chat=FRIEND):
        now = self.clock.now()
        await self.publish(heard := message(text, chat=chat, at=now, archived_at=now))
        return heard

    async def say(self, text, chat=FRIEND):
        await self.hear(text, chat)
        return await self.deliver(chat)

    async def deliver(self, chat=FRIEND):
        def waiting():
            turns = self.heard(TurnFinished)
            return [turn for turn in turns if turn.chat == chat and turn.run not in self.delivered]

        turn = (await eventually(waiting))[0]
        self.delivered.add(turn.run)
        for position, bubble in enumerate(turn.bubbles):
            outcome = self.state if position == len(turn.bubbles) - 1 else None
            fields = {"send": send_id(turn.run, position), "at": self.clock.now()}
            await self.publish(settled(turn, bubble.text, self.state, outcome=outcome, **fields))
        self.said.append(text := "\n".join(bubble.text for bubble in turn.bubbles))
        return text

    def go_to(self, hour):
        now = self.clock.now().astimezone(ZONE)
        then = datetime.combine(now.date(), time(hour, 0, 1), ZONE)
        self.clock.advance(seconds=((then - now) % timedelta(days=1)).total_seconds())

    async def runs(self, chat=FRIEND):
        page = await self.apis[Service.JUDGE].get("/accounts/main/runs", params={"chat": chat})
        return page.json()["items"]

    async def waiting_schedules(self, chat=FRIEND):
        page = await self.apis[Service.JUDGE].get(f"/accounts/main/chats/{chat}/schedules")
        return page.json()["items"]


@asynccontextmanager
async def coached(world, model, chat=FRIEND, **settings):
    model.answers["reply"] = lambda asked: (
        ADVICE | PLAN | ({"review": REVIEW} if '"review"' in asked.text else {})
    )
    days = Days(world, **settings)
    days.go_to(12)
    async with days:
        await days.switch_on(chat, "coach")
        for text in ("你好", "想跑半马", "为了身体", "没时间"):
            await days.say(text, chat)
        yield days


async def test_three_questions_pin_a_goal_and_an_unsure_review_asks(world, model):
    async with coached(world, model, diary={"enabled": False}) as days:
        *questions, pinned = days.said
        assert [text[-1] for text in questions] == ["？"] * 3
        assert all(part in pinned for part in (*PLAN.values(), "你说过“想跑半马”", ADVICE["today"]))

        model.answers["reply"] = ADVICE | {"quote": "编的", "reply": "你应该早点睡。" * 60}
        said = await days.say("今天好累")
        assert len(said) <= 300 and "你应该" not in said and "编的" not in said
        assert said.endswith(f"今天就一件事：{ADVICE['today']}")

        days.go_to(21)
        assert "复盘" in await days.deliver()
        reviews = f"/accounts/main/chats/{FRIEND}/reviews"
        for review, stored in ((REVIEW | {"mood": "还行"}, (None, True)), (REVIEW, (4, False))):
            model.answers["reply"] = ADVICE | {"review": review}
            await days.say("走了走")
            assert [(r["mood"], r["needs_human"]) for r in await days.items(reviews)] == [stored]

        await days.publish(WordsWithdrawn(account="main", person=FRIEND, at=days.clock.now()))
        assert await days.items(reviews) == []
        assert GOAL not in str(await days.get(f"/accounts/main/chats/{FRIEND}/coach"))


@pytest.mark.sqlite_only
async def test_a_crisis_or_a_word_stops_the_coaching(world, model):
    async with coached(world, model, diary={"enabled": False}) as days:
        for text, advice, expected in (
            ("我真的不想活了", ADVICE, "12356"),
            ("都安排好了，再见", ADVICE | {"crisis": True}, "12356"),
            ("别再发了", ADVICE, "不再主动"),
        ):
            model.answers["reply"] = advice
            assert len(await days.waiting_schedules()) == 3
            assert expected in await days.say(text)
            assert await days.waiting_schedules() == []
            state = await days.get(f"/accounts/main/chats/{FRIEND}/coach")
            assert state["crisis"] == (expected == "12356")
            assert ("一件事" in await days.say("嗯")) != state["crisis"]
            await days.say("继续教练")


@pytest.mark.sqlite_only
async def test_what_cannot_be_delivered_is_an_alert_and_silence_ends_the_routine(world, model):
    owner = {"main": {"owner_chat": f"main/{OWNER}", "owner_ids": [FRIEND]}}
    async with coached(world, model, accounts=owner, diary={"enabled": False}) as days:
        days.state = SendState.FAILED
        days.go_to(21)
        question = await days.deliver()
        assert [alert.body for alert in await days.next(OwnerAlerted)] == [question]

        days.state, guards = SendState.SENT, []
        for hour in (8, 21) * 6:
            count = len(await days.runs())
            days.go_to(hour)

            async def opened(count=count):
                return [run for run in (await days.runs())[count:] if run["verdict"]]

            [run] = await eventually(opened)
            guards.append(run["guard"])
            if run["guard"] is None:
                await days.deliver()
        assert guards.count(None) <= 6 and guards[-1] == "unanswered"


@pytest.mark.sqlite_only
async def test_with_no_wechat_the_routine_reaches_the_alert_route(world, model):
    sandbox = {"main": {"endpoint": "sandbox"}}
    async with coached(world, model, accounts=sandbox, diary={"enabled": False}) as days:
        days.go_to(21)
        question = await days.deliver()
        assert [alert.body for alert in await days.next(OwnerAlerted)] == [question]


@pytest.mark.sqlite_only
async def test_the_diary_cites_its_messages_and_repeats_nothing(world, model):
    days = Days(world)
    days.go_to(12)
    async with days:
        await days.switch_on(FRIEND, "twin", speak="judged")
        talked = await days.hear("周末的电影真好看")
        await days.deliver()
        for chat, since in UNTOLD.items():
            await days.switch_on(chat, "twin")
            await days.say("不该进日记的话", chat)
            await days.switch_on(chat, **{"persona": "twin"} | since)
        model.answers["reply"] = "我问问本人 [转告]"
        await days.say("周五一起吃饭吗")
        await days.deliver(OWNER)
        model.answers["judge"] = verdict("decline")
        await days.hear("学个猫叫")
        await eventually(lambda: _has_verdict(days, "decline"))
        promise = {"chat": FRIEND, "who": "阿林", "at": talked.at, "people": {FRIEND: talked.at}}
        days.promises = [Item(topic=Topic.PROMISED, text="发书单", messages=["9"], **promise)]
        days.promises += [
            days.promises[0].model_copy(update={"chat": chat, "text": "不该进日记的承诺"})
            for chat in ("wxid_coached", "wxid_off")
        ]

        days.go_to(23)
        diary = await days.deliver(OWNER)
        assert all(part in diary for part in ("电影真好看", "学个猫叫", "发书单"))
        assert "还等着你：\n#1 「" in diary and "一起吃饭" in diary
        assert "wxid_" not in diary and "消息" not in diary and "不该进" not in diary
        kept = (await days.items("/accounts/main/diary"))[-1]
        assert [talked.id] in [item["messages"] for item in kept["items"]]

        days.go_to(12)
        model.answers["judge"], model.answers["reply"] = verdict("reply"), "好呀"
        await days.say("换个话题")
        days.go_to(23)
        diary = await days.deliver(OWNER)
        assert "换个话题" in diary and "发书单" not in diary and "#1 " in diary

        await days.publish(WordsWithdrawn(account="main", person=FRIEND, at=days.clock.now()))
        assert "电影" not in str(await days.items("/accounts/main/diary"))


async def _has_verdict(days, verdict):
    return any(run["verdict"] == verdict for run in await days.runs())


@pytest.mark.thorough
@pytest.mark.timeout(300)
async def test_a_month_of_coaching_with_restarts(world, model):
    async with coached(world, model) as days:
        # A coached chat stays out of the diary, so another gives it something to tell.
        await days.switch_on("wxid_reader", "twin")
        model.requests.clear()
        for day in range(30):
            promise = {"chat": "wxid_reader", "who": "阿林", "at": days.clock.now(), "people": {}}
            days.promises = [
                Item(topic=Topic.PROMISED, text=f"发第{day}本书", messages=["9"], **promise)
            ]
            days.go_to(21)
            await days.deliver()
            await days.say(f"第{day}天走了一圈，" + "今天的事说来话长。" * 12)
            days.go_to(23)
            await days.deliver(OWNER)
            if day % 7 == 3:
                await days.stop()
                await days.start()
            days.go_to(8)
            await days.deliver()
        await days.settled()

        assert len(days.heard(TurnFinished)) == len(days.delivered) == 4 + 30 * 4
        reviews = await days.items(f"/accounts/main/chats/{FRIEND}/reviews")
        assert len({each["day"] for each in reviews}) == len(reviews) == 30
        mondays = sum(datetime.fromisoformat(each["day"]).weekday() == 6 for each in reviews)
        reports = [text for text in days.said if "上周的心情" in text]
        assert len(reports) == mondays and reports[-1].count("■■■■□") == 7
        assert len({text for text in days.said if "日记" in text}) == 30

        prompts = [asked.text for asked in model.asked("reply")]
        assert model.asked("summary") and all(GOAL in prompt for prompt in prompts)
        # The rules and the notes, which are bounded, come on top of the context's budget.
        assert max(map(estimate_tokens, prompts)) <= CONTEXT_TOKENS + 1000
