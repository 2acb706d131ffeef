from datetime import UTC, datetime

import pytest

from yanshi_contracts.common.erasure import WordsWithdrawn
from yanshi_contracts.judge.turns import MaySend, TurnGranted
from yanshi_contracts.memory.recall import Recalled, Recollection
from yanshi_testkit.data.samples import message, settled
from yanshi_testkit.fakes.gewe import FRIEND, GROUP
from yanshi_testkit.fakes.server import Response
from yanshi_testkit.models.scripted import verdict
from yanshi_testkit.waiting import eventually


def recalled(text, chat):
    who = {"sender": FRIEND, "sender_name": "阿林", "at": datetime.now(UTC)}
    return Recalled(id=text, type="message", text=text, score=1, chat=chat, **who)


async def test_the_three_verdicts(judge, model):
    await judge.set_chat("*", speak="judged")
    actions = ["decline", "silence", "reply"]
    for count, action in enumerate(actions, 1):
        model.answers["judge"] = verdict(action, attitude="好奇", tone="轻松") | {"message": 1}
        await judge.publish(message(chat=GROUP))
        runs = await judge.runs(count)

    declined, silent, _ = [await judge.judgement(run["id"]) for run in runs]
    [turn] = await judge.next(TurnGranted)
    assert [run["verdict"] for run in runs] == actions
    assert declined["snapshot"] and silent["snapshot"] and silent["reason"] == "照剧本"
    assert [line["text"] for line in silent["snapshot"]["window"]] == ["在吗"]
    assert "你是偃师。" in silent["model_calls"][0]["messages"][0]["content"]
    assert (turn.snapshot.attitude, turn.snapshot.tone) == ("好奇", "轻松")
    assert turn.snapshot.answering == runs[2]["messages"][0]
    assert "你当时没理" in model.requests[-1].text


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    "answer", ["我觉得该回", {"action": "shout"}, Response(402, {"error": {}})]
)
async def test_a_broken_judge_means_silence(judge, model, answer):
    await judge.set_chat("*", speak="judged")
    model.answers["judge"] = answer
    await judge.publish(message())
    await judge.settled()

    [run] = await judge.runs()
    assert (run["verdict"], run["guard"]) == ("silence", "judge_failed")
    assert judge.heard(TurnGranted) == []


async def test_a_snapshot_keeps_the_persona_that_it_had(judge):
    await judge.publish(message())
    [turn] = await judge.next(TurnGranted)
    edited = await judge.api.put("/personas/twin", json={"prompt": "你是另一个人。"})

    persona = (await judge.judgement(turn.run))["snapshot"]["persona"]
    assert (persona["version"], persona["prompt"], edited.json()["version"]) == (1, "你是偃师。", 2)


async def test_what_is_recalled_from_a_chat_that_is_off_reaches_no_snapshot(judge):
    await judge.set_chat("off@chatroom", mode="off")
    judge.recollection = Recollection(items=(recalled("甲", "off@chatroom"), recalled("乙", GROUP)))
    await judge.publish(message())

    [turn] = await judge.next(TurnGranted)
    assert [item.text for item in turn.snapshot.recalled.items] == ["乙"]


@pytest.mark.sqlite_only
async def test_without_memory_the_turn_goes_on_and_says_that_recall_was_partial(judge, monkeypatch):
    monkeypatch.setattr("yanshi_judge.snapshots.recalling._TIMEOUT_S", 0.1)
    judge.recollection = None
    await judge.publish(message())

    assert (await judge.next(TurnGranted))[0].snapshot.recalled.partial


@pytest.mark.sqlite_only
async def test_an_oversized_window_keeps_what_was_addressed_and_marks_the_cut(judge, model):
    noise = [message("水" * 2000, chat=GROUP) for _ in range(30)]
    await judge.publish(message("问你呢", chat=GROUP, mentions_me=True), *noise)

    snapshot = (await judge.next(TurnGranted))[0].snapshot
    assert snapshot.window[0].text == "问你呢"
    assert 0 < snapshot.omitted == 31 - len(snapshot.window)
    assert len(model.asked("summary")) == 4
    assert snapshot.omitted_summary == " ".join(["（这里有一段没能摘要）", *["大家在闲聊。"] * 4])


async def test_may_send_follows_the_mode_and_the_life_of_the_turn(judge, model):
    await judge.publish(message())
    [turn] = await judge.next(TurnGranted)

    async def refusal(run=turn.run):
        return (await judge.ask(MaySend(run=run))).refusal

    assert await refusal() is None
    assert "no snapshot" in await refusal("made-up")
    await judge.set_chat(FRIEND, mode="shadow")
    assert "shadow" in await refusal()
    await judge.set_chat(FRIEND, mode=None)
    assert await refusal() is None
    await judge.publish(settled(turn, "好"))
    assert "ended" in await refusal()

    await judge.set_chat(FRIEND, speak="judged")
    model.hold()
    await judge.publish(message())
    *_, undecided = await judge.items("/accounts/main/runs")
    assert "no snapshot" in await refusal(undecided["id"])
    model.release()


async def test_chat_settings_keep_what_is_left_out_and_refuse_nonsense(judge):
    await judge.set_chat(FRIEND, quiet_ms=5)
    await judge.set_chat(FRIEND, mode="shadow")
    path = f"/accounts/main/chats/{FRIEND}"

    settings = await judge.get(path)
    assert (settings["mode"], settings["quiet_ms"], settings["persona"]) == ("shadow", 5, "twin")
    assert (await judge.get("/accounts/sandbox/chats/new"))["mode"] == "off"
    for change, cause in [({"mode": "loud"}, "mode"), ({"persona": "nobody"}, "nobody")]:
        refused = await judge.api.put(path, json=change)
        assert refused.is_client_error and cause in refused.json()["detail"]


async def test_an_erasure_beats_a_judge_call_in_flight(judge, model):
    await judge.set_chat("*", speak="judged")
    model.hold()
    await judge.publish(message("秘密"))
    await eventually(lambda: model.requests)
    await judge.publish(WordsWithdrawn(account="main", person=FRIEND, at=datetime.now(UTC)))
    model.release()

    [run] = await judge.runs()
    assert run["guard"] == "erased" and "秘密" not in str(await judge.judgement(run["id"]))


async def test_retention_blanks_an_old_run_and_keeps_its_keys(judge):
    old = message("很久以前")
    await judge.publish(old)
    [turn] = await judge.next(TurnGranted)
    await judge.publish(settled(turn, "好"))
    await judge.outlive(turn.run)
    await judge.publish(old)
    [run] = await judge.runs()
    assert (run["messages"], run["has_snapshot"]) == ([old.id], True)
