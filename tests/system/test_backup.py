import shutil
import time

import pytest

from yanshi_runtime.media.store import media_hash
from yanshi_testkit.fakes.gewe import FRIEND, callback, image
from yanshi_testkit.running.product import running
from yanshi_testkit.waiting import eventually

MAIN = "/accounts/main"
PICTURE = b"\x89PNG of a cat"


async def succeeds(product, *command):
    done = await product.run(*command)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


async def refused(product, *command):
    done = await product.run(*command)
    assert done.returncode != 0 and done.stderr.count("\n") == 1, done.stderr
    return done.stderr


async def texts(product):
    return [message["text"] for message in await product.items(f"{MAIN}/messages")]


async def test_a_restore_moves_nothing_forward(tmp_path, database_url):
    backup = tmp_path / "backup.zip"
    async with running(tmp_path, settings={"database_url": database_url}) as product:
        gewe, model = product.gewe, product.model
        await product.go_live("*")
        before = [callback("要被抹掉的秘密", chat="wxid_gone")]
        await product.hook(before[0])
        await product.settled()
        # The backup catches a reply that is still to be sent, and one still being written.
        await gewe.stop_listening()
        before.append(callback("发不出去", chat="wxid_pending"))
        await product.hook(before[-1])
        await eventually(lambda: product.items(f"{MAIN}/sends", chat="wxid_pending"))
        model.hold()
        before.append(callback("还在想", chat="wxid_thinking"))
        await product.hook(before[-1])
        await eventually(lambda: len(model.asked("reply")) == 3)
        await succeeds(product, "backup", backup)

        model.release()
        await gewe.listen()
        after = [callback("备份之后"), callback("钟快了", chat="wxid_fast", at=time.time() + 120)]
        for payload in after:
            await product.hook(payload)
        await product.settled()
        assert len(gewe.sent) == 5
        await product.api.delete(f"{MAIN}/people/wxid_gone")
        assert "running" in await refused(product, "restore", backup)

        await product.stop()
        assert "replaced.zip" in await succeeds(product, "restore", backup)
        await product.start()
        # A chat may have been switched off since the backup.
        assert await product.get("/pause") == {"paused": True}
        await product.api.put("/pause", json={"paused": False})
        assert await texts(product) == ["发不出去", "还在想"]
        for payload in before + after:
            assert (await product.hook(payload)).status_code == 200
        await product.settled()

        assert len(gewe.sent) == 5
        assert await texts(product) == ["发不出去", "还在想", "备份之后", "钟快了"]
        [unsettled] = await product.items(f"{MAIN}/sends", chat="wxid_pending")
        assert unsettled["state"] == "unknown"
        assert "No violations." in await succeeds(product, "audit")


@pytest.mark.thorough
async def test_a_restore_keeps_a_newer_login_and_the_alerts_since(tmp_path, database_url):
    backup = tmp_path / "backup.zip"
    account = {"app_id": None, "region_id": "330000"}
    settings = {"database_url": database_url, "accounts": {"main": account}}
    async with running(tmp_path, settings=settings) as product:
        await product.go_live("*")
        await succeeds(product, "backup", backup)
        await product.api.post(f"{MAIN}/login", json={})
        for _ in range(2):
            await product.api.post(f"{MAIN}/login/check", json={"ticket": "u1"})
        await product.settled()
        await product.hook(callback("叫本人", app_id="wx_new001"))
        await product.settled()
        status, alerts = await product.get(f"{MAIN}/status"), await product.items(f"{MAIN}/alerts")
        assert status["logged_in_at"] and alerts

        await product.stop()
        await succeeds(product, "restore", "--discard", "--no-pause", backup)
        await product.start()
        await product.hook(callback(chat="wxid_after", app_id="wx_new001", at=time.time() + 1))
        await product.settled()

        assert (product.gewe.sent[-1].app_id, product.gewe.sent[-1].chat) == (
            "wx_new001",
            "wxid_after",
        )
        assert await product.get(f"{MAIN}/status") == status
        assert await product.items(f"{MAIN}/alerts") == alerts


@pytest.mark.postgres_only
async def test_everything_survives_a_move_to_postgresql_and_back(tmp_path, database_url):
    async with running(tmp_path) as product:

        async def everything():
            await product.settled()
            [run, *_] = await product.items(f"{MAIN}/runs", chat=FRIEND)
            found = await product.get(f"{MAIN}/recall", chat=FRIEND, q="花生")
            assert "花生" in found["items"][0]["text"]
            picture = await product.api.get(f"{MAIN}/media/{media_hash(PICTURE)}")
            assert picture.content == PICTURE
            lists = [
                await product.items(f"{MAIN}/{name}") for name in ("messages", "runs", "sends")
            ]
            return lists, await product.get(f"{MAIN}/runs/{run['id']}")

        await product.go_live(FRIEND, speak="judged")
        await product.go_live("wxid_photos", mode="listen")
        product.gewe.files["cat"] = PICTURE
        await product.hook(callback("我对花生过敏 🥜"))
        await product.hook(image("cat", chat="wxid_photos"))
        for moves, url in enumerate((database_url, None), 1):
            expected = await everything()
            await succeeds(product, "backup", tmp_path / f"{moves}.zip")
            await product.stop()
            shutil.rmtree(product.data / "media")
            product.configure({"database_url": url})
            await succeeds(product, "restore", "--discard", "--no-pause", tmp_path / f"{moves}.zip")
            await product.start()

            assert await everything() == expected
            await product.hook(callback(f"搬了 {moves} 次家", at=time.time() + 1))
            await eventually(lambda moves=moves: len(product.gewe.sent) == moves + 1)

        await product.stop()
        cut_off = tmp_path / "cut.zip"
        cut_off.write_bytes((tmp_path / "1.zip").read_bytes()[:-100])
        assert "damaged. Nothing was changed" in await refused(product, "restore", cut_off)
        assert "never replaces" in await refused(product, "backup", cut_off)
