"""A revoke, a block, 忘记我, an erasure and a deleted memory reach all that was derived."""

import asyncio
import re
import sqlite3
import time
from contextlib import closing

import pytest

from yanshi_contracts.common.base import Service
from yanshi_ingest import wiring as ingest_wiring
from yanshi_memory import erasure
from yanshi_memory.index.qdrant_edge import EmbeddedIndex
from yanshi_runtime.erasure import eraser
from yanshi_runtime.erasure.declarations import Words
from yanshi_testkit.fakes.gewe import FRIEND, GROUP, SELF_ID, callback, quote, revoke
from yanshi_testkit.running.harness import Alone
from yanshi_testkit.running.midday import at_midday
from yanshi_testkit.running.product import HOOK_PATH, running
from yanshi_testkit.waiting import eventually

A, BOB = "/accounts/main", "wxid_bob"
OTHERS = (Service.JUDGE, Service.RESPONDER, Service.MEMORY, Service.OUTBOX)
SETTINGS = {
    "models": {"summary": {"model": "summary"}},
    "memory": {"daily_tokens": 0},
    "accounts": {"main": {"owner_chat": "sandbox/me"}},
}


def secrets_in(text):
    return sorted(set(re.findall(r"secret[a-z]+", text)))


def parrot(asked):
    return " ".join(["嗯", *secrets_in(asked.text)])


class Twin(Alone):
    async def say(self, text, *, wait=True, payload=None, **fields):
        payload = payload or callback(text, **fields)
        (await self.http.post(HOOK_PATH, json=payload)).raise_for_status()
        if wait:
            await self.settled()
        return payload["Data"]["NewMsgId"]

    async def ask_in_group(self, text="聊到哪了", **fields):
        return await self.say(text, chat=GROUP, sender=BOB, name="Bob", mention=True, **fields)

    async def settled(self):
        async def is_idle():
            answers = [(await api.get("/backlog")).json() for api in [*self.apis.values()] * 2]
            assert not any(each["violations"] for each in answers), answers
            return not any(each["backlog"] for each in answers)

        await eventually(is_idle, 30)

    async def set_chat(self, chat, **settings):
        (await self.apis[Service.JUDGE].put(f"{A}/chats/{chat}", json=settings)).raise_for_status()

    async def listed(self, service, path, **params):
        return (
            (await self.apis[service].get(path, params=params)).raise_for_status().json()["items"]
        )

    async def responder_knows_of_an_act(self):
        def knows():
            with closing(sqlite3.connect(self.settings.data_dir / "responder.sqlite3")) as stored:
                return stored.execute("SELECT 1 FROM tombstones").fetchall()

        await eventually(knows)

    def files_that_hold(self, text):
        files = (each for each in self.settings.data_dir.rglob("*") if each.is_file())
        return [each.name for each in files if text.encode() in each.read_bytes()]


@pytest.fixture
async def twin(world, model):
    model.answers |= {"reply": parrot, "summary": parrot}
    async with Twin(Service.INGEST, world, at_midday(SETTINGS), beside=OTHERS) as services:
        await services.apis[Service.JUDGE].put("/personas/twin", json={"prompt": "你是偃师。"})
        await services.set_chat("*", mode="live", persona="twin", speak="addressed", quiet_ms=0)
        yield services


def held(model, role):
    """The role's calls wait until the returned event is set."""
    may_answer = asyncio.Event()

    async def answer(asked):
        await may_answer.wait()
        return parrot(asked)

    model.answers[role] = answer
    return may_answer


async def push_into_the_summary(twin):
    await twin.set_chat(GROUP, context_tokens=1000)
    for n in range(12):
        said = {"chat": GROUP, "sender": f"wxid_{n}", "at": time.time() - 270 + 20 * n}
        await twin.say("今天天气不错大家出去玩" * 8, wait=False, **said)
    await twin.settled()


@pytest.mark.sqlite_only
async def test_a_reply_under_way_is_not_sent_after_a_revoke_and_an_earlier_echo_goes(
    twin, model, gewe
):
    echoed = await twin.say("密码是 secretone", chat=GROUP)
    await twin.ask_in_group()
    assert gewe.texts(GROUP) == ["嗯 secretone"]
    await twin.say("", payload=revoke(echoed, chat=GROUP))
    reading = await twin.apis[Service.JUDGE].get("/reading/read_chat", params={"chat": GROUP})
    assert "聊到哪了" in reading.text and secrets_in(reading.text) == []

    may_answer = held(model, "reply")
    mistaken = await twin.say("发错了 secrettwo", wait=False)
    await eventually(lambda: len(model.asked("reply")) == 2)
    await twin.say("", payload=revoke(mistaken), wait=False)
    await eventually(lambda: _has_heard(twin, 5))
    may_answer.set()
    await twin.settled()
    assert gewe.texts(FRIEND) == []

    await twin.say("密码是什么 secretthree")
    await twin.ask_in_group("密码是什么")
    assert [secrets_in(asked.text) for asked in model.asked("reply")[2:]] == [["secretthree"], []]


@pytest.mark.sqlite_only
async def test_forget_me_stops_the_reply_under_way_and_the_next_line_is_answered(twin, model, gewe):
    may_answer = held(model, "reply")
    await twin.say("secretold", wait=False)
    await eventually(lambda: model.asked("reply"))
    await twin.say("忘记我", wait=False)
    await eventually(lambda: _has_heard(twin, 2))
    await twin.say("secretnew", wait=False)
    await eventually(lambda: _has_heard(twin, 3))
    may_answer.set()
    await twin.settled()

    confirmed, answered = gewe.texts(FRIEND)
    assert "都删了" in confirmed and answered == "嗯 secretnew"


@pytest.mark.sqlite_only
@pytest.mark.parametrize("act", ["revoke", "block", "erase"])
async def test_words_taken_back_in_mid_reply_reach_no_check_and_no_second_draft(
    twin, model, gewe, act
):
    mistaken = await twin.say("secretone", chat=GROUP)
    await twin.say("secretkept", chat=GROUP, sender="wxid_carl")
    may_answer = held(model, "reply")
    await twin.ask_in_group(wait=False)
    await eventually(lambda: model.asked("reply"))
    if act == "revoke":
        await twin.say("", payload=revoke(mistaken, chat=GROUP), wait=False)
    elif act == "block":
        await twin.set_chat(GROUP, blocked=[FRIEND])
    else:
        (await twin.api.delete(f"{A}/people/{FRIEND}")).raise_for_status()
    await twin.responder_knows_of_an_act()
    may_answer.set()
    await twin.settled()

    later = [*model.asked("reply")[1:], *model.checks]
    assert all(secrets_in(asked.text) == ["secretkept"] for asked in later)
    # An erasure ends every turn that read the person.
    assert gewe.texts(GROUP) == ([] if act == "erase" else ["嗯 secretkept"])


@pytest.mark.sqlite_only
@pytest.mark.parametrize("is_under_way", [False, True])
async def test_the_twins_echo_of_an_example_goes_with_its_words(twin, model, gewe, is_under_way):
    long_ago = {"chat": GROUP, "at": "2026-01-01T00:00:00Z"}
    exchange = [
        {"id": "1", "sender": FRIEND, "sender_name": "阿林", "text": "secretold", **long_ago},
        {"id": "2", "sender": SELF_ID, "from_me": True, "text": "知道啦", **long_ago},
    ]
    (await twin.api.post(f"{A}/messages", json={"items": exchange})).raise_for_status()
    await twin.settled()
    may_answer = held(model, "reply")
    await twin.ask_in_group(wait=False)
    await eventually(lambda: model.asked("reply"))
    assert secrets_in(model.asked("reply")[0].text) == ["secretold"]
    if not is_under_way:
        may_answer.set()
        await twin.settled()

    await twin.set_chat(GROUP, blocked=[FRIEND])
    await twin.responder_knows_of_an_act()
    may_answer.set()
    await twin.settled()
    await twin.ask_in_group()

    assert gewe.texts(GROUP) == ["嗯" if is_under_way else "嗯 secretold", "嗯"]


@pytest.mark.sqlite_only
async def test_an_erasure_reaches_the_turns_that_read_a_notice_about_a_silent_person(twin, model):
    await twin.say("在吗", name="林小满")
    joining = callback('"Bob"邀请"林小满"加入了群聊', type=10000, chat=GROUP, sender=GROUP)
    await twin.say("", payload=joining)
    imported = {
        "chat": "2@chatroom",
        "speakers": [{"id": "", "name": "", "mine": False}],
        "lines": [["1", 0, 1_767_225_600, "system", '"林小满"修改了群名', "", ""]],
    }
    (await twin.api.post(f"{A}/imports", json=imported)).raise_for_status()
    await twin.settled()
    model.answers["reply"] = "欢迎林小满"
    await twin.ask_in_group("谁来了")
    assert "林小满" in model.asked("reply")[-1].text

    (await twin.api.delete(f"{A}/people/{FRIEND}")).raise_for_status()

    assert twin.files_that_hold("林小满") == []
    [left] = await twin.items(f"{A}/messages")
    assert left["text"].endswith("谁来了")


@pytest.mark.sqlite_only
async def test_a_block_in_mid_verdict_reaches_the_summary_that_follows(twin, model):
    await twin.say("secretone", chat=GROUP, at=time.time() - 280)
    await twin.say("secretkept", chat=GROUP, sender="wxid_carl", at=time.time() - 275)
    await push_into_the_summary(twin)
    await twin.set_chat(GROUP, speak="judged")
    model.hold()
    await twin.ask_in_group(wait=False)
    await eventually(lambda: model.asked("judge"))
    await twin.set_chat(GROUP, blocked=[FRIEND])
    model.release()
    await twin.settled()

    assert secrets_in(" ".join(asked.text for asked in model.asked("summary"))) == ["secretkept"]


async def _has_heard(twin, count):
    heard = await twin.listed(Service.JUDGE, f"{A}/coverage")
    return sum(each["needs_cover"] for each in heard) >= count


@pytest.mark.sqlite_only
async def test_a_bystanders_revoke_in_mid_summary_is_left_out_and_the_asker_is_answered(
    twin, model, gewe
):
    mistaken = await twin.say("secretone", chat=GROUP, at=time.time() - 280)
    await twin.say("secretkept", chat=GROUP, sender="wxid_carl", at=time.time() - 275)
    await push_into_the_summary(twin)
    may_answer = held(model, "summary")
    await twin.ask_in_group(wait=False)
    await eventually(lambda: model.asked("summary"))
    await twin.say("", payload=revoke(mistaken, chat=GROUP), wait=False)
    await eventually(lambda: _has_heard(twin, 16))
    may_answer.set()
    await twin.settled()

    assert gewe.texts(GROUP) == ["嗯 secretkept"]


@pytest.mark.sqlite_only
@pytest.mark.parametrize("act", ["block", "forget"])
async def test_a_block_and_forget_me_reach_the_summary_quotes_and_echoes(twin, model, act):
    await twin.say("secretold", chat=GROUP, at=time.time() - 280)
    await push_into_the_summary(twin)
    recent = await twin.say("secretnew", chat=GROUP)
    await twin.ask_in_group()
    assert secrets_in(model.asked("reply")[-1].text) == ["secretnew", "secretold"]
    quoting = {"by": FRIEND, "words": "secretnew", "chat": GROUP, "sender": "wxid_carl"}
    await twin.say("", payload=quote("secretcarls", recent, **quoting))

    await (twin.set_chat(GROUP, blocked=[FRIEND]) if act == "block" else twin.say("忘记我"))
    await twin.say("", payload=quote("哈哈", recent, **quoting))
    await twin.ask_in_group("secretnewer 呢")

    assert secrets_in(model.asked("reply")[-1].text) == ["secretcarls", "secretnewer"]
    assert "secretold" in [each["text"] for each in await twin.items(f"{A}/messages")]


@pytest.mark.sqlite_only
async def test_the_owners_chat_on_another_account_loses_a_notice_and_its_echo(twin, model):
    await twin.set_chat(GROUP, keywords=["暗号"])
    own = {"mode": "live", "persona": "twin", "speak": "addressed", "quiet_ms": 0}
    await twin.apis[Service.JUDGE].put("/accounts/sandbox/chats/me", json=own)

    async def owner_asks():
        await twin.api.post("/accounts/sandbox/chats/me/messages", json={"text": "有什么事"})
        await twin.settled()
        return secrets_in(model.asked("reply")[-1].text)

    await twin.say("暗号是 secretone", chat=GROUP)
    assert await owner_asks() == ["secretone"]

    await twin.say("忘记我")
    assert await owner_asks() == []
    (await twin.api.delete(f"{A}/people/{FRIEND}")).raise_for_status()
    assert twin.files_that_hold("secretone") == []


async def test_an_erasure_takes_the_echoes_and_the_name_and_leaves_what_is_others(
    twin, model, gewe, database
):
    await twin.say("我确诊了 secretill", chat=GROUP, name="林小满")
    await twin.say("在吗", name="林小满")
    await twin.say(
        "", payload=callback('"Bob"邀请"林小满"加入了群聊', type=10000, chat=GROUP, sender=GROUP)
    )
    await twin.ask_in_group("她刚才说啥")
    echo = (await twin.items(f"{A}/messages"))[-1]
    quoting = {"by": SELF_ID, "words": echo["text"], "chat": GROUP, "sender": BOB, "name": "Bob"}
    await twin.say("", payload=quote("真的吗", echo["id"], **quoting))
    model.answers["reply"] = "周末去爬山"
    await twin.ask_in_group("周末干什么")
    await twin.set_chat(FRIEND, extra_prompt="她是林小满")
    twin.clock.advance(days=1)

    async def in_diary():
        days = await twin.listed(Service.RESPONDER, f"{A}/diary")
        return {item["who"] for day in days for item in day["items"]}

    assert await eventually(in_diary) == {"林小满", "Bob"}
    await twin.settled()

    (await twin.api.delete(f"{A}/people/{FRIEND}")).raise_for_status()

    assert twin.files_that_hold("secretill") == twin.files_that_hold("林小满") == []
    left = [each["text"].split("\u2005")[-1] for each in await twin.items(f"{A}/messages")]
    assert left == ["她刚才说啥", "真的吗", "周末干什么", "周末去爬山"]
    assert await in_diary() == {"Bob"}
    lists = {
        Service.INGEST: ("chats", "contacts"),
        Service.JUDGE: ("runs", "coverage", "settings", "drafts", "usage"),
        Service.RESPONDER: ("actions",),
        Service.OUTBOX: ("sends", "alerts"),
        Service.MEMORY: ("memories", "relationships", "learning"),
    }
    for service, names in lists.items():
        for path in ("/changes", *(f"{A}/{name}" for name in names)):
            assert FRIEND not in (await twin.apis[service].get(path)).raise_for_status().text, path

    sent = len(gewe.texts(FRIEND))
    await twin.say("我回来了", at=twin.clock.now().timestamp() + 1)
    assert await twin.listed(Service.JUDGE, f"{A}/runs", chat=FRIEND) == []
    assert len(gewe.texts(FRIEND)) == sent
    assert await twin.listed(Service.OUTBOX, f"{A}/sends", chat=FRIEND) == []


@pytest.mark.sqlite_only
async def test_an_erasure_writes_a_chunk_at_a_time_and_answers_only_when_the_index_is_done(
    twin, monkeypatch
):
    line = {"chat": GROUP, "sender": FRIEND, "at": "2020-01-01T00:00:00Z", "text": "secretold"}
    items = [line | {"id": str(n)} for n in range(7)]
    (await twin.api.post(f"{A}/messages", json={"items": items})).raise_for_status()
    await twin.settled()
    clear, chunks = Words.clear, []

    def counting(words, tx, rows):
        if words.table.name == "messages":
            chunks.append(tx.count(words.table, rows))
        clear(words, tx, rows)

    async def failing(index, ids):
        raise OSError("The index cannot be written.")

    monkeypatch.setattr(eraser, "ROWS_PER_WRITE", 3)
    monkeypatch.setattr(Words, "clear", counting)
    monkeypatch.setattr(EmbeddedIndex, "purge", failing)
    monkeypatch.setattr(erasure, "_PURGE_WITHIN_S", 0.1)
    monkeypatch.setattr(ingest_wiring, "_HANDLED_WITHIN_S", 1.5)
    assert (await twin.api.delete(f"{A}/people/{FRIEND}")).status_code == 503
    await eventually(lambda: sum(chunks) >= len(items))
    assert chunks == [3, 3, 1]

    monkeypatch.undo()
    (await twin.api.delete(f"{A}/people/{FRIEND}")).raise_for_status()
    assert twin.files_that_hold("secretold") == []

    # Asking again purges nothing twice, or a caller who retries on a large store would never end.
    monkeypatch.setattr(EmbeddedIndex, "purge", failing)
    (await twin.api.delete(f"{A}/people/{FRIEND}")).raise_for_status()


@pytest.mark.thorough
async def test_a_restore_takes_back_no_act_of_privacy(tmp_path):
    roles = {"models": {"memory": {"model": "memory"}, "review": {"model": "review"}}}
    async with running(tmp_path, settings=roles) as product:

        async def say(text, **fields):
            payload = callback(text, **fields)
            await product.hook(payload)
            await product.settled()
            return payload["Data"]["NewMsgId"]

        learnt = [{"about": "p1", "text": "阿林有 secretmemory", "evidence": [1]}]
        product.model.answers |= {
            "reply": parrot,
            "review": {"approve": True, "reason": "原话"},
            "memory": lambda asked: {"memories": learnt if "体检" in asked.text else []},
        }
        for chat in (FRIEND, GROUP, "wxid_amy"):
            await product.go_live(chat)
        await say("我去体检了")
        await product.api.post(f"{A}/learning", json={"chat": FRIEND})
        [memory] = await eventually(lambda: product.items(f"{A}/memories"))
        await say("阿林有什么")
        assert "嗯 secretmemory" in product.gewe.texts(FRIEND)
        mistaken = await say("secretrevoked")
        for who in ("amy", "bad", "gone", "kept"):
            await say(f"secret{who}", chat=GROUP, sender=f"wxid_{who}")
        await say("聊到哪了", chat=GROUP, sender=BOB, mention=True)
        assert (await product.run("backup", tmp_path / "backup")).returncode == 0

        await product.hook(revoke(mistaken))
        await product.api.delete(f"{A}/memories/{memory['id']}")
        await product.go_live(GROUP, blocked=["wxid_bad"])
        await product.api.delete(f"{A}/people/wxid_gone")
        await say("忘记我", chat="wxid_amy")
        await product.stop()
        restored = await product.run("restore", tmp_path / "backup")
        assert restored.returncode == 0, restored.stderr
        await product.start()
        await product.api.put("/pause", json={"paused": False})

        product.model.requests.clear()
        await say("阿林有什么", at=time.time() + 2)
        await say("聊到哪了", chat=GROUP, sender=BOB, mention=True, at=time.time() + 2)
        asked = product.model.asked("reply")
        assert [secrets_in(each.text) for each in asked] == [[], ["secretkept"]]
        assert await product.items(f"{A}/memories") == []
        archive = await product.items(f"{A}/messages")
        assert [each["text"] for each in archive if each["revoked"]] == ["secretrevoked"]
        assert (await product.settled())["violations"] == []
