"""One message, through all five services and back."""

import json
import re

import pytest
import pytest_asyncio

from yanshi_testkit.fakes.gewe import GROUP, callback
from yanshi_testkit.running.product import running

pytestmark = pytest.mark.asyncio(loop_scope="module")
MAIN = "/accounts/main"


@pytest_asyncio.fixture(scope="module", loop_scope="module", params=["one process", "split"])
async def product(request, tmp_path_factory):
    async with running(tmp_path_factory.mktemp("spine"), split=request.param == "split") as product:
        yield product
        assert product.gewe.problems == []
        assert (await product.settled())["violations"] == []
        assert await product.stop() == 0
        assert product.processes() == []


async def say(product, *callbacks):
    product.model.reset()
    for payload in callbacks:
        assert (await product.hook(payload)).status_code == 200
    await product.settled()


async def test_a_callback_yields_one_send_and_its_duplicate_nothing(product):
    await product.go_live(GROUP, speak="judged")
    payload = callback("周六爬山了吗", chat=GROUP, mention=True)
    await say(product, payload, payload)
    await say(product, payload)

    assert product.gewe.texts(GROUP) == ["好呀"]
    archive = await product.items(f"{MAIN}/messages", chat=GROUP)
    assert [message["origin"] for message in archive] == ["other", "twin"]
    [listed] = await product.items(f"{MAIN}/runs", chat=GROUP)
    run = await product.get(f"{MAIN}/runs/{listed['id']}")
    assert (run["verdict"], run["messages"], run["outcome"]) == (
        "reply",
        [archive[0]["id"]],
        "sent",
    )
    assert "周六爬山了吗" in run["snapshot"]["window"][0]["text"]
    assert [call["role"] for call in run["model_calls"]] == ["judge", "reply", "check"]
    assert [(send["text"], send["state"]) for send in run["sends"]] == [("好呀", "sent")]

    logs = [json.loads(line) for line in product.log().splitlines() if run["trace"] in line]
    actions = {"messages.archived", "run.judged", "turn.finished", "send.settled"}
    assert {line["action"] for line in logs} >= actions
    assert "周六爬山了吗" not in product.log() and "好呀" not in product.log()


async def test_five_quick_messages_yield_one_reply_call_and_one_reply(product):
    await product.go_live("wxid_burst", quiet_ms=1500)
    await say(product, *(callback(f"第{n}句", chat="wxid_burst") for n in range(5)))

    [request] = product.model.requests
    assert all(f"第{n}句" in request.text for n in range(5))
    assert product.gewe.texts("wxid_burst") == ["好呀"]


async def test_a_chat_that_was_never_switched_on_reaches_no_model(product):
    group = "never@chatroom"
    await say(product, callback("我养了一只鹦鹉", chat=group, sender="wxid_cai", mention=True))
    assert product.model.requests == []

    await product.go_live("wxid_cai")
    await say(product, callback("还记得那只鹦鹉吗", chat="wxid_cai"))
    assert "我养了一只" not in product.model.requests[0].text


async def test_history_is_recalled_into_the_prompt_and_never_answered(product):
    await product.go_live("wxid_old")
    old = {"id": "h1", "chat": "wxid_old", "sender": "wxid_old", "sender_name": "老周"}
    old |= {"at": "2024-05-01T20:00:00+08:00", "text": "我对花生过敏"}
    await product.api.post(f"{MAIN}/messages", json={"items": [old]})
    await say(product)
    assert product.gewe.texts("wxid_old") == []

    await say(product, callback("我能吃花生酱吗", chat="wxid_old"))
    assert "我对花生过敏" in product.model.asked("reply")[0].text


async def test_an_erased_person_is_in_no_file(product):
    await product.go_live("wxid_gone", speak="judged")
    payload = callback("银行卡密码是蓝色大象", chat="wxid_gone")
    await say(product, payload)

    assert (await product.api.delete(f"{MAIN}/people/wxid_gone")).status_code == 200
    await say(product, payload)
    files = [file for file in product.data.rglob("*") if file.is_file()]
    assert [file.name for file in files if "蓝色大象".encode() in file.read_bytes()] == []


async def test_every_documented_call_needs_the_token(product):
    paths = (await product.get("/openapi.json"))["paths"]
    assert {"/api/v1/audit", "/api/v1/accounts/{account}/recall"} <= paths.keys()
    for path, operations in paths.items():
        for method in operations:
            wrong = {"Authorization": "Bearer wrong"}
            assert (await product.http.request(method, path, headers=wrong)).status_code == 401
    assert (await product.http.post("/hooks/main/wrong", json=callback())).status_code == 403
    assert (await product.api.get("/no/such/call")).status_code == 404


@pytest.mark.parametrize("way_out", ["/hooks/..", "/media/..", "/hooks/%2e%2E", "/hooks/./.."])
async def test_an_open_route_is_no_way_round_the_token(product, way_out):
    # Sent as written: an HTTP client would resolve the dots itself.
    as_written = {"target": f"{way_out}/api/v1{MAIN}/messages".encode()}

    assert (await product.http.get("/", extensions=as_written)).status_code == 400


async def test_metrics_cover_every_service(product):
    await product.go_live("wxid_metrics")
    await say(product, callback(chat="wxid_metrics"))

    page = (await product.http.get("/metrics")).text
    for name in ("messages_archived", "verdicts", "model_calls", "sends"):
        assert f"yanshi_{name}_total{{" in page
    for name in ("recall", "reply"):
        assert f'yanshi_{name}_seconds_count{{account="main"' in page
    assert re.search(r'yanshi_sends_total{account="sandbox",.*state="unknown".*} 0', page)


async def test_the_terminal_chat_shows_each_verdict_and_reply(product):
    product.model.reset()
    done = await product.run("chat", input="你好\n")

    assert "[reply] 照剧本\ntwin> 好呀" in done.stdout
