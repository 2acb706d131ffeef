"""iLink, Tencent's own bot channel: a long poll with a cursor, and private chats only."""

import asyncio
import base64
import hashlib
import json
import secrets
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from yanshi_channels.driving.base import (
    FAILURES,
    Driver,
    EndpointError,
    FrameSink,
    LoggedOut,
    Outgoing,
    Unreachable,
    failure_reason,
)
from yanshi_channels.driving.http import NOT_LOGGED_IN, Answer, request_once, require_answer
from yanshi_channels.driving.result import AccountSignal, NotSent, Result, Sent, Unknown, message_id
from yanshi_channels.ilink import CLIENT_ID_PREFIX, ILinkAccount
from yanshi_channels.wechat.ids import is_group
from yanshi_contracts.common.words import Phrase, phrase
from yanshi_contracts.ingest.messages import Kind
from yanshi_contracts.outbox.endpoints import LoginState, LoginStep
from yanshi_contracts.outbox.sends import Attachment
from yanshi_runtime.errors import Outage

_HOME = "https://ilinkai.weixin.qq.com"
_CDN = "https://novac2c.cdn.weixin.qq.com/c2c"
_EXPIRED, _STALE = -14, -2
_FROM_BOT = 2
_POLL_S = 60
"""The server answers an empty poll after 35 s."""
_BETWEEN_EMPTY_POLLS_S = 0.2
_STALE_TOKEN = NotSent(phrase("channels.ilink.stale_token"), worth_waiting=True)
_EXPIRED_LOGIN = NotSent(
    phrase("channels.ilink.expired"), worth_waiting=True, signal=AccountSignal.LOGGED_OUT
)
_SCAN_STATES = {
    "scaned": LoginState.SCANNED,
    "scaned_but_redirect": LoginState.SCANNED,
    "expired": LoginState.EXPIRED,
    "verify_code_blocked": LoginState.EXPIRED,
    "confirmed": LoginState.DONE,
    "binded_redirect": LoginState.DONE,
}


class ILinkDriver(Driver):
    account: ILinkAccount
    kinds = frozenset({Kind.IMAGE, Kind.FILE})
    listens = True

    def set_up(self) -> None:
        self._home = (
            self.address("http", "https", example=_HOME) if self.account.base_url else _HOME
        )
        self._cdn = (self.account.download_url or _CDN).rstrip("/")
        major, minor, patch = map(int, self.account.channel_version.partition("/")[0].split("."))
        self._version = str(major * 65536 + minor * 256 + patch)
        self._poll_failure: Phrase | None = None

    async def send(self, outgoing: Outgoing) -> Result:
        if self.login.token is None:
            return NOT_LOGGED_IN
        if is_group(outgoing.chat):
            return NotSent(phrase("channels.ilink.no_groups"), worth_waiting=False)
        try:
            token = await self.parts.reply_tokens.usable(outgoing.chat)
            if token is None:
                return _STALE_TOKEN
            item = await self._item(outgoing)
        except (Outage, *FAILURES) as error:
            return NotSent(
                phrase("channels.driving.unprepared", reason=failure_reason(error)),
                worth_waiting=True,
            )
        id = CLIENT_ID_PREFIX + outgoing.id
        message = {"from_user_id": "", "to_user_id": outgoing.chat, "client_id": id}
        content = {"message_type": _FROM_BOT, "message_state": 2, "item_list": [item]}
        echoed = {"context_token": token} if token else {}
        answer = await self._request("sendmessage", msg=message | content | echoed)
        result = classify(answer, id) if isinstance(answer, dict) else answer
        # After a long silence a send is called expired while the login's polls still pass.
        if result is _STALE_TOKEN or result is _EXPIRED_LOGIN:
            await self.parts.reply_tokens.refused(outgoing.chat, token)
        return result

    async def _item(self, outgoing: Outgoing) -> dict[str, Any]:
        if (attachment := outgoing.bubble.attachment) is None:
            return {"type": 1, "text_item": {"text": self.app.written(outgoing.bubble)}}
        media, size = await self._upload(outgoing, attachment)
        if attachment.kind == "image":
            return {"type": 2, "image_item": {"media": media, "mid_size": size}}
        file = {"media": media, "file_name": attachment.name, "len": str(len(outgoing.data))}
        return {"type": 4, "file_item": file}

    async def _upload(
        self, outgoing: Outgoing, attachment: Attachment
    ) -> tuple[dict[str, Any], int]:
        key, file_key = secrets.token_bytes(16), secrets.token_hex(16)
        sealed = _encrypt(outgoing.data, key)
        slot = await self._call(
            "getuploadurl",
            filekey=file_key,
            media_type=1 if attachment.kind == "image" else 3,
            to_user_id=outgoing.chat,
            rawsize=len(outgoing.data),
            rawfilemd5=hashlib.md5(outgoing.data, usedforsecurity=False).hexdigest(),
            filesize=len(sealed),
            aeskey=key.hex(),
            no_need_thumb=True,
        )
        query = urlencode({"encrypted_query_param": slot.get("upload_param"), "filekey": file_key})
        url = slot.get("upload_full_url") or f"{self._cdn}/upload?{query}"
        _, headers = await self.fetch(url, upload=sealed)
        aes_key = base64.b64encode(key.hex().encode()).decode()
        place = headers["x-encrypted-param"]
        return {"encrypt_query_param": place, "aes_key": aes_key, "encrypt_type": 1}, len(sealed)

    async def listen(self, sink: FrameSink) -> None:
        if self.login.token is None:
            raise LoggedOut("channels.driving.not_logged_in")
        while True:
            login = hashlib.sha256(self.login.token.encode()).hexdigest()[:12]
            cursor = _cursor_of(login, sink.cursor)
            answer = await self._poll(cursor)
            await sink.connected()
            messages = answer.get("msgs") or []
            if messages:
                await self._keep_reply_tokens(messages)
            else:
                await asyncio.sleep(_BETWEEN_EMPTY_POLLS_S)
            each_alone = messages if isinstance(messages, list) else [messages]
            frames = [json.dumps({"msgs": [each]}, ensure_ascii=False) for each in each_alone]
            await sink.hand_over(
                frames, cursor=f"{login} {answer.get('get_updates_buf') or cursor}"
            )

    async def _keep_reply_tokens(self, messages: Any) -> None:
        for message in messages:
            match message:
                case {"from_user_id": str(person), "context_token": str(token)} if (
                    message.get("message_type") != _FROM_BOT
                ):
                    at = message.get("create_time_ms")
                    given_ms = at % 2**53 if type(at) is int else 0
                    await self.parts.reply_tokens.keep(person, token, given_ms)

    async def _poll(self, cursor: str) -> dict[str, Any]:
        self._poll_failure = None
        try:
            return await self._call("getupdates", get_updates_buf=cursor)
        except Unreachable as error:
            self._poll_failure = error.phrase
            raise

    async def is_online(self) -> bool | None:
        """Raises the last poll's failure, since iLink has no check of its own."""
        if self._poll_failure is not None:
            raise EndpointError(self._poll_failure)
        return None

    async def download(self, kind: str, handle: Mapping[str, str]) -> bytes:
        query = urlencode({"encrypted_query_param": handle.get("query", "")})
        sealed, _ = await self.fetch(handle.get("url") or f"{self._cdn}/download?{query}")
        if "hex_key" in handle:
            return _decrypt(sealed, bytes.fromhex(handle["hex_key"]))
        if kind == Kind.IMAGE and "base64_key" not in handle:
            return sealed
        key = base64.b64decode(handle["base64_key"])
        return _decrypt(sealed, key if len(key) == 16 else bytes.fromhex(key.decode()))

    async def start_login(self, *, again: bool) -> LoginStep:
        url, body = (
            f"{self._home}/ilink/bot/get_bot_qrcode?bot_type=3",
            {"local_token_list": list[str]()},
        )
        code = await require_answer(
            request_once(self.client, url, body, headers=self._headers(None))
        )
        await self.login.keep(login_host=None)
        return LoginStep(
            state=LoginState.WAITING, qr=code["qrcode_img_content"], ticket=code["qrcode"]
        )

    async def check_login(self, ticket: str, code: str | None) -> LoginStep:
        url = f"{self.login.state.login_host or self._home}/ilink/bot/get_qrcode_status"
        params = {"qrcode": ticket} | ({"verify_code": code} if code else {})
        try:
            async with asyncio.timeout(40):
                poll = request_once(
                    self.client, url, None, params=params, headers=self._headers(None)
                )
                scan = await require_answer(poll)
        except TimeoutError:
            scan = {"status": "wait"}
        status = str(scan["status"])
        if status == "scaned_but_redirect":
            await self.login.keep(login_host=f"https://{scan['redirect_host']}")
        elif status == "confirmed":
            await self.login.keep(token=scan["bot_token"], base_url=scan.get("baseurl") or None)
            await self.login.identified(scan["ilink_bot_id"], None)
        elif status == "binded_redirect" and self.login.token is None:
            raise EndpointError("channels.ilink.bound")
        waiting = LoginState.NEEDS_CODE if "need_verifycode" in status else LoginState.WAITING
        state = _SCAN_STATES.get(status, waiting)
        return LoginStep(state=state, ticket=ticket, scanned_by=scan.get("ilink_user_id"))

    async def _call(self, call: str, **body: Any) -> dict[str, Any]:
        answer = await require_answer(self._request(call, **body), timeout_s=_POLL_S)
        if _EXPIRED in _codes(answer):
            raise LoggedOut("channels.ilink.expired")
        if any(_codes(answer)):
            raise EndpointError("channels.ilink.error")
        return answer

    async def _request(self, call: str, **body: Any) -> Answer:
        url = f"{(self.login.state.base_url or self._home).rstrip('/')}/ilink/bot/{call}"
        client = {"channel_version": self.account.channel_version, "bot_agent": "Yanshi/0.1"}
        headers = self._headers(self.login.token)
        return await request_once(self.client, url, body | {"base_info": client}, headers=headers)

    def _headers(self, token: str | None) -> dict[str, str]:
        return {
            "AuthorizationType": "ilink_bot_token",
            "X-WECHAT-UIN": base64.b64encode(str(secrets.randbits(32)).encode()).decode(),
            "iLink-App-Id": "bot",
            "iLink-App-ClientVersion": self._version,
        } | ({"Authorization": f"Bearer {token}"} if token else {})


DRIVER = ILinkDriver


def _cursor_of(login: str, stored: str) -> str:
    """Returns the stored cursor, unless an earlier login was given it. One of 0.1.0 names none."""
    given_to, _, cursor = stored.rpartition(" ")
    return cursor if given_to in ("", login) else ""


def classify(answer: dict[str, Any], id: str) -> Result:
    if not any(_codes(answer)):
        # A phone quotes a send by iLink's id for it, where iLink gives one.
        return Sent(message_id(answer.get("message_id")) or id)
    if _EXPIRED in _codes(answer):
        return _EXPIRED_LOGIN
    if _STALE in _codes(answer):
        return _STALE_TOKEN
    return Unknown(phrase("channels.ilink.unclear"))


def _codes(answer: dict[str, Any]) -> tuple[object, object]:
    return answer.get("ret"), answer.get("errcode")


def _cipher(key: bytes) -> tuple[Any, Any]:
    """AES-128-ECB with PKCS#7, which is iLink's choice."""
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
    from cryptography.hazmat.primitives.padding import PKCS7

    return Cipher(algorithms.AES128(key), modes.ECB()), PKCS7(128)


def _encrypt(data: bytes, key: bytes) -> bytes:
    cipher, padding = _cipher(key)
    return _through(data, padding.padder(), cipher.encryptor())


def _decrypt(data: bytes, key: bytes) -> bytes:
    cipher, padding = _cipher(key)
    return _through(data, cipher.decryptor(), padding.unpadder())


def _through(data: bytes, *steps: Any) -> bytes:
    for step in steps:
        data = step.update(data) + step.finalize()
    return data
