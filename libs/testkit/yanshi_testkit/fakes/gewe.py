"""A fake GeWe: it checks requests, logs what arrived, and misbehaves on demand."""

import time
from collections.abc import Awaitable, Callable
from datetime import datetime
from typing import Any
from xml.etree import ElementTree

import httpx2

from yanshi_testkit.fakes.endpoint import (
    HTTP_DOUBTS,
    HTTP_REFUSALS,
    FakeEndpoint,
    Fault,
    Sent,
    message_ids,
)
from yanshi_testkit.fakes.server import Answer, Request, Response

APP_ID = "wx_app001"
SELF_ID = "wxid_self001"
FRIEND = "wxid_alin001"
GROUP = "10000000001@chatroom"
API_PATH = "/gewe/v2/api"


def _result(data: object) -> dict[str, object]:
    return {"ret": 200, "msg": "操作成功", "data": data}


def failure(words: str) -> Response:
    return Response(body={"ret": 500, "msg": words})


REFUSALS: dict[Fault, Answer] = HTTP_REFUSALS | {
    Fault.OFFLINE: Response(
        body={"ret": 500, "msg": "发送消息失败", "data": {"code": "-1", "msg": "微信已离线"}}
    ),
    Fault.BAD_TOKEN: failure("header:X-GEWE-TOKEN 不可为空"),
}
DOUBTS: dict[Fault, Answer] = HTTP_DOUBTS | {
    Fault.REDIRECT: Response(307, headers={"location": f"{API_PATH}/message/postText"}),
    Fault.BARE_FAILURE: failure("发送消息失败"),
    Fault.NO_MESSAGE_ID: Response(body=_result({"msgId": 0, "newMsgId": 0})),
    Fault.CUT_OFF: Response(body=_result({"msgId": 0, "newMsgId": 1}), cut_off=True),
}

_SENDS: dict[str, dict[str, type]] = {
    "postText": {"content": str},
    "postAppMsg": {"appmsg": str},
    "postEmoji": {"emojiMd5": str, "emojiSize": int},
    "postImage": {"imgUrl": str},
    "postFile": {"fileUrl": str, "fileName": str},
}


class FakeGewe(FakeEndpoint):
    token = "gewe-test-token"
    refusals, doubts = REFUSALS, DOUBTS

    def __init__(self) -> None:
        super().__init__()
        self.base_url = self.url + API_PATH
        self.online = True
        self.names: dict[str, str] = {}
        self.remarks: dict[str, str] = {}
        self.members: dict[str, list[dict[str, str | None]]] = {}
        self.callback_url: str | None = None
        self._scans = 0
        self.answers: dict[str, Callable[[Any], Any]] = {
            "login/checkOnline": lambda _: self.online,
            "login/logout": lambda _: setattr(self, "online", False),
            "login/getLoginQrCode": self._qr_code,
            "login/checkLogin": self._check_login,
            "login/setCallback": self._set_callback,
            "personal/getProfile": self._profile,
            "contacts/getBriefInfo": self._brief_info,
            "group/getChatroomMemberList": lambda body: {
                "memberList": self.members.get(body["chatroomId"], [])
            },
        } | {f"message/download{k}": self._file_url for k in ("Image", "Voice", "Video", "File")}
        """The `data` of each call that is not a send, or a whole `Response`."""

    def handle(self, request: Request) -> Answer | Awaitable[Answer]:
        if (file := self.files.get(request.path.removeprefix("/download/"))) is not None:
            return Response(body=file)
        if request.headers.get("x-gewe-token") != self.token:
            return self.complain(f"{request.path}: wrong X-GEWE-TOKEN", REFUSALS[Fault.BAD_TOKEN])
        call = request.path.removeprefix(f"{API_PATH}/")
        send = call.removeprefix("message/")
        if request.method != "POST" or not (send in _SENDS or call in self.answers):
            return self.complain(f"{request.method} {request.path}: no such call", Response(404))
        if send not in _SENDS:
            self.calls.append((call, request.json()))
            return _as_answer(self.answers[call](request.json()))
        if problem := _problem_with_send(request, _SENDS[send]):
            return self.complain(f"{request.path}: {problem}")
        return self._post(send, request.json())

    def _post(self, send: str, body: dict[str, Any]) -> Answer | Awaitable[Answer]:
        place = {"chat": body.pop("toWxid"), "app_id": body.pop("appId")}
        if send == "postText":
            return self.take(_accepted, text=body["content"], ats=body.get("ats"), **place)
        if send == "postAppMsg":
            app = ElementTree.fromstring(body["appmsg"])
            text, quotes = app.findtext("title") or "", app.findtext("refermsg/svrid")
            return self.take(_accepted, text=text, quotes=quotes, **place)
        kind = {"postEmoji": "sticker", "postImage": "image", "postFile": "file"}[send]
        return self.take(_accepted, text="", kind=kind, **place, **body)

    def _profile(self, body: dict[str, Any]) -> object:
        return {"wxid": SELF_ID, "nickName": "偃师"} if body["appId"] == APP_ID else failure("")

    def _brief_info(self, body: dict[str, Any]) -> object:
        known = (id for id in body["wxids"] if id in self.names)
        return [
            {"userName": id, "nickName": self.names[id], "remark": self.remarks.get(id)}
            for id in known
        ]

    def _file_url(self, body: dict[str, Any]) -> object:
        """Returns the address of the file that any word of the message's XML names."""
        words = body["xml"].split('"')
        key = next((word for word in words if word in self.files), None)
        return {"fileUrl": f"{self.url}/download/{key}"} if key else failure("下载失败")

    def _qr_code(self, body: dict[str, Any]) -> object:
        if self.online and body["appId"]:
            return failure("微信已登录，请勿重复登录。")
        self._scans = 0
        return {"appId": body["appId"] or "wx_new001", "uuid": "u1", "qrData": "weixin://x/u1"}

    def _check_login(self, body: dict[str, Any]) -> object:
        self._scans += 1
        self.online = self._scans > 1
        who = {"wxid": SELF_ID, "nickName": "偃师"} if self.online else None
        return {"status": min(self._scans, 2), "expiredTime": 150, "loginInfo": who}

    async def _set_callback(self, body: dict[str, Any]) -> Answer:
        ping = {"testMsg": "验证回调地址是否可用", "token": self.token}
        try:
            async with httpx2.AsyncClient(trust_env=False) as client:
                (await client.post(body["callbackUrl"], json=ping)).raise_for_status()
        except httpx2.HTTPError:
            return failure("push msg err")
        self.callback_url = body["callbackUrl"]
        return Response(body={"ret": 200, "msg": "操作成功"})


def _as_answer(data: Any) -> Answer | Awaitable[Answer]:
    return data if isinstance(data, Answer | Awaitable) else Response(body=_result(data))


def _accepted(sent: Sent) -> object:
    data = {"toWxid": sent.chat, "createTime": int(sent.at), "msgId": 0, "type": 1}
    return _result(data | {"newMsgId": int(sent.id)})


def _problem_with_send(request: Request, fields: dict[str, type]) -> str | None:
    if not request.headers.get("content-type", "").startswith("application/json"):
        return "the content type is not JSON"
    try:
        body = dict(request.json())
    except (TypeError, ValueError):
        return "the body is not a JSON object"
    required = {"appId": str, "toWxid": str, **fields}
    if not required.keys() <= body.keys() <= required.keys() | {"ats"}:
        return f"wrong fields: {sorted(body)}"
    if not all(isinstance(value, required.get(name, str)) for name, value in body.items()):
        return "a field is not a string"
    if not all(body[name] for name in required):
        return "a required field is empty"
    if body.get("ats") and "@" not in body.get("content", ""):
        return "`ats` needs an @name in the text"
    return None


def callback(
    text: str = "在吗",
    *,
    chat: str = FRIEND,
    sender: str | None = None,
    name: str = "阿林",
    mention: bool = False,
    from_me: bool = False,
    id: int | str | None = None,
    at: datetime | float | None = None,
    app_id: str = APP_ID,
    self_id: str = SELF_ID,
    type: int = 1,
) -> dict[str, Any]:
    """A v1 callback. A chat that ends in `@chatroom` is a group. With a `type`, `text` is XML."""
    number = next(message_ids) if id is None else int(id)
    seconds = at.timestamp() if isinstance(at, datetime) else at or time.time()
    content, source, push = text, "", f"{name} : {text if type == 1 else '[消息]'}"
    if chat.endswith("@chatroom") and not from_me:
        if mention:
            content, push = f"@偃师\u2005{text}", f"{name}在群聊中@了你"
            source = f"<atuserlist><![CDATA[,{self_id}]]></atuserlist>"
        content = f"{sender or FRIEND}:\n{content}"
        source += "<silence>0</silence><membercount>9</membercount>"
    data = {
        "MsgId": 1_040_000_000 + number % 1_000_000,
        "NewMsgId": number,
        "MsgSeq": 640_000_000 + number % 1_000_000,
        "MsgType": type,
        "CreateTime": int(seconds),
        "FromUserName": {"string": self_id if from_me else chat},
        "ToUserName": {"string": chat if from_me else self_id},
        "Content": {"string": content},
        "MsgSource": f"<msgsource>{source}</msgsource>",
        "Status": 3,
        "ImgStatus": 1,
        "ImgBuf": {"iLen": 0},
    }
    if not from_me:
        data["PushContent"] = push
    return {"TypeName": "AddMsg", "Appid": app_id, "Wxid": self_id, "Data": data}


def image(key: str, *, size: int = 48_210, **fields: Any) -> dict[str, Any]:
    """Returns an image's XML. `key` names the image in a fake's `files`."""
    xml = f'<msg><img aeskey="00ff" cdnmidimgurl="{key}" length="{size}" /></msg>'
    return callback(xml, type=3, **fields)


def voice(key: str, **fields: Any) -> dict[str, Any]:
    xml = f'<msg><voicemsg voicelength="3200" length="4800" voiceurl="{key}" /></msg>'
    return callback(xml, type=34, **fields)


def sticker(md5: str, **fields: Any) -> dict[str, Any]:
    return callback(f'<msg><emoji md5="{md5}" len="20480" /></msg>', type=47, **fields)


def quote(text: str, of: object, *, by: str, words: str, **fields: Any) -> dict[str, Any]:
    earlier = f"<type>1</type><svrid>{of}</svrid><chatusr>{by}</chatusr><content>{words}</content>"
    app = f"<title>{text}</title><type>57</type><refermsg>{earlier}</refermsg>"
    return callback(f"<msg><appmsg>{app}</appmsg></msg>", type=49, **fields)


def revoke(of: object, **fields: Any) -> dict[str, Any]:
    xml = f'<sysmsg type="revokemsg"><revokemsg><newmsgid>{of}</newmsgid></revokemsg></sysmsg>'
    return callback(xml, type=10002, **fields)


def pat(whom: str, *, by: str = FRIEND, chat: str = GROUP) -> dict[str, Any]:
    people = f"<fromusername>{by}</fromusername><pattedusername>{whom}</pattedusername>"
    xml = f'<sysmsg type="pat"><pat>{people}</pat></sysmsg>'
    return callback(xml, type=10002, chat=chat, sender=chat)
