"""OneBot v11, over a websocket that we open. Events and calls share it."""

import asyncio
import base64
import contextlib
import itertools
import json
from collections.abc import Mapping, Sequence
from typing import Any

from websockets.asyncio.client import ClientConnection
from websockets.exceptions import WebSocketException

from yanshi_channels.driving.base import Driver, EndpointError, FrameSink, Outgoing, Refused
from yanshi_channels.driving.http import UNREACHABLE, Answer, require_answer
from yanshi_channels.driving.result import AccountSignal, NotSent, Result, Sent, Unknown
from yanshi_channels.driving.websocket import as_text, open_socket
from yanshi_channels.onebot.recalls import OwnPrivateLines
from yanshi_channels.wechat.ids import is_group
from yanshi_contracts.common.words import phrase
from yanshi_contracts.ingest.contacts import Contact
from yanshi_contracts.ingest.messages import Kind
from yanshi_runtime.channels import NUMBERED_GROUP
from yanshi_runtime.errors import BadInput
from yanshi_runtime.text.incoming import parse_json

_FACE = "face:"
_NOT_CARRIED_OUT = (1400, 1401, 1403, 1404)
"""HTTP's refusals, as the specification numbers them on a socket."""
_BAD_TOKEN = (1401, 1403)
_REFUSED = phrase("channels.onebot.bad_token")
_BROKEN = Unknown(phrase("channels.onebot.closed"))


class OneBotDriver(Driver):
    kinds = frozenset({Kind.STICKER, Kind.IMAGE})
    can_quote = True
    listens = True

    def set_up(self) -> None:
        self._url = self.address("ws", "wss", example="ws://127.0.0.1:6700")
        token = self.login.token
        self._headers = {"Authorization": f"Bearer {token}"} if token else None
        self._socket: ClientConnection | None = None
        self._is_refused = False
        self._own_lines = OwnPrivateLines()
        self._echoes = itertools.count(1)
        self._waiting: dict[str, asyncio.Future[Answer]] = {}

    def can_reuse(self, sticker: str | None) -> bool:
        return sticker is None or sticker.startswith(_FACE)

    async def send(self, outgoing: Outgoing) -> Result:
        action = "send_group_msg" if is_group(outgoing.chat) else "send_private_msg"
        answer = await self._request(action, **_target(outgoing.chat), message=_segments(outgoing))
        result = classify(answer) if isinstance(answer, dict) else answer
        if isinstance(result, Sent) and not is_group(outgoing.chat):
            self._own_lines.note(result.message, outgoing.chat)
        return result

    async def listen(self, sink: FrameSink) -> None:
        async with open_socket(self._url, self._headers) as socket:
            self._socket = socket
            try:
                while True:
                    payload = _object_in(frame := as_text(await socket.recv()))
                    self._is_refused = _refuses_the_token(payload)
                    if self._is_refused:
                        raise Refused(_REFUSED)
                    await sink.connected()
                    if missing := self._own_lines.missing_from(payload):
                        frame = json.dumps(missing | payload, ensure_ascii=False)
                    if not self._is_for_us(payload):
                        await sink.hand_over([frame])
            finally:
                self._socket = None
                while self._waiting:
                    self._answer(next(iter(self._waiting)), _BROKEN)

    async def is_online(self) -> bool | None:
        if self._is_refused:
            raise Refused(_REFUSED)
        online = (await self._call("get_status")).get("online")
        return online if isinstance(online, bool) else None

    async def identify(self) -> None:
        me = await self._call("get_login_info")
        await self.login.identified(str(me["user_id"]), me.get("nickname"))

    async def download(self, kind: str, handle: Mapping[str, str]) -> bytes:
        """Fetches media by its address. A path is on the bridge's machine, and is never opened."""
        if "inline" in handle:
            return base64.b64decode(handle["inline"])
        if "url" not in handle:
            raise EndpointError("channels.onebot.no_address")
        return (await self.fetch(handle["url"]))[0]

    async def look_up(self, chat: str) -> tuple[Contact, Sequence[Contact]]:
        if not is_group(chat):
            person = await self._call("get_stranger_info", **_target(chat))
            return Contact(id=chat, name=person["nickname"]), ()
        group = await self._call("get_group_info", **_target(chat))
        return Contact(id=chat, name=group["group_name"]), [
            Contact(id=str(each["user_id"]), name=each.get("card") or each.get("nickname") or "")
            for each in await self._call("get_group_member_list", **_target(chat))
        ]

    def _is_for_us(self, payload: dict[str, Any]) -> bool:
        """Whether a frame is a call's answer or a heartbeat. All else is ingest's."""
        if "retcode" in payload and "post_type" not in payload:
            self._answer(str(payload.get("echo")), payload)
            return True
        return payload.get("post_type") == "meta_event"

    def _answer(self, echo: str, answer: Answer) -> None:
        if (waiting := self._waiting.pop(echo, None)) and not waiting.done():
            waiting.set_result(answer)

    async def _call(self, action: str, **params: Any) -> Any:
        answer = await require_answer(self._request(action, **params))
        if answer.get("retcode") != 0:
            raise EndpointError("channels.onebot.not_done", action=action)
        return answer.get("data")

    async def _request(self, action: str, **params: Any) -> Answer:
        echo = str(next(self._echoes))
        request = json.dumps({"action": action, "params": params, "echo": echo}, ensure_ascii=False)
        if self._socket is None:
            has_replicas = self.parts.has_replicas
            return await self._ask_on_own_socket(request, echo) if has_replicas else UNREACHABLE
        answer = self._waiting[echo] = asyncio.Future[Answer]()
        try:
            await self._socket.send(request)
            return await answer
        except (OSError, WebSocketException):
            return _BROKEN
        finally:
            self._waiting.pop(echo, None)

    async def _ask_on_own_socket(self, request: str, echo: str) -> Answer:
        """Makes one call while another replica holds the socket, and skips that one's events."""
        answer: Answer = UNREACHABLE
        with contextlib.suppress(EndpointError):
            async with open_socket(self._url, self._headers) as socket:
                answer = _BROKEN
                await socket.send(request)
                while answer is _BROKEN:
                    payload = _object_in(as_text(await socket.recv()))
                    if payload.get("echo") == echo or _refuses_the_token(payload):
                        answer = payload
        return answer


DRIVER = OneBotDriver


def classify(answer: dict[str, Any]) -> Result:
    data = answer["data"] if isinstance(answer.get("data"), dict) else {}
    if answer.get("retcode") == 0 and type(data.get("message_id")) in (int, str):
        return Sent(str(data["message_id"]))
    if answer.get("retcode") in _NOT_CARRIED_OUT:
        return NotSent(
            phrase("channels.onebot.refused", retcode=answer["retcode"]), worth_waiting=False
        )
    signal = AccountSignal.REFUSED if answer.get("status") == "failed" else None
    return Unknown(phrase("channels.onebot.unclear"), signal)


def _refuses_the_token(payload: dict[str, Any]) -> bool:
    """Whether a frame refuses the token, as NapCat does after it has taken the handshake."""
    return payload.get("retcode") in _BAD_TOKEN and not payload.get("echo")


def _object_in(frame: str) -> dict[str, Any]:
    with contextlib.suppress(BadInput):
        if isinstance(payload := parse_json(frame.encode()), dict):
            return payload
    return {}


def _target(chat: str) -> dict[str, int | str]:
    id = chat.removesuffix(NUMBERED_GROUP)
    # QQ's ids are numbers. A WeChat bridge may use its own.
    return {"group_id" if is_group(chat) else "user_id": int(id) if id.isdecimal() else id}


def _segments(outgoing: Outgoing) -> list[dict[str, Any]]:
    """Returns the bubble as segments: in a string, a model's words could be read as CQ codes."""
    bubble = outgoing.bubble
    if bubble.attachment is not None:
        parts = [("image", {"file": f"base64://{base64.b64encode(outgoing.data).decode()}"})]
    elif bubble.sticker is not None:
        parts = [("face", {"id": bubble.sticker.removeprefix(_FACE)})]
    else:
        text = bubble.text
        for each in bubble.mentions:
            text = text.replace(f"@{each.name}", "", 1).lstrip()
        parts = [("reply", {"id": bubble.quote.id or ""})] if bubble.quote else []
        parts += [("at", {"qq": each.id}) for each in bubble.mentions]
        parts.append(("text", {"text": f" {text}" if bubble.mentions else text}))
    return [{"type": type, "data": data} for type, data in parts]
