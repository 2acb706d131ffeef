"""One running product with an account on each endpoint, and one suite for them all."""

import asyncio
import contextlib
import csv
import hashlib
import itertools
import json
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import httpx2
import pytest
import pytest_asyncio

from yanshi_runtime.http.ports import LOOPBACK, free_port
from yanshi_testkit.fakes import gewe, ilink, lark, onebot, telegram, wechatpadpro
from yanshi_testkit.fakes.endpoint import Fault
from yanshi_testkit.running.midday import at_midday
from yanshi_testkit.running.product import HOOK_SECRET, running
from yanshi_testkit.waiting import eventually

pytestmark = pytest.mark.asyncio(loop_scope="module")

CASES = Path(__file__).parent.parent / "cases"
ACCOUNTS = {
    "gewe": "main",
    "wechatpadpro": "pad",
    "ilink": "bot",
    "onebot": "qq",
    "telegram": "tg",
    "lark": "feishu",
}
CROWD = [f"crowd{n}" for n in range(20)]
PICTURE = b"\x89PNG" + bytes(range(256)) * 40
_people = itertools.count(50_001)


@dataclass
class Endpoint:
    """What differs between the endpoints, as the suite needs it."""

    product: object
    kind: str
    fake: object

    @property
    def path(self):
        return f"/accounts/{ACCOUNTS[self.kind]}"

    async def connected(self):
        await eventually(lambda: getattr(self.fake, "sockets", True))

    async def push(self, payload):
        if self.kind == "gewe":
            assert (await self.product.hook(payload)).status_code == 200
        else:
            await self.connected()
            self.fake.push(payload)

    def text(self, chat, words):
        return {
            "gewe": lambda: gewe.callback(words, chat=chat),
            "wechatpadpro": lambda: wechatpadpro.frame(words, chat=chat),
            "ilink": lambda: ilink.poll(words, user=chat),
            "onebot": lambda: onebot.event(words, user=int(chat)),
            "telegram": lambda: telegram.update(words, chat=chat),
            "lark": lambda: lark.message(words, chat=chat),
        }[self.kind]()

    def image(self, chat, key):
        xml = gewe.image(key)["Data"]["Content"]["string"]
        return {
            "gewe": lambda: gewe.image(key, chat=chat),
            "wechatpadpro": lambda: wechatpadpro.frame(xml, chat=chat, type=3),
            "ilink": lambda: ilink.poll(user=chat, image=key),
            "onebot": lambda: onebot.event(f"[CQ:image,url={self.fake.url}/{key}]", user=int(chat)),
            "telegram": lambda: telegram.photo(key, chat=chat),
            "lark": lambda: lark.image(key, chat=chat),
        }[self.kind]()

    def person(self, number):
        return f"ou_{number}" if self.kind == "lark" else str(number)

    async def live_chat(self):
        chat = self.person(next(_people))
        await self.product.go_live(chat, account=ACCOUNTS[self.kind])
        return chat

    async def messages(self, chat=""):
        return await self.product.items(f"{self.path}/messages", chat=chat)

    async def outcome(self, chat):
        async def settled():
            sends = await self.product.items(f"{self.path}/sends", chat=chat)
            return sends and sends[-1]["settled_at"] and sends[-1]["state"]

        return await eventually(settled)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def endpoints(tmp_path_factory):
    async with contextlib.AsyncExitStack() as stack:
        fakes = {
            "wechatpadpro": await stack.enter_async_context(wechatpadpro.FakePadPro()),
            "ilink": await stack.enter_async_context(ilink.FakeILink()),
            "onebot": await stack.enter_async_context(onebot.FakeOneBot()),
            "telegram": await stack.enter_async_context(telegram.FakeTelegram()),
            "lark": await stack.enter_async_context(lark.FakeLark()),
        }
        host = fakes["gewe"] = await stack.enter_async_context(gewe.FakeGewe())
        usual = {"pacing": "off", "send_timeout_s": 1.5, "hook_secret": "unused"}
        hosted = usual | {"endpoint": "gewe", "base_url": host.base_url, "token": host.token}
        accounts = {
            "main": hosted | {"hook_secret": HOOK_SECRET, "owner_chat": "main/filehelper"},
            "pad": usual | fakes["wechatpadpro"].settings,
            "bot": usual | fakes["ilink"].settings,
            "qq": usual | fakes["onebot"].settings,
            "tg": usual | fakes["telegram"].settings | {"owner_ids": [telegram.OWNER]},
            "feishu": usual | fakes["lark"].settings,
            "fresh": hosted | {"region_id": "330000"},
        } | {name: hosted | {"app_id": f"wx_{name}", "send_timeout_s": 30} for name in CROWD}
        port = free_port()
        others = {"public_port": port, "public_url": f"http://{LOOPBACK}:{port}"}
        others["models"] = {"vision": {"model": "eyes"}}
        settings = at_midday({"accounts": accounts, **others})
        product = await stack.enter_async_context(
            running(tmp_path_factory.mktemp("endpoints"), settings=settings)
        )
        yield {kind: Endpoint(product, kind, fake) for kind, fake in fakes.items()}
        assert [fake.problems for fake in fakes.values()] == [[]] * len(fakes)
        assert (await product.settled())["violations"] == []
        secrets = (
            host.token,
            fakes["wechatpadpro"].key,
            fakes["ilink"].token,
            fakes["telegram"].token,
            fakes["lark"].app_secret,
            "周六",
        )
        assert not any(secret in product.log() for secret in secrets)
        assert await product.stop() == 0


@pytest.fixture
def product(endpoints):
    return endpoints["gewe"].product


@pytest.fixture(params=ACCOUNTS)
def endpoint(request, endpoints):
    return endpoints[request.param]


async def test_a_message_is_archived_once_and_answered_once(endpoint):
    chat = await endpoint.live_chat()
    payload = endpoint.text(chat, "周六爬山了吗")
    await endpoint.push(payload)
    assert await endpoint.outcome(chat) == "sent"
    await endpoint.push(payload)
    await endpoint.push(endpoint.text("49999", "之后的一条"))
    await eventually(lambda: endpoint.messages("49999"))
    await endpoint.product.settled()

    assert endpoint.fake.texts(chat) == ["好呀"]
    archive = await endpoint.messages(chat)
    assert [(m["text"], m["origin"]) for m in archive] == [
        ("周六爬山了吗", "other"),
        ("好呀", "twin"),
    ]


async def test_after_a_drop_it_connects_again(endpoint):
    chat = await endpoint.live_chat()
    await endpoint.connected()
    await endpoint.fake.stop_listening()
    await asyncio.sleep(0.1)
    await endpoint.fake.listen()
    await endpoint.push(endpoint.text(chat, "还在吗"))

    assert await endpoint.outcome(chat) == "sent"
    assert len(getattr(endpoint.fake, "sockets", [1])) == 1


async def test_each_outcome_of_a_send_is_called_what_it_proves(endpoint):
    fake = endpoint.fake
    expected = dict.fromkeys(fake.doubts, "unknown") | {Fault.UNAUTHORIZED: "failed"}
    expected |= {
        "gewe": {Fault.BAD_TOKEN: "failed", Fault.OFFLINE: "sent", Fault.RATE_LIMITED: "sent"},
        "wechatpadpro": {
            Fault.BAD_TOKEN: "failed",
            Fault.OFFLINE: "failed",
            Fault.CUT_OFF: "unknown",
        },
        "lark": {
            Fault.BAD_TOKEN: "sent",
            Fault.OFFLINE: "failed",
            Fault.RATE_LIMITED: "sent",
            Fault.CUT_OFF: "unknown",
        },
        "ilink": {Fault.RATE_LIMITED: "sent", Fault.CUT_OFF: "unknown"},
        "telegram": {
            Fault.BAD_TOKEN: "failed",
            Fault.OFFLINE: "failed",
            Fault.RATE_LIMITED: "sent",
            Fault.CUT_OFF: "unknown",
        },
    }.get(endpoint.kind, {})
    chats = {fault: await endpoint.live_chat() for fault in expected}
    for fault, chat in chats.items():
        # The owner's notice of an earlier fault may be the very next send.
        fake.misbehave(fault, chat=chat)
        await endpoint.push(endpoint.text(chat, "在吗"))
        await eventually(lambda: chat in [sent.chat for sent in fake.sent + fake.refused])  # noqa: B023
        if fault is not Fault.HANG:
            await endpoint.outcome(chat)

    assert {fault: await endpoint.outcome(chat) for fault, chat in chats.items()} == expected
    for fault, chat in chats.items():
        assert len(fake.texts(chat)) == (expected[fault] != "failed")
        said = [message for message in await endpoint.messages(chat) if message["from_me"]]
        assert expected[fault] == "sent" or said == []


async def test_an_image_is_fetched_and_stored_by_its_hash(endpoint):
    chat = await endpoint.live_chat()
    endpoint.fake.files["picture"] = PICTURE
    await endpoint.push(endpoint.image(chat, "picture"))

    async def stored():
        return [message["media"] for message in await endpoint.messages(chat) if message["media"]]

    [media] = await eventually(stored)
    assert media == hashlib.sha256(PICTURE).hexdigest()
    assert (await endpoint.product.api.get(f"{endpoint.path}/media/{media}")).content == PICTURE
    assert (await endpoint.product.api.get(f"/accounts/crowd0/media/{media}")).status_code == 404
    await endpoint.outcome(chat)


@pytest.mark.parametrize("kind", ["gewe", "wechatpadpro", "ilink"])
async def test_every_case_gives_its_expected_answer(endpoints, kind):
    endpoint = endpoints[kind]
    cases = {file.stem: json.loads(file.read_bytes()) for file in sorted((CASES / kind).iterdir())}
    # It stops the polling, and has a test of its own.
    cases.pop("login-expired", None)
    await endpoint.product.settled()
    before = len(await endpoint.messages())
    for case in cases.values():
        await endpoint.push(case["payload"])
    await endpoint.push(endpoint.text("49998", "完"))
    await eventually(lambda: endpoint.messages("49998"))

    archive = {message["id"]: message for message in (await endpoint.messages())[before:-1]}
    expected = {name: case["expect"] for name, case in cases.items() if case["expect"]}
    assert len(archive) == len(expected)
    for name, expect in expected.items():
        message = archive[expect["id"]]
        assert message == message | {"quotes": None, "revokes": None} | expect, name


@pytest.mark.parametrize(
    "file",
    [file for kind in ACCOUNTS for file in sorted(CASES.glob(f"reported/{kind}/*"))],
    ids=lambda file: file.stem,
)
async def test_every_reported_case_gives_its_expected_answer(endpoints, file):
    endpoint, case = endpoints[file.parent.name], json.loads(file.read_bytes())
    await endpoint.product.settled()
    before, hearing = len(await endpoint.messages()), f"{endpoint.path}/hearing"
    undecoded = (await endpoint.product.get(hearing))["undecoded"]
    if "answered" in case:
        chat = case["expect"]["chat"] if case["expect"] else str(case["payload"]["user_id"])
        await endpoint.product.go_live(chat, account=ACCOUNTS[endpoint.kind])
        # An old line is never answered, whatever it says.
        dated = case["payload"].get("Data", case["payload"])
        dated["time" if "time" in dated else "CreateTime"] = int(time.time())
    await endpoint.push(case["payload"])
    await endpoint.push(endpoint.text(last := str(next(_people)), "完"))
    await eventually(lambda: endpoint.messages(last))

    await endpoint.product.settled()
    if "answered" in case:
        sends = await endpoint.product.items(f"{endpoint.path}/sends", chat=chat)
        assert [send["state"] for send in sends] == ["sent"] * case["answered"]

    heard = (await endpoint.messages())[before:]
    archived = [each for each in heard if each["chat"] != last and each["origin"] != "twin"]
    assert (await endpoint.product.get(hearing))["undecoded"] == undecoded
    assert len(archived) == (case["expect"] is not None)
    for message in archived:
        assert case["expect"].pop("text_holds", "") in message["text"]
        assert message == message | case["expect"]


async def test_an_ilink_quote_names_the_twins_line_in_the_archive(endpoints):
    endpoint = endpoints["ilink"]
    chat = await endpoint.live_chat()
    await endpoint.push(endpoint.text(chat, "几点出发"))
    assert await endpoint.outcome(chat) == "sent"
    await endpoint.product.settled()
    quoting = endpoint.text(chat, "这条改到周五")
    reply_id = endpoint.fake.sent[-1].id
    quoting["msgs"][0]["item_list"][0]["ref_msg"] = {"message_item": {"msg_id": reply_id}}
    await endpoint.push(quoting)

    async def both():
        return len(lines := await endpoint.messages(chat)) >= 3 and lines[1:3]

    reply, quote = await eventually(both)
    assert (reply["origin"], reply["id"], quote["quotes"]) == ("twin", reply_id, reply_id)
    await endpoint.product.settled()


async def test_twenty_accounts_on_one_token_never_mix(product, endpoints):
    def heard_by(name, text, **fields):
        return gewe.callback(text, app_id=f"wx_{name}", self_id=f"wxid_{name}", **fields)

    product.model.answers["reply"] = lambda asked: next(n for n in CROWD if f"<{n}>" in asked.text)
    for name in CROWD:
        await product.go_live("*", account=name)
    await asyncio.gather(*(product.hook(heard_by(name, f"<{name}>")) for name in CROWD))
    # The same message of one group reaches two of them, and mentions the first.
    remark = heard_by("crowd0", "<crowd0>", chat=gewe.GROUP, mention=True)
    await product.hook(remark)
    await product.hook(remark | {"Appid": "wx_crowd1", "Wxid": "wxid_crowd1"})
    await product.settled()
    prompts = [asked.text for asked in product.model.asked("reply")]
    product.model.reset()

    sent = [(s.app_id, s.chat, s.text) for s in endpoints["gewe"].fake.sent if "crowd" in s.app_id]
    private = [(f"wx_{name}", gewe.FRIEND, name) for name in CROWD]
    assert sorted(sent) == sorted([*private, ("wx_crowd0", gewe.GROUP, "crowd0")])
    assert all(sum(f"<{name}>" in prompt for name in CROWD) <= 1 for prompt in prompts)
    for name in CROWD:
        archive = await product.items(f"/accounts/{name}/messages")
        assert len(archive) == {"crowd0": 4, "crowd1": 3}.get(name, 2)


async def test_a_quote_or_a_pat_addresses_the_twin_and_a_revoke_leaves_the_prompt(
    product, endpoints
):
    group, fake = "777@chatroom", endpoints["gewe"].fake
    await product.go_live(group)
    for payload in (
        gewe.revoke(701, chat=group),
        gewe.callback("先撤回的秘密", chat=group, id=701),
        gewe.callback("后撤回的秘密", chat=group, id=702),
        gewe.revoke(702, chat=group),
        gewe.pat("wxid_bohe002", chat=group),
        gewe.quote("同意", 702, by="wxid_bohe002", words="后撤回的秘密", chat=group),
    ):
        await product.hook(payload)
        await product.settled()
    assert fake.texts(group) == []
    await product.hook(gewe.pat(gewe.SELF_ID, chat=group))
    await product.settled()
    [reply] = [sent for sent in fake.sent if sent.chat == group]
    await product.hook(gewe.quote("真的吗", reply.id, by=gewe.SELF_ID, words="好呀", chat=group))
    await product.settled()

    assert len(fake.texts(group)) == 2
    assert not any("撤回的秘密" in asked.text for asked in product.model.every_request)
    assert "撤回的秘密" not in str(
        await product.get("/accounts/main/recall", chat=group, q="撤回的秘密")
    )
    archive = await product.items("/accounts/main/messages", chat=group)
    assert [m["text"] for m in archive if m["revoked"]] == ["先撤回的秘密", "后撤回的秘密"]


async def test_a_description_reaches_the_reply_and_a_failed_download_loses_nothing(endpoints):
    endpoint, model = endpoints["gewe"], endpoints["gewe"].product.model
    model.answers["eyes"] = lambda _: asyncio.sleep(0.3, "一只橘猫")
    endpoint.fake.files["cat"] = PICTURE
    seen, lost = await endpoint.live_chat(), await endpoint.live_chat()
    for chat, key in ((seen, "cat"), (lost, "gone"), ("wxid_off", "cat")):
        await endpoint.push(endpoint.image(chat, key))
    assert [await endpoint.outcome(chat) for chat in (seen, lost)] == ["sent", "sent"]
    await endpoint.product.settled()

    assert sum("[图片] 一只橘猫" in asked.text for asked in model.asked("reply")[-2:]) == 1
    firsts = [(await endpoint.messages(chat))[0] for chat in (seen, lost, "wxid_off")]
    assert [(first["text"], bool(first["media"])) for first in firsts] == [
        ("[图片] 一只橘猫", True),
        ("[图片]", False),
        ("[图片]", False),
    ]
    model.reset()


async def test_who_is_answered_and_who_is_only_archived(product, endpoints):
    fake, group = endpoints["gewe"].fake, "888@chatroom"
    payloads = {
        "lao_zhou77": gewe.callback("老号", chat="lao_zhou77"),
        "filehelper": gewe.callback("在吗", chat="filehelper", from_me=True),
        "wxid_typed": gewe.callback("手机上打的", chat="wxid_typed", from_me=True),
        "wxid_late": gewe.callback("昨天的", chat="wxid_late", at=time.time() - 86_400),
        "gh_0000000000ab": gewe.callback("关注有礼", chat="gh_0000000000ab"),
        "newsapp": gewe.callback("早报", chat="newsapp"),
        group: gewe.callback("@偃师\u2005复制来的", chat=group),
    }

    def replies():
        """Leaves out the inbox's notices, which tell of the faults in earlier tests."""
        return [sent for sent in fake.sent if not sent.text.startswith(("#", "从 #"))]

    for chat, payload in payloads.items():
        await product.go_live(chat)
        await product.hook(payload)
    await product.settled()
    [ours] = [sent for sent in replies() if sent.chat == "filehelper"]
    await product.hook(gewe.callback(ours.text, chat="filehelper", from_me=True, id=ours.id))
    await product.settled()

    assert Counter(sent.chat for sent in replies() if sent.chat in payloads) == {
        "lao_zhou77": 1,
        "filehelper": 1,
    }
    for chat in payloads:
        assert await product.items("/accounts/main/messages", chat=chat)
    [run] = await product.items("/accounts/main/runs", chat=group)
    assert run["verdict"] == "silence" and run["reason"]


async def test_the_public_listener_serves_callbacks_and_nothing_else(product):
    public, token = product.settings["public_url"], product.api.headers
    async with httpx2.AsyncClient(base_url=public, headers=token, trust_env=False) as outside:
        ping = await outside.post(f"/hooks/main/{HOOK_SECRET}", json={"testMsg": "通吗"})
        others = (
            "/api/v1/audit",
            "/metrics",
            "/readyz",
            "/",
            "/media/1/2/3",
        )
        assert ping.status_code == 200
        assert {(await outside.get(path)).status_code for path in others} == {404}
        assert (await outside.get("/hooks/%2e%2e/metrics")).is_client_error


async def test_login_shows_a_code_keeps_the_device_and_registers_the_callback(product, endpoints):
    fake = endpoints["gewe"].fake
    first = await product.run("login", "fresh")
    twice = await product.api.post("/accounts/fresh/login", json={})
    again = await product.api.post("/accounts/fresh/login", json={"again": True})
    fake.online = True
    await product.settled()
    await product.hook(gewe.callback("新设备", app_id="wx_new001"))

    assert first.returncode == 0, first.stderr
    assert all(words in first.stdout for words in ("█", "Scanned", "Logged in as 偃师"))
    assert "--again" in twice.json()["detail"] and again.is_success
    asked = fake.called("login/getLoginQrCode")
    assert [body["appId"] for body in asked] == ["", "wx_new001", "wx_new001"]
    assert asked[0]["regionId"] == "330000"
    assert fake.callback_url == f"{product.settings['public_url']}/hooks/main/{HOOK_SECRET}"
    assert [m["text"] for m in await product.items("/accounts/fresh/messages")] == ["新设备"]


async def test_doctor_names_what_fails_and_its_cure(product):
    del product.model.answers["judge"]
    doctor = await product.run("doctor")
    product.model.reset()

    lines = {
        tuple(filter(None, map(str.strip, line.split("  "))))[:2]: line
        for line in doctor.stdout.splitlines()
    }
    assert doctor.returncode == 1, doctor.stderr
    assert "[models.judge]" in lines["FAIL", "model for judge"]
    assert "loopback" in lines["note", "main's callback"]
    assert {("ok", each) for each in ("NATS", "databases", "media", "crowd0", "qq")} <= lines.keys()


async def test_export_writes_text_as_text(product):
    texts = ["=1+1", '引号"逗号,\n换行']
    for text in texts:
        await product.hook(gewe.callback(text, chat="wxid_export"))
    as_lines, as_table = await asyncio.gather(
        product.run("export", "--chat", "wxid_export"),
        product.run("export", "out.csv", "--account", "main", "--chat", "wxid_export"),
    )

    assert [json.loads(line)["text"] for line in as_lines.stdout.splitlines()] == texts
    with (product.folder / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["text"] for row in csv.DictReader(file)] == ["'=1+1", texts[1]]
    assert "2 messages" in as_table.stdout
