from datetime import UTC, datetime, timedelta

from yanshi_contracts.ingest.contacts import Contact, NamesLearnt
from yanshi_contracts.ingest.messages import MessageArchived
from yanshi_ingest.browsing import search_store

A = "/accounts/main"
GROUP = "1@chatroom"
START = datetime(2024, 1, 1, tzinfo=UTC)


async def archive(ingest, *lines, account="main"):
    """Each is a chat, a sender, a minute and a text. The minute is its id."""
    items = [
        {"id": str(minute), "chat": chat, "sender": sender, "sender_name": sender.title()}
        | {"at": (START + timedelta(minutes=minute)).isoformat(), "text": text}
        for chat, sender, minute, text in lines
    ]
    answer = await ingest.api.post(f"/accounts/{account}/messages", json={"items": items})
    answer.raise_for_status()


def ids(page):
    return [item["id"] for item in page["items"]]


async def test_chats_are_listed_by_activity_with_their_names_and_without_the_erased(ingest):
    await archive(
        ingest,
        (GROUP, "ann", 5, "last"),
        (GROUP, "bob", 9, "secret"),
        (GROUP, "cat", 1, "first"),
        ("ann", "ann", 7, "hi"),
        ("bob", "bob", 8, "secret"),
    )
    await archive(ingest, ("eve", "eve", 99, "hi"), account="second")
    group, member = Contact(id=GROUP, name="Hikers", remark="山友"), Contact(id="dan", name="丹")
    await ingest.publish(NamesLearnt(account="main", chat=group, members=(member,)))
    (await ingest.api.delete(f"{A}/people/bob")).raise_for_status()

    chats = await ingest.get(f"{A}/chats")
    assert [(c["name"], c["messages"], c["last"]["text"]) for c in chats["items"]] == [
        ("Ann", 1, "hi"),
        ("山友", 2, "last"),
    ]
    first = await ingest.get(f"{A}/chats", limit=1)
    assert (ids(first), first["total"]) == (["ann"], 2)
    assert ids(await ingest.get(f"{A}/chats", cursor=first["next"])) == [GROUP]
    assert ids(await ingest.get(f"{A}/chats", q="山")) == [GROUP]
    assert ids(await ingest.get(f"{A}/chats", id=["eve", "ann"])) == ["ann"]
    names = await ingest.get(f"{A}/names", id=["bob", "cat", "dan", "eve"], chat=GROUP)
    assert names == {"cat": "Cat", "dan": "丹"}
    assert await ingest.get(f"{A}/names", id=["dan", "ann"]) == {"dan": "丹", "ann": "Ann"}
    assert ids(await ingest.get(f"{A}/contacts", q="丹")) == ["dan"]


async def test_a_conversation_is_read_by_time_from_any_point(ingest):
    await archive(ingest, *(("a/b", "ann", minute, "hi") for minute in (4, 5, 6, 1, 2, 3)))

    async def read(**where):
        page = await ingest.get(f"{A}/chats/a%2Fb/conversation", limit=3, **where)
        return "<" * page["has_earlier"] + "".join(ids(page)) + ">" * page["has_later"]

    assert await read() == "<456"
    assert await read(before=4) == "123>"
    assert await read(after=1) == "<234>"
    assert await read(after=6) == "<"
    assert await read(around=3) == "<234>"
    assert await read(around=6) == "<456"
    mark = (await ingest.get(f"{A}/chats/a%2Fb/conversation"))["mark"]
    await archive(ingest, ("a/b", "ann", 0, "older, but new"))
    assert ids(await ingest.get(f"{A}/messages", chat="a/b", cursor=mark)) == ["0"]
    assert ids(await ingest.get(f"{A}/messages", chat="a/b", id=["2", "5"])) == ["5", "2"]


async def test_a_search_says_how_far_it_got_and_misses_nothing(ingest, monkeypatch):
    texts = ["吃火锅吗", "Hot POT", "100%", "锅", "火锅不好", *["别的"] * 6]
    await archive(ingest, *((GROUP, "ann", n, text) for n, text in enumerate(texts)))
    await archive(ingest, ("bob", "bob", 20, "火锅"), ("cat", "cat", 21, "火锅"))
    await archive(ingest, ("eve", "eve", 22, "火锅"), account="second")
    (await ingest.api.delete(f"{A}/people/cat")).raise_for_status()

    async def found(q, **more):
        return ids(await ingest.get(f"{A}/search", q=q, **more))

    assert await found("火锅") == ["20", "4", "0"]
    assert await found("锅", chat=GROUP) == ["4", "3", "0"]
    assert await found("pot hot") == ["1"]
    assert await found("%") == ["2"]
    assert await found("h_t") == []

    monkeypatch.setattr(search_store, "ROWS_AT_ONCE", 3)
    monkeypatch.setattr(search_store, "BUDGET_S", 0)
    pages = [await ingest.get(f"{A}/search", q="锅", limit=1)]
    while cursor := pages[-1]["next"]:
        pages.append(await ingest.get(f"{A}/search", q="锅", limit=1, cursor=cursor))
    assert [id for page in pages for id in ids(page)] == ["20", "4", "3", "0"]
    shares = [page["searched"] for page in pages]
    assert shares == sorted(set(shares)) and shares[-1] == 1 and not all(map(ids, pages))


async def test_only_the_sandbox_can_be_spoken_into(ingest):
    async def say(chat, account="sandbox", **saying):
        return await ingest.api.post(f"/accounts/{account}/chats/{chat}/messages", json=saying)

    mine = (await say(GROUP, text="走吗", from_me=True)).json()["id"]
    for _ in range(2):
        await say(GROUP, id="1", text="走", sender="ann", quotes=mine, mentions_me=True)
    assert (await say(GROUP, text="谁说的")).status_code == 400
    assert (await say("ann", account="main", text="假的")).status_code == 400

    owners, anns = await ingest.next(MessageArchived, 2)
    assert (owners.origin, owners.in_group) == ("owner", True)
    assert (anns.sender, anns.mentions_me, anns.quoted.text) == ("ann", True, "走吗")
    assert len(await ingest.items("/accounts/sandbox/messages")) == 2
