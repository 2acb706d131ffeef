"""GeWe, hosted or self-hosted. Its messages come to ingest by callback."""

import base64
import contextlib
import re
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any
from urllib.parse import urljoin

from yanshi_channels.driving.base import Driver, EndpointError, Outgoing, Unreachable
from yanshi_channels.driving.http import NOT_LOGGED_IN, Answer, request_once, require_answer
from yanshi_channels.driving.result import AccountSignal, NotSent, Result, Sent, Unknown, message_id
from yanshi_channels.gewe import GeweAccount
from yanshi_channels.wechat.ids import is_group
from yanshi_contracts.common.words import phrase
from yanshi_contracts.ingest.contacts import Contact
from yanshi_contracts.ingest.messages import Kind, Quote
from yanshi_contracts.outbox.endpoints import LoginState, LoginStep
from yanshi_contracts.outbox.sends import Bubble
from yanshi_runtime.errors import SetupError

_TOKEN_HEADER = "X-GEWE-TOKEN"
_SUCCESS, _FAILURE = 200, 500
_OFFLINE = re.compile("已离线|设备不存在")
_RESTRICTED = re.compile("频繁|风控|封禁|封号|限制")
_STICKER = re.compile(r"(\w{32}):(\d{1,10})", re.ASCII)
_SCAN_STATES = {1: LoginState.SCANNED, 2: LoginState.DONE}
_IMAGE_SIZES = (2, 1, 3)
"""Normal, high, thumbnail. Not every image has each."""
_KNOWN_FAILURES = {
    "重复登录": "channels.gewe.logged_in",
    "设备不存在": "channels.gewe.unknown_device",
    "push msg err": "channels.gewe.callback_unreachable",
    _TOKEN_HEADER: "channels.gewe.copy_token",
}


class GeweDriver(Driver):
    account: GeweAccount
    can_quote = True

    def set_up(self) -> None:
        self._base = self.address("http", "https", example="http://api.geweapi.com/gewe/v2/api")
        if self.account.token is None:
            key = f"accounts.{self.login.name}.token"
            raise SetupError("channels.gewe.no_token", key=key)
        self._token = self.account.token.get_secret_value()
        # GeWe fetches an image or a file from us.
        attachments = {Kind.IMAGE, Kind.FILE} if self.parts.settings.public_url else set()
        self.kinds = frozenset({Kind.STICKER, *attachments})

    def fit(self, chat: str, bubble: Bubble) -> Bubble:
        fitted = super().fit(chat, bubble)
        # A quote has no place for a real @.
        return fitted.model_copy(update={"quote": None}) if fitted.mentions else fitted

    def can_reuse(self, sticker: str | None) -> bool:
        return sticker is None or bool(_STICKER.fullmatch(sticker))

    async def send(self, outgoing: Outgoing) -> Result:
        if self.login.app_id is None:
            return NOT_LOGGED_IN
        call, body = self._message(outgoing.bubble)
        answer = await self._request(f"/message/{call}", toWxid=outgoing.chat, **body)
        return classify(answer) if isinstance(answer, dict) else answer

    def _message(self, bubble: Bubble) -> tuple[str, dict[str, Any]]:
        if (attachment := bubble.attachment) is not None:
            link = self.parts.link_to_media(attachment.media)
            if attachment.kind == "image":
                return "postImage", {"imgUrl": link}
            return "postFile", {"fileUrl": link, "fileName": attachment.name}
        if bubble.sticker is not None:
            md5, _, size = bubble.sticker.partition(":")
            return "postEmoji", {"emojiMd5": md5, "emojiSize": int(size)}
        if bubble.quote is not None:
            return "postAppMsg", {"appmsg": _quoting(bubble.text, bubble.quote)}
        ats = ",".join(each.id for each in bubble.mentions)
        return "postText", {"content": self.app.written(bubble)} | ({"ats": ats} if ats else {})

    async def is_online(self) -> bool | None:
        if self.login.app_id is None:
            return False
        online = await self._call("/login/checkOnline")
        return online if isinstance(online, bool) else None

    async def identify(self) -> None:
        profile = await self._call("/personal/getProfile")
        await self.login.identified(profile["wxid"], profile.get("nickName"))

    async def download(self, kind: str, handle: Mapping[str, str]) -> bytes:
        if "inline" in handle:
            return base64.b64decode(handle["inline"])
        url = urljoin(self.account.download_url or self._base, await self._file_url(kind, handle))
        return (await self.fetch(url))[0]

    async def _file_url(self, kind: str, handle: Mapping[str, str]) -> str:
        variants: list[dict[str, int]] = [{}]
        if kind == Kind.IMAGE:
            variants = [{"type": size} for size in _IMAGE_SIZES]
        elif kind == Kind.VOICE:
            variants = [{"msgId": int(handle.get("small_id", 0))}]
        for variant in variants:
            try:
                path = f"/message/download{kind.title()}"
                data = await self._call(path, xml=handle["xml"], **variant)
            except Unreachable:
                raise
            except EndpointError:
                continue
            if data and data.get("fileUrl"):
                return str(data["fileUrl"])
        raise EndpointError("channels.gewe.no_file")

    async def look_up(self, chat: str) -> tuple[Contact, Sequence[Contact]]:
        if not (known := await self._call("/contacts/getBriefInfo", wxids=[chat])):
            raise EndpointError("channels.gewe.no_contact")
        [brief] = known
        named = Contact(id=chat, name=brief.get("nickName") or "", remark=brief.get("remark") or "")
        if not is_group(chat):
            return named, ()
        listed = await self._call("/group/getChatroomMemberList", chatroomId=chat)
        return named, [
            Contact(id=each["wxid"], name=each.get("displayName") or each.get("nickName") or "")
            for each in listed["memberList"]
        ]

    async def start_login(self, *, again: bool) -> LoginStep:
        if self._is_hosted and self.account.region_id is None:
            raise EndpointError("channels.gewe.no_region")
        if again and self.login.app_id:
            with contextlib.suppress(EndpointError):
                await self._call("/login/logout")
        proxy = self.account.proxy and self.account.proxy.get_secret_value()
        place = {"regionId": self.account.region_id, "proxyIp": proxy}
        given = {key: value for key, value in place.items() if value}
        code = await self._call("/login/getLoginQrCode", type=self.account.device, **given)
        # At once, scanned or not: each login without it makes a new device, which leads to bans.
        await self.login.keep(app_id=code["appId"])
        return LoginStep(state=LoginState.WAITING, qr=code["qrData"], ticket=code["uuid"])

    async def check_login(self, ticket: str, code: str | None) -> LoginStep:
        given = {"captchCode": code} if code else {}
        # GeWe can pass a Mac's slider by itself, and wants this off for an iPad.
        slides = self.account.device == "mac"
        scan = await self._call("/login/checkLogin", uuid=ticket, autoSliding=slides, **given)
        state = _SCAN_STATES.get(scan.get("status"), LoginState.WAITING)
        if state is LoginState.DONE:
            await self.login.identified(
                scan["loginInfo"]["wxid"], scan["loginInfo"].get("nickName")
            )
        elif scan.get("url"):
            return LoginStep(state=LoginState.NEEDS_CHECK, qr=scan["url"], ticket=ticket)
        elif isinstance(scan.get("expiredTime"), int) and scan["expiredTime"] <= 0:
            state = LoginState.EXPIRED
        return LoginStep(state=state, ticket=ticket)

    async def register_callback(self) -> None:
        url = self.parts.settings.callback_url(self.login.name)
        if url is None:
            raise EndpointError("channels.gewe.no_public_url")
        path = "/login/setCallback" if self._is_hosted else "/tools/setCallback"
        _data(await require_answer(self._post(path, {"token": self._token, "callbackUrl": url})))

    @property
    def _is_hosted(self) -> bool:
        return "/gewe/" in self._base

    async def _call(self, path: str, **body: Any) -> Any:
        return _data(await require_answer(self._request(path, **body)))

    async def _request(self, path: str, **body: Any) -> Answer:
        return await self._post(path, {"appId": self.login.app_id or "", **body})

    async def _post(self, path: str, body: dict[str, Any]) -> Answer:
        headers = {_TOKEN_HEADER: self._token}
        return await request_once(self.client, self._base + path, body, headers=headers)


DRIVER = GeweDriver


def classify(answer: dict[str, Any]) -> Result:
    """Returns what a send's answer proves. GeWe's words may quote the token, and are not kept."""
    data = answer["data"] if isinstance(answer.get("data"), dict) else {}
    if answer.get("ret") == _SUCCESS:
        if message := message_id(data.get("newMsgId")):
            return Sent(message)
        return Unknown(phrase("channels.gewe.no_message_id"))
    words = f"{answer.get('msg')} {data.get('msg')}"
    if answer.get("ret") == _FAILURE:
        if _OFFLINE.search(words):
            return NotSent(
                phrase("channels.gewe.offline"), worth_waiting=True, signal=AccountSignal.OFFLINE
            )
        if "TOKEN" in str(answer.get("msg")).upper():
            return NotSent(
                phrase("channels.gewe.bad_token"), worth_waiting=False, signal=AccountSignal.OFFLINE
            )
    signal = AccountSignal.RISK if _RESTRICTED.search(words) else AccountSignal.REFUSED
    return Unknown(phrase("channels.gewe.unclear"), signal)


def _data(answer: dict[str, Any]) -> Any:
    if answer.get("ret") == _SUCCESS:
        return answer.get("data")
    known = (code for words, code in _KNOWN_FAILURES.items() if words in str(answer))
    raise EndpointError(next(known, "channels.gewe.error"))


def _quoting(text: str, quote: Quote) -> str:
    earlier = {
        "type": "1",
        "svrid": quote.id or "",
        "chatusr": quote.sender,
        "displayname": quote.sender_name,
        "content": quote.text,
    }
    inner = "".join(
        f"<{tag}>{escape(value, quote=False)}</{tag}>" for tag, value in earlier.items()
    )
    title = escape(text, quote=False)
    return f"<appmsg><title>{title}</title><type>57</type><refermsg>{inner}</refermsg></appmsg>"
