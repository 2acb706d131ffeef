"""A fake of Lark's open API and long connection, and the events that it delivers."""

import base64
import itertools
import json
import time
from collections.abc import Awaitable
from typing import Any
from urllib.parse import parse_qsl

from websockets.http11 import Request as Handshake

from yanshi_channels.lark.driver import frames
from yanshi_channels.lark.driver.frames import Frame
from yanshi_testkit.fakes.endpoint import HTTP_DOUBTS, Fault, Sent
from yanshi_testkit.fakes.server import Answer, Request, Response
from yanshi_testkit.fakes.sockets import Socket, SocketEndpoint

Json = dict[str, Any]

BOT, OWNER, FRIEND, GROUP = "ou_bot", "ou_owner", "ou_friend", "oc_hikers"
EVENT_TOKEN = "made-up-verification-token"
SERVICE = 33_554_678

_NAMES = {BOT: "偃师", OWNER: "小偃"}
_CONFIG = {"ReconnectCount": -1, "ReconnectInterval": 120, "ReconnectNonce": 30, "PingInterval": 90}
_MAX_UUID_CHARS = 50
_numbers = itertools.count(1000)


def error(code: int, status: int = 400, **headers: str) -> Response:
    return Response(status, {"code": code, "msg": "made-up words of Lark's"}, headers)


def _success(**fields: object) -> Response:
    return Response(body={"code": 0, "msg": "success", **fields})


class FakeLark(SocketEndpoint):
    app_id, app_secret, ticket = "cli_madeup0001", "made-up-app-secret", "made-up-socket-ticket"
    refusals = {  # noqa: RUF012
        Fault.RATE_LIMITED: error(230020),
        Fault.UNAUTHORIZED: error(230027),
        Fault.BAD_TOKEN: error(99991663),
        Fault.OFFLINE: error(99991403, 429),
    }
    doubts = HTTP_DOUBTS | {
        Fault.BARE_FAILURE: error(230049),
        Fault.NO_MESSAGE_ID: _success(data={}),
    }

    def __init__(self) -> None:
        super().__init__()
        self.settings = {"endpoint": "lark", "base_url": self.url}
        self.settings |= {"app_id": self.app_id, "app_secret": self.app_secret}
        self.token = "t-made-up-tenant-token"
        self.failing: dict[str, Response] = {}
        """Answers for the calls whose path holds the key."""
        self.waiting: dict[str, list[Frame]] = {}
        """The frames of each event that is not yet acknowledged. A new connection gets them."""
        self.answers: dict[str, Json] = {}
        """The last answer to each delivery, with its `data` decoded."""
        self.frames_heard: list[bytes] = []
        self._chats: dict[str, str] = {}
        """The chat of each message."""
        self._uuids: set[str] = set()

    def push(self, frame: object) -> None:
        self.deliver(frame)

    def deliver(self, event: object, *, parts: int = 1) -> str:
        """Delivers an event, last part first, and returns the id of the delivery."""
        match event:
            case {"event": {"message": {"message_id": str(message), "chat_id": str(chat)}}}:
                self._chats[message] = chat.removeprefix("oc_with_")
        payload = event if isinstance(event, bytes) else json.dumps(event).encode()
        id, size = f"delivery-{next(_numbers)}", -(-len(payload) // parts)
        self.waiting[id] = [
            _data_frame(id, part, parts, payload[part * size : (part + 1) * size])
            for part in reversed(range(parts))
        ]
        self.deliver_again(id)
        return id

    def deliver_again(self, id: str) -> None:
        """Sends a waiting event to one connection, as Lark does however many there are."""
        for socket, frame in itertools.product(self.sockets[-1:], self.waiting[id]):
            socket.send(frame.encode())

    def admits(self, request: Handshake) -> bool:
        return request.path.endswith(f"ticket={self.ticket}")

    def greet(self, socket: Socket, request: Handshake) -> None:
        super().greet(socket, request)
        for id in self.waiting:
            self.deliver_again(id)

    def heard_bytes(self, socket: Socket, data: bytes) -> None:
        self.frames_heard.append(data)
        frame = Frame.decode(data)
        if frame.headers["type"] == "ping":
            config = {frames.PAYLOAD: json.dumps(_CONFIG).encode()}
            socket.send(Frame(frame.fields | config, {"type": "pong"}).encode())
            return
        id, answer = frame.headers["message_id"], json.loads(frame.payload)
        if "data" in answer:
            answer["data"] = json.loads(base64.b64decode(answer["data"]))
        self.answers[id] = answer
        if answer["code"] == 200:
            self.waiting.pop(id, None)

    def handle(self, request: Request) -> Answer | Awaitable[Answer]:
        path = request.path.removeprefix("/open-apis").strip("/")
        # lark-oapi asks for its token without a content type.
        body = request.json() if request.body.startswith(b"{") else {}
        is_send = request.method == "POST" and path.startswith("im/v1/messages")
        if not is_send:
            self.calls.append((path, body))
        for part, answer in self.failing.items():
            if part in path:
                return answer
        if path == "callback/ws/endpoint":
            if body != {"AppID": self.app_id, "AppSecret": self.app_secret}:
                return error(1000040345, 200)
            query = f"device_id=1&service_id={SERVICE}&ticket={self.ticket}"
            url = f"{self.url.replace('http', 'ws')}/ws/v2?{query}"
            return _success(data={"URL": url, "ClientConfig": _CONFIG})
        if path == "auth/v3/tenant_access_token/internal":
            if body != {"app_id": self.app_id, "app_secret": self.app_secret}:
                return error(10014, 200)
            return _success(tenant_access_token=self.token, expire=7200)
        if request.headers.get("authorization") != f"Bearer {self.token}":
            return error(99991663)
        query_fields = dict(parse_qsl(request.query))
        return self._send(path, query_fields, body) if is_send else self._answer(request, path)

    def _answer(self, request: Request, path: str) -> Answer:
        match request.method, path.split("/"):
            case "GET", ["bot", "v3", "info"]:
                return _success(bot={"open_id": BOT, "app_name": _NAMES[BOT], "activate_status": 2})
            case "GET", ["contact", "v3", "users", person]:
                return _success(data={"user": {"open_id": person, "name": name_of(person)}})
            case "GET", ["im", "v1", "chats", _]:
                return _success(data={"name": "周末爬山", "chat_mode": "group"})
            case "GET", ["im", "v1", "chats", _, "members"]:
                is_last = "page_token=next" in request.query
                person = FRIEND if is_last else OWNER
                items = [{"member_id": person, "name": name_of(person)}]
                return _success(
                    data={"items": items, "has_more": not is_last, "page_token": "next"}
                )
            case "GET", ["im", "v1", "messages", _, "resources", key]:
                return Response(body=self.files[key]) if key in self.files else error(234003)
            case "POST", ["im", "v1", "images" | "files" as kinds]:
                kind, key = kinds.removesuffix("s"), f"uploaded-{next(_numbers)}"
                if all(
                    f'name="{name}"'.encode() in request.body for name in (kind, f"{kind}_type")
                ):
                    self.files[key] = request.body
                    return _success(data={f"{kind}_key": key})
        return self.complain(f"{request.method} {path}: no such call", Response(404))

    def _send(self, path: str, query: Json, body: Json) -> Answer | Awaitable[Answer]:
        quoted = path.split("/")[3] if path.endswith("/reply") else None
        chat = self._chats.get(quoted, "") if quoted else body["receive_id"]
        id_type = "chat_id" if chat.startswith("oc_") else "open_id"
        if not chat or not (quoted or query.get("receive_id_type") == id_type):
            return self.complain("a send names no chat", error(230001))
        uuid = body.get("uuid", "")
        if not 0 < len(uuid) <= _MAX_UUID_CHARS or uuid in self._uuids:
            return self.complain("a send's uuid is missing, too long or used", error(230001))
        content, kind = json.loads(body["content"]), body["msg_type"]
        text = content.get("text", "")
        if kind == "interactive":
            kind, text = "text", content["elements"][0]["text"]["content"]

        def accepted(sent: Sent) -> Json:
            self._chats[f"om_{sent.id}"] = chat
            return {"code": 0, "msg": "success", "data": {"message_id": f"om_{sent.id}"}}

        before = len(self.sent)
        answer = self.take(
            accepted, chat, text, kind=kind, body=body, content=content, quote=quoted
        )
        if len(self.sent) > before:
            self._uuids.add(uuid)
        return answer


def _data_frame(id: str, part: int, parts: int, payload: bytes) -> Frame:
    numbers = {frames.SEQUENCE: next(_numbers), frames.LOG: 2**63 + 1, frames.SERVICE: SERVICE}
    headers = {"type": "event", "message_id": id, "sum": str(parts), "seq": str(part)}
    fields: dict[int, int | bytes] = {**numbers, frames.METHOD: frames.DATA}
    return Frame(fields | {6: b"", frames.PAYLOAD: payload, 9: b"log"}, headers | {"trace_id": id})


def name_of(person: str) -> str:
    return _NAMES.get(person, "阿林")


def event(type: str, **fields: Any) -> Json:
    header = {"event_id": f"event-{next(_numbers)}", "event_type": type, "token": EVENT_TOKEN}
    header |= {"create_time": _now(), "app_id": FakeLark.app_id, "tenant_key": "tenant"}
    return {"schema": "2.0", "header": header, "event": fields}


def message(
    content: str | Json,
    *,
    chat: str = FRIEND,
    sender: str | None = None,
    type: str = "text",
    mention: bool = False,
    sender_type: str = "user",
    **fields: Any,
) -> Json:
    """Returns the event of one message. `chat` is as Yanshi writes it, and picks its kind."""
    is_group = chat.startswith("oc_")
    if isinstance(content, str):
        content = {"text": f"@_user_1 {content}" if mention else content}
    said: Json = {
        "message_id": f"om_{next(_numbers)}",
        "create_time": _now(),
        "chat_id": _chat_id(chat),
        "chat_type": "group" if is_group else "p2p",
        "message_type": type,
        "content": json.dumps(content, ensure_ascii=False),
    }
    if mention:
        said["mentions"] = [mention_of(BOT, 1)]
    by = {"sender_id": {"open_id": sender or (FRIEND if is_group else chat)}}
    return event(
        "im.message.receive_v1", sender=by | {"sender_type": sender_type}, message=said | fields
    )


def id_of(said: Json) -> str:
    return str(said["event"]["message"]["message_id"])


def mention_of(person: str, number: int) -> Json:
    return {"key": f"@_user_{number}", "id": {"open_id": person}, "name": name_of(person)}


def image(key: str, *, chat: str = FRIEND) -> Json:
    return message({"image_key": key}, chat=chat, type="image")


def recall(earlier: Json) -> Json:
    place = {key: earlier["event"]["message"][key] for key in ("message_id", "chat_id")}
    return event("im.message.recalled_v1", **place, recall_time=_now(), recall_type="message_owner")


def reply(text: str, to: Sent, **fields: Any) -> Json:
    return message(text, chat=to.chat, parent_id=f"om_{to.id}", root_id=f"om_{to.id}", **fields)


def buttons_of(sent: Sent) -> list[Json]:
    elements = sent.details["content"].get("elements", [])
    return [button for element in elements for button in element.get("actions", [])]


def press(sent: Sent, button: Json, *, by: str = OWNER) -> Json:
    return event(
        "card.action.trigger",
        operator={"open_id": by},
        token=EVENT_TOKEN,
        action={"tag": "button", "value": button["value"]},
        context={"open_message_id": f"om_{sent.id}", "open_chat_id": _chat_id(sent.chat)},
    )


def _chat_id(chat: str) -> str:
    return chat if chat.startswith("oc_") else f"oc_with_{chat}"


def _now() -> str:
    return str(time.time_ns() // 10**6)
