"""A chat's settings as a form. An empty field follows the account's defaults."""

import asyncio
import re
from dataclasses import dataclass
from typing import Any

from yanshi_console.site.client import Api, path
from yanshi_console.site.page_request import PageRequest
from yanshi_contracts.judge.chats import ACCOUNT_DEFAULTS, ChatChange, ChatSettings
from yanshi_contracts.judge.listings import SetChat
from yanshi_contracts.judge.personas import Persona

NOTHING = "-"
"""Typed for an empty text or list, since an empty field means the default."""
DEFAULT = "*"
"""Chosen in bulk to return to the default, since there an empty field means no change."""

_LISTS = ("blocked", "banned_words", "keywords", "rankings")
_BETWEEN_ITEMS = re.compile(r"[\n,，、]")


@dataclass(frozen=True)
class Offered:
    personas: list[str]
    tools: list[str]


@dataclass(frozen=True)
class SettingsForm:
    settings: SetChat
    own: dict[str, str]
    inherited: dict[str, str]


async def read_offered(api: Api) -> Offered:
    personas, tools = await asyncio.gather(
        api.items("/personas", Persona, limit=1000), api.get("/tools", dict[str, list[str]])
    )
    return Offered([each.name for each in personas], list(tools))


async def read_settings(api: Api, account: str, chat: str) -> SetChat:
    return (await api.items(path("accounts", account, "settings"), SetChat, chat=chat))[0]


async def read_form(api: Api, account: str, chat: str) -> SettingsForm:
    own, defaults = await asyncio.gather(
        read_settings(api, account, chat), read_settings(api, account, ACCOUNT_DEFAULTS)
    )
    under = (ChatSettings() if chat == ACCOUNT_DEFAULTS else defaults).model_dump(mode="json")
    fields = ChatChange.model_fields
    given = {name: _as_typed(value) or NOTHING for name, value in own.own.items()}
    return SettingsForm(
        own, dict.fromkeys(fields, "") | given, {n: _as_typed(under[n]) for n in fields}
    )


def _as_typed(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    return ", ".join(value) if isinstance(value, list) else str(value)


def edits(request: PageRequest) -> ChatChange:
    """Returns only what was edited, so that a form left open cannot undo a later change."""
    shown = ChatChange.model_validate_json(request.text("shown") or "{}")
    given = [name for name in ChatChange.model_fields if name in request.form]
    typed = ChatChange.model_validate({name: _value(request, name) for name in given})
    edited = {name for name in given if getattr(typed, name) != getattr(shown, name)}
    return ChatChange.model_validate(typed.model_dump(include=edited))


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
    if name == "tools":
        return request.form.getlist("tool")
    if name in _LISTS:
        items = map(str.strip, _BETWEEN_ITEMS.split(text))
        return [] if text == NOTHING else list(filter(None, items))
    if name == "label" and text != NOTHING:
        # Its last space parts it from the reply.
        return request.form[name]
    return "" if text == NOTHING else text
