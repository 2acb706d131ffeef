from datetime import UTC, datetime, timedelta

import pytest

from yanshi_contracts.common.model_calls import TokensSpent
from yanshi_memory.index import sync_dense
from yanshi_testkit.data.samples import message
from yanshi_testkit.fakes.gewe import FRIEND, GROUP
from yanshi_testkit.fakes.server import Response
from yanshi_testkit.waiting import eventually

PRICE = {"input": 1e6, "output": 0}
PUPPY = "我养了条柯基"
TOPICS = (("柯基", "宠物"), ("火锅", "晚饭"))


def embeddings(padding=0):
    def answer(asked):
        texts = asked.body["input"]
        if len(texts) > 10 or any("违禁" in text for text in texts):
            return Response(400, {"error": {}})
        vectors = [[float(any(w in text for w in topic)) for topic in TOPICS] for text in texts]
        data = [{"index": n, "embedding": v + [0.1] * (1 + padding)} for n, v in enumerate(vectors)]
        return Response(body={"data": data[::-1]})

    return answer


def embedded(model, name="small"):
    return [text for asked in model.asked(name) for text in asked.body["input"]]


def old(text, **fields):
    return message(text, at=datetime.now(UTC) - timedelta(days=len(text)), **fields)


@pytest.fixture
def hybrid(build, model):
    model.answers |= {"small": embeddings(), "large": embeddings(padding=4)}
    return lambda name="small": build({"models": {"embedding": {"model": name}}})


async def test_meaning_is_found_and_an_off_chat_reaches_no_embedder(hybrid, model):
    async with hybrid() as memory:
        await memory.set_chat(FRIEND, "listen")
        meals = [old(f"火锅{n}") for n in range(25)]
        await memory.hear(old(PUPPY), old("违禁"), *meals, old("群里的柯基", chat=GROUP))
        assert (await memory.texts("宠物"))[0] == PUPPY
        assert await memory.texts("群里有宠物吗", GROUP) == ["群里的柯基"]
        assert not any("群里" in text for text in embedded(model))

        await memory.set_chat("*", "listen")
        await memory.settled()
        assert await memory.texts("宠物", GROUP) == ["群里的柯基"]

        await memory.erase(FRIEND)
        await memory.settled()
        assert await memory.texts("宠物") == []


async def test_a_blocked_senders_lines_reach_no_embedder_until_they_are_unblocked(hybrid, model):
    async with hybrid() as memory:
        await memory.set_chat("*", "listen", blocked=["wxid_pest"])
        await memory.settled()
        await memory.hear(old(PUPPY, chat=GROUP, sender="wxid_pest"), old("火锅", chat=GROUP))
        assert ["火锅" in text for text in embedded(model)] == [True]

        await memory.set_chat("*", "listen")
        await memory.settled()
        assert any(PUPPY in text for text in embedded(model))


@pytest.mark.sqlite_only
async def test_another_model_reindexes_in_the_background_while_recall_goes_on(
    hybrid, build, model, monkeypatch
):
    async with build() as memory:
        await memory.set_chat(FRIEND)
        await memory.hear(old(PUPPY), old("火锅"))
    for name in ("small", "large"):
        model.hold()
        async with hybrid(name) as memory:
            await eventually(lambda name=name: embedded(model, name))
            with monkeypatch.context() as hasty:
                hasty.setattr("yanshi_memory.index.sync_dense.QUERY_TIMEOUT_S", 0.1)
                await eventually(lambda: memory.texts("柯基"))
                found = await memory.recall("柯基")
            assert found.partial and found.items[0].text == PUPPY
            model.release()
            await memory.settled()
            assert (await memory.texts("宠物"))[0] == PUPPY

    model.requests.clear()
    async with hybrid("large") as memory:
        await memory.settled()
        assert model.requests == []

        model.answers["large"] = embeddings(padding=9)
        assert (await memory.recall("宠物")).partial
        assert (await eventually(lambda: memory.texts("宠物")))[0] == PUPPY


@pytest.mark.sqlite_only
@pytest.mark.parametrize("failure", [Response(400, {}), Response(body={"data": [{}]})])
async def test_indexing_catches_up_after_the_embedder_was_down(hybrid, model, failure):
    async with hybrid() as memory:
        model.answers["small"] = failure
        await memory.set_chat(FRIEND)
        await memory.publish(old(PUPPY))
        await eventually(lambda: memory.texts("柯基"))
        assert (await memory.recall("宠物")).partial

        async def only_its_meaning_waits():
            return (await memory.get("/backlog"))["backlog"] == 1

        await eventually(only_its_meaning_waits)

        model.answers["small"] = embeddings()
        await memory.settled()
        assert await memory.texts("宠物") == [PUPPY]


@pytest.mark.sqlite_only
async def test_a_line_is_not_given_up_on_by_an_embedder_that_recovers_just_after_it(hybrid, model):
    def refusing_once(asked):
        model.answers["small"] = embeddings()
        return Response(400, {})

    async with hybrid() as memory:
        model.answers["small"] = refusing_once
        await memory.set_chat(FRIEND)
        await memory.hear(old(PUPPY))
        assert await memory.texts("宠物") == [PUPPY]


async def test_embedding_is_counted_and_waits_once_its_budget_is_spent(build, model):
    model.answers["small"] = embeddings()
    settings = {"models": {"embedding": {"model": "small"}, "prices": {"small": PRICE}}}
    async with build(settings | {"memory": {"daily_embedding_tokens": 1}}) as memory:
        memory.clock.advance(hours=24 - memory.clock.now().hour)  # This budget's day is UTC's.
        await memory.set_chat(FRIEND, "listen")
        await memory.hear(old(PUPPY))
        [spent] = await memory.next(TokensSpent)
        [used] = spent.usage
        assert (spent.account, spent.chat, used.role) == ("main", "*", "embedding")
        assert used.cost == used.prompt_tokens > 0
        assert await memory.texts("宠物") == [] and len(model.asked("small")) == 1

        memory.clock.advance(days=1)
        assert await memory.texts("宠物") == [PUPPY]


@pytest.mark.sqlite_only
async def test_a_recall_holds_nothing_erased_while_its_query_was_embedded(
    hybrid, model, monkeypatch
):
    monkeypatch.setattr(sync_dense, "QUERY_TIMEOUT_S", 60)
    async with hybrid() as memory:

        async def after_erasing(asked):
            if asked.body["input"] == ["宠物"]:
                await memory.erase(FRIEND)
            return embeddings()(asked)

        await memory.set_chat(FRIEND)
        close = {"about": "p1", "kind": "relationship", "text": "和阿林更熟了", "closer": 1}
        await memory.learn([message(PUPPY)], close | {"evidence": [1]})
        asking = {"people": [FRIEND], "persona": "twin"}
        assert (await memory.recall("宠物", **asking)).relationships

        model.answers["small"] = after_erasing
        found = await memory.recall("宠物", **asking)
        assert (found.relationships, found.items) == ((), ())
