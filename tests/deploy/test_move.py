"""From `yanshi up` to a release, and back to the CronJob's backup, with the chart's roles."""

import os
import shutil
import time

import asyncpg
import pytest
import yaml

from bench.cluster.cluster import installed
from deploy.generate import CHART
from yanshi_contracts.common.base import Service
from yanshi_runtime.media.store import media_hash, open_media_store
from yanshi_runtime.settings.root import Settings
from yanshi_testkit.fakes.gewe import FRIEND, callback, image
from yanshi_testkit.running.product import Product, merged
from yanshi_testkit.servers.s3 import real_s3
from yanshi_testkit.waiting import eventually

pytestmark = [pytest.mark.thorough, pytest.mark.timeout(900)]

MAIN = "/accounts/main"
PICTURE = b"\x89PNG" + os.urandom(2**16)


async def succeeds(pod, *command):
    done = await pod.run(*command)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


async def everything(product):
    await product.settled(120)
    found = await product.get(f"{MAIN}/recall", chat=FRIEND, q="花生")
    assert "花生" in found["items"][0]["text"]
    assert (await product.api.get(f"{MAIN}/media/{media_hash(PICTURE)}")).content == PICTURE
    return [await product.items(f"{MAIN}/{name}") for name in ("messages", "runs", "sends")]


async def test_all_data_moves_into_a_release_and_out_of_its_backups(tmp_path, gewe, model):
    async with Product(tmp_path / "laptop", gewe, model) as laptop:
        gewe.files["picture"] = PICTURE
        await laptop.go_live(FRIEND)
        for payload in (callback("我对花生过敏"), image("picture")):
            await laptop.hook(payload)
        expected = await everything(laptop)
        await laptop.stop()
        await succeeds(laptop, "backup", tmp_path / "laptop.zip")

    product = Product(tmp_path / "cluster", gewe, model)
    minimal = yaml.safe_load((CHART / "examples" / "minimal.yaml").read_bytes())
    async with real_s3(tmp_path) as media:
        values = {"backup": {"enabled": True, "keep": 1}, "settings": {"media": media}}
        bucket = open_media_store(Settings(media=media))
        async with installed(product, merged(minimal, values)) as cluster:
            restore, backup = cluster.pod("restore"), cluster.pod("backup")
            backups = restore.mounts["/backups"]
            shutil.copy(tmp_path / "laptop.zip", backups)
            assert "paused" in await succeeds(restore, "yanshi", "restore", "/backups/laptop.zip")
            await cluster.start_services()
            assert await everything(product) == expected
            assert await bucket.names() == {media_hash(PICTURE)}

            await product.api.put("/pause", json={"paused": False})
            sent = len(gewe.sent)
            await product.hook(callback("搬好了", at=time.time() + 1))
            await eventually(lambda: len(gewe.sent) > sent, 60)
            expected = await everything(product)
            (backups / "yanshi-20200101-000000.zip").touch()
            await succeeds(backup)
            [nightly] = backups.glob("yanshi-*.zip")
            assert (backups / "laptop.zip").exists()
            await may_only_read(backup)

            again = ("yanshi", "restore", f"/backups/{nightly.name}")
            assert "Stop every service" in (await restore.run(*again)).stderr
            await product.hook(callback("备份之后"))
            await cluster.stop(*Service)
            await bucket.delete(media_hash(PICTURE))
            await bucket.put(media_hash(b"later"), b"later")
            # As an administrator does after changing a password.
            await cluster.postgres.run_scripts()
            assert "replaced.zip" in await succeeds(restore, *again)
            await cluster.start_services()
            assert await everything(product) == expected
            assert await bucket.names() == {media_hash(PICTURE)}
            assert await product.get("/pause") == {"paused": True}


async def may_only_read(pod):
    login = {"user": pod.env["PGUSER"], "password": pod.env["PGPASSWORD"]}
    connection = await asyncpg.connect(pod.env["YANSHI_DATABASE_URL"], **login)
    with pytest.raises(asyncpg.InsufficientPrivilegeError):
        await connection.execute("DELETE FROM yanshi_ingest.messages")
    await connection.close()
