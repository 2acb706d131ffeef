"""Lark's driver in the outbox: what it asks of Lark, and what lark-oapi does in its place."""

import asyncio
import json
from datetime import timedelta
from pathlib import Path

import pytest

from yanshi_channels.lark import driver
from yanshi_channels.lark.driver.frames import Frame
from yanshi_contracts.common.base import Service
from yanshi_contracts.common.erasure import WordsWithdrawn
from yanshi_contracts.ingest.messages import Quote
from yanshi_contracts.outbox.endpoints import FrameHeard
from yanshi_contracts.outbox.sends import Bubble, Button
from yanshi_outbox.accounts.store import all_logins
from yanshi_runtime.database.opening import open_databases
from yanshi_runtime.media.store import media_hash, open_media_store
from yanshi_testkit.fakes import lark
from yanshi_testkit.fakes.endpoint import Fault
from yanshi_testkit.fakes.lark import FRIEND, GROUP, OWNER, FakeLark, message
from yanshi_testkit.servers.programs import python_with
from yanshi_testkit.waiting import eventually

pytestmark = pytest.mark.sqlite_only
NOTICE = Bubble(text="草稿 3", buttons=(Button(label="发送", command="发 3"),))
PICTURE = b"\x89PNG picture"
TOKEN_CALL, SOCKET_CALL = "auth/v3/tenant_access_token/internal", "callback/ws/endpoint"


@pytest.fixture(autouse=True)
def connects_before_the_first_check(monkeypatch):
    """On a slow machine, that check would ask who the bot is while the connection does."""
    monkeypatch.setattr("yanshi_outbox.accounts.health._FIRST_CHECK_AFTER", timedelta(minutes=1))


@pytest.fixture
def failing():
    return {}


@pytest.fixture
async def fake(failing):
    async with FakeLark() as fake:
        fake.failing = dict(failing)
        yield fake
        assert fake.problems == []


@pytest.fixture
def account(fake):
    return fake.settings | {"owner_ids": [OWNER], "owner_chat": f"main/{OWNER}"}


async def status(outbox):
    return await outbox.get("/accounts/main/status")


async def test_each_kind_is_sent_and_no_text_calls_everyone(outbox, fake):
    await open_media_store(outbox.settings).put(media_hash(PICTURE), PICTURE)
    fake.push(asked := message("问", chat=GROUP))
    people = [{"id": FRIEND, "name": "阿林"}, {"id": "all", "name": "大家"}]
    await outbox.say(
        Bubble(
            text='@阿林 <at user_id="all"></at>', quote=Quote(id=lark.id_of(asked)), mentions=people
        ),
        Bubble(text="[捂脸]", sticker="made-up-sticker"),
        chat=GROUP,
    )
    await outbox.say(
        *(
            Bubble(text="附件", attachment={"kind": kind, "media": media_hash(PICTURE)})
            for kind in ("image", "file")
        ),
        chat=GROUP,
    )

    words, sticker, *files = fake.sent
    assert words.text.count("<at") == 1 and words.text.startswith(f'<at user_id="{FRIEND}"></at> ')
    assert words.details["quote"] == lark.id_of(asked)
    assert sticker.details["content"] == {"file_key": "made-up-sticker"}
    assert [PICTURE in fake.files[s.details["content"][f"{s.kind}_key"]] for s in files] == [
        True
    ] * 2


async def test_it_makes_no_call_while_idle_and_renews_a_refused_token(outbox, fake):
    await eventually(lambda: fake.frames_heard)
    for _ in range(5):
        outbox.clock.advance(minutes=1)
        await outbox.get("/accounts/main/status", check=True)
    assert [path for path, _ in fake.calls] == [SOCKET_CALL, TOKEN_CALL, "bot/v3/info"]

    fake.token = "t-another"
    assert (await outbox.say("好呀", chat=FRIEND))["state"] == "sent"
    assert len(fake.called(TOKEN_CALL)) == 2


async def test_a_token_that_is_refused_with_http_200_is_renewed_too(outbox, fake):
    await eventually(lambda: fake.frames_heard)
    fake.refusals = {Fault.BAD_TOKEN: lark.error(99991663, 200)}
    fake.misbehave(Fault.BAD_TOKEN)

    assert (await outbox.say("好呀", chat=FRIEND))["state"] == "sent"
    assert len(fake.called(TOKEN_CALL)) == 2


async def test_an_event_of_the_first_schema_is_kept_without_its_token(outbox, fake):
    fake.push({"uuid": "1", "token": lark.EVENT_TOKEN, "event": {"type": "p2p_chat_create"}})

    [heard] = await outbox.next(FrameHeard)
    assert "p2p_chat_create" in heard.frame and lark.EVENT_TOKEN not in heard.frame


async def test_an_erasure_takes_a_person_out_of_the_kept_chats_and_leaves_the_others(outbox, fake):
    for count, person in enumerate((FRIEND, "ou_stays"), 1):
        fake.push(message("在吗", chat=person))
        await outbox.next(FrameHeard, count)
    await outbox.publish(WordsWithdrawn(account="main", person=FRIEND, at=outbox.clock.now()))
    fake.push(message("在吗", chat="ou_later"))
    await outbox.next(FrameHeard, 3)
    await outbox.stop()

    async with open_databases(outbox.settings, [Service.OUTBOX]) as databases:
        kept = str(await databases[Service.OUTBOX].read(all_logins))
    await outbox.start()
    assert FRIEND not in kept and "ou_stays" in kept and "ou_later" in kept


class TestWithNoAddress:
    @pytest.fixture
    async def account(self, fake, monkeypatch):
        async with FakeLark() as feishu:
            feishu.failing[SOCKET_CALL] = lark.error(1000040351, 200)
            monkeypatch.setattr(driver, "HOME", feishu.url)
            monkeypatch.setattr(driver, "INTERNATIONAL_HOME", fake.url)
            yield fake.settings | {"base_url": None}

    async def test_an_app_that_is_not_on_feishu_is_found_on_lark(self, outbox, fake):
        await eventually(lambda: fake.sockets)
        await outbox.say("好呀", chat=FRIEND)
        assert fake.texts() == ["好呀"]


async def test_a_spent_quota_fails_the_send_and_alerts_the_owner(outbox, fake):
    fake.failing["messages"] = lark.error(99991403, 429)
    send = await outbox.say("好呀", chat=FRIEND)

    assert send["state"] == "failed" and "quota" in send["reason"]
    assert await outbox.causes() == ["offline"]


@pytest.mark.parametrize("failing", [{SOCKET_CALL: lark.error(1000040345, 200)}])
async def test_wrong_credentials_are_named(outbox, fake):
    async def problem():
        return (await status(outbox))["problem"]

    assert "app_secret" in await eventually(problem)


@pytest.mark.parametrize(
    "failing", [{"bot/v3/info": lark.error(11205), "contact/": lark.error(99991672)}]
)
async def test_an_unpublished_app_connects_and_is_told_what_it_lacks(outbox, fake):
    await eventually(lambda: fake.sockets)
    assert "channels.lark.subscribe" in str((await status(outbox))["advice"])
    del fake.failing["bot/v3/info"]
    fake.push(message("在吗"))

    [heard] = await outbox.next(FrameHeard)
    assert json.loads(heard.frame)["bot"] == lark.BOT
    [advice] = (await status(outbox))["advice"]
    assert advice["code"] == "channels.lark.grant_names"


def comparable(data):
    """Returns a frame's bytes, less the time that it took."""
    frame = Frame.decode(data)
    timeless = {key: "" if key == "biz_rt" else value for key, value in frame.headers.items()}
    return Frame(frame.fields, timeless).encode()


@pytest.mark.thorough
async def test_lark_oapi_works_against_the_fake_and_its_frames_equal_ours(outbox, fake):
    await outbox.say(NOTICE, chat=OWNER)
    await outbox.say("好呀", chat=FRIEND)
    notice, ours = fake.sent
    said, deliveries = message("在吗" * 200), {}
    for event in (said, lark.recall(said), lark.press(notice, lark.buttons_of(notice)[0])):
        id = fake.deliver(event, parts=2)
        deliveries[id] = fake.waiting[id]
    await eventually(lambda: not fake.waiting)

    async with FakeLark() as other:
        other.waiting = dict(deliveries)
        given = other.settings | {"chat": FRIEND, "uuid": ours.details["body"]["uuid"]}
        given["answer_to_press"] = fake.answers[id]["data"]
        given["frames"] = [data.hex() for data in fake.frames_heard]
        python = await asyncio.to_thread(python_with, "lark-oapi==1.7.5")
        sdk = await asyncio.create_subprocess_exec(
            python, Path(__file__).with_name("lark_oapi_check.py"), stdin=asyncio.subprocess.PIPE
        )
        try:
            sdk.stdin.write(json.dumps(given).encode())
            sdk.stdin.close()
            await eventually(lambda: len(other.frames_heard) == 4 or sdk.returncode, 120)
        finally:
            if sdk.returncode is None:
                sdk.kill()
            await sdk.wait()

    assert sorted(map(comparable, other.frames_heard)) == sorted(map(comparable, fake.frames_heard))
    assert [sent.details["body"] for sent in other.sent] == [ours.details["body"]]
    for call in (SOCKET_CALL, TOKEN_CALL):
        assert other.called(call) == fake.called(call)
