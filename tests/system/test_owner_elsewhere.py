"""An erasure reaches the owner's chat, also where that is on another account."""

from datetime import UTC, datetime, timedelta

import pytest

from yanshi_contracts.common.base import Service
from yanshi_contracts.common.erasure import WordsWithdrawn
from yanshi_contracts.judge.turns import Script, TurnFinished
from yanshi_outbox.media.downloads import Downloads
from yanshi_runtime.errors import Outage
from yanshi_testkit.data.samples import finished, granted, message, settled, snapshot
from yanshi_testkit.fakes.gewe import FRIEND, callback
from yanshi_testkit.models.tooling import calling, in_steps
from yanshi_testkit.running.harness import Alone
from yanshi_testkit.running.midday import at_midday
from yanshi_testkit.running.product import HOOK_PATH
from yanshi_testkit.waiting import eventually

SECRET = "芝麻开门"
HOME = {"account": "sandbox", "chat": "me"}
ELSEWHERE = {"accounts": {"main": {"owner_chat": "sandbox/me"}}, "memory": {"daily_tokens": 0}}
OTHERS = (Service.JUDGE, Service.RESPONDER, Service.MEMORY, Service.OUTBOX)
pytestmark = pytest.mark.sqlite_only


def files_that_hold(service, text):
    files = (each for each in service.settings.data_dir.rglob("*") if each.is_file())
    return [each.name for each in files if text.encode() in each.read_bytes()]


async def test_notices_confirmations_and_the_diary_go_even_if_they_come_late(world, model):
    note = calling("add_note", text=SECRET)
    model.answers["reply"] = in_steps(calling("search_history", query="暗号"), note)
    async with Alone(Service.INGEST, world, at_midday(ELSEWHERE), beside=OTHERS) as twin:
        judge, outbox = twin.apis[Service.JUDGE], twin.apis[Service.OUTBOX]

        async def told(what):
            sends = (await outbox.get("/accounts/sandbox/sends")).json()["items"]
            return any(what in s["text"] and SECRET in s["text"] and s["message"] for s in sends)

        await judge.put("/personas/twin", json={"prompt": "你是偃师。"})
        chat = {"mode": "live", "persona": "twin", "speak": "addressed", "quiet_ms": 0}
        chat |= {"tools": ["history", "notes"], "keywords": ["暗号"]}
        await judge.put(f"/accounts/main/chats/{FRIEND}", json=chat)
        await twin.http.post(HOOK_PATH, json=callback(f"暗号是{SECRET}"))
        await eventually(lambda: told("关注的词"))
        await eventually(lambda: told("等你确认：记笔记"))
        await eventually(lambda: _is_idle(twin))
        twin.clock.advance(days=1)
        await eventually(lambda: told("日记"))

        before = twin.clock.now()
        times = {"opened_at": before, "expires_at": before + timedelta(minutes=5)}
        script = Script(cause="A notice.", bubbles=[SECRET], licence="owner_chat")
        late = granted(**HOME, **times, snapshot=snapshot(script=script), people={FRIEND: before})
        (await twin.api.delete(f"/accounts/main/people/{FRIEND}")).raise_for_status()
        for event in (late, finished(SECRET, **HOME, **times), settled(late, SECRET)):
            await twin.publish(event)
        await eventually(lambda: _is_idle(twin))

        assert files_that_hold(twin, SECRET) == []


async def test_the_call_waits_for_the_erasure_in_the_owners_chat_too(world, monkeypatch):
    erase, tries = Downloads.erase, []

    def slow_at_home(downloads, tx, erased):
        if (erased.account, erased.chat) == ("sandbox", "me"):
            tries.append(erased)
            if len(tries) < 4:
                raise Outage("Not yet.")
        erase(downloads, tx, erased)

    monkeypatch.setattr(Downloads, "erase", slow_at_home)
    beside = (Service.JUDGE, Service.OUTBOX)
    async with Alone(Service.INGEST, world, at_midday(ELSEWHERE), beside=beside) as twin:
        (await twin.api.delete(f"/accounts/main/people/{FRIEND}")).raise_for_status()
        assert len(tries) >= 4


async def _is_idle(twin):
    # Twice round, since work flows back to the services that were read first.
    apis = [*twin.apis.values()] * 2
    return not any([(await api.get("/backlog")).json()["backlog"] for api in apis])


async def test_a_notice_made_before_the_judge_heard_of_an_erasure_is_erased_after_it(world):
    at_home = {"accounts": {"main": {"owner_chat": "main/filehelper"}}}
    async with Alone(Service.JUDGE, world, at_midday(at_home), beside=[Service.RESPONDER]) as judge:
        await judge.api.put("/accounts/main/chats/*", json={"keywords": [SECRET]})
        said = message(SECRET)
        erased = WordsWithdrawn(account="main", person=FRIEND, at=datetime.now(UTC))
        await judge.publish(said)
        [notice] = await judge.next(TurnFinished)
        await judge.publish(erased)

        _, later = await judge.next(WordsWithdrawn, 2)
        assert erased.at < notice.opened_at <= later.at and later.person in notice.answers
        await judge.settled()
        assert len(judge.heard(WordsWithdrawn)) == 2
