"""With its storage gone the webhook says 503, and all resumes by itself afterwards."""

import resource

import pytest

from yanshi_testkit.fakes.gewe import FRIEND, callback
from yanshi_testkit.fakes.recorder import Recorder
from yanshi_testkit.running.product import running
from yanshi_testkit.servers.postgres import Postgres
from yanshi_testkit.waiting import eventually


async def survives(product, take_away, give_back):
    await product.go_live("*")
    product.model.hold()
    await product.hook(callback(chat="wxid_before"))
    await eventually(lambda: product.model.requests)
    payload = callback()

    await take_away()
    product.model.release()
    refused = await product.hook(payload)
    assert refused.status_code == 503 and "cannot be used" in refused.json()["detail"]
    await give_back()

    async def is_accepted():
        return (await product.hook(payload)).is_success

    await eventually(is_accepted)
    await eventually(lambda: len(product.gewe.sent) == 2)
    assert (await product.settled())["violations"] == []
    assert sorted(sent.chat for sent in product.gewe.sent) == [FRIEND, "wxid_before"]


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
async def test_a_full_disk(tmp_path):
    async with Recorder() as phone:
        settings = {"alert_urls": [phone.url.replace("http", "json", 1)]}
        async with running(tmp_path, settings=settings) as product:

            async def limit_files_to(size):
                limits = (size, resource.RLIM_INFINITY)
                resource.prlimit(product.program.pid, resource.RLIMIT_FSIZE, limits)

            async def make_room():
                [alert] = await eventually(lambda: phone.requests)
                assert "磁盘是否还有空间" in alert.json()["message"]
                assert not await product.ready()
                await limit_files_to(resource.RLIM_INFINITY)

            await survives(product, lambda: limit_files_to(0), make_room)

            await product.wait_until_ready()
            [alert] = await eventually(lambda: product.items("/accounts/main/alerts"))
            assert (alert["outcome"], len(phone.requests)) == ("sent", 1)


async def test_a_database_that_is_down(tmp_path):
    async with Postgres() as postgres:
        settings = {"database_url": await postgres.create_database()}
        async with running(tmp_path, settings=settings) as product:
            await survives(product, postgres.kill, postgres.start)
