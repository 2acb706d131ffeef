"""AstrBot as a contender: the benchmark is its OneBot v11 client."""

import asyncio
import json
import os
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from websockets import ConnectionClosed
from websockets.asyncio.client import ClientConnection, connect

from bench.contender import PATIENCE_S, Contender, wait_for_port
from bench.traffic import Remark
from yanshi_runtime.http.ports import LOOPBACK, free_port
from yanshi_testkit.fakes.server import Request, Response, Server
from yanshi_testkit.models.scripted import ScriptedModel
from yanshi_testkit.servers.program import Program
from yanshi_testkit.waiting import eventually

SELF_ID = 100
FIRST_PERSON, FIRST_GROUP = 10_000, 20_000
TOKEN = "secret"
_MENTIONS_AHEAD = 10
"""Its socket never pushes back, and in an unbounded flood its database's pool times out."""


class ClosedProxy(Server):
    """Refuses the downloads that AstrBot has no switch for."""

    def handle(self, request: Request) -> Response:
        return Response(403)


def settings(port: int, model_url: str, proxy_url: str) -> dict[str, Any]:
    platform = {"id": "onebot", "type": "aiocqhttp", "enable": True}
    platform |= {"ws_reverse_host": LOOPBACK, "ws_reverse_port": port, "ws_reverse_token": TOKEN}
    source = {"id": "mock", "provider": "openai", "type": "openai_chat_completion", "enable": True}
    source |= {"provider_type": "chat_completion", "key": ["unused"], "api_base": model_url}
    provider = {"id": "mock/reply", "provider_source_id": "mock", "model": "reply", "enable": True}
    return {
        "config_version": 5,
        "platform": [platform],
        "provider_sources": [source | {"timeout": 120}],
        "provider": [provider],
        "provider_settings": {"streaming_response": False},
        "platform_settings": {"rate_limit": {"count": 0}, "enable_id_white_list": False},
        "dashboard": {"host": LOOPBACK, "port": free_port()},
        "disable_metrics": True,
        "t2i_endpoint": proxy_url,
        "http_proxy": proxy_url,
        "no_proxy": [LOOPBACK, "localhost"],
    }


class AstrBot(Contender):
    _socket: ClientConnection

    def __init__(self, folder: Path, command: Path, model_url: str, proxy_url: str) -> None:
        super().__init__()
        self._port = free_port()
        self._answering: asyncio.Task[None] | None = None
        (folder / "data").mkdir(parents=True)
        (folder / ".astrbot").touch()
        config = json.dumps(settings(self._port, model_url, proxy_url))
        (folder / "data" / "cmd_config.json").write_text(config, encoding="utf-8")
        env = {**os.environ, "ASTRBOT_DISABLE_METRICS": "1"}
        self.program = Program([command, "run"], folder / "astrbot.log", env)

    async def start(self) -> None:
        self.program.start()
        await wait_for_port(self.program, self._port)
        self._socket = await connect(
            f"ws://{LOOPBACK}:{self._port}/ws",
            additional_headers={
                "X-Self-ID": str(SELF_ID),
                "X-Client-Role": "Universal",
                "Authorization": f"Bearer {TOKEN}",
            },
            compression=None,
            proxy=None,
            ping_interval=None,
        )
        self._answering = asyncio.create_task(self._answer_calls(self._socket))

    def encode(self, remark: Remark) -> bytes:
        person = FIRST_PERSON + remark.person
        mention = [{"type": "at", "data": {"qq": str(SELF_ID)}}] if remark.mention else []
        event = {
            "post_type": "message",
            "message_type": "private",
            "sub_type": "friend",
            "time": int(time.time()),
            "self_id": SELF_ID,
            "message_id": remark.number,
            "user_id": person,
            "sender": {"user_id": person, "nickname": f"朋友{remark.person}"},
            "message": [*mention, {"type": "text", "data": {"text": remark.text}}],
        }
        if remark.group is not None:
            event |= {"message_type": "group", "sub_type": "normal"}
            event["group_id"] = FIRST_GROUP + remark.group
        return json.dumps(event, ensure_ascii=False).encode()

    def chat_of(self, remark: Remark) -> str:
        private = remark.group is None
        return str(FIRST_PERSON + remark.person if private else FIRST_GROUP + (remark.group or 0))

    async def deliver(self, encoded: bytes) -> None:
        await self._socket.send(encoded, text=True)

    async def flood(self, encoded: Sequence[bytes]) -> None:
        owed = self.replies
        for frame in encoded:
            await self.deliver(frame)
            await asyncio.sleep(0)
            owed += b'"type": "at"' in frame
            await eventually(partial(self._has_replied, owed - _MENTIONS_AHEAD), PATIENCE_S)

    def _has_replied(self, count: int) -> bool:
        return self.replies >= count

    async def drain(self) -> None:
        """It shows no backlog, so its last reply counts as the end of its work."""

    async def _answer_calls(self, socket: ClientConnection) -> None:
        with suppress(ConnectionClosed):
            async for frame in socket:
                call = json.loads(frame)
                params = call["params"]
                if call["action"] in ("send_private_msg", "send_group_msg"):
                    text = "".join(part["data"].get("text", "") for part in params["message"])
                    self.heard_reply(str(params.get("group_id") or params["user_id"]), text)
                data = {"message_id": 2, "card": "偃师"}
                answer = {"status": "ok", "retcode": 0, "data": data, "echo": call["echo"]}
                await socket.send(json.dumps(answer))


@asynccontextmanager
async def astrbot(folder: Path, model: ScriptedModel, *, command: Path) -> AsyncIterator[Contender]:
    async with ClosedProxy() as proxy:
        contender = AstrBot(folder, command, model.base_url, proxy.url)
        try:
            yield contender
        finally:
            await contender.program.kill()
