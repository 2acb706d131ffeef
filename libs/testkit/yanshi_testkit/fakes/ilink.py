"""A fake iLink, with its CDN."""

import asyncio
import base64
import contextlib
import time
from collections import Counter
from collections.abc import Awaitable
from itertools import takewhile
from typing import Any
from urllib.parse import parse_qsl

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from yanshi_testkit.fakes.endpoint import (
    HTTP_DOUBTS,
    HTTP_REFUSALS,
    FakeEndpoint,
    Fault,
    Sent,
    message_ids,
)
from yanshi_testkit.fakes.server import Answer, Request, Response

BOT, OWNER = "bot001@im.bot", "o9made0up01@im.wechat"
KEY = b"0123456789abcdef"
REPLIES_PER_TOKEN = 10


class FakeILink(FakeEndpoint):
    token = "ilink-test-token"
    refusals = HTTP_REFUSALS | {Fault.BAD_TOKEN: Response(body={"ret": -2})}
    doubts = HTTP_DOUBTS | {Fault.BARE_FAILURE: Response(body={"ret": -1, "errmsg": "busy"})}

    def __init__(self) -> None:
        super().__init__()
        addresses = {"base_url": self.url, "download_url": f"{self.url}/c2c"}
        self.settings = {"endpoint": "ilink", "token": self.token, **addresses}
        self.polls: list[dict[str, Any]] = []
        """Each whole answer that it has for a poll. A cursor counts those that were taken."""
        self.cursor = 0
        """The last that it was given."""
        self._replies = Counter[str | None]()
        self._pushed = asyncio.Event()
        self._scans = iter(("scaned", "need_verifycode"))

    def push(self, poll: dict[str, Any]) -> None:
        self.polls.append(poll)
        self._pushed.set()

    def handle(self, request: Request) -> Answer | Awaitable[Answer]:
        call, query = request.path.rpartition("/")[2], dict(parse_qsl(request.query))
        if call == "download":
            plain = self.files.get(query["encrypted_query_param"])
            return Response(404) if plain is None else Response(body=_sealed(plain))
        if call == "upload":
            self.files[query["filekey"]] = request.body
            return Response(headers={"x-encrypted-param": query["filekey"]})
        if call == "get_bot_qrcode":
            return Response(body={"qrcode": "q1", "qrcode_img_content": "weixin://x/ilink"})
        if call == "get_qrcode_status":
            return self._scan(query)
        if request.headers.get("authorization") != f"Bearer {self.token}":
            return self.complain(f"{call}: wrong token", Response(body={"errcode": -14}))
        body = request.json()
        if "channel_version" not in body["base_info"] or "x-wechat-uin" not in request.headers:
            return self.complain(f"{call}: the client does not say what it is")
        if call == "sendmessage":
            return self._send(body["msg"])
        self.calls.append((call, body))
        if call == "getuploadurl":
            return Response(body={"upload_param": "slot"})
        return self._poll(body["get_updates_buf"])

    def _scan(self, query: dict[str, str]) -> Answer:
        if query.get("verify_code") != "1234":
            return Response(body={"status": next(self._scans, "expired")})
        ids = {"ilink_bot_id": BOT, "ilink_user_id": OWNER}
        return Response(
            body={"status": "confirmed", "bot_token": self.token, "baseurl": self.url, **ids}
        )

    async def _poll(self, cursor: str) -> Answer:
        taken = self.cursor = int(cursor or 0)
        if taken >= len(self.polls):
            self._pushed.clear()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._pushed.wait(), 2)
        if taken >= len(self.polls):
            return Response(body={"ret": 0, "msgs": []})
        # One answer holds all the messages that wait. Any other answer comes alone.
        waiting = list(takewhile(_holds_only_messages, self.polls[taken:]))
        messages = [message for each in waiting for message in each["msgs"]]
        answer = self.polls[taken] | ({"msgs": messages} if waiting else {})
        return Response(body=answer | {"get_updates_buf": str(taken + max(1, len(waiting)))})

    def _send(self, message: dict[str, Any]) -> Answer | Awaitable[Answer]:
        [item] = message["item_list"]
        chat, token = message["to_user_id"], message.get("context_token")
        self._replies[token] += 1
        if token and self._replies[token] > REPLIES_PER_TOKEN:
            return self.refusals[Fault.BAD_TOKEN]
        if item["type"] == 1:
            return self.take(_accepted, chat, item["text_item"]["text"], token=token)
        kind = {2: "image", 4: "file"}[item["type"]]
        media = item[f"{kind}_item"]["media"]
        key = bytes.fromhex(base64.b64decode(media["aes_key"]).decode())
        padded = _cipher(key).decryptor().update(self.files[media["encrypt_query_param"]])
        return self.take(_accepted, chat, "", kind=kind, data=padded[: -padded[-1]])


def _holds_only_messages(answer: dict[str, Any]) -> bool:
    return answer.get("ret") == 0 and isinstance(answer.get("msgs"), list)


def _accepted(sent: Sent) -> object:
    return {"message_id": sent.id}


def _cipher(key: bytes) -> Cipher[modes.ECB]:
    return Cipher(algorithms.AES128(key), modes.ECB())


def _sealed(plain: bytes) -> bytes:
    padding = 16 - len(plain) % 16
    return _cipher(KEY).encryptor().update(plain + bytes([padding]) * padding)


def poll(text: str = "", *, user: str = OWNER, image: str | None = None) -> dict[str, Any]:
    """An answer with one message. `image` names a file of the fake's."""
    id = next(message_ids)
    item: dict[str, Any] = {"type": 1, "text_item": {"text": text}}
    if image:
        media = {"encrypt_query_param": image, "aes_key": base64.b64encode(KEY).decode()}
        item = {"type": 2, "image_item": {"media": media}}
    message = {
        "message_id": id,
        "from_user_id": user,
        "to_user_id": BOT,
        "create_time_ms": int(time.time() * 1000),
        "message_type": 1,
        "message_state": 2,
        "context_token": f"ctx-{id}",
        "item_list": [item],
    }
    return {"ret": 0, "msgs": [message]}
