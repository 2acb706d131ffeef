from datetime import UTC, datetime, timedelta

from yanshi_testkit.data.samples import finished, message
from yanshi_testkit.waiting import eventually

A = "/accounts/main"


async def test_runs_are_filtered_and_counted(judge):
    began = datetime.now(UTC)
    sent = await judge.hear(message(chat="ann"))
    silent = await judge.hear(message(chat="1@chatroom"))
    await judge.publish(message(chat="bob"))
    broken = (await judge.runs(3))[-1]
    await judge.publish(finished(run=broken["id"], chat="bob", outcome="no reply: it broke"))

    async def found(**filters):
        return [run["id"] for run in await judge.items(f"{A}/runs", **filters)]

    assert await found(order="newest") == [broken["id"], silent["id"], sent["id"]]
    assert await found(verdict="reply", last=1) == [broken["id"]]
    assert await found(outcome="sent") == [sent["id"]]
    assert await found(outcome="no reply") == [broken["id"]]
    assert await found(guard="not_addressed", since=began.isoformat()) == [silent["id"]]
    assert await found(since=silent["opened_at"], until=broken["opened_at"]) == [silent["id"]]
    assert await found(chat="ann", since=silent["opened_at"]) == []
    assert await judge.items(f"{A}/verdicts") == [
        {"verdict": "reply", "guard": None, "runs": 2, "said": 1},
        {"verdict": "silence", "guard": "not_addressed", "runs": 1, "said": 0},
    ]
    assert await judge.items(f"{A}/verdicts", day=str(began.date() - timedelta(days=2))) == []


async def test_many_chats_are_set_together_or_not_at_all(judge):
    async def put(chats, **change):
        return await judge.api.put(f"{A}/settings", json={"chats": chats, "change": change})

    assert (await put(["*", "ann"], account_daily_tokens=5)).status_code == 400
    assert (await judge.get(f"{A}/chats/*"))["account_daily_tokens"] != 5
    (await put(["ann", "a/b"], mode="approve")).raise_for_status()

    chosen = await judge.items(f"{A}/settings", chat=["ann", "bob"])
    assert [(c["chat"], c["mode"], c["persona"], c["own"]) for c in chosen] == [
        ("ann", "approve", "twin", {"mode": "approve"}),
        ("bob", "live", "twin", {}),
    ]
    approving = await judge.items(f"{A}/settings", mode="approve")
    assert {each["chat"] for each in approving} == {"ann", "a/b"}

    await judge.publish(message(chat="ann"))
    [run] = await judge.runs()
    await judge.publish(finished(run=run["id"], chat="ann", outcome="drafted", held=["好"]))
    assert await eventually(lambda: judge.items(f"{A}/drafts", state="waiting"))
    judge.clock.advance(hours=12, minutes=1)
    assert await judge.items(f"{A}/drafts", state="waiting") == []
