import asyncio
import json
from pathlib import Path

import pytest

from yanshi_channels.decoding.decoded import Me
from yanshi_channels.onebot.decoder import decode
from yanshi_contracts.common.base import Service
from yanshi_contracts.ingest.contacts import NamesLearnt, NamesWanted
from yanshi_contracts.outbox.endpoints import FrameHeard
from yanshi_testkit.data.samples import finished
from yanshi_testkit.fakes import ilink, onebot
from yanshi_testkit.fakes.endpoint import Fault
from yanshi_testkit.fakes.server import Response
from yanshi_testkit.fakes.wechatpadpro import FakePadPro
from yanshi_testkit.waiting import eventually

MAIN = "/accounts/main"
EXPIRED = Path(__file__).parents[2] / "cases" / "ilink" / "login-expired.json"


def on(kind):
    return pytest.mark.parametrize("fake", [kind], indirect=True)


@pytest.fixture
async def fake(request):
    async with request.param() as endpoint:
        yield endpoint
    assert endpoint.problems == []


@pytest.fixture
def account(fake):
    return fake.settings


@on(ilink.FakeILink)
@pytest.mark.sqlite_only
async def test_a_cursor_moves_only_after_ingest_has_the_frames_and_outlives_a_restart(outbox, fake):
    outbox.down.add(Service.INGEST)
    fake.push(ilink.poll("在吗"))

    async def journalled():
        return (await outbox.get("/backlog"))["backlog"]

    await eventually(journalled)
    await asyncio.sleep(0.4)
    assert fake.cursor == 0

    outbox.down.clear()
    await outbox.stop()
    await outbox.start()
    await eventually(lambda: fake.cursor == 1)
    await outbox.stop()
    fake.calls.clear()
    await outbox.start()
    assert (await eventually(lambda: fake.called("getupdates")))[0]["get_updates_buf"] == "1"


@on(ilink.FakeILink)
@pytest.mark.sqlite_only
async def test_a_stale_reply_token_is_not_tried_again_and_their_next_message_frees_it(outbox, fake):
    old, new = ilink.poll("一"), ilink.poll("二")
    new["msgs"][0]["create_time_ms"] += 1
    fake.push(old)
    await eventually(lambda: fake.cursor == 1)
    fake.misbehave(Fault.BAD_TOKEN)
    await outbox.publish(finished("慢了", chat=ilink.OWNER))
    await eventually(lambda: fake.refused)
    fake.push(old)
    await eventually(lambda: fake.cursor == 2 and outbox.asked >= 2)
    assert fake.sent == []

    fake.push(new)
    await eventually(lambda: outbox.clock.advance(seconds=1) or fake.sent)
    tokens = [sent.details["token"] for sent in fake.refused + fake.sent]
    assert tokens == [poll["msgs"][0]["context_token"] for poll in (old, new)]


@on(ilink.FakeILink)
@pytest.mark.sqlite_only
async def test_an_expired_login_stops_the_polling_until_the_next_scan(outbox, fake):
    fake.push(json.loads(EXPIRED.read_bytes())["payload"])
    assert await eventually(outbox.causes) == ["offline"]
    fake.polls.clear()
    fake.calls.clear()
    await asyncio.sleep(0.4)
    assert fake.calls == [] and outbox.heard(FrameHeard) == []

    await outbox.api.post(f"{MAIN}/login", json={})
    checks = [{"ticket": "q1", "code": code} for code in (None, None, "1234")]
    steps = [(await outbox.api.post(f"{MAIN}/login/check", json=each)).json() for each in checks]
    assert [step["state"] for step in steps] == ["scanned", "needs_code", "done"]
    fake.push(ilink.poll("又来了"))
    await eventually(lambda: outbox.clock.advance(seconds=1) or outbox.heard(FrameHeard))


@on(ilink.FakeILink)
@pytest.mark.sqlite_only
async def test_a_new_login_does_not_poll_with_the_old_ones_cursor(outbox, fake):
    fake.push(ilink.poll("在吗"))
    fake.push(json.loads(EXPIRED.read_bytes())["payload"])
    await eventually(outbox.causes)
    fake.token, fake.polls = "another-token", [ilink.poll("又来了")]

    await outbox.api.post(f"{MAIN}/login", json={})
    await outbox.api.post(f"{MAIN}/login/check", json={"ticket": "q1", "code": "1234"})
    await eventually(lambda: outbox.clock.advance(seconds=1) or outbox.heard(FrameHeard)[1:])


@on(ilink.FakeILink)
@pytest.mark.sqlite_only
async def test_a_send_that_is_called_expired_while_polls_pass_is_tried_once(outbox, fake):
    fake.refusals = {Fault.BAD_TOKEN: Response(body={"errcode": -14})}
    fake.misbehave(Fault.BAD_TOKEN)
    await outbox.publish(finished("草稿", chat=ilink.OWNER))
    await eventually(outbox.causes)
    fake.push(ilink.poll("别人", user="other@im.wechat"))

    async def is_back():
        return (await outbox.get(f"{MAIN}/status"))["problem"] is None

    await eventually(is_back)
    asked = outbox.asked

    async def was_due_twice_more():
        await outbox.pass_time(5)
        return outbox.asked > asked + 1

    await eventually(was_due_twice_more)
    assert fake.sent == [] and await outbox.causes() == ["offline"]


@on(onebot.FakeOneBot)
@pytest.mark.sqlite_only
async def test_the_accounts_own_recall_in_private_finds_its_chat(outbox, fake):
    await eventually(lambda: fake.sockets)
    sent = await outbox.say("分身说的", chat="20002")
    own = {"time": 1767228600, "self_id": 10001, "user_id": 10001}
    typed = {"post_type": "message_sent", "message_type": "private", "message": "发错了"}
    fake.push(own | typed | {"message_id": 7, "target_id": 20001})
    for id in (7, sent["message"]):
        fake.push(own | {"post_type": "notice", "notice_type": "friend_recall", "message_id": id})

    *_, first, second = await outbox.next(FrameHeard, 3)
    revokes = [decode(json.loads(each.frame), Me())[0] for each in (first, second)]
    assert [(r.chat, r.revokes) for r in revokes] == [("20001", "7"), ("20002", sent["message"])]


class TestWithNoDevice:
    @pytest.fixture
    def account(self, fake):
        return fake.settings | {"token": None, "admin_key": fake.admin_key}

    @pytest.fixture
    def world(self, world):
        del world["accounts"]["main"]["token"], world["accounts"]["main"]["app_id"]
        return world

    @on(FakePadPro)
    @pytest.mark.sqlite_only
    async def test_the_first_login_makes_a_device_and_no_frame_carries_its_key(self, outbox, fake):
        for _ in range(2):
            step = (await outbox.api.post(f"{MAIN}/login", json={})).json()
        await outbox.api.post(f"{MAIN}/login/check", json={})
        await eventually(lambda: outbox.clock.advance(seconds=1) or fake.sockets)
        fake.push({"key": fake.key, "data": {"imgBuf": {"buffer": "A" * 2_000_000}}})

        [heard] = await outbox.next(FrameHeard)
        assert json.loads(heard.frame) == {"key": "", "data": {"imgBuf": {"buffer": ""}}}
        assert (step["qr"], len(fake.called("GenAuthKey1"))) == ("weixin://x/pad", 1)
        assert await outbox.causes() == []


@on(onebot.FakeOneBot)
@pytest.mark.postgres_only
async def test_one_replica_holds_the_socket_and_either_can_send(outbox, fake):
    await eventually(lambda: fake.sockets)
    [held] = fake.sockets
    await outbox.start()
    for number in range(6):
        assert (await outbox.say(str(number), chat="20002"))["state"] == "sent"
    fake.push(onebot.event("在吗"))

    assert len(await outbox.next(FrameHeard)) == 1
    await eventually(lambda: fake.sockets == [held])


@on(onebot.FakeOneBot)
@pytest.mark.sqlite_only
async def test_a_token_that_the_bridge_refuses_alerts_once_with_a_cure_that_exists(outbox, fake):
    await eventually(lambda: fake.sockets)
    right, fake.token = fake.token, "changed"
    fake.sockets[0].close()
    await eventually(lambda: len(fake.called("refused")) >= 2)

    [alert] = await eventually(lambda: outbox.items(f"{MAIN}/alerts"))
    assert "不认这个 token" in alert["body"] and "yanshi login" not in alert["body"]
    fake.token = right

    async def is_back():
        return (await outbox.get(f"{MAIN}/status"))["online"]

    await eventually(is_back)


class TestAsTheOwnersChat:
    @pytest.fixture
    def account(self, fake):
        return fake.settings | {"owner_chat": f"main/{ilink.OWNER}"}

    @on(ilink.FakeILink)
    @pytest.mark.sqlite_only
    async def test_a_refused_notice_alerts_once_and_the_token_is_tried_after_an_hour(
        self, outbox, fake
    ):
        fake.push(ilink.poll("在吗"))
        await eventually(lambda: fake.cursor == 1)
        fake.misbehave(Fault.BAD_TOKEN)
        await outbox.publish(finished("草稿一", chat=ilink.OWNER))
        await eventually(lambda: fake.refused)
        await outbox.publish(finished("草稿二", chat=ilink.OWNER))
        outbox.clock.advance(minutes=6)
        await outbox.settled()
        assert (await outbox.causes(), len(fake.refused)) == (["owner_chat"], 1)

        outbox.clock.advance(hours=1)
        sent = await outbox.say("草稿三", chat=ilink.OWNER)
        assert (sent["state"], sent["message"]) == ("sent", fake.sent[0].id)


class TestWithAnAdminKey:
    @pytest.fixture
    def account(self, fake):
        return fake.settings | {"admin_key": fake.admin_key}

    @on(FakePadPro)
    @pytest.mark.sqlite_only
    async def test_a_login_renews_an_expired_key_and_replaces_only_a_deleted_one(
        self, outbox, fake
    ):
        fake.refused_keys.add(fake.key)
        assert (await outbox.api.post(f"{MAIN}/login", json={})).json()["qr"] == "weixin://x/pad"
        assert fake.called("GenAuthKey1") == []

        fake.refused_keys.add(fake.key)
        fake.key = "pad-new-key"
        assert (await outbox.api.post(f"{MAIN}/login", json={})).json()["qr"] == "weixin://x/pad"
        assert len(fake.called("GenAuthKey1")) == 1


@on(FakePadPro)
@pytest.mark.sqlite_only
async def test_wechatpadpro_names_people_and_groups(outbox, fake):
    chats = ("wxid_lin", "1@chatroom")
    await outbox.publish(*(NamesWanted(account="main", chat=id, changed=False) for id in chats))
    learnt = {each.chat.id: each.chat.name for each in await outbox.next(NamesLearnt, 2)}
    assert learnt == {"wxid_lin": "阿林", "1@chatroom": "爬山队"}
