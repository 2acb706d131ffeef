"""What a friend is shown when they ask what is remembered of them."""

from yanshi_testkit.data.samples import message
from yanshi_testkit.fakes.gewe import FRIEND, GROUP

LI = {"sender": "wxid_li", "sender_name": "李娜"}


def about(text, kind="fact", line=1, **fields):
    return {"about": "p1", "kind": kind, "text": text, "evidence": [line]} | fields


async def test_a_friend_is_shown_facts_and_never_opinions_or_hearsay(memory):
    await memory.set_chat("*")
    await memory.learn(
        [message("我是护士，再帮我个忙呗")],
        about("阿林是护士"),
        about("阿林有点依赖别人", "opinion"),
        about("和阿林疏远了", "relationship", closer=-1),
    )
    await memory.learn(
        [message("我最近挺好", chat=GROUP), message("阿林欠了好多钱", chat=GROUP, **LI)],
        about("阿林欠了钱", line=2, hearsay=True),
    )
    known = await memory.memories(person=FRIEND)
    assert len(known) == 4
    for each in known:
        await memory.command(f"公开记忆 {each['id']}")

    shown = await memory.command("你记得我什么", FRIEND)

    assert [line for line in shown.splitlines() if line.startswith("·")] == ["· 阿林是护士"]
