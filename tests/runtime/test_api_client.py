"""A command keeps a service's code, and reads no more than it should from whatever answers."""

import asyncio

import pytest

from yanshi_runtime.errors import SetupError
from yanshi_runtime.http import api_client
from yanshi_runtime.settings.root import Settings
from yanshi_testkit.fakes.server import Response, Server

NO_ACCOUNT = {"code": "runtime.settings.no_account", "arguments": {"name": "x", "accounts": []}}


class Answering(Server):
    async def handle(self, request):
        return self.answer


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        (Response(404, {"detail": "…"} | NO_ACCOUNT), "runtime.settings.no_account"),
        (Response(502, b"<html>Bad Gateway"), "runtime.http.bare_status"),
        (Response(200, b"<html>Welcome"), "runtime.http.not_yanshi"),
        (Response(200, ["x" * 2000]), "runtime.http.answer_too_large"),
    ],
)
async def test_a_failure_has_a_code(monkeypatch, answer, code):
    monkeypatch.setattr(api_client, "MAX_ANSWER_BYTES", 1000)
    async with Answering() as server:
        server.answer = answer
        client = api_client.ApiClient(Settings(admin_token="t", services={"console": server.url}))

        with pytest.raises(SetupError) as raised:
            await asyncio.to_thread(client.call, "GET", "/audit")

    assert raised.value.phrase.code == code
