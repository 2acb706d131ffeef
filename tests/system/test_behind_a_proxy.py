"""The whole product behind real proxies."""

import pytest

from yanshi_testkit.fakes.gewe import FRIEND, FakeGewe, callback
from yanshi_testkit.models.scripted import ScriptedModel
from yanshi_testkit.running.product import Product
from yanshi_testkit.servers.proxies import behind_proxy, real_proxy


@pytest.mark.parametrize("kind", ["socks", "http"])
async def test_a_reply_goes_through_the_proxy_with_a_loopback_judge_beside_it(tmp_path, kind):
    async with real_proxy(kind, tmp_path) as proxy, FakeGewe() as gewe, ScriptedModel() as model:
        settings = {
            "accounts": {"main": {"base_url": behind_proxy(gewe.base_url, "gewe")}},
            "models": {"reply": {"base_url": behind_proxy(model.base_url, "model")}},
        }
        # As Clash exports them. Its `socks://` is no scheme that the HTTP libraries know.
        env = {"all_proxy": proxy.url.replace("http", "socks")}
        if kind == "http":
            env |= {"http_proxy": proxy.url, "https_proxy": proxy.url}
        async with Product(tmp_path, gewe, model, settings=settings, env=env) as product:
            await product.go_live(FRIEND, speak="judged")
            await product.hook(callback("在吗"))
            await product.settled()

        assert gewe.texts(FRIEND) == ["好呀"] and len(model.asked("judge")) == 1
        assert proxy.hosts() == {"gewe.test", "model.test"}
