"""Personas and chat settings in SQL."""

import json
from collections.abc import Collection
from functools import lru_cache

from sqlalchemy import bindparam, select

from yanshi_contracts.configured import ChatConfigured
from yanshi_contracts.personas import (
    ACCOUNT_DEFAULTS,
    ChatChange,
    ChatSettings,
    Persona,
    PersonaBody,
)
from yanshi_judge.tables import chats, personas
from yanshi_runtime.database.transaction import Tx, dump_json
from yanshi_runtime.errors import BadInput
from yanshi_runtime.node import Node

ChatKey = tuple[str, str]
"""An account, and a chat of it."""

_OWN_SETTINGS = select(chats.c.account, chats.c.chat, chats.c.own).where(
    chats.c.chat.in_(bindparam("chats")), chats.c.account.in_(bindparam("accounts"))
)
_PERSONA = select(personas).where(personas.c.name == bindparam("name"))


def settings_of(tx: Tx, keys: Collection[ChatKey]) -> dict[ChatKey, ChatSettings]:
    own = _own_settings(tx, keys)
    return {key: _in_force(own.get((key[0], ACCOUNT_DEFAULTS)), own.get(key)) for key in keys}


def change_chat(node: Node, tx: Tx, key: ChatKey, change: ChatChange) -> ChatSettings:
    if change.persona is not None and persona_named(tx, change.persona) is None:
        raise BadInput(f"There is no persona {change.persona!r}. Make it with PUT /personas/NAME.")
    lock_chats(tx, [key])
    place = {"account": key[0], "chat": key[1]}
    earlier = tx.row(select(chats).filter_by(**place))
    own = (json.loads(earlier.own) if earlier else {}) | change.model_dump(exclude_unset=True)
    kept = {name: value for name, value in own.items() if value is not None}
    version = earlier.version + 1 if earlier else 1
    tx.upsert(chats, [place | {"own": dump_json(kept), "version": version}])
    told = {"mode": kept.get("mode"), "persona": kept.get("persona"), "at": node.clock.now()}
    node.journal.emit(tx, [ChatConfigured(**place, **told, version=version)])
    return settings_of(tx, [key])[key]


def lock_chats(tx: Tx, keys: Collection[ChatKey]) -> None:
    tx.lock(f"{account}/{chat}" for account, chat in keys)


def persona_named(tx: Tx, name: str) -> Persona | None:
    row = tx.row(_PERSONA, name=name)
    return None if row is None else Persona(**row._mapping)


def put_persona(tx: Tx, name: str, body: PersonaBody) -> Persona:
    tx.lock([name])
    earlier = persona_named(tx, name)
    if earlier is not None and earlier.prompt == body.prompt:
        return earlier
    persona = Persona(name=name, version=earlier.version + 1 if earlier else 1, prompt=body.prompt)
    tx.execute(personas.delete().where(personas.c.name == name))
    tx.insert_new(personas, [persona.model_dump()])
    return persona


def _own_settings(tx: Tx, keys: Collection[ChatKey]) -> dict[ChatKey, str]:
    names = [ACCOUNT_DEFAULTS, *{chat for _, chat in keys}]
    rows = tx.rows(_OWN_SETTINGS, chats=names, accounts=list({account for account, _ in keys}))
    return {(account, chat): own for account, chat, own in rows}


@lru_cache(maxsize=1024)
def _in_force(defaults: str | None, own: str | None) -> ChatSettings:
    return ChatSettings(**json.loads(defaults or "{}") | json.loads(own or "{}"))
