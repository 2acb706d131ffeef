"""A fake WeChatPadPro."""

import base64
import time
from collections.abc import Awaitable
from typing import Any

from websockets.http11 import Request as Handshake

from yanshi_testkit.fakes.endpoint import HTTP_DOUBTS, HTTP_REFUSALS, Fault, Sent, message_ids
from yanshi_testkit.fakes.gewe import FRIEND, SELF_ID
from yanshi_testkit.fakes.server import Answer, Request, Response
from yanshi_testkit.fakes.sockets import SocketEndpoint


def _result(data: object) -> dict[str, object]:
    return {"Code": 200, "Data": data, "Text": ""}


def _details(id: str, name: str) -> dict[str, object]:
    return {"contactList": [{"userName": {"str": id}, "nickName": {"str": name}}]}


def _text_result(id: int, ret: int = 0) -> dict[str, object]:
    inner = {"base_response": {"ret": 0}, "chat_send_ret_list": [{"ret": ret, "newMsgId": id}]}
    return _result([{"isSendSuccess": ret == 0, "resp": inner}])


class FakePadPro(SocketEndpoint):
    key, admin_key = "pad-test-key", "pad-admin-key"
    refusals = HTTP_REFUSALS | {
        Fault.BAD_TOKEN: Response(body={"Code": -2, "Text": "该链接不存在"}),
        Fault.OFFLINE: Response(body=_text_result(0, ret=-13)),
    }
    doubts = HTTP_DOUBTS | {
        Fault.BARE_FAILURE: Response(body=_result([{"isSendSuccess": False, "errMsg": "失败"}])),
        Fault.NO_MESSAGE_ID: Response(body=_text_result(0)),
    }

    def __init__(self) -> None:
        super().__init__()
        self.settings = {"endpoint": "wechatpadpro", "base_url": self.url, "token": self.key}
        self.refused_keys: set[str] = set()
        """Keys that have expired or were deleted. Only its own `key` can be renewed."""

    def admits(self, request: Handshake) -> bool:
        return (
            request.path == f"/ws/GetSyncMsg?key={self.key}" and self.key not in self.refused_keys
        )

    def handle(self, request: Request) -> Answer | Awaitable[Answer]:
        call = request.path.rpartition("/")[2]
        is_admins = request.path.startswith("/admin/")
        if not is_admins and request.query.removeprefix("key=") in self.refused_keys:
            return self.refusals[Fault.BAD_TOKEN]
        if request.query != f"key={self.admin_key if is_admins else self.key}":
            return self.complain(f"{call}: wrong key", self.refusals[Fault.BAD_TOKEN])
        body = request.json() if request.method == "POST" else None
        if body and call in ("SendTextMessage", "SendImageNewMessage"):
            [item] = body["MsgItem"]
            return self._send(item)
        self.calls.append((call, body))
        match request.method, request.path, body:
            case "POST", "/admin/GenAuthKey1", _:
                data: object = {"authKeys": [self.key]}
            case "POST", "/admin/DelayAuthKey", {"Key": key, "Days": int()}:
                self.refused_keys -= {key} & {self.key}
                data = None
            case "POST", "/friend/GetContactDetailsList", {"UserNames": [id]}:
                data = _details(id, "阿林")
            case "POST", "/group/GetChatRoomInfo", {"ChatRoomWxIdList": [id]}:
                data = _details(id, "爬山队")
            case "POST", "/login/GetLoginQrCodeNew", _:
                data = {"QrCodeUrl": "https://qr.example/create?data=weixin://x/pad"}
            case "GET", "/login/CheckLoginStatus", _:
                data = {"state": 2, "wxid": SELF_ID}
            case "GET", "/login/GetLoginStatus", _:
                data = {"loginState": 1}
            case "GET", "/user/GetProfile", _:
                data = {"userInfo": {"userName": {"str": SELF_ID}, "nickName": {"str": "偃师"}}}
            case "POST", "/group/GetChatroomMemberDetail", _:
                member = {"user_name": FRIEND, "nick_name": "阿林"}
                data = {"member_data": {"chatroom_member_list": [member]}}
            case "POST", "/message/SendCdnDownload", {"FileURL": key, "AesKey": _, "FileType": _}:
                data = {"FileData": base64.b64encode(self.files.get(key, b"")).decode()}
            case _:
                return self.complain(
                    f"{request.method} {request.path}: no such call", Response(404)
                )
        return Response(body=_result(data))

    def _send(self, item: dict[str, Any]) -> Answer | Awaitable[Answer]:
        if "ImageContent" in item:
            accepted = _result([{"resp": {"baseResponse": {"ret": 0}}}])
            data = base64.b64decode(item["ImageContent"])
            return self.take(lambda _: accepted, item["ToUserName"], "", kind="image", data=data)
        ats = ",".join(item["AtWxIDList"]) or None
        return self.take(_accepted, item["ToUserName"], item["TextContent"], ats=ats)


def _accepted(sent: Sent) -> object:
    return _text_result(int(sent.id))


def frame(content: str, *, chat: str = FRIEND, type: int = 1) -> dict[str, Any]:
    """A private message."""
    return {
        "msg_id": 230_000_001,
        "new_msg_id": next(message_ids),
        "msg_type": type,
        "create_time": int(time.time()),
        "from_user_name": {"str": chat},
        "to_user_name": {"str": SELF_ID},
        "content": {"str": content},
    }
