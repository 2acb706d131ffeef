"""The first run's checklist, personas, replay and sign-in, without a browser."""

import html
import json
import re
from datetime import UTC, datetime

import pytest
import pytest_asyncio

from yanshi_console.auth.signed_tokens import SignedTokens
from yanshi_console.gateway.upstreams import Upstreams
from yanshi_contracts.common.base import STATEFUL_SERVICES, Service
from yanshi_runtime.errors import Outage
from yanshi_runtime.settings.root import Settings
from yanshi_testkit.fakes.gewe import FRIEND, callback
from yanshi_testkit.fakes.server import NoResponse, Response, Server
from yanshi_testkit.models.scripted import verdict
from yanshi_testkit.running.console import signed_in, text_of
from yanshi_testkit.running.product import ADMIN_TOKEN, running

pytestmark = pytest.mark.asyncio(loop_scope="module")
MARKUP = '</textarea><script>alert("x")</script>'


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def product(tmp_path_factory):
    async with running(tmp_path_factory.mktemp("personas")) as product:
        yield product


@pytest_asyncio.fixture(loop_scope="module")
async def console(product):
    async with signed_in(product) as console:
        yield console


def ending(answer):
    return json.loads(answer.raise_for_status().content.splitlines()[-1])


async def test_the_checklist_follows_the_api_to_a_chat_in_shadow_mode(product, console):
    async def done():
        page = (await console.http.get("/start")).text
        assert product.model.api_key not in page and product.gewe.token not in page
        return re.findall(r'is-done" id="(\w+)-mark"', page)

    async def test_the_model():
        return ending(await console.submit("/start", "/start/model"))["html"]

    assert await done() == [], "settings alone prove nothing"
    assert "It works" in await test_the_model() and await done() == ["model"]
    product.model.answers["judge"] = "不是 JSON"
    assert "failed its test" in await test_the_model() and await done() == []
    product.model.reset()
    await test_the_model()
    refused = await console.submit("/start", "/start/chats", persona="huobao")
    assert "Tick at least one chat" in text_of(refused) and '"huobao" selected' in refused.text

    await product.hook(callback("在吗"))
    await product.settled()
    shadowed = await console.submit("/start", "/start/chats", persona="laoyou", chat=FRIEND)
    chat = await product.get(f"/accounts/main/chats/{FRIEND}")
    assert (chat["mode"], chat["persona"]) == ("shadow", "laoyou")
    assert "Your twin is ready" in text_of(shadowed)
    assert await done() == ["model", "account", "chats"]


async def test_no_key_is_taken_from_a_visitor_behind_a_proxy(product, console):
    action, before = "/start/presets/account/wechatpadpro", product.config.read_bytes()
    form = await console.open("/start", action)
    console.http.headers["X-Forwarded-For"] = "127.0.0.1"
    assert action not in (await console.http.get("/start")).text
    assert "only on the machine" in ending(await console.send(form, admin_key="键"))["html"]
    assert product.config.read_bytes() == before


async def test_a_persona_is_edited_compared_and_rolled_back_and_its_text_stays_text(
    product, console
):
    name, address = "我 & <b>#1", "/personas/%E6%88%91%20%26%20%3Cb%3E%231"
    first = {"prompt": MARKUP, "aliases": "小偃\r\n\r\n 阿偃 ", "talkativeness": "0.9"}
    made = await console.submit("/new-persona", "/new-persona", name=name, **first)
    assert made.url.raw_path.decode() == address and MARKUP not in made.text
    stored = await product.get(address)
    assert (stored["prompt"], stored["aliases"]) == (MARKUP, ["小偃", "阿偃"])
    again = await console.submit("/new-persona", "/new-persona", name=name, **first)
    assert "not in use" in text_of(again)

    refused = await console.submit(address, address, prompt="别丢了我", talkativeness="7")
    assert refused.status_code == 400 and "别丢了我" in refused.text
    await console.submit(address, address, **first | {"prompt": "改过了", "routine": "coach"})
    diff = (await console.http.get(f"{address}?version=2")).text
    assert re.findall("<ins>(.*?)</ins>", diff) == ["改过了", "coach"]
    assert html.unescape(re.findall("<del>(.*?)</del>", diff)[0]) == MARKUP and MARKUP not in diff

    await console.submit(f"{address}?version=1", f"{address}/rollback")
    assert await product.get(address) == stored | {"version": 3}


async def test_with_no_history_an_interview_gives_a_draft_less_what_is_private(console):
    assert (
        "A few questions" in ending(await console.submit("/distil", "/distil", name="me"))["html"]
    )
    token = re.search(r'csrf-token" content="([^"]*)', (await console.http.get("/distil")).text)[1]
    answers = {"name": "me", "called": "阿岚", "reply": ["在/咋啦", "打我 138 0013 8000"]}
    drafted = await console.http.post("/distil/interview", data=answers | {"_csrf": token})
    examples = re.search(r'name="examples".*?>(.*?)</textarea', ending(drafted)["html"], re.DOTALL)
    assert examples[1].split() == ["在", "咋啦"]


async def test_an_older_tab_keeps_a_limit_that_was_added_meanwhile(product, console):
    page = "/personas/tabs"
    for prompt in ("最早的", "你是阿偃。"):
        await product.api.put(page, json={"prompt": prompt})
    editor = await console.open(page, page)
    rollback = await console.open(f"{page}?version=1", f"{page}/rollback")
    await console.send(await console.open(page, page), limits="不借钱")

    assert "Saved" in text_of(await console.send(editor, voice="简短"))
    assert "changed elsewhere" in text_of(await console.send(editor, limits="不约饭"))
    assert "Version 4 was saved after" in text_of(await console.send(rollback))
    stored = await product.get(page)
    assert (stored["limits"], stored["voice"], stored["version"]) == (["不借钱"], "简短", 4)


async def test_an_edit_and_an_old_version_are_tried_and_not_saved(product, console):
    page, trial = "/personas/tried", {"line": "周末去哪", "try": "yes"}
    for prompt in ("第一版的话", "第二版的话"):
        await product.api.put(page, json={"prompt": prompt})

    tried = await console.send(await console.open(page, page), prompt="没存的话", **trial)
    assert "周末去哪 好呀 This was only a trial" in text_of(tried) and "没存的话" in tried.text
    assert "没存的话" in product.model.asked("reply")[-1].text
    await console.send(await console.open(f"{page}?version=1", f"{page}/versions/1/try"), **trial)
    assert "第一版的话" in product.model.asked("reply")[-1].text
    assert (await product.get(page))["version"] == 2


async def test_a_silence_is_replayed_and_explained_after_its_persona_is_deleted(product, console):
    chat, page = "wxid_quiet", "/personas/gone"
    await product.api.put(page, json={"prompt": "话少。"})
    await product.go_live(chat, persona="gone", speak="judged")
    product.model.answers["judge"] = verdict("silence")
    await product.hook(callback("今天好热", chat=chat))
    await product.settled()
    [run] = await product.items("/accounts/main/runs", chat=chat)
    why, replay = f"/runs/main/{run['id']}", f"/replay/main/{run['id']}"
    assert "Its persona was gone" in await console.read(why)

    product.model.answers["judge"] = verdict("reply")
    assert "好呀" in ending(await console.submit(replay, replay, persona="huobao"))["html"]
    product.model.answers["judge"] = "不是 JSON"
    failed = ending(await console.submit(replay, replay))["html"]
    assert "The judge model failed" in failed and "Silence" not in failed
    product.model.reset()

    assert "1 chat still speaks" in text_of(await console.submit(page, f"{page}/delete"))
    await product.api.put(f"/accounts/main/chats/{chat}", json={"mode": "listen"})
    assert "Deleted" in text_of(await console.submit(page, f"{page}/delete"))
    assert (await product.get(f"/accounts/main/chats/{chat}"))["persona"] is None
    assert "has since been deleted" in await console.read(why)


async def test_a_renamed_persona_keeps_its_versions_chats_and_relationships(product, console):
    chat, page = "wxid_renamer", "/personas/before"
    for name, prompt in (("before", "一稿"), ("before", "二稿"), ("taken", "别的")):
        await product.api.put(f"/personas/{name}", json={"prompt": prompt})
    await product.go_live(chat, persona="before")
    pin = f"/accounts/main/relationships/before/{chat}"
    (await product.api.put(pin, json={"closeness": 77})).raise_for_status()

    assert "already a persona" in text_of(
        await console.submit(page, f"{page}/rename", name="taken")
    )
    assert "must have no /" in text_of(await console.submit(page, f"{page}/rename", name="a/b"))
    assert "Saved" in text_of(await console.submit(page, f"{page}/rename", name="改过的"))
    await product.settled()

    assert (await product.api.get(page)).status_code == 404
    assert len(await product.items("/personas/改过的/versions")) == 2
    assert (await product.get(f"/accounts/main/chats/{chat}"))["persona"] == "改过的"
    [kept] = await product.items("/accounts/main/relationships", person=chat)
    assert (kept["persona"], kept["closeness"]) == ("改过的", 77)


async def test_a_models_failure_is_not_told_as_a_rule_or_a_draft(product, console):
    chat = "wxid_unpaid"
    await product.go_live(chat, speak="judged")
    for role, words in (("judge", "That was not its choice"), ("reply", "could not write a draft")):
        product.model.answers[role] = Response(402, {"error": {}})
        await product.hook(callback(f"在吗 {role}", chat=chat))
        await product.settled()
        product.model.reset()
        [*_, run] = await product.items("/accounts/main/runs", chat=chat)
        why = await console.read(f"/runs/main/{run['id']}")
        assert words in why and "Why it kept silent" in why


async def test_an_approved_message_is_explained_by_the_run_that_drafted_it(product, console):
    chat = "wxid_boss"
    await product.go_live(chat, mode="approve")
    await product.hook(callback("方案好了吗", chat=chat))
    await product.settled()
    [draft] = await product.items("/accounts/main/drafts", chat=chat)
    decision = {"send": True, "text": "明早给你"}
    await product.api.post(f"/accounts/main/drafts/{draft['number']}", json=decision)
    await product.settled()
    [send] = await product.items("/accounts/main/sends", chat=chat)

    page = await console.http.get(f"/runs/main/{send['run']}")
    for words in ("方案好了吗", "Its persona was", "明早给你", "You rewrote draft"):
        assert words in text_of(page)
    assert f"/replay/main/{draft['run']}" in page.text and "No message opened" not in page.text


async def test_a_link_opened_while_signed_in_is_spent(product, console):
    link = SignedTokens(ADMIN_TOKEN).link(product.url, datetime.now(UTC))
    assert (await console.http.get(link)).is_success
    assert (await product.http.get(link)).status_code == 401
    assert "next=%2Fchats&amp;lang=" in (await product.http.get("/sign-in?next=/chats")).text


async def test_a_write_that_gets_no_answer_is_not_called_undone():
    class Mute(Server):
        def handle(self, request):
            return NoResponse.RESET

    async with Mute() as mute:
        services = dict.fromkeys(STATEFUL_SERVICES, mute.url)
        upstreams = Upstreams(Settings(admin_token=ADMIN_TOKEN, services=services), {})
        for method, words in (("PUT", "may or may not be done"), ("GET", "cannot be reached")):
            with pytest.raises(Outage, match=words):
                await upstreams.call(Service.JUDGE, method, "/api/v1/pause", authorization=b"x")
        await upstreams.close()
