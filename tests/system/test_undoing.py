"""A wrong `me` and a wrong link are cured by undoing the import."""

from collections import Counter
from pathlib import Path

import pytest

from yanshi_testkit.fakes.gewe import FRIEND, GROUP, callback
from yanshi_testkit.running.product import running
from yanshi_testkit.waiting import eventually

EXPORT = Path(__file__).parents[1] / "cases" / "exports" / "wechat_own_group.zip"
MAIN = "/accounts/main"


@pytest.mark.thorough
async def test_an_import_is_undone_with_its_memories_and_what_was_erased_stays_so(
    tmp_path, database_url
):
    roles = {"memory": {"model": "memory"}, "review": {"model": "review"}}
    settings = {"models": roles, "database_url": database_url}
    async with running(tmp_path, settings=settings) as product:

        async def run(*arguments):
            done = await product.run("import", "--chat", GROUP, *arguments)
            assert done.returncode == 0, done.stderr
            await product.settled()
            return done.stdout

        async def recalled(words):
            found = await product.get(f"{MAIN}/recall", chat=GROUP, q=words)
            return [each["text"] for each in found["items"] if words in each["text"]]

        proposal = {"about": "group", "text": "这个群常去爬山", "evidence": [1]}
        product.model.answers |= {"memory": {"memories": [proposal]}, "review": {"approve": True}}
        await product.go_live(GROUP, mode="listen")
        await product.hook(callback("刚收到的话", chat=GROUP))
        await run(
            EXPORT, "--me", "小满🌾", "--link", "豆豆=wxid_wrong", "--link", "老齐 Leo=wxid_qi"
        )
        await run("--learn", "100000")
        await eventually(lambda: product.items(f"{MAIN}/memories"))
        (await product.api.delete(f"{MAIN}/people/wxid_qi")).raise_for_status()
        await run("--learn", "0")

        assert "20 imported messages were removed" in await run("--undo")
        assert await product.items(f"{MAIN}/memories") == [] == await recalled("登山杖")
        assert await recalled("刚收到的话")

        await run(EXPORT, "--me", "阿岚", "--link", f"豆豆={FRIEND}")
        stored = await product.items(f"{MAIN}/messages", chat=GROUP)
        assert Counter(m["sender_name"] for m in stored if m["from_me"]) == {"阿岚": 10}
        assert Counter(m["sender"] for m in stored)[FRIEND] == 5
        assert len(await recalled("登山杖")) == 1 and not await recalled("天气预报")
        assert (await product.run("audit")).returncode == 0
