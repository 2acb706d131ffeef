"""A fake of Telegram's Bot API, and the updates that it hands out."""

import asyncio
import contextlib
import itertools
import json
import time
from collections.abc import Awaitable
from email import message_from_bytes, policy
from typing import Any
from urllib.parse import parse_qsl

from yanshi_testkit.fakes.endpoint import HTTP_DOUBTS, FakeEndpoint, Fault, Sent
from yanshi_testkit.fakes.server import Answer, Request, Response

Json = dict[str, Any]

BOT_ID, OWNER, FRIEND = "7000000001", "5000000001", "5000000002"
GROUP = "-1002000000001"
OWNER_CHAT = f"bot:{OWNER}"
CONNECTION = "bc-made-up-owner"
BOT = {"id": int(BOT_ID), "is_bot": True, "first_name": "偃师", "username": "yanshi_bot"}

_SENDS = {
    "sendMessage": "text",
    "sendSticker": "sticker",
    "sendPhoto": "image",
    "sendDocument": "file",
}
_COURTESIES = ("sendChatAction", "answerCallbackQuery", "editMessageReplyMarkup")
_TEXT_FIELDS = ("text", "business_connection_id", "sticker", "action", "file_id")
_LONGEST_POLL_S = 2
_numbers = itertools.count(1000)


def error(status: int, description: str, **parameters: int) -> Response:
    body: Json = {"ok": False, "error_code": status, "description": description}
    return Response(status, body | ({"parameters": parameters} if parameters else {}))


class FakeTelegram(FakeEndpoint):
    token = f"{BOT_ID}:made-up-telegram-token"
    refusals = {  # noqa: RUF012
        Fault.RATE_LIMITED: error(429, "Too Many Requests: retry after 1", retry_after=1),
        Fault.UNAUTHORIZED: error(401, "Unauthorized"),
        Fault.BAD_TOKEN: error(404, "Not Found"),
        Fault.OFFLINE: error(403, "Forbidden: bot was blocked by the user"),
    }
    doubts = HTTP_DOUBTS | {
        Fault.BARE_FAILURE: Response(400, "Bad Request"),
        Fault.NO_MESSAGE_ID: Response(body={"ok": True}),
    }

    def __init__(self) -> None:
        super().__init__()
        self.settings = {"endpoint": "telegram", "token": self.token, "base_url": self.url}
        self.connections = {CONNECTION: connection()["business_connection"]}
        self.has_webhook = False
        self.rival_polls = 0
        """So many long polls are ended by another program's."""
        self.updates: list[Json] = []
        """Every update that was pushed."""
        self.waiting: list[Json] = []
        """The updates that no offset has confirmed."""
        self.exchanges: list[tuple[str, Json, Any]] = []
        """The method, the body and the result of each call that succeeded."""
        self.open_windows: set[str] = set()
        """The friends who have written to the owner within a day."""
        self._update_ids = itertools.count(880_000_001)
        self._pushed = asyncio.Event()

    def push(self, update: Json) -> None:
        """Hands out an update under the next `update_id`."""
        update = update | {"update_id": next(self._update_ids)}
        if connected := update.get("business_connection"):
            self.connections[connected["id"]] = connected
        if said := update.get("business_message"):
            self.open_windows.add(str(said["chat"]["id"]))
        self.updates.append(update)
        self.waiting.append(update)
        self._pushed.set()

    def handle(self, request: Request) -> Answer | Awaitable[Answer]:
        if request.path.startswith(f"/file/bot{self.token}/"):
            data = self.files.get(request.path.rpartition("/")[2])
            return Response(404) if data is None else Response(body=data)
        prefix, _, method = request.path.rpartition("/")
        if not prefix.endswith(f"/bot{self.token}"):
            return error(401, "Unauthorized")
        body = _body_of(request)
        if method in _SENDS:
            return self._send(method, body)
        self.calls.append((method, body))
        return self._poll(body) if method == "getUpdates" else self._answer(method, body)

    def _answer(self, method: str, body: Json) -> Answer:
        result: object = True
        if method == "getMe":
            result = BOT | {"can_read_all_group_messages": True, "can_connect_to_business": True}
        elif method == "getBusinessConnection":
            result = self.connections.get(body["business_connection_id"])
        elif method == "getFile":
            id = body["file_id"]
            result = id in self.files and {
                "file_id": id,
                "file_unique_id": id,
                "file_path": f"files/{id}",
            }
        elif method == "deleteWebhook":
            self.has_webhook = False
        elif method not in _COURTESIES:
            return self.complain(f"no method {method}", error(404, "Not Found"))
        if not result:
            return error(400, "Bad Request: not found")
        return Response(body=self._success(method, body, result))

    async def _poll(self, body: Json) -> Answer:
        if self.has_webhook:
            return error(409, "Conflict: can't use getUpdates method while webhook is active")
        if self.rival_polls and body.get("timeout"):
            self.rival_polls -= 1
            return error(409, "Conflict: terminated by other getUpdates request")
        self.waiting = [each for each in self.waiting if each["update_id"] >= body.get("offset", 0)]
        if not self.waiting:
            self._pushed.clear()
            with contextlib.suppress(TimeoutError):
                wait_s = min(body.get("timeout", 0), _LONGEST_POLL_S)
                await asyncio.wait_for(self._pushed.wait(), wait_s)
        return Response(body=self._success("getUpdates", body, self.waiting[:100]))

    def _send(self, method: str, body: Json) -> Answer | Awaitable[Answer]:
        number, through = str(body["chat_id"]), body.get("business_connection_id")
        if through and not self.connections.get(through, {}).get("is_enabled"):
            return error(400, "Bad Request: BUSINESS_CONNECTION_INVALID")
        if through and number not in self.open_windows:
            return error(400, "Bad Request: BUSINESS_PEER_USAGE_MISSING")
        chat = number if through or number.startswith("-") else f"bot:{number}"
        message = {"message_id": next(_numbers), "date": int(time.time()), "chat": _chat(chat)}

        def accepted(_: Sent) -> Json:
            return self._success(method, body, message | {"from": BOT})

        text, kind = body.get("text", ""), _SENDS[method]
        return self.take(accepted, chat, text, kind=kind, number=message["message_id"], body=body)

    def _success(self, method: str, body: Json, result: object) -> Json:
        self.exchanges.append((method, body, result))
        return {"ok": True, "result": result}


def _body_of(request: Request) -> Json:
    """Reads JSON, or a form whose values are JSON unless they are texts or files."""
    kind = request.headers.get("content-type", "")
    if "json" in kind:
        return dict(request.json())
    form: dict[str, str | bytes] = dict(parse_qsl(request.body.decode(errors="replace")))
    if "multipart" in kind:
        head = f"Content-Type: {kind}\r\n\r\n".encode()
        parts: Any = message_from_bytes(head + request.body, policy=policy.HTTP).get_payload()
        form = {}
        for part in parts:
            value = part.get_payload(decode=True)
            name = part.get_param("name", header="content-disposition")
            form[name] = value if part.get_filename() else value.decode()
    return {
        name: value if isinstance(value, bytes) or name in _TEXT_FIELDS else json.loads(value)
        for name, value in form.items()
    }


def user(id: str, name: str = "阿林") -> Json:
    return {"id": int(id), "is_bot": False, "first_name": name}


def _chat(chat: str) -> Json:
    if chat.startswith("-"):
        kind = "supergroup" if chat.startswith("-100") else "group"
        return {"id": int(chat), "type": kind, "title": "周末爬山"}
    return {"id": int(chat.removeprefix("bot:")), "type": "private", "first_name": "阿林"}


def update(
    text: str = "",
    *,
    chat: str = FRIEND,
    sender: str | None = None,
    through: str = CONNECTION,
    mention: bool = False,
    **fields: Any,
) -> Json:
    """Returns an update with one message. `chat` is as Yanshi writes it, and picks its kind."""
    sender = sender or (FRIEND if chat.startswith("-") else chat.removeprefix("bot:"))
    message = {"message_id": next(_numbers), "date": int(time.time()), "chat": _chat(chat)}
    message |= {"from": user(sender, "小偃" if sender == OWNER else "阿林")}
    if mention:
        text = f"@{BOT['username']} {text}"
        message["entities"] = [{"type": "mention", "offset": 0, "length": text.index(" ")}]
    message |= ({"text": text} if text else {}) | fields
    if chat.startswith(("-", "bot:")):
        return {"message": message}
    return {"business_message": message | {"business_connection_id": through}}


def photo(file: str, *, chat: str = FRIEND, **fields: Any) -> Json:
    size = {"file_id": file, "file_unique_id": file, "width": 1280, "height": 960}
    return update(chat=chat, photo=[size], **fields)


def edit(earlier: Json, text: str) -> Json:
    [(kind, message)] = earlier.items()
    return {f"edited_{kind}": message | {"text": text, "edit_date": int(time.time())}}


def deletion(earlier: Json) -> Json:
    message = earlier["business_message"]
    kept = {key: message[key] for key in ("business_connection_id", "chat")}
    return {"deleted_business_messages": kept | {"message_ids": [message["message_id"]]}}


def connection(id: str = CONNECTION, *, by: str = OWNER, is_enabled: bool = True) -> Json:
    made = {"id": id, "user": user(by), "user_chat_id": int(by), "date": int(time.time())}
    return {"business_connection": made | {"is_enabled": is_enabled, "rights": {"can_reply": True}}}


def as_received(sent: Sent) -> Json:
    """Returns a send of the bot's, as a reply or a press shows it."""
    place = {"message_id": sent.details["number"], "chat": _chat(sent.chat)}
    return place | {"date": int(sent.at), "from": BOT, "text": sent.text}


def buttons_of(sent: Sent) -> list[Json]:
    rows = sent.details["body"].get("reply_markup", {}).get("inline_keyboard", [])
    return [button for row in rows for button in row]


def press(sent: Sent, button: Json, *, by: str = OWNER) -> Json:
    query = {"id": str(next(_numbers)), "from": user(by), "chat_instance": "1"}
    return {
        "callback_query": query | {"message": as_received(sent), "data": button["callback_data"]}
    }
