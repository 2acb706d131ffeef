import asyncio
import io
import ipaddress
import wave
from datetime import timedelta
from itertools import pairwise

import pysilk
import pytest

from yanshi_contracts.common.base import Service
from yanshi_contracts.common.erasure import WordsWithdrawn
from yanshi_contracts.common.model_calls import TokensSpent
from yanshi_contracts.ingest.contacts import NamesLearnt, NamesWanted
from yanshi_contracts.ingest.messages import MessageDescribed
from yanshi_contracts.judge.configured import ChatConfigured
from yanshi_contracts.judge.turns import Permission
from yanshi_contracts.outbox.media import MediaHeard, MediaStored
from yanshi_runtime.database.opening import sqlite_path
from yanshi_runtime.database.sqlite.database import sqlite_engine
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.http import fetching
from yanshi_runtime.http.ports import LOOPBACK
from yanshi_runtime.http.proxies import no_proxy
from yanshi_runtime.media.store import media_hash
from yanshi_runtime.service.moments import RESTORED, set_moment
from yanshi_testkit.fakes.gewe import FRIEND, GROUP, failure
from yanshi_testkit.fakes.recorder import Recorder
from yanshi_testkit.fakes.server import Response
from yanshi_testkit.waiting import eventually


@pytest.fixture
async def elsewhere():
    async with Recorder(Response(body={"text": "下午三点见"})) as server:
        yield server


@pytest.fixture
def settings(elsewhere):
    speech = {"model": "ears", "base_url": elsewhere.url}
    return {"media": {"max_mib": 1}, "models": {"vision": {"model": "eyes"}, "speech": speech}}


async def switch(outbox, chat, mode, version=1):
    change = {"account": "main", "at": outbox.clock.now(), "persona": None}
    await outbox.publish(ChatConfigured(**change, chat=chat, mode=mode, version=version))


def heard(outbox, key, **fields):
    usual = {"account": "main", "chat": GROUP, "sender": FRIEND, "kind": "image", "size": 0}
    usual |= {"at": outbox.clock.now(), "archived_at": outbox.clock.now(), "describing": False}
    return MediaHeard(**usual | {"id": key, "handle": {"xml": f'<a b="{key}">'}} | fields)


def stored(outbox):
    return {file.name for file in (outbox.settings.data_dir / "media").glob("*/*")}


@pytest.mark.sqlite_only
async def test_images_and_voice_become_text_only_in_chats_that_are_on(
    outbox, gewe, model, elsewhere
):
    silk = io.BytesIO()
    pysilk.encode(io.BytesIO(bytes(32_000)), silk, 16_000, 16_000)
    gewe.files |= {"cat": b"\x89PNG cat", "hum": silk.getvalue(), "private": b"\x89PNG private"}
    model.answers["eyes"] = "<think>嗯</think>一只橘猫"
    await switch(outbox, "*", "listen")
    await switch(outbox, FRIEND, "off", version=2)
    await switch(outbox, FRIEND, "live", version=1)
    await outbox.publish(
        heard(outbox, "private", chat=FRIEND, describing=True),
        heard(outbox, "cat", describing=True),
        heard(outbox, "hum", kind="voice", describing=True),
        heard(outbox, "lost", describing=True),
    )

    described = {each.id: each.text for each in await outbox.next(MessageDescribed, 3)}
    assert described == {"cat": "[图片] 一只橘猫", "hum": "[语音] 下午三点见", "lost": None}
    assert "private" not in str(gewe.calls) and len(model.requests) == 1
    [request] = elsewhere.requests
    with wave.open(io.BytesIO(request.body[request.body.index(b"RIFF") :])) as recording:
        assert recording.getnframes() == pytest.approx(16_000, rel=0.1)
    spent = [usage for each in await outbox.next(TokensSpent, 2) for usage in each.usage]
    assert {usage.role for usage in spent if usage.prompt_tokens} == {"vision", "speech"}

    outbox.permission = Permission(refusal="Today's token budget is spent.")
    await outbox.publish(
        heard(outbox, "cat", id="2", describing=True),
        heard(outbox, "hum", id="3", kind="voice", describing=True),
    )
    assert [each.text for each in await outbox.next(MessageDescribed, 5)][3:] == [None, None]
    assert len(model.requests) == len(elsewhere.requests) == 1


@pytest.mark.sqlite_only
async def test_no_download_passes_the_size_limit_or_goes_to_a_private_address(
    outbox, gewe, elsewhere
):
    gewe.files["big"] = bytes(2**20 + 1)
    urls = {
        "big": f"{gewe.url}/download/big",
        "inside": elsewhere.url,
        "scheme": "gopher://x.test/",
    }
    gewe.answers["message/downloadFile"] = lambda body: {"fileUrl": urls[body["xml"].split('"')[1]]}
    await switch(outbox, GROUP, "live")
    files = [heard(outbox, key, kind="file", describing=True) for key in urls]
    await outbox.publish(*files, heard(outbox, "claims", size=2**21, describing=True))

    assert {each.text for each in await outbox.next(MessageDescribed, 4)} == {None}
    assert (stored(outbox), elsewhere.requests) == (set(), [])
    assert "claims" not in str(gewe.calls)


@pytest.mark.sqlite_only
async def test_under_fake_ips_the_channels_own_host_downloads_and_no_other(
    outbox, gewe, elsewhere, monkeypatch
):
    async def resolve(_):
        return [ipaddress.ip_address(LOOPBACK)]

    monkeypatch.setattr(fetching, "resolve", resolve)
    monkeypatch.setattr(fetching, "_FAKE_IPS", [ipaddress.ip_network(LOOPBACK)])
    monkeypatch.setattr(fetching, "proxy_beyond_local_network", no_proxy)
    hosts = {"own": "wxapii.oos-hazz.ctyunapi.cn", "other": "other.test"}
    gewe.answers["message/downloadFile"] = lambda body: {
        "fileUrl": elsewhere.url.replace(LOOPBACK, hosts[body["xml"].split('"')[1]])
    }
    await switch(outbox, GROUP, "live")
    await outbox.publish(*(heard(outbox, key, kind="file") for key in hosts))
    await outbox.settled()

    assert [each.headers["host"].partition(":")[0] for each in elsewhere.requests] == [hosts["own"]]
    assert len(stored(outbox)) == 1


async def test_an_erasure_removes_their_files_but_not_one_that_another_sent_too(outbox, gewe):
    gewe.files |= {"own": b"own", "shared": b"shared", "late": b"late"}
    await switch(outbox, GROUP, "live")
    late = heard(outbox, "late")
    again = heard(outbox, "shared", id="2", sender="bo")
    await outbox.publish(heard(outbox, "own"), heard(outbox, "shared"), again, again)
    await outbox.next(MediaStored, 3)
    await outbox.publish(WordsWithdrawn(account="main", person=FRIEND, at=outbox.clock.now()))
    await outbox.publish(late)
    await outbox.settled()

    assert stored(outbox) == {media_hash(b"shared")}
    assert len(gewe.called("message/downloadImage")) == 3


@pytest.mark.sqlite_only
@pytest.mark.parametrize("account", [{"pacing": "human"}])
async def test_downloads_keep_their_distance_even_after_a_sleep(outbox, gewe, monkeypatch):
    # The shortest gap leaves no room for the time that a call takes to arrive.
    monkeypatch.setattr("random.uniform", lambda least, most: (least + most) / 2)
    times = []
    gewe.files["clip"] = b"clip"
    url = {"fileUrl": f"{gewe.url}/download/clip"}
    gewe.answers["message/downloadVideo"] = lambda _: times.append(outbox.clock.now()) or url
    await switch(outbox, GROUP, "live")
    await outbox.publish(*(heard(outbox, str(n), kind="video") for n in range(3)))
    await outbox.settled()
    outbox.clock.advance(hours=1)

    async def step():
        await outbox.settled()
        outbox.clock.advance(seconds=0.5 * (len(times) < 3))
        return len(times) == 3

    await eventually(step)
    assert all((later - earlier).total_seconds() >= 3 for earlier, later in pairwise(times))


async def test_a_chat_is_looked_up_once_a_day(outbox, gewe):
    gewe.names[GROUP] = "爬山队"
    gewe.members[GROUP] = [{"wxid": FRIEND, "nickName": "阿林", "displayName": "林队"}]
    wanted = NamesWanted(account="main", chat=GROUP, changed=False)
    await outbox.publish(wanted)
    [learnt] = await outbox.next(NamesLearnt)
    outbox.clock.advance(hours=23)
    await outbox.publish(wanted)
    outbox.clock.advance(hours=2)
    await outbox.settled()
    assert len(gewe.called("contacts/getBriefInfo")) == 1

    await outbox.publish(wanted)
    await eventually(lambda: len(gewe.called("contacts/getBriefInfo")) == 2)
    assert (learnt.chat.name, learnt.members[0].name) == ("爬山队", "林队")


@pytest.mark.sqlite_only
async def test_a_failed_look_up_delays_no_other_until_three_fail_in_a_row(outbox, gewe):
    usual, gewe.names["4"] = gewe.answers["contacts/getBriefInfo"], "阿林"
    gewe.answers["contacts/getBriefInfo"] = lambda body: (
        usual(body) if body["wxids"] == ["4"] else failure("获取失败")
    )
    for chat in "234567":
        await outbox.publish(NamesWanted(account="main", chat=chat, changed=False))
    [learnt] = await outbox.next(NamesLearnt)
    await eventually(lambda: len(gewe.called("contacts/getBriefInfo")) == 6)
    await outbox.publish(NamesWanted(account="main", chat="8", changed=False))
    await asyncio.sleep(0.4)

    assert learnt.chat.name == "阿林" and len(gewe.called("contacts/getBriefInfo")) == 6


@pytest.mark.sqlite_only
@pytest.mark.parametrize("account", [{"pacing": "human"}])
async def test_after_a_restore_nothing_old_is_fetched(outbox, gewe):
    gewe.files |= dict.fromkeys(("first", "queued", "replayed"), b"clip")
    await switch(outbox, GROUP, "live")
    await outbox.publish(*(heard(outbox, key, describing=True) for key in ("first", "queued")))
    await outbox.next(MessageDescribed)
    replayed = heard(outbox, "replayed", describing=True)
    await outbox.stop()
    outbox.clock.advance(minutes=1)
    with sqlite_engine(sqlite_path(outbox.settings.data_dir, Service.OUTBOX)).begin() as database:
        set_moment(Tx(database), RESTORED, outbox.clock.now())
    await outbox.start()
    await outbox.publish(replayed.model_copy(update={"archived_at": outbox.clock.now()}))

    await outbox.next(MessageDescribed, 3)
    assert len(gewe.called("message/downloadImage")) == 1


@pytest.mark.sqlite_only
async def test_a_download_outlasts_an_outage_of_the_media_store(outbox, gewe, caplog):
    gewe.files["cat"] = b"cat"
    in_the_way = outbox.settings.data_dir / "media"
    in_the_way.write_text("not a folder")
    await switch(outbox, GROUP, "live")
    await outbox.publish(heard(outbox, "cat"))
    await eventually(lambda: any(line.startswith("download.") for line in caplog.messages))
    in_the_way.unlink()
    await eventually(lambda: outbox.clock.advance(seconds=5) or outbox.heard(MediaStored))

    assert stored(outbox) == {media_hash(b"cat")}
    assert len(gewe.called("message/downloadImage")) == 1


@pytest.mark.sqlite_only
async def test_a_look_up_whose_answer_cannot_be_read_is_logged_with_its_stack(outbox, gewe, caplog):
    gewe.answers["contacts/getBriefInfo"] = lambda _: [7]
    await outbox.publish(NamesWanted(account="main", chat=FRIEND, changed=False))
    [line] = await eventually(lambda: [r for r in caplog.records if r.msg == "look_up.failed"])
    assert "gewe" in line.fields["stack"][-1]


@pytest.mark.sqlite_only
async def test_a_restore_dated_by_a_clock_that_was_ahead_mutes_nothing(outbox):
    await outbox.stop()
    with sqlite_engine(sqlite_path(outbox.settings.data_dir, Service.OUTBOX)).begin() as database:
        set_moment(Tx(database), RESTORED, outbox.clock.now() + timedelta(days=1))
    await outbox.start()
    assert (await outbox.say("在的"))["state"] == "sent"
    outbox.clock.advance(hours=-1)
    await outbox.say("还在")
    assert await outbox.states() == ["sent", "sent"]
