"""Lark's driver. Calls are rationed, so it makes none while nobody speaks."""

import time
from collections.abc import Mapping, Sequence
from typing import cast

from yanshi_channels.driving.base import (
    FAILURES,
    Driver,
    EndpointError,
    FrameSink,
    Outgoing,
    failure_reason,
    log_failure,
)
from yanshi_channels.driving.result import NotSent, Result
from yanshi_channels.lark import LarkAccount, is_group
from yanshi_channels.lark.contents import Json
from yanshi_channels.lark.driver import messages
from yanshi_channels.lark.driver.api import HOME, INTERNATIONAL_HOME, OpenApi, OtherSite, classify
from yanshi_channels.lark.driver.connection import Connection
from yanshi_channels.lark.driver.events import HAS_HEARD, EventHandler
from yanshi_channels.lark.driver.names import Names
from yanshi_contracts.common.words import Phrase, phrase
from yanshi_contracts.ingest.contacts import Contact
from yanshi_contracts.ingest.messages import Kind
from yanshi_contracts.outbox.sends import Attachment
from yanshi_runtime.errors import SetupError

_FAILURE_LASTS_S = 60
"""Longer than the wait between two tries. After it, another replica must hold the socket."""


class LarkDriver(Driver):
    kinds = frozenset({Kind.STICKER, Kind.IMAGE, Kind.FILE})
    can_quote = True
    has_buttons = True
    listens = True

    def set_up(self) -> None:
        name, given = self.login.name, cast("LarkAccount", self.account).app_secret
        app_id = (self.account.app_id or "").strip()
        secret = given.get_secret_value().strip() if given else ""
        if not (app_id and secret):
            raise SetupError("channels.lark.no_credentials", table=f"accounts.{name}")
        self._given_home = self.account.base_url and self.address("http", "https", example=HOME)
        self._api = OpenApi(self.client, self._home, app_id, secret)
        self._names = Names(self._api, self.login)
        homes = {chat for account, chat in self.parts.settings.owner_chats() if account == name}
        self._events = EventHandler(self._api, self._names, self.login, homes)
        self._has_asked_who = False
        self._failure: Phrase | None = None
        self._failed_at = 0.0

    def _home(self) -> str:
        return (self._given_home or self.login.state.base_url or HOME).removesuffix("/open-apis")

    async def send(self, outgoing: Outgoing) -> Result:
        if not (is_group(outgoing.chat) or messages.PERSON_ID.fullmatch(outgoing.chat)):
            return NotSent(phrase("channels.lark.not_a_chat"), worth_waiting=False)
        if (attachment := outgoing.bubble.attachment) is None:
            type, content = messages.content_of(outgoing, self.app)
        else:
            try:
                type, content = attachment.kind, await self._upload(attachment, outgoing.data)
            except FAILURES as error:
                reason = phrase("channels.driving.unprepared", reason=failure_reason(error))
                return NotSent(reason, worth_waiting=False)
        path, body = messages.request_for(outgoing, type, content)
        answer = await self._api.request("POST", path, json=body)
        return classify(answer) if isinstance(answer, dict) else answer

    async def _upload(self, attachment: Attachment, data: bytes) -> Json:
        """Uploads a file, and returns the content of the message that sends it."""
        kind, form = attachment.kind, {"file_type": "stream", "file_name": attachment.name}
        if kind == "image":
            form = {"image_type": "message"}
        files = {kind: (attachment.name, data)}
        answer = await self._api.call("POST", f"im/v1/{kind}s", data=form, files=files)
        return {f"{kind}_key": answer["data"][f"{kind}_key"]}

    async def listen(self, sink: FrameSink) -> None:
        async def on_open() -> None:
            self._failure = None
            await sink.connected()

        try:
            address = await self._socket_address()
            await self._ask_who_once()
            await Connection(address, sink, self._events.handle).run(on_open)
        except FAILURES as error:
            self._failure, self._failed_at = failure_reason(error), time.monotonic()
            raise

    async def _socket_address(self) -> Json:
        """Without a `base_url`, goes over to Lark once Feishu says that the app is not its own."""
        try:
            return await self._api.socket_address()
        except OtherSite:
            if self._given_home:
                raise
        await self.login.keep(base_url=None if self.login.state.base_url else INTERNATIONAL_HOME)
        return await self._api.socket_address()

    async def _ask_who_once(self) -> None:
        """A failure must not stop the connection: Lark wants one before an app can be published."""
        if not self._has_asked_who:
            self._has_asked_who = True
            try:
                await self._names.learn_bot()
            except FAILURES as error:
                log_failure("identify.failed", error, account=self.login.name)

    async def is_online(self) -> bool | None:
        """Raises the connection's failure, if it has one. The socket is the only check."""
        if self._failure is not None and time.monotonic() - self._failed_at < _FAILURE_LASTS_S:
            raise EndpointError(self._failure)
        return None

    def advice(self) -> tuple[Phrase, ...]:
        has_heard = HAS_HEARD in self.login.state.extras
        return (*(() if has_heard else [phrase("channels.lark.subscribe")]), *self._names.advice())

    async def download(self, kind: str, handle: Mapping[str, str]) -> bytes:
        type = "image" if kind == Kind.IMAGE else "file"
        return await self._api.download(handle["message"], handle["key"], type)

    async def look_up(self, chat: str) -> tuple[Contact, Sequence[Contact]] | None:
        return await self._names.of_chat(chat)


DRIVER = LarkDriver
