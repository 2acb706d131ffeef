"""Media in a real S3 server."""

import os

import pytest

from yanshi_runtime.media.store import media_hash, open_media_store
from yanshi_runtime.settings.root import Settings
from yanshi_testkit.fakes import gewe
from yanshi_testkit.running.product import running
from yanshi_testkit.servers.s3 import real_s3
from yanshi_testkit.waiting import eventually

pytestmark = [pytest.mark.thorough, pytest.mark.timeout(600)]


@pytest.fixture
async def s3(tmp_path_factory):
    async with real_s3(tmp_path_factory.mktemp("s3")) as media:
        yield media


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
