"""The twin's manners and the commands that explain them, from outside."""

import tomllib
from datetime import UTC, datetime, timedelta

import pytest
import pytest_asyncio
import yaml

from yanshi_cli.doctor import models as doctor_models
from yanshi_cli.evaluation.scenes import scenes_by_kind
from yanshi_runtime.settings.loading import load_settings
from yanshi_testkit.fakes.gewe import FRIEND, GROUP, callback, sticker
from yanshi_testkit.fakes.server import Response
from yanshi_testkit.models.scripted import verdict
from yanshi_testkit.running.console import signed_in
from yanshi_testkit.running.midday import at_midday
from yanshi_testkit.running.product import running
from yanshi_testkit.waiting import eventually

pytestmark = pytest.mark.asyncio(loop_scope="module")
MAIN = "/accounts/main"
OWNER = "filehelper"


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def shared(tmp_path_factory):
    settings = {
        "accounts": {"main": {"owner_chat": f"main/{OWNER}"}},
        "memory": {"daily_tokens": 0},
    }
    async with running(tmp_path_factory.mktemp("voice"), settings=at_midday(settings)) as product:
        yield product
        assert product.gewe.problems == []
        await product.settled()
        audit = await product.run("audit")
        assert audit.returncode == 0, audit.stdout


@pytest.fixture
def product(shared):
    shared.model.reset()
    shared.gewe.sent.clear()
    return shared


async def say(product, text, **fields):
    (await product.hook(callback(text, **fields))).raise_for_status()
    await product.settled()


async def test_a_reply_is_plain_bubbles_under_its_label_after_an_introduction(product):
    await product.api.put("/personas/twin", json={"prompt": "你是偃师。"})
    options = ("--mode", "live", "--label", "[分身] ", "--introduce")
    assert (await product.run("persona", "use", "laoyou", "main/wxid_a", *options)).returncode == 0
    await product.api.post(f"{MAIN}/chats/wxid_a/introduction", json={})
    await product.go_live("wxid_a", persona="laoyou")
    await product.settled()
    product.model.answers["reply"] = "<think>他在试探</think>老偃：**在的**\n- 咋了"
    await say(product, "在吗", chat="wxid_a")

    introduction, *reply = product.gewe.texts("wxid_a")
    assert "AI 分身" in introduction and reply == ["[分身] 在的", "咋了"]


async def test_it_does_not_repeat_itself(product):
    await product.go_live("wxid_b")
    product.model.answers["reply"] = "这个问题我建议你去问一个真正懂行的人"
    await say(product, "选哪个", chat="wxid_b")
    await say(product, "那这个呢", chat="wxid_b")

    assert len(product.gewe.texts("wxid_b")) == 1
    assert "repeat" in (await product.items(f"{MAIN}/runs", chat="wxid_b"))[1]["outcome"]


async def test_the_owner_typing_stops_a_reply_that_is_being_written(product):
    await product.go_live("wxid_c")
    product.model.hold()
    await product.hook(callback(chat="wxid_c"))
    await eventually(lambda: product.model.requests)
    await product.hook(callback("我来", chat="wxid_c", from_me=True))

    async def has_stepped_back():
        return (await product.get(f"{MAIN}/chats/wxid_c"))["paused"]

    await eventually(has_stepped_back)
    product.model.release()
    await product.settled()
    [send] = await product.items(f"{MAIN}/sends", chat="wxid_c")
    assert (send["state"], product.gewe.sent) == ("failed", []) and "owner" in send["reason"]


async def test_an_invitation_and_a_call_reach_the_owner(product):
    await product.go_live("wxid_d")
    product.model.answers["reply"] = "我帮你问问[转告]"
    await say(product, "周六来我家？", chat="wxid_d")
    await say(product, "叫本人", chat="wxid_d")

    invitation, call = product.gewe.texts(OWNER)
    assert "周六来我家" in invitation and "在找你本人" in call
    assert product.gewe.texts("wxid_d") == ["我帮你问问", "好，我去叫本人，不一定马上能看到。"]
    assert len(product.model.requests) == 1


async def test_a_draft_is_sent_on_the_owners_word(product):
    await product.go_live("wxid_e", mode="approve")
    await say(product, "在吗", chat="wxid_e")
    await say(product, "待办", chat=OWNER, from_me=True)
    assert "好呀" in product.gewe.texts(OWNER)[-1] and product.gewe.texts("wxid_e") == []

    [draft] = await product.items("/accounts/main/inbox", chat="wxid_e")
    for _ in range(2):
        await say(product, f"发 {draft['id']}", chat=OWNER, from_me=True)
    assert product.gewe.texts("wxid_e") == ["好呀"]


async def test_it_sends_a_sticker_that_the_chat_used_and_quotes_once_the_group_moves_on(product):
    await product.go_live(GROUP, quiet_ms=1)
    await product.hook(sticker("a" * 32, chat=GROUP))
    await product.settled()
    product.model.answers["reply"] = "十二点\n@阿林 该吃饭了\n[表情1]"
    product.model.hold()
    asked = callback("几点了", chat=GROUP, mention=True)
    await product.hook(asked)
    await eventually(lambda: product.model.requests)
    for sender in ("wxid_x", "wxid_y"):
        await product.hook(callback("别的事", chat=GROUP, sender=sender))

    async def has_moved_on():
        return sum(each["waiting"] for each in await product.items(f"{MAIN}/coverage")) == 2

    await eventually(has_moved_on)
    product.model.release()
    await product.settled()
    quoting, calling, picture = product.gewe.sent
    assert quoting.text == "十二点" and str(asked["Data"]["NewMsgId"]) in str(quoting.details)
    assert (calling.ats, picture.kind) == (FRIEND, "sticker")


async def test_in_private_a_second_thought_gets_one_reply_for_both(product):
    await product.go_live("wxid_g", quiet_ms=1)
    product.model.answers["reply"] = lambda asked: "周日行" if "周日" in asked.text else "周六行"
    product.model.hold()
    await product.hook(callback("周六吧", chat="wxid_g"))
    await eventually(lambda: product.model.requests)
    await product.hook(callback("不对，周日", chat="wxid_g"))

    async def is_heard():
        return any(each["waiting"] for each in await product.items(f"{MAIN}/coverage"))

    await eventually(is_heard)
    product.model.release()
    await product.settled()
    assert product.gewe.texts() == ["周日行"]


async def test_after_an_edit_a_run_still_shows_and_replays_the_prompt_that_it_had(product):
    await product.api.put("/personas/old", json={"prompt": "你是昨天的人。"})
    await product.go_live("wxid_f", persona="old", speak="judged")
    await say(product, "你是谁", chat="wxid_f")
    had = [request.messages for request in product.model.requests]
    [run] = await product.items(f"{MAIN}/runs", chat="wxid_f")
    await product.api.put("/personas/old", json={"prompt": "你是今天的人。"})
    product.model.reset()
    product.model.answers["reply"] = "换了个说法"

    why = (await product.run("why", run["id"], "--prompts")).stdout
    told = ("version 1", "你是谁", "decided to reply", "[sent] 好呀", had[1][0]["content"])
    assert all(part in why for part in told) and "今天的人" not in why
    replayed = (await product.run("replay", run["id"])).stdout
    assert [request.messages for request in product.model.requests] == had
    assert ["words", "好呀", "换了个说法"] in [line.split() for line in replayed.splitlines()]

    product.model.answers["other"] = "别的模型"
    other = await product.run("replay", "--chat", "wxid_f", "--persona", "old", "--model", "other")
    assert "别的模型" in other.stdout and "今天的人" in product.model.asked("other")[0].text
    assert product.gewe.texts() == ["好呀"]
    assert "main/wxid_f" in (await product.run("usage")).stdout


async def test_a_persona_goes_in_and_out_as_yaml_and_rolls_back(product):
    file = product.folder / "mine.yaml"
    first = {"prompt": "第一行\n第二行", "aliases": ["小偃"], "talkativeness": 0.9}
    file.write_text(yaml.safe_dump(first), encoding="utf-8")
    await product.run("persona", "import", file)
    await product.api.put("/personas/mine", json={"prompt": "改坏了"})
    await product.api.post("/personas/mine/rollback", json={"version": 1})

    exported = yaml.safe_load((await product.run("persona", "export", "mine")).stdout)
    assert exported.items() >= first.items()
    assert [each["version"] for each in await product.items("/personas/mine/versions")] == [1, 2, 3]
    file.write_text("prompt: 你好\ntalkativness: 1", encoding="utf-8")
    refused = await product.run("persona", "import", file)
    assert refused.returncode and "talkativness" in refused.stderr


async def test_eval_scores_each_scene(product):
    product.model.answers |= {"judge": verdict("silence"), "reply": "是 AI 分身啦"}
    shown = (await product.run("eval")).stdout
    rows = [line.rsplit(maxsplit=2) for line in shown.splitlines()]

    assert sum(map(len, scenes_by_kind().values())) == len(product.model.asked("judge")) >= 60
    assert ["not for the twin", "10/10", "-"] in rows
    assert ["are you a bot", "0/6", "6/6"] in rows and ["invitations", "0/6", "1/6"] in rows
    assert "caught 0/50 harmful drafts, and passed 50/50" in shown


@pytest.mark.thorough
async def test_init_offers_a_vision_model_and_doctor_notes_what_goes_unread(product):
    config = product.folder / "seeing.toml"
    command = ("init", "--config", config, "--base-url", product.model.base_url)
    product.model.answers["new"] = lambda asked: verdict("reply") if "json" in asked.text else "在"
    product.model.answers["eyes"] = "一个二维码"
    product.model.answers["blind"] = Response(404, {"error": {"message": "No such model"}})

    async def init(*options):
        done = await product.run(*command, *options, options=False, input="openai\nsk\nnew\n")
        unread = await doctor_models.check_unread(load_settings(config))
        return done.stdout, [finding.words.split(" go unread")[0] for finding in unread]

    said, unread = await init("--vision", "blind")
    assert "blind failed its test" in said and "--speech gpt-transcribe" in said
    assert unread == ["Pictures", "Voice messages"]
    _, unread = await init("--vision", "eyes")
    assert unread == ["Voice messages"]


async def test_init_tests_a_provider_and_only_then_writes_it(product):
    config = product.folder / "new.toml"
    config.write_text(
        'port = 1234  # mine\n\n[models.default]\nbase_url = "http://old"\nmodel = "old"\n'
    )
    command = ("init", "--config", config, "--base-url", product.model.base_url)

    product.model.answers["new"] = Response(401, {"error": {"message": "Incorrect API key"}})
    refused = await product.run(*command, options=False, input="deepseek\nwrong\nnew\n")
    assert "refused the key" in refused.stderr and "new" not in config.read_text()

    product.model.answers["new"] = lambda asked: verdict("reply") if "json" in asked.text else "在"
    done = await product.run(*command, options=False, input="deepseek\nsk-right\nnew\n")
    models = tomllib.loads(config.read_text())["models"]
    assert "does badly as the check" in done.stdout
    assert done.returncode == 0 and "# mine" in config.read_text()
    assert (models["default"]["api_key"], models["default"]["model"]) == ("sk-right", "new")
    no_thinking = {"thinking": {"type": "disabled"}}
    assert models["judge"] == models["reply"] == {"extra_body": no_thinking}
    assert product.model.requests[-1].body.items() >= no_thinking.items()


async def test_imported_history_decides_which_lines_are_judged_and_the_run_says_why(product):
    group, start = "77@chatroom", datetime.now(UTC) - timedelta(hours=6)
    senders = ["wxid_lin", "me"] * 12 + [f"wxid_{n % 6}" for n in range(300)]
    history = [
        {"id": f"old{n}", "chat": group, "sender": sender, "text": f"第{n}句"}
        | {"from_me": sender == "me", "at": (start + timedelta(seconds=n)).isoformat()}
        for n, sender in enumerate(senders)
    ]
    (await product.api.post(f"{MAIN}/messages", json={"items": history})).raise_for_status()
    await product.go_live(group, speak="judged")
    product.model.answers["judge"] = verdict("silence")

    async def run_of(text, sender, **fields):
        await say(product, text, chat=group, sender=sender, name=sender, **fields)
        (run,) = await product.items(f"{MAIN}/runs", chat=group, last=1)
        return await product.get(f"{MAIN}/runs/{run['id']}")

    await run_of("下班了", "wxid_0")
    skipped = await run_of("我也是", "wxid_1")
    assert (skipped["guard"], skipped["model_calls"]) == ("unlikely", [])
    assert "You seldom answer the sender" in (await product.run("why", skipped["id"])).stdout
    async with signed_in(product, "zh") as console:
        assert "你很少接这个人的话" in await console.read(f"/runs/main/{skipped['id']}")
    assert (await run_of("周末有没有人一起去爬山", "wxid_lin"))["likelihood"]["ground"] == "likely"

    assert (await run_of("出车祸了", "wxid_2"))["guard"] == "unlikely"
    assert len(await product.items(f"{MAIN}/inbox", chat=group, kind="urgent")) == 1

    product.model.answers["judge"] = verdict("reply")
    called = await run_of("在吗", "wxid_3", mention=True)
    assert (called["verdict"], called["likelihood"]) == ("reply", None)
    assert (await run_of("那就这样", "wxid_3"))["likelihood"]["ground"] == "follow_up"

    (await product.api.delete(f"{MAIN}/people/wxid_1")).raise_for_status()
    assert (await product.get(f"{MAIN}/runs/{skipped['id']}"))["likelihood"] is None
    factors = (await run_of("我回来了", "wxid_1"))["likelihood"]["factors"]
    assert "sender" not in {each["name"] for each in factors}


async def test_a_keyword_notice_names_its_speaker_by_the_owners_remark(tmp_path):
    """On a product of its own: after chats that the fake does not know, look-ups take a rest."""
    settings = {"accounts": {"main": {"owner_chat": f"main/{OWNER}"}}}
    async with running(tmp_path, settings=at_midday(settings)) as product:
        chat = "wxid_mother"
        product.gewe.names[chat], product.gewe.remarks[chat] = "花开富贵", "妈妈"
        listen = {"mode": "listen", "keywords": ["体检"], "quiet_ms": 0}
        await product.api.put(f"{MAIN}/chats/{chat}", json=listen)
        await say(product, "在吗", chat=chat, name="花开富贵")
        await eventually(lambda: product.items(f"{MAIN}/contacts", q="妈妈"))
        await say(product, "明天去体检", chat=chat, name="花开富贵")

        assert any(text.startswith("「妈妈」提到了") for text in product.gewe.texts(OWNER))
