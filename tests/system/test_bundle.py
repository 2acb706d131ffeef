"""`yanshi doctor --bundle`, with a name or a secret planted wherever one can be."""

import json
from datetime import UTC, datetime

import pytest

from yanshi_cli.doctor import bundle
from yanshi_runtime.errors import SetupError
from yanshi_runtime.settings.root import Settings
from yanshi_testkit.fakes.gewe import APP_ID, callback
from yanshi_testkit.fakes.server import Response
from yanshi_testkit.running.product import ADMIN_TOKEN, HOOK_SECRET, running

CHAT = "wxid_planted"
UNREAD = {
    "TypeName": "planted",
    "Appid": APP_ID,
    "Data": {
        "MsgType": 9876,
        "FromUserName": {"string": CHAT},
        "NewMsgId": 13800138000,
        "Content": {"string": f'{CHAT}:\n<msg planted="张三"><title>张三</title><planted/></msg>'},
        CHAT: {"张三": ['{"planted": 13800138000}'], "13800138000": 1.38001},
    },
}


async def test_a_bundle_tells_what_failed_and_holds_no_name_id_word_or_secret(tmp_path):
    settings = {
        "accounts": {"planted": {"endpoint": "sandbox"}, "main": {"owner_ids": [CHAT + "2"]}},
        "models": {
            "default": {"api_key": "sk-planted", "extra_body": {"planted": "planted"}},
            "memory": {"model": "planted"},
        },
        "alert_urls": ["json://planted:planted@127.0.0.1:1/planted"],
    }
    async with running(tmp_path / "planted", settings=settings) as product:
        await product.go_live(CHAT)
        await product.hook(UNREAD)
        product.model.answers["reply"] = Response(401, {"error": {"message": "sk-planted 张三"}})
        await product.hook(callback("张三 planted 13800138000", chat=CHAT))
        await product.settled()
        product.model.answers["reply"] = "planted 张三"
        product.gewe.misbehave("bare_failure")
        await product.hook(callback("在吗", chat=CHAT))
        await product.settled()
        doctor = await product.run("doctor", "--bundle", input="y\n")

    [saved] = [path.read_text(encoding="utf-8") for path in product.folder.glob("yanshi-bundle-*")]
    assert doctor.stdout.index(saved) < doctor.stdout.index("Save the above")
    secrets = (ADMIN_TOKEN, HOOK_SECRET, APP_ID, product.gewe.token, "127.0.0.1", str(tmp_path))
    assert [each for each in ("planted", "张三", "38001", "wxid_", *secrets) if each in saved] == []
    found = json.loads(saved)
    [main] = [each for each in found["accounts"].values() if each["endpoint"] == "gewe"]
    data = main["unread_payloads"][0]["shape"]["Data"]
    assert data["MsgType"] == 9876 and '"title": "<text>"' in json.dumps(data["Content"])
    assert [call["status"] for call in main["failed_model_calls"]] == [401]
    assert len(main["failed_sends"]) == 1 and found["versions"]["openai"]
    assert any("model for memory" in each and "HTTP 404" in each for each in found["checks"])


def test_a_bundle_is_saved_only_if_wanted_and_overwrites_nothing(tmp_path, monkeypatch):
    class Frozen(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime(2027, 1, 2, tzinfo=UTC)

    answers = [False, True, True]
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(bundle, "datetime", Frozen)
    monkeypatch.setattr("typer.confirm", lambda *_, **__: answers.pop(0))
    bundle.write_bundle(Settings(), [])
    assert list(tmp_path.iterdir()) == []

    bundle.write_bundle(Settings(), [])
    [saved] = tmp_path.iterdir()
    saved.write_text("mine")
    with pytest.raises(SetupError, match="was not saved"):
        bundle.write_bundle(Settings(), [])
    assert saved.read_text() == "mine"
