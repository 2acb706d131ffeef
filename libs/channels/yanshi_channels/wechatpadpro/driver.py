"""WeChatPadPro: messages come over a websocket, and everything else is HTTP."""

import base64
import contextlib
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import parse_qs, urlencode, urlsplit

from yanshi_channels.driving.base import (
    FAILURES,
    Driver,
    EndpointError,
    FrameSink,
    LoggedOut,
    Outgoing,
    Refused,
)
from yanshi_channels.driving.http import NOT_LOGGED_IN, Answer, request_once, require_answer
from yanshi_channels.driving.result import AccountSignal, NotSent, Result, Sent, Unknown, message_id
from yanshi_channels.driving.websocket import as_text, open_socket
from yanshi_channels.wechat.ids import is_group
from yanshi_channels.wechatpadpro import PadProAccount
from yanshi_contracts.common.words import phrase
from yanshi_contracts.ingest.contacts import Contact
from yanshi_contracts.ingest.messages import Kind
from yanshi_contracts.outbox.endpoints import LoginState, LoginStep

_SUCCESS, _LOGGED_OUT, _BAD_KEY = 200, 300, -2
_KEY_DAYS = 365
_SCAN_STATES = {1: LoginState.SCANNED, 2: LoginState.DONE, -2: LoginState.EXPIRED}
_ONLINE_STATES = {1: True, 3: False}
_FILE_TYPES = {Kind.IMAGE: 2, Kind.VIDEO: 4, Kind.FILE: 5}


class PadProDriver(Driver):
    account: PadProAccount
    # What it answers to a sticker or a quote is not known, so those could never be called sent.
    kinds = frozenset({Kind.IMAGE})
    listens = True

    def set_up(self) -> None:
        self._base = self.address("http", "https", example="http://127.0.0.1:8059")

    async def send(self, outgoing: Outgoing) -> Result:
        if self.login.token is None:
            return NOT_LOGGED_IN
        bubble = outgoing.bubble
        if bubble.attachment is None:
            ats = [each.id for each in bubble.mentions]
            path, item = (
                "Text",
                {"MsgType": 1, "TextContent": self.app.written(bubble), "AtWxIDList": ats},
            )
        else:
            image = base64.b64encode(outgoing.data).decode()
            path, item = "ImageNew", {"MsgType": 2, "ImageContent": image}
        body = {"MsgItem": [{"ToUserName": outgoing.chat, **item}]}
        answer = await self._request(f"/message/Send{path}Message", body)
        if not isinstance(answer, dict):
            return answer
        return classify(answer, is_text=bubble.attachment is None)

    async def listen(self, sink: FrameSink) -> None:
        if self.login.token is None:
            raise LoggedOut("channels.driving.not_logged_in")
        if self.login.self_id is None:
            # Frames do not name the account. Without it, some are kept raw for `yanshi redecode`.
            with contextlib.suppress(*FAILURES):
                await self.identify()
        query = urlencode({"key": self.login.token})
        async with open_socket(
            f"ws{self._base.removeprefix('http')}/ws/GetSyncMsg?{query}"
        ) as socket:
            await sink.connected()
            while True:
                await sink.hand_over([as_text(await socket.recv())])

    async def is_online(self) -> bool | None:
        if self.login.token is None:
            return False
        answer = await require_answer(self._request("/login/GetLoginStatus", None))
        if answer.get("Code") in (_LOGGED_OUT, _BAD_KEY):
            return False
        return _ONLINE_STATES.get(_data(answer)["loginState"])

    async def identify(self) -> None:
        user = (await self._call("/user/GetProfile", None))["userInfo"]
        await self.login.identified(user["userName"]["str"], user.get("nickName", {}).get("str"))

    async def download(self, kind: str, handle: Mapping[str, str]) -> bytes:
        if "inline" in handle:
            return base64.b64decode(handle["inline"])
        if kind == Kind.VOICE:
            voice = {"ToUserName": handle["sent_from"], "NewMsgId": handle["id"]}
            voice |= {"Bufid": handle.get("buffer", "0")}
            body = voice | {"Length": int(handle.get("size", 0))}
            return base64.b64decode((await self._call("/message/GetMsgVoice", body))["Base64"])
        file = {"AesKey": handle["aes_key"], "FileURL": handle["file"]}
        data = await self._call(
            "/message/SendCdnDownload", file | {"FileType": _FILE_TYPES[Kind(kind)]}
        )
        return base64.b64decode(data["FileData"])

    async def look_up(self, chat: str) -> tuple[Contact, Sequence[Contact]]:
        if not is_group(chat):
            body = {"UserNames": [chat], "RoomWxIDList": []}
            return _contact(chat, await self._call("/friend/GetContactDetailsList", body)), ()
        about = await self._call("/group/GetChatRoomInfo", {"ChatRoomWxIdList": [chat]})
        group = await self._call("/group/GetChatroomMemberDetail", {"ChatRoomName": chat})
        return _contact(chat, about), [
            Contact(id=m["user_name"], name=m.get("display_name") or m.get("nick_name") or "")
            for m in group["member_data"]["chatroom_member_list"]
        ]

    async def start_login(self, *, again: bool) -> LoginStep:
        if self.login.token is None:
            await self.login.keep(token=await self._new_device())
        elif self.account.admin_key and await self._is_key_refused():
            await self._replace_key()
        elif again:
            with contextlib.suppress(EndpointError):
                await self._call("/login/LogOut", None)
        proxy = {"Proxy": self.account.proxy.get_secret_value()} if self.account.proxy else {}
        url = (await self._call("/login/GetLoginQrCodeNew", proxy))["QrCodeUrl"]
        # Some builds give the address of a picture of the code, with its content in the query.
        query = parse_qs(urlsplit(url).query)
        [content, *_] = query.get("data") or query.get("url") or [url]
        return LoginStep(state=LoginState.WAITING, qr=content)

    async def _is_key_refused(self) -> bool:
        answer = await require_answer(self._request("/login/GetLoginStatus", None))
        return answer.get("Code") == _BAD_KEY

    async def _replace_key(self) -> None:
        """Renew the device's key if that helps, since each new device risks a ban."""
        renewal = {"Key": self.login.token, "Days": _KEY_DAYS, "ExpiryDate": ""}
        await self._ask_as_admin("/admin/DelayAuthKey", renewal)
        if await self._is_key_refused():
            await self.login.keep(token=await self._new_device())

    async def _ask_as_admin(self, path: str, body: dict[str, Any]) -> dict[str, Any]:
        if self.account.admin_key is None:
            raise EndpointError("channels.wechatpadpro.no_key")
        return await require_answer(
            self._request(path, body, self.account.admin_key.get_secret_value())
        )

    async def _new_device(self) -> str:
        made = _data(
            await self._ask_as_admin("/admin/GenAuthKey1", {"Count": 1, "Days": _KEY_DAYS})
        )
        return str((made["authKeys"] if isinstance(made, dict) else made)[0])

    async def check_login(self, ticket: str, code: str | None) -> LoginStep:
        answer = await require_answer(self._request("/login/CheckLoginStatus", None))
        scan = {} if answer.get("Code") == _LOGGED_OUT else _data(answer) or {}
        state = _SCAN_STATES.get(scan.get("state", 0), LoginState.WAITING)
        if state is LoginState.DONE and scan.get("wxid"):
            await self.login.identified(scan["wxid"], scan.get("nick_name"))
        return LoginStep(state=state)

    async def _call(self, path: str, body: dict[str, Any] | None) -> Any:
        return _data(await require_answer(self._request(path, body)))

    async def _request(self, path: str, body: dict[str, Any] | None, key: str = "") -> Answer:
        params = {"key": key or self.login.token}
        return await request_once(self.client, self._base + path, body, params=params)


DRIVER = PadProDriver


def classify(answer: dict[str, Any], *, is_text: bool) -> Result:
    """Returns what a send's answer proves. `Code` 200 alone says nothing about the message."""
    if answer.get("Code") == _BAD_KEY:
        return NotSent(
            phrase("channels.wechatpadpro.bad_key"),
            worth_waiting=False,
            signal=AccountSignal.OFFLINE,
        )
    if answer.get("Code") != _SUCCESS:
        signal = AccountSignal.OFFLINE if answer.get("Code") == _LOGGED_OUT else None
        return Unknown(phrase("channels.wechatpadpro.send_error"), signal)
    with contextlib.suppress(AttributeError, LookupError, TypeError):
        item = answer["Data"][0]
        outer = item["resp"]
        inner = (outer.get("chat_send_ret_list") or [{}])[0] if is_text else outer
        base = outer.get("base_response") or outer.get("baseResponse") or {}
        codes = [base.get("ret"), *([inner.get("ret")] if is_text else [])]
        if any(type(code) is int and code for code in codes):
            return NotSent(
                phrase("channels.wechatpadpro.refused"),
                worth_waiting=False,
                signal=AccountSignal.REFUSED,
            )
        message = message_id(inner.get("newMsgId"))
        is_whole = item.get("isSendSuccess") is True and message if is_text else True
        if is_whole and all(code == 0 for code in codes):
            return Sent(message)
    return Unknown(phrase("channels.wechatpadpro.unclear"), AccountSignal.REFUSED)


def _contact(id: str, details: dict[str, Any]) -> Contact:
    [found] = details.get("contactList") or [{}]
    name, remark = ((found.get(key) or {}).get("str") or "" for key in ("nickName", "remark"))
    return Contact(id=id, name=name, remark=remark)


def _data(answer: dict[str, Any]) -> Any:
    if answer.get("Code") == _SUCCESS:
        return answer.get("Data")
    if answer.get("Code") == _BAD_KEY:
        raise Refused("channels.wechatpadpro.check_key")
    raise EndpointError("channels.wechatpadpro.error")
