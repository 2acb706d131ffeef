"""Memory in the whole product: what reaches a model, and what an erasure leaves."""

import json

import pytest

from yanshi_testkit.fakes.gewe import FRIEND, GROUP, callback
from yanshi_testkit.running.product import running
from yanshi_testkit.waiting import eventually

SECRET, OPEN, HEARD = "我的体检查出了结节", "体检中心在三楼", "结节"
ROLES = {"memory": {"model": "memory"}, "review": {"model": "review"}}


def propose(asked):
    found = [{"about": "p1", "text": f"阿林体检有{HEARD}", "evidence": [1]}]
    return {"memories": found if SECRET in asked.text else []}


async def test_a_secret_stays_in_its_chat_and_is_gone_after_an_erasure(tmp_path):
    async with running(tmp_path, settings={"models": ROLES}) as product:
        model = product.model
        model.answers |= {"memory": propose, "review": {"approve": True, "reason": "原话"}}

        async def say(text, **fields):
            payload = callback(text, **fields)
            await product.hook(payload)
            await product.settled()
            return payload

        async def learn(chat):
            async def is_learnt():
                learning = await product.api.post("/accounts/main/learning", json={"chat": chat})
                assert learning.is_success
                chats = learning.json()["chats"]
                return not any(each["waiting"] for each in chats if each["chat"] == chat)

            await eventually(is_learnt)
            await product.settled()

        await product.go_live(FRIEND)
        await product.go_live(GROUP, speak="judged")
        told = await say(SECRET)
        await learn(FRIEND)
        assert len(await product.items("/accounts/main/memories")) == 1

        model.clear_log()
        await say(OPEN, chat=GROUP, sender=FRIEND)
        await say("阿林的体检查出了什么", chat=GROUP, sender=FRIEND, mention=True)
        await learn(GROUP)
        assert {asked.model for asked in model.requests} == {"judge", "reply", "memory"}
        assert not any(HEARD in asked.text for asked in model.every_request)

        await say("还记得体检的事吗")
        prompt = model.asked("reply")[-1].text
        assert OPEN in prompt and f"阿林体检有{HEARD}" in prompt

        (await product.api.delete(f"/accounts/main/people/{FRIEND}")).raise_for_status()
        await product.hook(told)
        reindexed = await product.run("reindex")
        assert reindexed.returncode == 0 and "rebuilt" in reindexed.stdout, reindexed.stderr
        await product.settled()

        lists = ("messages", "memories", "relationships", "runs", "sends")
        answers = {name: await product.items(f"/accounts/main/{name}") for name in lists}
        shown = [
            answers,
            *[await product.get(f"/accounts/main/runs/{run['id']}") for run in answers["runs"]],
            *[
                await product.get("/accounts/main/recall", chat=c, q="体检")
                for c in (FRIEND, GROUP)
            ],
        ]
        assert "体检" not in json.dumps(shown, ensure_ascii=False)
        spellings = ["体检".encode(), json.dumps("体检").strip('"').encode()]
        for path in [*product.data.rglob("*"), product.folder / "yanshi.log"]:
            content = path.read_bytes() if path.is_file() else b""
            assert not any(spelling in content for spelling in spellings), path


@pytest.mark.thorough
async def test_a_friend_is_forgotten_but_not_erased_even_across_a_restore(tmp_path):
    async with running(tmp_path) as product:
        await product.go_live(FRIEND)
        await product.hook(callback(SECRET))
        await product.settled()
        assert (await product.run("backup", tmp_path / "backup")).returncode == 0
        await product.hook(callback("忘记我"))
        await eventually(lambda: any("都删了" in text for text in product.gewe.texts(FRIEND)))

        await product.stop()
        restored = await product.run("restore", tmp_path / "backup")
        assert restored.returncode == 0, restored.stderr
        await product.start()
        assert (await product.settled())["violations"] == []
        assert await product.items("/accounts/main/recall", chat=FRIEND, q="体检") == []
        assert SECRET in [each["text"] for each in await product.items("/accounts/main/messages")]
