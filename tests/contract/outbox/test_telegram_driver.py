"""Telegram's driver in the outbox: what it asks of the Bot API, and what aiogram says to that."""

import asyncio
import json
import subprocess
from pathlib import Path

import pytest

from yanshi_contracts.common.erasure import WordsWithdrawn
from yanshi_contracts.ingest.messages import Quote
from yanshi_contracts.judge.configured import ChatConfigured
from yanshi_contracts.judge.turns import Permission
from yanshi_contracts.outbox.endpoints import FrameHeard
from yanshi_contracts.outbox.media import MediaHeard
from yanshi_contracts.outbox.sends import Bubble, Button, SendSettled
from yanshi_runtime.media.store import media_hash, open_media_store
from yanshi_testkit.fakes import telegram
from yanshi_testkit.fakes.endpoint import Fault
from yanshi_testkit.fakes.telegram import FRIEND, GROUP, OWNER, OWNER_CHAT, FakeTelegram, update
from yanshi_testkit.servers.programs import python_with
from yanshi_testkit.servers.proxies import behind_proxy, real_proxy
from yanshi_testkit.waiting import eventually

pytestmark = pytest.mark.sqlite_only
NOTICE = Bubble(text="草稿 3", buttons=(Button(label="发送", command="发 3"),))
PICTURE = b"\x89PNG picture"
METHODS_USED = 12
STATUS = "/accounts/main/status"
PACED = pytest.mark.parametrize("pacing", ["human"])


@pytest.fixture
def pacing():
    return "off"


@pytest.fixture
async def fake():
    async with FakeTelegram() as fake:
        yield fake


@pytest.fixture
def account(fake, pacing):
    return fake.settings | {"owner_ids": [OWNER], "pacing": pacing, "limits": {"quiet_hours": ""}}


async def send_one_of_each(outbox):
    await open_media_store(outbox.settings).put(media_hash(PICTURE), PICTURE)
    quote = Quote(id=f"{GROUP}:77", sender=FRIEND)
    bubbles = (
        Bubble(
            text="🎉 @阿林 <b>*来吗*</b>", quote=quote, mentions=[{"id": FRIEND, "name": "阿林"}]
        ),
        Bubble(text="[捂脸]", sticker="made-up-sticker"),
        *(
            Bubble(text="附件", attachment={"kind": kind, "media": media_hash(PICTURE)})
            for kind in ("image", "file")
        ),
    )
    outbox.permission = Permission(topic="30")
    await outbox.say(*bubbles[:2], chat=GROUP)
    await outbox.say(*bubbles[2:], chat=GROUP)
    outbox.permission = Permission()
    await outbox.say(NOTICE, chat=OWNER_CHAT)


async def test_text_stays_text_and_each_kind_goes_to_its_topic(outbox, fake):
    await send_one_of_each(outbox)

    words, sticker, image, file, _ = (sent.details["body"] for sent in fake.sent)
    assert words["text"] == "🎉 @阿林 <b>*来吗*</b>" and "parse_mode" not in words
    assert [(each["offset"], each["length"]) for each in words["entities"]] == [(3, 3)]
    assert words["reply_parameters"]["message_id"] == 77
    assert (sticker["sticker"], image["photo"], file["document"]) == (
        "made-up-sticker",
        PICTURE,
        PICTURE,
    )
    assert {body["message_thread_id"] for body in (words, sticker, image, file)} == {30}


async def test_only_the_owners_press_is_heard_and_takes_the_buttons_away(outbox, fake):
    await outbox.say(NOTICE, chat=OWNER_CHAT)
    [button] = telegram.buttons_of(notice := fake.sent[0])
    fake.push(telegram.press(notice, button, by=FRIEND))
    fake.push(telegram.press(notice, button))
    await eventually(lambda: not fake.waiting)

    [heard] = outbox.heard(FrameHeard)
    assert json.loads(heard.frame)["update"]["callback_query"]["from"]["id"] == int(OWNER)
    assert len(fake.called("answerCallbackQuery")) == 2
    assert len(fake.called("editMessageReplyMarkup")) == 1


async def test_nothing_of_another_account_or_with_a_login_code_is_heard(outbox, fake):
    fake.connections["unheard"] = telegram.connection("unheard", by=FRIEND)["business_connection"]
    theirs = update("别人的", through="unheard")
    for each in (
        *(theirs, telegram.edit(theirs, "改了"), telegram.deletion(theirs)),
        update("不存在的连接", through="made-up"),
        *(update("验证码 12345", chat=chat) for chat in ("777000", telegram.BOT_ID, OWNER)),
        {"guest_message": update("同号", chat=GROUP)["message"]},
    ):
        fake.push(each)
    await eventually(lambda: not fake.waiting)

    assert outbox.heard(FrameHeard) == []
    assert (await outbox.say("在", chat=FRIEND))["state"] == "failed" and fake.sent == []


async def test_a_connection_that_is_switched_on_again_unheard_is_found(outbox, fake):
    fake.push(telegram.connection(is_enabled=False))
    await eventually(lambda: not fake.waiting)
    fake.connections[telegram.CONNECTION]["is_enabled"] = True
    fake.push(update("在吗"))
    await outbox.next(FrameHeard)

    assert (await outbox.say("在", chat=FRIEND))["state"] == "sent"


async def test_one_poll_that_beats_a_rival_does_not_end_the_conflict(outbox, fake):
    fake.rival_polls = 1
    fake.push(update("一", chat=GROUP))
    await eventually(lambda: not fake.rival_polls)
    fake.push(update("二", chat=GROUP))
    await outbox.next(FrameHeard, 2)

    assert "another program" in (await outbox.api.get(STATUS, params={"check": True})).text


@PACED
async def test_typing_shows_only_where_the_judge_lets_the_twin_speak(outbox, fake):
    await outbox.say("好呀", chat=GROUP)
    await eventually(lambda: fake.called("sendChatAction"))
    outbox.permission = Permission(refusal="it is paused")
    await outbox.say("暂停了", chat=GROUP)

    assert fake.called("sendChatAction") == [{"chat_id": int(GROUP), "action": "typing"}]


async def test_a_chat_that_was_asked_to_wait_is_not_tried_and_holds_up_no_other(outbox, fake):
    fake.refusals = {Fault.RATE_LIMITED: telegram.error(429, "Too Many Requests", retry_after=900)}
    fake.misbehave(Fault.RATE_LIMITED)
    await outbox.publish(outbox.real.finished("太快", chat=GROUP, opened_at=outbox.clock.now()))
    await eventually(lambda: fake.refused)
    await outbox.say("别处", chat=OWNER_CHAT)

    async def has_expired():
        outbox.clock.advance(seconds=30)
        return (await outbox.states())[0] == "failed"

    await eventually(has_expired)
    assert fake.texts() == ["别处"]


@pytest.mark.thorough
class TestBehindAProxy:
    @pytest.fixture(params=["socks", "http"])
    async def account(self, request, fake, tmp_path):
        async with real_proxy(request.param, tmp_path) as proxy:
            yield fake.settings | {
                "base_url": behind_proxy(fake.url, "telegram"),
                "proxy": proxy.url,
            }

    async def test_polls_and_sends_go_through_the_accounts_proxy(self, outbox, fake):
        fake.push(update("在吗", chat=GROUP))
        await outbox.next(FrameHeard)
        assert (await outbox.say("在", chat=GROUP))["state"] == "sent"


@PACED
@pytest.mark.thorough
async def test_aiogram_accepts_each_update_and_request_and_works_against_the_fake(outbox, fake):
    await send_one_of_each(outbox)
    said, notice = update("在吗"), fake.sent[-1]
    for each in (
        *(said, telegram.edit(said, "在不在"), telegram.deletion(said), telegram.connection()),
        update("问", chat=GROUP, mention=True),
        update("答", chat=OWNER_CHAT, reply_to_message=telegram.as_received(notice)),
        telegram.photo("picture"),
        telegram.press(notice, telegram.buttons_of(notice)[0]),
    ):
        fake.push(each)
    await eventually(lambda: not fake.waiting)
    await outbox.say("在", chat=FRIEND)
    fake.has_webhook, fake.files["picture"] = True, PICTURE
    now, place = outbox.clock.now(), {"account": "main", "chat": FRIEND}
    await outbox.publish(ChatConfigured(**place, version=1, at=now, mode="live", persona=None))
    media = {"kind": "image", "size": 0, "handle": {"file_id": "picture"}, "describing": False}
    await outbox.publish(
        MediaHeard(**place, **media, id="1", sender=FRIEND, at=now, archived_at=now)
    )
    await eventually(lambda: fake.called("getFile") and not fake.has_webhook)
    assert len({method for method, _, _ in fake.exchanges}) == METHODS_USED

    async with FakeTelegram() as other:
        other.push(update("在吗", chat=OWNER_CHAT))
        other.misbehave(Fault.RATE_LIMITED)
        given = {"updates": fake.updates, "exchanges": fake.exchanges}
        text = json.dumps(
            given | {"url": other.url, "token": other.token}, default=lambda _: "<file>"
        )
        python = await asyncio.to_thread(python_with, "aiogram==3.31.0")
        command = [python, Path(__file__).with_name("aiogram_check.py")]
        done = await asyncio.to_thread(
            subprocess.run, command, input=text, capture_output=True, text=True
        )

    assert done.returncode == 0, done.stderr
    assert other.texts() == ["等了 1 秒"]


async def test_a_send_in_flight_at_an_erasure_lists_no_id_of_the_person(outbox, fake, monkeypatch):
    chat, handle = f"bot:{FRIEND}", fake.handle

    async def erase_first(request):
        await outbox.publish(WordsWithdrawn(account="main", person=chat, at=outbox.clock.now()))
        return handle(request)

    def answer(request):
        return erase_first(request) if request.path.endswith("/sendMessage") else handle(request)

    fake.push(update("在吗", chat=chat))
    await outbox.next(FrameHeard)
    monkeypatch.setattr(fake, "handle", answer)
    await outbox.publish(outbox.real.finished("好呀", chat=chat, opened_at=outbox.clock.now()))
    await outbox.next(SendSettled)

    [send] = await outbox.sends()
    assert send["state"] == "sent" and FRIEND not in str(send)
