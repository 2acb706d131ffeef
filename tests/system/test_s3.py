"""Media in a real S3 server. It needs SeaweedFS's `weed` on PATH, as from conda-forge."""

import os
import shutil

import httpx2
import pytest

from yanshi_runtime.media_store import media_hash, open_media_store
from yanshi_runtime.settings.root import Settings
from yanshi_testkit import gewe
from yanshi_testkit.product import running
from yanshi_testkit.program import Program
from yanshi_testkit.server import LOOPBACK, free_port
from yanshi_testkit.waiting import eventually

WEED = shutil.which("weed")
PORTS = ("master.port", "volume.port", "filer.port", "s3.port")
pytestmark = [pytest.mark.thorough, pytest.mark.skipif(not WEED, reason="`weed` is not on PATH")]


@pytest.fixture
async def s3(tmp_path):
    ports = {name: free_port() for port in PORTS for name in (port, f"{port}.grpc")}
    options = {"dir": tmp_path, "ip": LOOPBACK, "ip.bind": LOOPBACK, "s3.port.iceberg": 0}
    options |= {"master.telemetry": "false", "master.volumeSizeLimitMB": 64, **ports}
    command = [WEED, "server", "-s3", *(f"-{key}={value}" for key, value in options.items())]
    keys = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "testtest"}
    server = Program(command, tmp_path / "weed.log", {"PATH": os.environ["PATH"], **keys})
    media = {"s3_url": "s3://media/yanshi", "s3_endpoint": f"http://{LOOPBACK}:{ports['s3.port']}"}
    server.start()

    async def is_up():
        server.check_running()
        async with httpx2.AsyncClient(trust_env=False) as client:
            try:
                await client.get(media["s3_endpoint"])
                bucket = f"http://{LOOPBACK}:{ports['filer.port']}/buckets/media/"
                return (await client.post(bucket)).is_success
            except httpx2.TransportError:
                return False

    try:
        await eventually(is_up, 90)
        yield media | {"s3_access_key": "test", "s3_secret_key": "testtest"}
    finally:
        await server.kill()


async def test_media_is_kept_in_the_bucket_and_erased_from_it(tmp_path, s3):
    picture = b"\x89PNG" + os.urandom(2**20)
    bucket, media = open_media_store(Settings(media=s3)), media_hash(picture)
    async with running(tmp_path / "product", settings={"media": s3}) as product:
        product.gewe.files["picture"] = picture
        await product.go_live(gewe.FRIEND, mode="listen")
        await product.hook(gewe.image("picture"))
        await eventually(lambda: bucket.get(media), 60)
        await product.settled()

        assert (await product.api.get(f"/accounts/main/media/{media}")).content == picture
        assert not (product.data / "media").exists()
        assert (await product.api.delete(f"/accounts/main/people/{gewe.FRIEND}")).is_success
        assert await bucket.get(media) is None
