"""Decides what becomes of each event, and adds what the decoder cannot know."""

import asyncio
import contextlib
import json
import time
from collections.abc import Awaitable, Collection, Mapping, Sequence
from typing import Any

from yanshi_channels.decoding.decoded import Unreadable
from yanshi_channels.driving.base import FAILURES
from yanshi_channels.driving.login import Login
from yanshi_channels.lark import is_group
from yanshi_channels.lark.contents import Json
from yanshi_channels.lark.decoder import MESSAGE, PRESS, RECALL, chat_of
from yanshi_channels.lark.driver import messages
from yanshi_channels.lark.driver.api import OpenApi
from yanshi_channels.lark.driver.connection import Handling
from yanshi_channels.lark.driver.names import Names
from yanshi_runtime.errors import BadInput, Outage
from yanshi_runtime.text.incoming import parse_json

HAS_HEARD = "has_heard"
"""In the login's extras, once any chat has spoken."""

_ASKING_S = 1
"""The part of an event's 3 s that may go on asking for names."""


class EventHandler:
    def __init__(
        self, api: OpenApi, names: Names, login: Login, owner_chats: Collection[str]
    ) -> None:
        self._api = api
        self._names = names
        self._login = login
        self._owner_chats = owner_chats

    async def handle(self, payloads: Sequence[bytes]) -> list[Handling]:
        events = [_parsed(payload) for payload in payloads]
        chats = self._login.state.chats
        new = {id: chat for id, chat in _chats_of(events).items() if id not in chats}
        names = await self._ask_names([chat for chat in new.values() if not is_group(chat)])
        if new:
            await self._keep(new)
            chats = chats | new
        return [self._handling(event, chats, names) for event in events]

    async def _ask_names(self, people: Sequence[str]) -> dict[str, str]:
        """Returns the names of new senders, so that a pairing can show one.

        An app that was published after it connected also learns its bot's id here.
        """
        asked: list[Awaitable[Any]] = [self._names.of_person(person) for person in people]
        if self._login.self_id is None:
            asked.append(self._names.learn_bot())
        answers = await asyncio.gather(*map(_or_none, asked))
        return {person: name for person, name in zip(people, answers, strict=False) if name}

    async def _keep(self, chats: Mapping[str, str]) -> None:
        while True:
            with contextlib.suppress(Outage):
                if HAS_HEARD not in self._login.state.extras:
                    await self._login.keep_extras(**{HAS_HEARD: "yes"})
                return await self._login.keep_chats(chats)
            await asyncio.sleep(1)

    def _handling(self, event: Any, chats: Mapping[str, str], names: Mapping[str, str]) -> Handling:
        if isinstance(event, str):
            return Handling(self._api.without_secrets(event))
        type, body = event["header"].get("event_type"), event["event"]
        if type == PRESS:
            return self._press(event)
        if type == RECALL:
            # A recall names a private chat by Lark's id alone. It may have overtaken the chat's
            # first message, which will have come by the next delivery.
            chat = chats.get(str(body.get("chat_id")))
            return Handling(self._frame(event, chat=chat)) if chat else Handling(is_refused=True)
        name = next((names.get(chat, "") for chat in _chats_of([event]).values()), "")
        return Handling(self._frame(event, name=name))

    def _press(self, event: Json) -> Handling:
        match event["event"]:
            case {
                "operator": {"open_id": str(presser)},
                "action": {"value": {"chat": str(chat), "command": str(command)} as value},
            } if self._is_owner(presser, chat):
                # The notice's text is left out, since it quotes friends.
                event["event"]["action"] = {"value": {"chat": chat, "command": command}}
                return Handling(self._frame(event), messages.answer_to_press(value))
        return Handling()

    def _is_owner(self, presser: str, chat: str) -> bool:
        if is_group(chat):
            return chat in self._owner_chats and presser in self._login.account.owner_ids
        return chat in self._owner_chats and presser == chat

    def _frame(self, event: Json, **known: str) -> str:
        for part in (event["header"], event["event"]):
            part.pop("token", None)
        frame = event | known | {"bot": self._login.self_id, "at": int(time.time())}
        return self._api.without_secrets(json.dumps(frame, ensure_ascii=False))


def _parsed(payload: bytes) -> Json | str:
    """Returns an event, or the text of a payload of any other shape, for ingest to keep raw."""
    with contextlib.suppress(BadInput):
        match parse_json(payload):
            case {"header": dict(), "event": dict()} as event:
                return dict(event)
            case {"token": _, **rest}:
                # An event of the first schema has the app's verification token at its top.
                return json.dumps(rest, ensure_ascii=False)
    return payload.decode(errors="replace")


def _chats_of(events: Sequence[Json | str]) -> dict[str, str]:
    """Returns Yanshi's id for the chat of each message, by Lark's."""
    chats = {}
    for event in events:
        if isinstance(event, dict) and event["header"].get("event_type") == MESSAGE:
            with contextlib.suppress(Unreadable, *FAILURES):
                chats[str(event["event"]["message"]["chat_id"])] = chat_of(event["event"])
    return chats


async def _or_none(asking: Awaitable[Any]) -> Any:
    with contextlib.suppress(TimeoutError, Outage, *FAILURES):
        return await asyncio.wait_for(asking, _ASKING_S)
    return None
