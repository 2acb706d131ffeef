import pytest

from yanshi_contracts.ingest.messages import HistoryArchived, MessageArchived
from yanshi_testkit.fakes.gewe import FRIEND, GROUP, SELF_ID, callback

MESSAGES = "/accounts/main/messages"


def item(number, **fields):
    usual = {"chat": GROUP, "sender": FRIEND, "sender_name": "阿林", "text": f"第 {number} 条"}
    return usual | {"id": str(number), "at": "2024-05-01T20:00:00+08:00"} | fields


async def test_history_is_archived_once_and_never_reaches_the_judge(ingest):
    first = await ingest.api.post(MESSAGES, json={"items": [item(n) for n in range(1000)]})
    again = await ingest.api.post(MESSAGES, json={"items": [item(1), item(1, chat=FRIEND)]})
    await ingest.settled()

    assert first.json() == {"added": 1000, "skipped": 0}
    assert again.json() == {"added": 1, "skipped": 1}
    assert len(ingest.heard(HistoryArchived)) == 1001
    assert ingest.heard(MessageArchived) == []


@pytest.mark.sqlite_only
async def test_history_under_the_accounts_own_id_is_the_owners(ingest, hook):
    await hook(callback("在吗"))
    await ingest.api.post(MESSAGES, json={"items": [item(1, sender=SELF_ID), item(2)]})

    lines = await ingest.items(MESSAGES, chat=GROUP)
    assert [(each["origin"], each["from_me"]) for each in lines] == [
        ("owner", True),
        ("other", False),
    ]


async def test_a_list_is_paged_and_narrowed_to_a_chat(ingest):
    await ingest.api.post(
        MESSAGES, json={"items": [item(1), item(2, chat=FRIEND), item(3), item(4)]}
    )

    first = await ingest.get(MESSAGES, chat=GROUP, limit=2)
    last = await ingest.get(MESSAGES, chat=GROUP, limit=2, cursor=first["next"])
    assert [each["id"] for each in first["items"] + last["items"]] == ["1", "3", "4"]
    assert last["next"] is None
    assert first["items"][0]["at"] == "2024-05-01T12:00:00Z"


@pytest.mark.sqlite_only
async def test_bad_history_is_refused_whole_with_its_place(ingest):
    for items, place in [
        ([item(1), item(2, at="2024-05-01T20:00:00")], "items.1.at"),
        ([item(1, at="0001-01-01T00:00:00+08:00")], "items.0.at"),
        ([item(1, txt="typo")], "items.0.txt"),
        ([item(n) for n in range(1001)], "1000"),
    ]:
        response = await ingest.api.post(MESSAGES, json={"items": items})
        assert response.status_code == 422 and place in response.json()["detail"]

    assert await ingest.items(MESSAGES) == []
    assert (await ingest.api.get("/accounts/nobody/messages")).status_code == 404
    assert (await ingest.http.get(f"/api/v1{MESSAGES}")).status_code == 401


async def test_the_erased_do_not_come_back_but_may_speak_again(ingest, hook):
    said = callback("秘密", chat=GROUP)
    for payload in (
        said,
        callback("我回的", from_me=True),
        callback("别人", chat=GROUP, sender="bo"),
    ):
        await hook(payload)

    assert (await ingest.api.delete(f"/accounts/main/people/{FRIEND}")).status_code == 200
    await hook(callback("新的话", chat=GROUP))
    await hook(said)
    await ingest.api.post(MESSAGES, json={"items": [item(1)]})

    assert [message["text"] for message in await ingest.items(MESSAGES)] == ["别人", "新的话"]
