"""Telegram's driver: a long poll with an offset, and sends as the bot or as its owner."""

import asyncio
import contextlib
import json
import time
from collections.abc import Mapping
from typing import Any

from yanshi_channels.driving.base import FAILURES, Driver, EndpointError, FrameSink, Outgoing
from yanshi_channels.driving.result import NotSent, Result, Sent
from yanshi_channels.telegram import ids
from yanshi_channels.telegram.contents import Json
from yanshi_channels.telegram.driver import messages
from yanshi_channels.telegram.driver.api import HOME, BotApi, Conflict, classify, retry_after_s
from yanshi_channels.telegram.driver.business import BusinessConnections
from yanshi_contracts.common.words import Phrase, phrase
from yanshi_contracts.ingest.messages import Kind

POLL_S = 30
_POLL_DEADLINE_S = POLL_S + 15
"""A poll through a proxy can hang in silence. After this it gets a new connection."""
_BETWEEN_EMPTY_POLLS_S = 0.2
_COURTESY_TIMEOUT_S = 3
_BUSINESS_UPDATES = ("business_message", "edited_business_message", "deleted_business_messages")
_UPDATES = (
    "message",
    "edited_message",
    "callback_query",
    "business_connection",
    *_BUSINESS_UPDATES,
)
_HEARS_GROUPS = "hears_groups"


class TelegramDriver(Driver):
    kinds = frozenset({Kind.STICKER, Kind.IMAGE, Kind.FILE})
    can_quote = True
    has_buttons = True
    shows_typing = True
    listens = True

    def set_up(self) -> None:
        home = self.address("http", "https", example=HOME) if self.account.base_url else HOME
        self._api = BotApi(self.client, home, self.login)
        self._business = BusinessConnections(self._api, self.login)
        self._poll_failure: Phrase | None = None
        self._has_rival = False
        """Whether another program has polled this bot, and may still be at it."""
        self._flooded_until: dict[str, float] = {}

    async def send(self, outgoing: Outgoing) -> Result:
        chat = outgoing.chat
        target = self._target(chat, outgoing.topic)
        if isinstance(target, NotSent):
            return target
        if self._is_flooded(chat):
            return NotSent(phrase("channels.telegram.too_fast"), worth_waiting=True)
        method, body, upload = messages.request_for(outgoing, self.app)
        answer = await self._api.request(method, target | body, upload)
        if not isinstance(answer, dict):
            return answer
        if wait_s := retry_after_s(answer):
            self._flooded_until[chat] = time.monotonic() + wait_s
        result = classify(answer)
        if isinstance(result, Sent) and result.message:
            return Sent(ids.message_id(chat, result.message))
        return result

    async def show_typing(self, chat: str, topic: str | None) -> None:
        target = self._target(chat, topic)
        if isinstance(target, dict) and not self._is_flooded(chat):
            await self._api.call("sendChatAction", _COURTESY_TIMEOUT_S, **target, action="typing")

    def _target(self, chat: str, topic: str | None) -> Json | NotSent:
        """Returns the keys that place a call in a chat. A friend is never written to as the bot."""
        if (number := ids.chat_number(chat)) is None:
            return NotSent(phrase("channels.telegram.not_a_chat"), worth_waiting=False)
        target: Json = {"chat_id": number} | ({"message_thread_id": int(topic)} if topic else {})
        if ids.is_bots_chat(chat):
            return target
        if (connection := self._business.current) is None:
            # Another replica may only just have heard of the first connection.
            may_be_new = self.parts.has_replicas and not self._business.was_ever_connected
            reason = phrase("channels.telegram.not_connected")
            return NotSent(reason, worth_waiting=may_be_new)
        return target | {"business_connection_id": connection}

    def _is_flooded(self, chat: str) -> bool:
        """Whether Telegram has asked that this chat wait, and its time has not passed."""
        if time.monotonic() >= self._flooded_until.get(chat, 0):
            self._flooded_until.pop(chat, None)
        return chat in self._flooded_until

    async def listen(self, sink: FrameSink) -> None:
        try:
            await self._poll_for_ever(sink)
        except EndpointError as error:
            self._poll_failure = error.phrase
            if isinstance(error, Conflict) and error.is_webhook:
                await self._api.call("deleteWebhook")
            elif isinstance(error, Conflict):
                self._has_rival = True
            raise

    async def _poll_for_ever(self, sink: FrameSink) -> None:
        bot = await self._ask_who()
        # An offset belongs to one bot, and would make another skip its updates.
        polled_by, _, offset = sink.cursor.partition(":")
        position = {"offset": int(offset)} if polled_by == str(bot["id"]) else {}
        wait_s, started = 0, time.monotonic()
        while True:
            updates = await self._api.call(
                "getUpdates", _POLL_DEADLINE_S, **position, timeout=wait_s, allowed_updates=_UPDATES
            )
            wait_s = POLL_S
            # Two pollers win in turn, and each win must not bring the account back.
            if not self._has_rival or time.monotonic() - started >= POLL_S:
                self._poll_failure, self._has_rival = None, False
                await sink.connected()
            if not updates:
                await asyncio.sleep(_BETWEEN_EMPTY_POLLS_S)
                continue
            kept = [update for update in updates if await self._is_kept(update)]
            # Not the greatest id so far: after a week of silence they start again at random.
            position = {"offset": int(updates[-1]["update_id"]) + 1}
            frames = [self._frame(update, bot) for update in kept]
            await sink.hand_over(frames, cursor=f"{bot['id']}:{position['offset']}")
            await asyncio.gather(*(self._answer_press(update) for update in updates))

    async def _is_kept(self, update: Any) -> bool:
        """Whether an update goes to ingest. Nothing of a stranger's business account does."""
        match update:
            case {"business_connection": dict(connection)}:
                await self._business.note(connection)
                return False
            case {"callback_query": {"from": {"id": presser}, "data": str(), "message": dict()}}:
                return self._is_owner(str(presser))
            case {"callback_query": _}:
                return False
        for key in _BUSINESS_UPDATES:
            if key in update:
                return await self._business.is_owners_chat(update[key])
        return "message" in update or "edited_message" in update

    def _is_owner(self, person: str) -> bool:
        own_chat = (self.login.name, ids.BOT_CHAT + person)
        return person in self.account.owner_ids or own_chat in self.parts.settings.owner_chats()

    def _frame(self, update: Json, bot: Json) -> str:
        frame = {"update": update, "bot": bot, "at": int(time.time())}
        return self._api.without_token(json.dumps(frame, ensure_ascii=False))

    async def _answer_press(self, update: Any) -> None:
        """Stops the button's spinner, and after the owner's press takes the buttons away."""
        with contextlib.suppress(*FAILURES):
            press = update["callback_query"]
            await self._api.call(
                "answerCallbackQuery", _COURTESY_TIMEOUT_S, callback_query_id=press["id"]
            )
            if self._is_owner(str(press["from"]["id"])):
                notice = press["message"]
                place = {"chat_id": notice["chat"]["id"], "message_id": notice["message_id"]}
                await self._api.call("editMessageReplyMarkup", _COURTESY_TIMEOUT_S, **place)

    async def is_online(self) -> bool | None:
        """Asks who the bot is, and raises the poll's failure if it has one."""
        await self._ask_who()
        if self._poll_failure is not None:
            raise EndpointError(self._poll_failure)
        return True

    async def _ask_who(self) -> Json:
        """Keeps who the bot is, and returns what the decoder needs of that."""
        me = await self._api.call("getMe")
        id, handle, state = str(me["id"]), f"@{me['username']}", self.login.state
        if (id, handle) != (state.self_id, state.self_name):
            await self.login.identified(id, handle)
        hears_groups = "yes" if me.get("can_read_all_group_messages") else ""
        if hears_groups != state.extras.get(_HEARS_GROUPS, ""):
            await self.login.keep_extras(**{_HEARS_GROUPS: hears_groups})
        return {"id": me["id"], "username": me["username"]}

    def advice(self) -> tuple[Phrase, ...]:
        if self.login.state.self_id is None:
            return ()
        hears_groups = self.login.state.extras.get(_HEARS_GROUPS)
        privacy = () if hears_groups else (phrase("channels.telegram.privacy_mode"),)
        return (*self._business.advice(), *privacy)

    async def download(self, kind: str, handle: Mapping[str, str]) -> bytes:
        file = await self._api.call("getFile", file_id=handle["file_id"])
        return await self._api.download(file["file_path"])


DRIVER = TelegramDriver
