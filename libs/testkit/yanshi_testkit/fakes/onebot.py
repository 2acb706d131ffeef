"""A fake OneBot v11 bridge, with a forward websocket."""

import asyncio
import base64
import time
from collections.abc import Awaitable
from typing import Any

from websockets.http11 import Request as Handshake

from yanshi_testkit.fakes.endpoint import Fault, Sent, message_ids
from yanshi_testkit.fakes.server import Answer, NoResponse, Request, Response
from yanshi_testkit.fakes.sockets import Socket, SocketEndpoint

SELF, FRIEND, GROUP = 10001, 20002, 30003

_DATA: dict[str, object] = {
    "get_status": {"online": True, "good": True},
    "get_login_info": {"user_id": SELF, "nickname": "偃师"},
    "get_stranger_info": {"user_id": FRIEND, "nickname": "阿林"},
    "get_group_info": {"group_id": GROUP, "group_name": "爬山队"},
    "get_group_member_list": [{"user_id": FRIEND, "nickname": "阿林", "card": "林队"}],
}


def _failed(code: int) -> Response:
    return Response(body={"status": "failed", "retcode": code, "data": None})


class FakeOneBot(SocketEndpoint):
    token = "onebot-test-token"
    refusals = {Fault.UNAUTHORIZED: _failed(1403)}  # noqa: RUF012
    doubts = {  # noqa: RUF012
        Fault.HANG: NoResponse.HANG,
        Fault.RESET: NoResponse.RESET,
        Fault.BARE_FAILURE: _failed(100),
        Fault.NO_MESSAGE_ID: Response(body={"status": "async", "retcode": 1, "data": None}),
    }

    def __init__(self) -> None:
        super().__init__()
        address = self.url.replace("http", "ws", 1)
        self.settings = {"endpoint": "onebot", "base_url": address, "token": self.token}

    def admits(self, request: Handshake) -> bool:
        return True

    def greet(self, socket: Socket, request: Handshake) -> None:
        """Checks the token once the socket is open, as NapCat does."""
        if request.headers.get("Authorization") != f"Bearer {self.token}":
            self.calls.append(("refused", None))
            socket.send(_failed(1403).body | {"echo": None})
            socket.close()
            return
        super().greet(socket, request)
        connected = {"meta_event_type": "lifecycle", "sub_type": "connect"}
        socket.send({"post_type": "meta_event", "self_id": SELF, **connected})

    def handle(self, request: Request) -> Answer:
        file = self.files.get(request.path.removeprefix("/"))
        return Response(404) if file is None else Response(body=file)

    def heard(self, socket: Socket, frame: dict[str, Any]) -> None:
        def respond(answer: Answer) -> None:
            if isinstance(answer, Response):
                socket.send(answer.body | {"echo": frame["echo"]})
            elif answer is NoResponse.RESET:
                socket.transport.abort()

        answer = self._act(frame["action"], frame["params"])
        if isinstance(answer, Answer):
            respond(answer)
        else:
            asyncio.ensure_future(answer).add_done_callback(lambda done: respond(done.result()))

    def _act(self, action: str, params: dict[str, Any]) -> Answer | Awaitable[Answer]:
        if action in _DATA:
            self.calls.append((action, params))
            return Response(body={"status": "ok", "retcode": 0, "data": _DATA[action]})
        target = {"send_private_msg": "user_id", "send_group_msg": "group_id"}.get(action, "")
        if not isinstance(params.get(target), int):
            return self.complain(f"{action}: no such action, or no target", _failed(1404))
        parts = {segment["type"]: segment["data"] for segment in params["message"]}
        chat, text = str(params[target]), parts.get("text", {}).get("text", "")
        if "image" in parts:
            data = base64.b64decode(parts["image"]["file"].removeprefix("base64://"))
            return self.take(_accepted, chat, text, kind="image", data=data)
        ats = parts.get("at", {}).get("qq")
        return self.take(_accepted, chat, text, ats=ats, quotes=parts.get("reply", {}).get("id"))


def _accepted(sent: Sent) -> object:
    return {"status": "ok", "retcode": 0, "data": {"message_id": int(sent.id) % 2**31}}


def event(message: object, *, user: int = FRIEND, group: int | None = None) -> dict[str, Any]:
    """Returns a message event. `message` is a string of CQ codes, or a list of segments."""
    place = {"message_type": "group", "group_id": group} if group else {"message_type": "private"}
    return {
        "time": int(time.time()),
        "self_id": SELF,
        "post_type": "message",
        "message_id": next(message_ids) % 2**31,
        "user_id": user,
        "message": message,
        "sender": {"user_id": user, "nickname": "阿林"},
        **place,
    }
