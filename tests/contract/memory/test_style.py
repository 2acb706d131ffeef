from datetime import UTC, datetime, timedelta
from itertools import count

from yanshi_contracts.ingest.messages import HistoryArchived
from yanshi_contracts.memory.recall import StyleWanted
from yanshi_testkit.data.samples import message
from yanshi_testkit.fakes.gewe import FRIEND, GROUP

THEN = datetime(2023, 5, 1, tzinfo=UTC)
OWN = {"sender": "wxid_me", "from_me": True, "origin": "owner"}
LOG_STARTS = THEN + timedelta(days=1)


def talk(chat, exchanges, start=THEN, **own):
    """Returns the lines of exchanges, each a friend's line and then the owner's bubbles."""
    times = (start + timedelta(seconds=second) for second in count())
    for heard, *answer in exchanges:
        yield message(heard, chat=chat, at=next(times))
        yield from (message(text, chat=chat, at=next(times), **OWN | own) for text in answer)


def imported(lines):
    return [HistoryArchived(**vars(line) | {"imported": True}) for line in lines]


async def styled(memory, heard, chat=FRIEND, **fields):
    style = StyleWanted(exchanges_before=LOG_STARTS, in_group=False, **fields)
    return await memory.recall(heard, chat, style=style)


async def drawn(memory, heard, **fields):
    return [(await styled(memory, f"{n}{heard}", **fields)).form.bubbles for n in range(12)]


async def test_forms_follow_like_moments_and_the_latest_lines_while_examples_stay(memory):
    told = [(f"看这个{n}", f"甲{n}", f"乙{n}", f"丙{n}", f"丁{n}") for n in range(12)]
    asked = [(f"去吗{n}", f"去{n}") for n in range(12)]
    mixed = [each for pair in zip(told, asked, strict=True) for each in pair]
    await memory.hear(*imported(talk(FRIEND, mixed)))

    when_asked, when_told = await drawn(memory, "来吗"), await drawn(memory, "下雨了")
    assert set(when_asked + when_told) == {1, 4} and sum(when_asked) < sum(when_told)
    usual = (await styled(memory, "在吗")).usual_examples
    assert [[line.text for line in each.lines] for each in usual] == list(map(list, mixed[::-1]))

    later = [(f"新的{n}", f"前{n}", f"后{n}") for n in range(100)]
    await memory.hear(*talk(FRIEND, later, LOG_STARTS))
    await memory.hear(*talk(FRIEND, told, LOG_STARTS + timedelta(hours=1), origin="twin"))
    assert set(await drawn(memory, "下雨了")) == {2}
    assert (await styled(memory, "别的话")).usual_examples == usual

    await memory.hear(message("", revokes=usual[0].answer[0].id))
    assert (await styled(memory, "在吗")).usual_examples == usual[1:]
    await memory.erase(FRIEND)
    assert (await styled(memory, "在吗")).usual_examples == ()


async def test_a_new_chat_borrows_its_circles_forms_or_else_the_accounts_and_no_words(memory):
    await memory.hear(*talk(GROUP, [("看", "甲", "乙", "丙")] * 20))
    await memory.hear(*talk(FRIEND, [("看", "甲")] * 20))
    await memory.set_chat(GROUP, circle="家人")
    await memory.settled()

    assert set(await drawn(memory, "在吗", chat="wxid_mum", circle="家人")) == {3}
    assert set(await drawn(memory, "在吗", chat="wxid_new")) == {1}
    found = await styled(memory, "看", "wxid_mum", circle="家人")
    assert found.usual_examples == found.examples == ()
