"""Statements, relations and a group's name reach the snapshot, on each database."""

from datetime import timedelta

from yanshi_contracts.ingest.contacts import GroupNamed
from yanshi_contracts.judge.owner.about import MAX_STATEMENTS
from yanshi_testkit.data.samples import message
from yanshi_testkit.fakes.gewe import FRIEND, GROUP
from yanshi_testkit.waiting import eventually

MAIN = "/accounts/main"


async def test_a_statement_ends_on_time_and_then_makes_room_for_another(judge):
    async def put(name, **body):
        return await judge.api.put(f"{MAIN}/about/{name}", json={"text": name, **body})

    async def snapshot():
        now = judge.clock.now()
        run = await judge.hear(message(chat=GROUP, mentions_me=True, at=now, archived_at=now))
        return (await judge.turn(run["id"])).snapshot

    async def named():
        return (seen := await snapshot()).chat_name and seen

    await judge.publish(GroupNamed(account="main", chat=GROUP, name="爬山队"))
    await judge.api.put(f"{MAIN}/relations", json={"items": [{"chat": FRIEND, "relation": "发小"}]})
    await put("trip", chats=["*"], until=(judge.clock.now() + timedelta(hours=1)).isoformat())
    for number in range(MAX_STATEMENTS - 1):
        await put(str(number))
    seen = await eventually(named)

    assert (seen.chat_name, seen.relations[0].relation) == ("爬山队", "发小")
    assert [told.text for told in seen.about] == ["trip"]
    assert (await put("more")).json()["code"] == "judge.about.too_many"
    judge.clock.advance(hours=1)
    assert (await snapshot()).about == () and (await put("more")).is_success
