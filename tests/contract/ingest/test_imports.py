from datetime import UTC, datetime

import pytest

from yanshi_contracts.common.erasure import WordsWithdrawn
from yanshi_contracts.ingest.messages import HistoryArchived, MessageArchived
from yanshi_testkit.data.samples import finished, settled
from yanshi_testkit.fakes.gewe import FRIEND, GROUP, callback

A = "/accounts/main"
NOON = 1_714_536_000
SPEAKERS = [
    {"id": FRIEND, "name": "阿林", "mine": False},
    {"id": "name:lin", "name": "阿林", "mine": False},
    {"id": "", "name": "阿岚", "mine": True},
    {"id": "name:dou", "name": "豆豆", "mine": False},
]
BY_ID, BY_NAME, ME, ANOTHER = range(4)


def line(id, who, text="哈哈", second=0):
    return [id, who, NOON + second, "text", text, "", ""]


async def send(ingest, *lines, chat=GROUP, **fields):
    body = {"chat": chat, "speakers": SPEAKERS, "lines": lines, **fields}
    answer = (await ingest.api.post(f"{A}/imports", json=body)).raise_for_status().json()
    return answer["added"], answer["known"], answer["erased"]


def at(second):
    return datetime.fromtimestamp(NOON + second, UTC)


async def test_each_stored_message_accounts_for_one_line_of_an_export(ingest, hook):
    await hook(callback("哈哈", chat=GROUP, sender=FRIEND, name="阿林", id=11, at=at(5)))
    await ingest.publish(settled(finished(chat=GROUP), "分身说的", at=at(61)))

    text = [line("t:a-1", BY_NAME), line("t:a-2", BY_NAME), line("t:b-1", ME, "分身说的")]
    assert await send(ingest, *text) == (1, 2, 0)
    assert await send(ingest, *text) == (0, 3, 0)
    assert await send(ingest, line("t:c-1", ANOTHER, "好"), line("t:d-1", ME, "好")) == (2, 0, 0)
    assert await send(ingest, line("t:e-1", BY_NAME, "好")) == (1, 0, 0)
    numbered = [line(str(id), BY_ID, second=5) for id in (11, 12, 13)]
    assert await send(ingest, *numbered) == (1, 2, 0)

    await ingest.settled()
    assert len(ingest.heard(HistoryArchived)) == 5 and len(ingest.heard(MessageArchived)) == 2


async def test_a_large_batch_is_stored_and_announced_whole(ingest):
    assert await send(ingest, *(line(str(n), ME) for n in range(1, 2001))) == (2000, 0, 0)
    await ingest.settled()
    assert len({each.id for each in ingest.heard(HistoryArchived)}) == 2000


async def test_lines_come_back_by_chat_and_time_whatever_the_page_size(ingest):
    await send(ingest, line("1", ME, "晚", 9), line("2", BY_ID, '"早"\\'), line("3", BY_ID, "中"))
    await send(ingest, line("4", BY_ID, "666"), line("5", ME, "null", 99), chat=FRIEND)

    async def texts(**filters):
        found, cursor = [], ""
        while cursor is not None:
            page = await ingest.get(f"{A}/lines", limit=2, cursor=cursor, **filters)
            found, cursor = found + [each[6] for each in page["items"]], page["next"]
        return found

    assert await texts() == ['"早"\\', "中", "晚", "666", "null"]
    assert await texts(chat=GROUP) == ['"早"\\', "中", "晚"]
    assert await texts(since=NOON + 9, until=NOON + 99) == ["晚"]


async def test_an_erased_person_comes_back_under_no_name(ingest, hook):
    """Rule 21."""
    await hook(callback("现场", chat=GROUP, sender=FRIEND, name="阿林", at=at(305)))
    await send(ingest, line("t:a-1", BY_NAME, "秘密"))
    [name] = await ingest.items(f"{A}/chats/{GROUP}/names")
    assert (name["id"], name["suggested"]) == ("name:lin", FRIEND)
    link = await ingest.api.put(f"{A}/chats/{GROUP}/names/name:lin", json={"person": FRIEND})
    link.raise_for_status()

    (await ingest.api.delete(f"{A}/people/{FRIEND}")).raise_for_status()
    assert {each.person for each in ingest.heard(WordsWithdrawn)} == {FRIEND, "name:lin"}
    again = [line("t:a-1", BY_NAME, "秘密"), line("t:b-1", BY_NAME, "别的", 120)]
    assert await send(ingest, *again, line("t:c-1", ANOTHER, "现场", 300)) == (0, 0, 3)
    assert await ingest.items(f"{A}/messages") == []


@pytest.mark.sqlite_only
async def test_a_line_with_no_speaker_is_refused(ingest):
    body = {"chat": GROUP, "speakers": [], "lines": [line("1", 0)]}
    assert (await ingest.api.post(f"{A}/imports", json=body)).status_code == 422


async def test_an_import_is_moved_corrected_and_undone_without_a_live_line(ingest, hook):
    await hook(callback("现场", chat=GROUP, sender=FRIEND, name="阿林", id=11, at=at(5)))
    lines = [line(f"t:{n}-1", (BY_NAME, ME)[n % 2], f"第{n}句", 60 * n) for n in range(1, 7)]

    async def call(method, path, **body):
        return (await ingest.api.request(method, A + path, json=body)).raise_for_status().json()

    async def start(chat, fingerprint, **fields):
        known = {"certainty": "chosen", "marks_own": False, "has_ids": False}
        body = {"chat": chat, "file": "a.txt", "fingerprint": fingerprint, **known, **fields}
        return await call("POST", "/imports/start", **body)

    async def stored(chat):
        return [(m["text"], m["from_me"]) for m in await ingest.items(f"{A}/messages", chat=chat)]

    first = await start("import:1@chatroom", "first")
    await send(ingest, *lines[:5], chat="import:1@chatroom", import_id=first["id"])
    period = {"since": NOON, "until": NOON + 600, "fingerprint": "first"}
    samples = await ingest.get(f"{A}/imports/samples", **period)
    assert [len(each["stretches"][0]) for each in samples["items"]] == [5, 1]
    second = await start(GROUP, "second", earlier=[{"id": first["id"]}], links={"阿林": FRIEND})
    assert second["moved"] == 5 and await stored("import:1@chatroom") == []
    assert await send(ingest, *lines[2:], import_id=second["id"]) == (1, 3, 0)

    [link] = await ingest.items(f"{A}/chats/{GROUP}/links")
    await call("DELETE", f"/chats/{GROUP}/names/{link['id']}")
    people = [{"sender": link["id"], "name": "阿林", "speaker": SPEAKERS[ME]}]
    third = await start(GROUP, "third", earlier=[{"id": second["id"], "people": people}])
    assert third["corrected"] == 2
    assert await call("DELETE", f"/imports/{second['id']}") == {"removed": 1}
    assert await stored(GROUP) == [("现场", False), *((f"第{n}句", True) for n in range(1, 6))]
