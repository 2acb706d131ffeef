import asyncio
import json

import pytest

from yanshi_contracts.ingest.messages import MAX_EVENT_TEXT_CHARS, MessageArchived, Origin
from yanshi_runtime.text.incoming import CUT_MARK
from yanshi_testkit.fakes.gewe import FRIEND, GROUP, callback
from yanshi_testkit.waiting import eventually

MESSAGES = "/accounts/main/messages"


async def test_a_callback_is_in_the_archive_by_the_time_it_is_acknowledged(ingest, hook):
    await hook(
        callback("明天:\n几点", chat=GROUP, mention=True, id=8039769804391823709, at=1767225960)
    )

    [message] = await ingest.items(MESSAGES)
    assert message == message | {
        "id": "8039769804391823709",
        "chat": GROUP,
        "sender": FRIEND,
        "sender_name": "阿林",
        "kind": "text",
        "text": "@偃师\u2005明天:\n几点",
        "at": "2026-01-01T00:06:00Z",
        "from_me": False,
        "mentions_me": True,
    }
    [event] = await ingest.next(MessageArchived)
    assert (event.id, event.account, event.in_group) == (message["id"], "main", True)


async def test_a_repeated_callback_is_archived_and_announced_once(ingest, hook):
    payload = callback()
    await asyncio.gather(*(hook(payload) for _ in range(10)))
    await ingest.stop()
    await ingest.start()
    await hook(payload)
    await ingest.settled()

    assert len(await ingest.items(MESSAGES)) == 1
    assert len(ingest.heard(MessageArchived)) == 1


async def test_origins_and_accounts_that_share_a_url(ingest, hook):
    await hook(callback("我自己打的", from_me=True))
    await hook(callback("广告", chat="gh_0123456789ab"))
    await hook(callback("主人的大号", chat="wxid_owner", app_id="wx_app002"))

    heard = {each.text: each for each in await ingest.next(MessageArchived, 3)}
    own, official, owner = heard["我自己打的"], heard["广告"], heard["主人的大号"]
    assert (own.chat, own.from_me, own.origin) == (FRIEND, True, Origin.OWNER)
    assert (official.automated, official.origin) == (True, Origin.OTHER)
    assert (owner.account, owner.from_me, owner.origin) == ("second", False, Origin.OWNER)
    assert len(await ingest.items(MESSAGES)) == 2


async def test_nul_and_lone_surrogates_are_replaced_on_entry(ingest, hook):
    await hook(json.dumps(callback("a\x00b\ud83dc😀")).encode())

    assert (await ingest.items(MESSAGES))[0]["text"] == "a\ufffdb\ufffdc😀"


@pytest.mark.sqlite_only
async def test_a_huge_text_is_archived_whole_and_its_event_marks_the_cut(ingest, hook):
    await hook(callback("长" * 300_000))

    assert (await ingest.items(MESSAGES))[0]["text"] == "长" * 300_000
    [event] = await ingest.next(MessageArchived)
    assert len(event.text) == MAX_EVENT_TEXT_CHARS and event.text.endswith(CUT_MARK)


@pytest.mark.sqlite_only
async def test_what_cannot_be_decoded_is_kept_less_its_token_and_counted(ingest, hook, gewe):
    await hook({"TypeName": "FinderMsg", "token": "another-secret", "note": f"留着 {gewe.token}"})
    await hook({"TypeName": "AddMsg", "Data": 7})
    await hook([1, 2])
    await hook(callback(app_id="wx_stranger"))
    refused = await hook(b"a=1&token=another-secret&b=2", status=400)
    await hook({"testMsg": "验证回调地址是否可用", "token": gewe.token})

    assert "not JSON" in refused.json()["detail"]
    assert (await ingest.get("/backlog"))["undecoded"] == 5
    stored = b"".join(file.read_bytes() for file in ingest.settings.data_dir.glob("ingest.*"))
    assert "留着".encode() in stored
    assert gewe.token.encode() not in stored and b"another-secret" not in stored


@pytest.mark.sqlite_only
async def test_bad_callbacks_are_refused_with_their_cause(ingest, hook):
    wrong_secret = await ingest.http.post("/hooks/main/猜的", json=callback())
    too_big = await hook(b" " * (2 * 2**20 + 1), status=413)
    too_deep = await hook(b"[" * 33 + b"]" * 33, status=413)
    await hook(b"[" * 500_000, status=413)

    assert wrong_secret.status_code == 403
    assert "2 MiB" in too_big.text and "32 levels" in too_deep.text
    assert await ingest.items(MESSAGES) == []


async def test_archiving_goes_on_without_nats_and_its_events_follow(ingest, hook, nats):
    _, server = nats
    await server.kill()
    await hook(callback("NATS 不在"))
    assert len(await ingest.items(MESSAGES)) == 1

    async def is_unready():
        return (await ingest.http.get("/readyz")).status_code == 503

    await eventually(is_unready)

    server.start()
    await ingest.settled()
    assert [event.text for event in ingest.heard(MessageArchived)] == ["NATS 不在"]


@pytest.mark.sqlite_only
async def test_a_sleep_of_the_machine_shows_as_a_gap(ingest):
    await ingest.settled()
    ingest.clock.advance(hours=2)

    async def gaps():
        return (await ingest.get("/backlog"))["gaps"]

    assert len(await eventually(gaps)) == 1
