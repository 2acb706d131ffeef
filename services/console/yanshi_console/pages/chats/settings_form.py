"""A chat's settings as a form. An empty field follows the account's defaults."""

import asyncio
from dataclasses import dataclass
from functools import partial
from typing import Any

from yanshi_console.forms import picking
from yanshi_console.forms.edits import digests, edited_fields
from yanshi_console.pages.personas import choosing
from yanshi_console.site.client import Api, path
from yanshi_console.site.names import Names
from yanshi_console.site.page_request import PageRequest
from yanshi_contracts.judge.chats import ACCOUNT_DEFAULTS, ChatChange, ChatSettings
from yanshi_contracts.judge.listings import SetChat
from yanshi_runtime.errors import BadInput

NOTHING = "-"
"""Typed for an empty text, since an empty field means the default."""
DEFAULT = "*"
"""Chosen in bulk to return to the default, since there an empty field means no change."""

_BOXES = {"tools": "tool", "rankings": "ranking"}
"""The lists that are ticked, with the name of their boxes."""
_ADDED_TO_DEFAULTS = ("blocked", "banned_words", "keywords")


@dataclass(frozen=True)
class Offered:
    personas: list[str]
    tools: list[str]


@dataclass(frozen=True)
class SettingsForm:
    settings: SetChat
    defaults: ChatSettings
    """What an empty field follows."""
    values: dict[str, Any]
    """The chat's own value of each setting, or None."""
    blocked: Names

    def box_of(self, person: str) -> str:
        return _box_of(self.settings, person)

    def own(self, name: str) -> str:
        """Returns the chat's own value as it is typed."""
        value = self.values[name]
        return NOTHING if value == "" else _as_typed(value)

    def inherited(self, name: str) -> str:
        return _as_typed(getattr(self.defaults, name))


async def read_offered(request: PageRequest) -> Offered:
    personas, tools = await asyncio.gather(
        choosing.offered(request), request.api.get("/tools", dict[str, list[str]])
    )
    return Offered([each.name for each in personas], list(tools))


async def read_settings(api: Api, account: str, chat: str) -> SetChat:
    return (await api.items(path("accounts", account, "settings"), SetChat, chat=chat))[0]


async def read_form(request: PageRequest, chat: str) -> SettingsForm:
    read = partial(read_settings, request.api, request.account)
    own, defaults = await asyncio.gather(read(chat), read(ACCOUNT_DEFAULTS))
    inherited = ChatSettings() if chat == ACCOUNT_DEFAULTS else defaults
    names = await request.names(own.blocked, chat)
    for person in own.blocked_and_erased:
        names.setdefault(person, request.t("label.erased_person"))
    return SettingsForm(own, inherited, _own_values(own), names)


def _box_of(settings: SetChat, person: str) -> str:
    """Returns the value of a blocked person's box, which does not give away one who was erased."""
    return digests({"blocked": person}) if person in settings.blocked_and_erased else person


def _own_values(settings: SetChat) -> dict[str, Any]:
    values = dict.fromkeys(ChatChange.model_fields) | settings.own
    if settings.chat == ACCOUNT_DEFAULTS:
        values["mode"] = settings.mode.value
    return _comparable(values)


def _comparable(values: dict[str, Any]) -> dict[str, Any]:
    """Returns the values in one form for each meaning, so that only a real edit is a change."""
    comparable = dict(values)
    for name, value in values.items():
        if name in _ADDED_TO_DEFAULTS:
            comparable[name] = value or None
        elif name in _BOXES and value:
            comparable[name] = sorted(value)
    return comparable


def _as_typed(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    return ", ".join(value) if isinstance(value, list | tuple) else str(value)


async def edits(request: PageRequest, chat: str) -> ChatChange:
    """Returns only what was edited, so that a form left open cannot undo a later change."""
    settings = await read_settings(request.api, request.account, chat)
    stored = _own_values(settings)
    given = {name: _value(request, name) for name in stored if name in request.form}
    if "block" in request.form:
        given["blocked"] = await _blocked(request, settings)
    typed = _comparable(ChatChange.model_validate(given).model_dump(mode="json", include={*given}))
    edited = edited_fields(request.form, typed, stored)
    return ChatChange.model_validate({name: typed[name] for name in edited})


async def _blocked(request: PageRequest, settings: SetChat) -> list[str]:
    """Returns the people who stay ticked, and the one who was picked by name."""
    behind = {_box_of(settings, person): person for person in settings.blocked}
    ids = [behind.get(box, box) for box in map(str, request.form.getlist("blocked"))]
    if name := request.text("block"):
        ids.append(
            await picking.picked(name, partial(picking.people, request, group=settings.chat))
        )
    return list(dict.fromkeys(ids))


def bulk_change(request: PageRequest) -> ChatChange:
    given = {name: request.text(name) for name in ("mode", "persona", "model", "tools")}
    return ChatChange.model_validate(
        {
            name: None if text == DEFAULT else _value(request, name)
            for name, text in given.items()
            if text
        }
    )


def _value(request: PageRequest, name: str) -> object:
    if not (text := request.text(name)):
        return None
    if name in _BOXES:
        return request.form.getlist(_BOXES[name])
    if name in _ADDED_TO_DEFAULTS:
        if text == NOTHING:
            raise BadInput("console.pages.chats.more.adds_up")
        return [item for item in text.replace("\n", ",").split(",") if item.strip()]
    if name == "label" and text != NOTHING:
        # Its last space parts it from the reply.
        return request.form[name]
    return "" if text == NOTHING else text
