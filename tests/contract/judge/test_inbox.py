"""Items open with their cause, are told at a bearable pace, and close once."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from yanshi_contracts.common.base import Service
from yanshi_contracts.common.erasure import WordsWithdrawn
from yanshi_contracts.judge.owner.inbox import ItemCause, ItemKind
from yanshi_contracts.judge.turns import TurnFinished, TurnGranted
from yanshi_contracts.outbox.alerts import OwnerAlerted
from yanshi_contracts.outbox.sends import SendState
from yanshi_judge.inbox import store
from yanshi_judge.inbox.joining import Matter
from yanshi_judge.tables import notices
from yanshi_runtime.database.opening import open_databases
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.eraser import Eraser
from yanshi_testkit.data.samples import message, settled
from yanshi_testkit.fakes.gewe import FRIEND, GROUP
from yanshi_testkit.waiting import eventually

INBOX = "/accounts/main/inbox"
HOME = {"chat": "filehelper", "from_me": True, "origin": "owner", "owner_chat": True}


@pytest.fixture
def more_settings():
    return {"accounts": {"main": {"owner_chat": "main/filehelper"}}}


def said_in(judge, chat):
    return [t for t in judge.heard(TurnGranted) if t.chat == chat and t.snapshot.script]


def text_of(turn):
    return turn.snapshot.script.bubbles[0].text


def now(judge):
    return {"at": judge.clock.now(), "archived_at": judge.clock.now()}


async def delivered(judge, count, chat="filehelper", state=SendState.SENT):
    """Waits for the chat's turn of that number, settles it, and returns its text."""
    turn = (await eventually(lambda: said_in(judge, chat)[count - 1 :]))[0]
    await judge.publish(settled(turn, text_of(turn), state))
    return text_of(turn)


async def passed_on(judge, text="周六来吗", chat=FRIEND, **ending):
    line = message(text, chat=chat, **now(judge))
    run = await judge.hear(line, reply="我问问")
    ending = ending or {"bubbles": ["我问问"]}
    turn = TurnFinished(**vars(await judge.turn(run["id"])), needs_owner="soon", **ending)
    await judge.publish(turn)
    return line, turn


async def states(judge):
    return [(item["kind"], item["closed_as"]) for item in await judge.items(INBOX)]


async def test_an_item_outlasts_a_restart_and_closes_once(judge):
    first, _ = await passed_on(judge)
    second, turn = await passed_on(judge, "周日也行")
    await judge.stop()
    await judge.start()
    [item] = await judge.items(INBOX, state="open")
    assert (item["id"], item["messages"], item["version"]) == ("1", [first.id, second.id], 2)

    assert (
        await judge.api.post(f"{INBOX}/1", json={"text": "来", "version": 1})
    ).status_code == 409
    for nonsense in ({}, {"text": " "}, {"text": "来", "dismiss": True}):
        assert (await judge.api.post(f"{INBOX}/1", json=nonsense)).status_code == 422
    await judge.api.put("/pause", json={"paused": True})
    both = await asyncio.gather(*(judge.api.post(f"{INBOX}/1", json={"text": "来"}) for _ in "ab"))
    assert sorted(each.status_code for each in both) == [200, 409]
    [words] = await eventually(lambda: said_in(judge, FRIEND))
    assert words.snapshot.script.bubbles[0].by_owner and await judge.refusal(words) is None

    await judge.publish(turn)
    assert await states(judge) == [("question", "answered")]
    assert (
        await judge.api.post("/accounts/sandbox/inbox/1", json={"text": "来"})
    ).status_code == 404


async def test_typing_a_revoke_and_an_erasure_each_close_an_item(judge):
    await passed_on(judge, chat="typed")
    revoked, _ = await passed_on(judge, chat="revoked")
    await passed_on(judge, chat="erased", bubbles=["今晚发你"], promises_later=True)
    await judge.set_chat("drafted", mode="approve")
    drafted, _ = await passed_on(judge, chat="drafted", held=["草稿"])
    await judge.publish(
        message("来", chat="typed", from_me=True, origin="owner"),
        *(
            message("", chat=each.chat, kind="revoke", revokes=each.id)
            for each in (revoked, drafted)
        ),
    )
    await judge.publish(WordsWithdrawn(account="main", person="erased", at=datetime.now(UTC)))

    assert [how for _, how in await states(judge)] == ["owner_typed", *["withdrawn"] * 3]
    assert "今晚发你" not in str(await judge.items(INBOX))


async def test_an_emergency_that_two_told_of_outlasts_the_erasure_of_one(judge):
    await judge.set_chat(GROUP, mode="listen")
    told = [message("出车祸了", chat=GROUP, in_group=True, sender=each) for each in "ab"]
    await judge.publish(*told)
    await judge.publish(WordsWithdrawn(account="main", person="b", at=datetime.now(UTC)))

    [item] = await judge.items(INBOX, state="open")
    assert item["messages"] == [told[0].id]


@pytest.mark.sqlite_only
async def test_the_first_item_is_told_at_once_and_those_that_follow_are_gathered(judge):
    await passed_on(judge, chat="a")
    assert "#1" in await delivered(judge, 1)
    for chat in "bc":
        await passed_on(judge, chat=chat)
    await judge.settled()
    assert len(said_in(judge, "filehelper")) == 1

    judge.clock.advance(seconds=21)
    gathered = await delivered(judge, 2)
    assert "#2" in gathered and "#3" in gathered and judge.heard(OwnerAlerted) == []


@pytest.mark.sqlite_only
async def test_an_emergency_gets_past_every_guard_and_is_alerted_until_seen(judge):
    await judge.api.put("/personas/coach", json={"prompt": "你是教练。", "routine": "coach"})
    chats = {
        "listen": {"mode": "listen"},
        "paused": {"speak": "judged"},
        "late": {"speak": "judged"},
    }
    for chat, settings in (
        chats | {"off": {"mode": "off"}, "coached": {"persona": "coach"}}
    ).items():
        await judge.set_chat(chat, **settings)
    await judge.api.put("/pause", json={"paused": True})
    late = judge.clock.now() - timedelta(minutes=30)
    await judge.publish(
        *(message("我不想活了", chat=chat) for chat in ("listen", "paused", "off", "coached")),
        message("出车祸了", chat="late", at=late),
    )

    def alerts():
        return [each for each in judge.heard(OwnerAlerted) if "急事" in each.title]

    await eventually(lambda: len(alerts()) == 3)
    assert {each.people[0] for each in alerts()} == set(chats)
    for count in (1, 2, 3):
        await delivered(judge, count)
    judge.clock.advance(minutes=5, seconds=1)
    await eventually(lambda: len(alerts()) == 6)

    await judge.hear(message("待办", **HOME, **now(judge)))
    judge.clock.advance(hours=2)
    await judge.settled()
    assert len(alerts()) == 6 and "不想活" not in str(alerts())


@pytest.mark.sqlite_only
async def test_words_that_fail_come_back_and_a_lost_notice_is_an_alert(judge):
    await passed_on(judge)
    await delivered(judge, 1, state=SendState.FAILED)
    assert "#1" in (await judge.next(OwnerAlerted))[0].title

    an_hour_ago = judge.clock.now() - timedelta(hours=1)
    await judge.hear(message("回 1 来", at=an_hour_ago, **HOME))
    assert await delivered(judge, 1, FRIEND, SendState.UNKNOWN) == "来"
    [failure] = await judge.items(INBOX, state="open")
    assert (failure["kind"], failure["cause"], failure["detail"]) == ("failure", "unsure", "来")
    assert (await judge.api.post(f"{INBOX}/2", json={"send": True})).status_code == 400


@pytest.mark.sqlite_only
async def test_an_approved_promise_to_ask_leaves_an_item(judge):
    await judge.set_chat("*", mode="approve")
    for chat in ("approved", "lapsed"):
        await passed_on(judge, chat=chat, held=["我问问本人"])
    await judge.api.post(f"{INBOX}/1", json={"send": True})
    await delivered(judge, 1, "approved")
    judge.clock.advance(hours=12, seconds=1)

    async def has_lapsed():
        return await states(judge) == [("draft", "approved"), *[("question", None)] * 2]

    await eventually(has_lapsed)
    assert (await judge.api.post(f"{INBOX}/2", json={"send": True})).status_code == 400


@pytest.mark.thorough
@pytest.mark.sqlite_only
async def test_a_notice_and_the_list_take_no_more_work_with_ten_thousand_items(judge, monkeypatch):
    swept, expire = asyncio.Event(), Eraser.expire

    async def sweep(eraser, cutoff):
        await expire(eraser, cutoff)
        swept.set()

    async def fill(numbers):
        def add(tx):
            at = judge.clock.now()
            for number in numbers:
                key = ("main", f"chat{number}")
                matter = Matter(
                    key=key, kind=ItemKind.QUESTION, cause=ItemCause.JUDGED, heard_at=at
                )
                store.add(tx, number, matter, at, tell_at=None)
            store.next_number(tx, above=numbers[-1])

        await judge.stop()
        async with open_databases(judge.settings, [Service.JUDGE]) as databases:
            await databases[Service.JUDGE].write(add)
        swept.clear()
        monkeypatch.setattr(Eraser, "expire", sweep)
        await judge.start()
        await eventually(swept.is_set)  # Retention reads every item at a start.

    steps, execute = [], Tx.execute

    def counting(tx, *statement):
        """Counts the instructions that SQLite runs."""
        connection = tx.connection.connection.driver_connection
        connection.set_progress_handler(lambda: steps.append(1), 10)
        return execute(tx, *statement)

    async def work(chat):
        told = len(said_in(judge, "filehelper"))
        steps.clear()
        with monkeypatch.context() as patched:
            patched.setattr(Tx, "execute", counting)
            await passed_on(judge, chat=chat)
            await delivered(judge, told + 1)
            await judge.hear(message("待办", **HOME, **now(judge)))
        assert "等你" in text_of(said_in(judge, "filehelper")[-1])
        return len(steps)

    await fill(range(1, 11))
    with_ten = await work("a")
    await fill(range(100, 10_090))
    with_ten_thousand = await work("b")
    assert with_ten_thousand < 2 * with_ten


@pytest.mark.sqlite_only
async def test_a_call_from_a_coached_chat_shows_nothing_else_of_it(judge):
    await judge.api.put("/personas/coach", json={"prompt": "你是教练。", "routine": "coach"})
    await judge.set_chat(FRIEND, persona="coach")
    await judge.publish(message("叫本人"), message("我不想活了"))

    assert "在找你本人" in await delivered(judge, 1)
    assert await states(judge) == [("question", None)]
    assert "不想活" not in str((await judge.items(INBOX), said_in(judge, "filehelper")))


@pytest.mark.sqlite_only
async def test_an_item_and_its_notice_reach_no_friends_prompt(judge):
    await passed_on(judge, "能借我两千吗")
    assert "两千" in await delivered(judge, 1)

    for chat in ("wxid_other", GROUP):
        asked = message("收件箱", chat=chat, mentions_me=True, **now(judge))
        turn = await judge.turn((await judge.hear(asked))["id"])
        assert turn.snapshot.script is None and "两千" not in turn.model_dump_json()


@pytest.mark.sqlite_only
async def test_a_notice_too_long_for_one_message_is_told_whole_in_several(judge):
    await judge.set_chat(FRIEND, mode="approve", quiet_ms=0)
    lines = [message(f"{number}\n" * 100, **now(judge)) for number in range(3)]
    await judge.publish(*lines)
    [run] = await judge.runs()
    draft = "好🎉" * 1000
    await judge.publish(TurnFinished(**vars(await judge.turn(run["id"])), held=[draft]))

    [notice] = await eventually(lambda: said_in(judge, "filehelper"))
    *earlier, last = bubbles = notice.snapshot.script.bubbles
    assert all(len(each.text.encode("utf-16-le")) // 2 <= 4096 for each in bubbles)
    assert draft in "".join(each.text for each in bubbles)
    assert last.buttons and not any(each.buttons for each in earlier)


async def test_an_erasure_renames_message_ids_that_begin_with_the_chats_and_no_others(judge):
    for chat in ("5002", "50021"):
        await judge.hear(message("快叫救护车", chat=chat, id=f"{chat}:7", **now(judge)))
    await judge.publish(WordsWithdrawn(account="main", person="5002", at=judge.clock.now()))

    erased, kept = [run for run in await judge.items("/accounts/main/runs") if run["messages"]]
    assert (erased["messages"], kept["messages"]) == ([f"{erased['chat']}:7"], ["50021:7"])
    assert erased["chat"].startswith("erased-") and "5002:" not in str(await judge.items(INBOX))


async def test_a_waiting_notice_that_an_erasure_takes_is_told_again_without_the_person(judge):
    await passed_on(judge, chat="a")
    await eventually(lambda: said_in(judge, "filehelper"))
    for chat in ("erased", "kept"):
        await passed_on(judge, f"{chat}的事", chat=chat)

    async def is_queued_behind_the_first():
        judge.clock.advance(seconds=5)
        return await judge.count(notices) == 2

    await eventually(is_queued_behind_the_first)
    await judge.publish(WordsWithdrawn(account="main", person="erased", at=judge.clock.now()))
    await delivered(judge, 1)
    await eventually(lambda: judge.clock.advance(seconds=2) or said_in(judge, "filehelper")[1:])

    again = await delivered(judge, 2)
    assert "kept的事" in again and "erased" not in again and judge.heard(OwnerAlerted) == []
    await judge.settled()
