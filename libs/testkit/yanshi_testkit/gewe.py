"""A fake GeWe: it checks requests, logs what arrived, and misbehaves on demand."""

import asyncio
import itertools
import time
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum, auto
from typing import Any

from yanshi_testkit.server import GATEWAY_PAGE, Answer, NoResponse, Request, Response, Server

APP_ID = "wx_app001"
SELF_ID = "wxid_self001"
FRIEND = "wxid_alin001"
GROUP = "10000000001@chatroom"
API_PATH = "/gewe/v2/api"

_message_ids = itertools.count(7_100_000_000_000_000_001)


class Fault(StrEnum):
    HANG = auto()
    RESET = auto()
    SERVER_ERROR = auto()
    GATEWAY_PAGE = auto()
    REDIRECT = auto()
    BARE_FAILURE = auto()
    NO_MESSAGE_ID = auto()
    CUT_OFF = auto()
    LATE = auto()
    """A true answer, after `late_s`."""
    OFFLINE = auto()
    BAD_TOKEN = auto()
    RATE_LIMITED = auto()
    UNAUTHORIZED = auto()


def _result(data: object) -> dict[str, object]:
    return {"ret": 200, "msg": "操作成功", "data": data}


REFUSALS: dict[Fault, Answer] = {
    Fault.OFFLINE: Response(
        body={"ret": 500, "msg": "发送消息失败", "data": {"code": "-1", "msg": "微信已离线"}}
    ),
    Fault.BAD_TOKEN: Response(body={"ret": 500, "msg": "header:X-GEWE-TOKEN 不可为空"}),
    Fault.RATE_LIMITED: Response(429, {"msg": "Too Many Requests"}),
    Fault.UNAUTHORIZED: Response(401, {"msg": "Unauthorized"}),
}
"""Answers that prove that nothing went out."""

DOUBTS: dict[Fault, Answer] = {
    Fault.HANG: NoResponse.HANG,
    Fault.RESET: NoResponse.RESET,
    Fault.SERVER_ERROR: Response(502, {"msg": "Bad Gateway"}),
    Fault.GATEWAY_PAGE: GATEWAY_PAGE,
    Fault.REDIRECT: Response(307, headers={"location": f"{API_PATH}/message/postText"}),
    Fault.BARE_FAILURE: Response(body={"ret": 500, "msg": "发送消息失败"}),
    Fault.NO_MESSAGE_ID: Response(body=_result({"msgId": 0, "newMsgId": 0})),
    Fault.CUT_OFF: Response(body=_result({"msgId": 0, "newMsgId": 1}), cut_off=True),
}
"""Answers that prove nothing. The message does go out, so that a retry shows as a repeat."""


@dataclass(frozen=True, slots=True)
class Sent:
    app_id: str
    chat: str
    text: str
    ats: str | None
    at: float
    """Unix time."""
    id: str
    fault: Fault | None


class FakeGewe(Server):
    token = "gewe-test-token"
    late_s = 1.0

    def __init__(self) -> None:
        super().__init__()
        self.base_url = self.url + API_PATH
        self.sent: list[Sent] = []
        """What reached a chat, whatever the caller was told."""
        self.refused: list[Sent] = []
        self.problems: list[str] = []
        """Requests that the real service would not have understood."""
        self.on_sent: Callable[[Sent], object] | None = None
        """Called as a message arrives, before the caller has its answer."""
        self._faults: deque[Fault] = deque()

    def misbehave(self, fault: Fault | str, times: int = 1) -> None:
        """Spoil the next sends, after any faults that are already waiting."""
        self._faults.extend([Fault(fault)] * times)

    def behave(self) -> None:
        self._faults.clear()

    def texts(self, chat: str | None = None) -> list[str]:
        return [sent.text for sent in self.sent if chat in (None, sent.chat)]

    def handle(self, request: Request) -> Answer | Awaitable[Answer]:
        if request.headers.get("x-gewe-token") != self.token:
            self.problems.append(f"{request.path}: wrong X-GEWE-TOKEN")
            return REFUSALS[Fault.BAD_TOKEN]
        if (request.method, request.path) != ("POST", f"{API_PATH}/message/postText"):
            self.problems.append(f"{request.method} {request.path}: no such call")
            return Response(404)
        if problem := _problem_with_text(request):
            self.problems.append(f"{request.path}: {problem}")
            return Response(400, {"ret": 500, "msg": problem})
        return self._post_text(request.json())

    def _post_text(self, body: dict[str, str]) -> Answer | Awaitable[Answer]:
        fault = self._faults.popleft() if self._faults else None
        sent = Sent(
            app_id=body["appId"],
            chat=body["toWxid"],
            text=body["content"],
            ats=body.get("ats"),
            at=time.time(),
            id=str(next(_message_ids)),
            fault=fault,
        )
        if fault in REFUSALS:
            self.refused.append(sent)
            return REFUSALS[fault]
        self.sent.append(sent)
        if self.on_sent:
            self.on_sent(sent)
        if fault in DOUBTS:
            return DOUBTS[fault]
        data = {"toWxid": sent.chat, "createTime": int(sent.at), "msgId": 0, "type": 1}
        accepted = Response(body=_result(data | {"newMsgId": int(sent.id)}))
        return asyncio.sleep(self.late_s, accepted) if fault is Fault.LATE else accepted


def _problem_with_text(request: Request) -> str | None:
    if not request.headers.get("content-type", "").startswith("application/json"):
        return "the content type is not JSON"
    try:
        body = dict(request.json())
    except (TypeError, ValueError):
        return "the body is not a JSON object"
    required = {"appId", "toWxid", "content"}
    if not required <= body.keys() <= required | {"ats"}:
        return f"wrong fields: {sorted(body)}"
    if not all(isinstance(value, str) for value in body.values()):
        return "a field is not a string"
    if not all(body[name] for name in required):
        return "a required field is empty"
    if body.get("ats") and "@" not in body["content"]:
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
) -> dict[str, Any]:
    """A text message as a v1 callback. A chat that ends in `@chatroom` is a group."""
    number = next(_message_ids) if id is None else int(id)
    seconds = at.timestamp() if isinstance(at, datetime) else at or time.time()
    content, source, push = text, "", f"{name} : {text}"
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
        "MsgType": 1,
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
