"""Which route each call takes, through real proxies on loopback."""

import asyncio
import ipaddress
import os

import httpx2
import pytest
import pytest_asyncio
from pydantic import SecretStr
from websockets.asyncio.server import serve

from yanshi_channels.driving.websocket import open_socket
from yanshi_cli.doctor import models, network
from yanshi_outbox.alerts.dispatcher import notify
from yanshi_runtime.http import fetching
from yanshi_runtime.http.client import http_client
from yanshi_runtime.http.proxies import proxy_beyond_local_network, proxy_for
from yanshi_runtime.media.store import media_hash, open_media_store, s3_address, s3_proxy
from yanshi_runtime.settings.media import Media
from yanshi_runtime.settings.root import Settings
from yanshi_testkit.fakes.server import LOOPBACK, Response, Server
from yanshi_testkit.models.scripted import ScriptedModel
from yanshi_testkit.servers.proxies import behind_proxy, real_proxy

pytestmark = pytest.mark.asyncio(loop_scope="module")
KEYS = {"s3_access_key": "a", "s3_secret_key": "b"}


class TakesAnything(Server):
    def __init__(self, answer=b"taken"):
        super().__init__()
        self.answer, self.requests = answer, []

    def handle(self, request):
        self.requests.append(request)
        return Response(body=self.answer, headers={"etag": "1"})


@pytest.fixture(autouse=True)
def no_proxy_from_outside(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest_asyncio.fixture(scope="module", loop_scope="module", params=["socks", "http"])
async def running_proxy(request, tmp_path_factory):
    async with real_proxy(request.param, tmp_path_factory.mktemp("proxy")) as running:
        yield running


@pytest.fixture
def proxy(running_proxy, monkeypatch):
    monkeypatch.setenv("all_proxy", running_proxy.url)
    yield running_proxy
    assert all(host.endswith(".test") for host in running_proxy.hosts())


async def test_loopback_and_what_no_proxy_lists_are_never_proxied(monkeypatch):
    monkeypatch.setenv("https_proxy", "127.0.0.1:7890")
    monkeypatch.setenv("ALL_PROXY", "socks://127.0.0.1:7891/")
    monkeypatch.setenv("no_proxy", "10.0.0.0/8, *.corp.test")
    direct = ("localhost:1", "a.localhost", "127.8.8.8", "[::1]:1", "10.1.1.1", "a.corp.test")

    assert [proxy_for(f"http://{host}/v1") for host in direct] == [None] * len(direct)
    assert proxy_for("wss://a.test") == "http://127.0.0.1:7890"
    assert proxy_for("http://a.test") == "socks5h://127.0.0.1:7891/"
    for bridge in ("ws://napcat:3001", "http://192.168.1.9", "http://host.docker.internal"):
        assert proxy_beyond_local_network(bridge) is None


@pytest.mark.parametrize("scheme", ["socks4", "socks"])
async def test_a_proxy_that_cannot_be_used_fails_the_call_and_nothing_else(monkeypatch, scheme):
    hangs_up = await asyncio.start_server(lambda _, writer: writer.close(), LOOPBACK, 0)
    monkeypatch.setenv("all_proxy", f"{scheme}://{LOOPBACK}:{hangs_up.sockets[0].getsockname()[1]}")
    async with hangs_up, http_client(proxy_for) as client:
        with pytest.raises(httpx2.TransportError):
            await client.get("http://a.test")


async def put_in_s3(endpoint):
    media = Media(s3_url="s3://b-1/yanshi", s3_endpoint=endpoint, **KEYS)
    await open_media_store(Settings(media=media)).put(media_hash(b"a"), b"a")


async def test_alerts_go_through_the_proxy_and_nothing_does_to_loopback(proxy):
    async with TakesAnything() as server:
        hooks = (behind_proxy(server.url, "alerts"), server.url)
        assert await notify([SecretStr(url.replace("http", "json")) for url in hooks], "偃师", "")
        await put_in_s3(server.url)

    assert len(server.requests) == 3 and "alerts.test" in proxy.hosts()


@pytest.mark.thorough
async def test_qdrant_goes_through_the_proxy_except_to_loopback(proxy):
    from yanshi_memory.index.qdrant_server import connect

    async with TakesAnything({"result": {"exists": True}}) as server:
        for url in (behind_proxy(server.url, "qdrant"), server.url):
            client = connect(url, None)
            assert await client.collection_exists("a")
            await client.close()

    assert "qdrant.test" in proxy.hosts()


async def test_a_websocket_goes_through_the_proxy(proxy):
    async with serve(lambda socket: socket.send("hello"), LOOPBACK, 0) as server:
        url = f"ws://{LOOPBACK}:{server.sockets[0].getsockname()[1]}"
        for each in (behind_proxy(url, "bridge"), url):
            async with open_socket(each) as socket:
                assert await socket.recv() == "hello"

    assert "bridge.test" in proxy.hosts()


async def test_doctor_names_each_models_route_without_the_proxys_password(proxy, monkeypatch):
    async with ScriptedModel() as model:
        tables = {"default": {"base_url": behind_proxy(model.base_url, "model"), "model": "reply"}}
        tables["reply"] = {"base_url": model.base_url}
        local, proxied, _ = await models.check(Settings(models=tables))
        monkeypatch.setenv("all_proxy", proxy.url.replace("://", "://me:hunter2@"))
        _, signed_in, _ = await models.check(Settings(models=tables))

    assert "called directly (no proxy), answers" in local.words
    assert f"proxy at {proxy.url.partition('://')[2]}, answers" in proxied.words
    assert "proxy at 127" in signed_in.words and "hunter2" not in signed_in.words


@pytest.mark.parametrize(
    ("endpoint", "address"),
    [
        ("https://oss-cn-hangzhou.aliyuncs.com", "https://b-1.oss-cn-hangzhou.aliyuncs.com"),
        ("https://cos.ap-beijing.myqcloud.com/", "https://b-1.cos.ap-beijing.myqcloud.com"),
        ("https://b-1.cos.ap-beijing.myqcloud.com", "https://b-1.cos.ap-beijing.myqcloud.com"),
        ("http://minio:9000", "http://minio:9000"),
    ],
)
async def test_oss_and_cos_get_the_bucket_in_the_host_name(endpoint, address):
    media = Media(s3_url="s3://b-1/yanshi", s3_endpoint=endpoint, **KEYS)
    assert s3_address(media) == (address, "b-1" in address)


async def test_s3_takes_an_http_proxy_and_a_bucket_in_the_host_name(proxy, monkeypatch):
    monkeypatch.setattr("yanshi_runtime.media.store._REFUSE_BUCKET_IN_PATH", (".test",))
    if proxy.url.startswith("socks"):
        assert s3_proxy("https://oss.test") is None
        return
    async with TakesAnything() as server:
        await put_in_s3(behind_proxy(server.url, "oss"))

    name = media_hash(b"a")
    [request] = server.requests
    assert request.headers["host"] == f"b-1.oss.test:{server.port}"
    assert request.path == f"/yanshi/{name[:2]}/{name}"


async def fetched(server, name):
    url = behind_proxy(server.url, name)
    return (await fetching.fetch(url, trusted=(), max_bytes=9, media_hosts=["cdn.test"]))[0]


async def test_under_fake_ips_only_a_channels_own_hosts_download(monkeypatch):
    async def resolve(_):
        return [ipaddress.ip_address(LOOPBACK)]

    assert fetching.is_fake_ip(ipaddress.ip_address("198.18.0.7"))
    monkeypatch.setattr(fetching, "resolve", resolve)
    monkeypatch.setattr(network, "resolve", resolve)
    settings = Settings(models={"default": {"base_url": "http://model.test", "model": "a"}})
    async with TakesAnything() as server:
        with pytest.raises(fetching.NotFetched, match="not a public one"):
            await fetched(server, "cdn")
        assert await network.check(settings) == []

        monkeypatch.setattr(fetching, "_FAKE_IPS", [ipaddress.ip_network(LOOPBACK)])
        assert await fetched(server, "cdn") == await fetched(server, "a.cdn") == b"taken"
        for name in ("other", "notcdn", "cdn.test.other"):
            with pytest.raises(fetching.NotFetched, match="fake IP"):
                await fetched(server, name)

    [note] = await network.check(settings)
    assert "may hide a private host" in note.words and len(server.requests) == 2


async def test_a_channels_own_hosts_download_through_the_proxy(proxy):
    async with TakesAnything() as server:
        assert await fetched(server, "cdn") == b"taken"
